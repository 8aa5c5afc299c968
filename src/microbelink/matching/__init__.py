"""Comparison of one study's hits with earlier studies."""
