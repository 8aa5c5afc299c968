"""Optimizers and spectral operators on arrays."""
