"""Logistic regression with a ridge penalty."""

import numpy as np
from scipy.special import expit

from microbelink.core.typing import FloatArray

_MAX_NEWTON_STEPS = 25
#: Limits on the largest change of a logit in one step: to damp the step, and to stop.
_MAX_CHANGE, _MIN_CHANGE = 4.0, 1e-3


def fit_logistic_ridge(
    inputs: FloatArray,
    labels: FloatArray,
    penalty: FloatArray | float,
    offsets: FloatArray | float = 0.0,
    sample_weights: FloatArray | float = 1.0,
) -> FloatArray:
    """Return the w that minimizes Σ sample_weight·loss(offset + x·w) + ½·Σ penalty·w²."""
    weights, ridge = np.zeros(inputs.shape[1]), penalty * np.eye(inputs.shape[1])
    for _ in range(_MAX_NEWTON_STEPS):
        means = expit(offsets + inputs @ weights)
        hessian = (inputs.T * (sample_weights * means * (1 - means))) @ inputs + ridge
        gradient = inputs.T @ (sample_weights * (labels - means)) - penalty * weights
        step = np.linalg.solve(hessian, gradient)
        change = np.abs(inputs @ step).max(initial=0)
        weights += step / max(change / _MAX_CHANGE, 1)
        if change < _MIN_CHANGE:
            break
    return weights
