import numpy as np
from hypothesis import given
from scipy.optimize import minimize
from support import seeds

from microbelink.solvers.poisson import fit_poisson_ridge


@given(seeds)
def test_poisson_ridge_matches_general_optimizer(seed):
    rng = np.random.default_rng(seed)
    inputs, offsets = np.c_[rng.normal(size=(40, 3)), np.ones(40)], rng.normal(size=40)
    counts = rng.poisson(np.exp(1 + offsets + inputs[:, 0])).astype(float)

    def compute_objective(weights):
        logs = offsets + inputs @ weights
        return np.sum(np.exp(logs) - counts * logs) + weights[:-1] @ weights[:-1]

    weights = fit_poisson_ridge(inputs, counts, offsets, 2.0)
    assert (
        compute_objective(weights)
        <= minimize(compute_objective, np.zeros(4), method="Powell").fun + 1e-6
    )
