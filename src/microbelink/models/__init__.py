"""The ranking methods, a file each."""
