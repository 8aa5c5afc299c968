"""Readers for the results of differential-abundance programs."""
