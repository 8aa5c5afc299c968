"""Splits, negative sampling, metrics and leakage checks."""
