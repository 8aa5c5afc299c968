import numpy as np
from hypothesis import given
from scipy.stats import spearmanr
from support import seeds

from microbelink.solvers.mlp import MLPEnsemble


def test_mlp_learns_order_within_lists_regardless_of_level():
    rng = np.random.default_rng(0)
    inputs = np.c_[rng.normal(size=(6000, 2)), np.ones(6000)].astype(np.float32)
    list_ids, truth = np.arange(6000) // 300, np.abs(inputs[:, 0]) * 2
    # The second input encodes the list's intercept, which the network must not learn.
    inputs[:, 1] = rng.normal(size=20)[list_ids]
    labels = (rng.logistic(size=6000) < truth + 2 * inputs[:, 1] - 2).astype(np.float32)
    ones = np.ones_like(labels)
    networks = MLPEnsemble.fit(inputs, labels, 0 * ones, list_ids, ones, np.array([1]), 3.0, rng)
    assert spearmanr(networks(inputs), truth).statistic > 0.85


@given(seeds)
def test_mlp_attributions_sum_to_output_change(seed):
    rng = np.random.default_rng(seed)
    shapes = (5, (5, 7), 7, (9, 5), (9, 5))
    *weights, inputs, references = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    networks = MLPEnsemble(*weights)
    change = networks(inputs) - networks(references)
    np.testing.assert_allclose(
        networks.compute_attributions(inputs, references).sum(axis=1), change, atol=1e-3
    )
