"""Predictions, evidence and explanations."""
