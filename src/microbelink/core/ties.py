"""Detection of scores that differ only by rounding error."""

import numpy as np

from microbelink.core.typing import BoolArray, FloatArray

# Sums and decompositions in float64 leave errors of about 1e-15 of the largest score.
_RELATIVE_TOLERANCE = 1e-12


def estimate_tie_tolerance(scores: FloatArray) -> float:
    """Return the largest difference between `scores` that counts as a tie."""
    return _RELATIVE_TOLERANCE * float(max(scores.max(initial=0.0), -scores.min(initial=0.0)))


def mark_tie_starts(descending: FloatArray, tolerance: float) -> BoolArray:
    """Return a mask of the first score in each group of tied scores."""
    starts = np.ones(len(descending), dtype=bool)
    starts[1:] = descending[:-1] - descending[1:] > tolerance
    return starts
