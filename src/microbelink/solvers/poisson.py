"""Poisson regression with a ridge penalty."""

import numpy as np

from microbelink.core.typing import FloatArray

_NEWTON_STEPS = 25


def fit_poisson_ridge(
    inputs: FloatArray, counts: FloatArray, offsets: FloatArray, penalty: float
) -> FloatArray:
    """Return the w that minimizes Σ (μ − count·log μ) + ½·penalty·‖w‖², for log μ = offset + x·w.

    The last column of `inputs` is the constant 1, and its weight is not penalized.
    """
    ridge = np.concatenate([np.full(inputs.shape[1] - 1, penalty), [0]])
    weights = np.zeros(len(ridge))
    weights[-1] = np.log(counts.sum() / np.exp(offsets).sum())
    for _ in range(_NEWTON_STEPS):
        means = np.exp(offsets + inputs @ weights)
        hessian = (inputs.T * means) @ inputs + np.diag(ridge)
        step = np.linalg.solve(hessian, inputs.T @ (counts - means) - ridge * weights)
        weights += step / max(np.abs(inputs @ step).max(), 1)
    return weights
