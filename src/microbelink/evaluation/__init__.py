"""Cross-validation, tuning and the grading of external scores."""
