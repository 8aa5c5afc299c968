from itertools import product

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse, stats
from support import seeds

from microbelink.matching.significance import compute_tail_probabilities


@given(seeds)
def test_tail_probabilities_equal_exhaustive_enumeration(seed):
    rng = np.random.default_rng(seed)
    levels = rng.integers(0, 6, (4, 7)) * (rng.random((4, 7)) < 0.6)
    frequencies, strata = rng.random(7) + 0.1, rng.integers(0, 2, 7)
    hit_items = rng.choice(7, rng.integers(1, 4), replace=False)
    probabilities = frequencies / np.bincount(strata, frequencies)[strata]
    expected = np.zeros(4)
    for sample in product(*(np.flatnonzero(strata == strata[item]) for item in hit_items)):
        in_tail = levels[:, sample].sum(axis=1) >= levels[:, hit_items].sum(axis=1)
        expected += probabilities[list(sample)].prod() * in_tail
    actual = compute_tail_probabilities(sparse.csr_array(levels), frequencies, strata, hit_items)
    assert actual == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("success_count", [1, 2400, 2500, 2620, 2750, 5000])
def test_windowed_convolution_equals_binomial_tail(success_count):
    hit_items = (np.arange(5000) < success_count).astype(int)
    levels, strata = sparse.csr_array([[0, 24]]), np.zeros(2, int)
    [actual] = compute_tail_probabilities(levels, np.ones(2), strata, hit_items)
    assert actual == pytest.approx(stats.binom.sf(success_count - 1, 5000, 0.5), abs=1e-11)
