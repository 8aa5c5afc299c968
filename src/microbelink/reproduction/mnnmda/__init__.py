"""Experiments of the MNNMDA paper."""
