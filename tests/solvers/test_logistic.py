import numpy as np
import pytest
from scipy.special import expit

from microbelink.solvers.logistic import fit_logistic_ridge


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("is_separable", [False, True])
def test_logistic_ridge_reaches_zero_gradient(seed, is_separable):
    rng = np.random.default_rng(seed)
    inputs, offsets, importance = rng.normal(size=(200, 4)), rng.normal(size=200), rng.random(200)
    labels = (inputs[:, 0] > (0 if is_separable else rng.logistic(size=200))).astype(float)
    weights = fit_logistic_ridge(inputs, labels, 0.5, offsets, importance)
    residuals = importance * (labels - expit(offsets + inputs @ weights))
    np.testing.assert_allclose(inputs.T @ residuals, 0.5 * weights, atol=1e-4)


def test_logistic_ridge_without_samples_returns_zeros():
    assert fit_logistic_ridge(np.empty((0, 3)), np.empty(0), 1.0).tolist() == [0, 0, 0]
