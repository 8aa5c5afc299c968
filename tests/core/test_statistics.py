import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from microbelink.core.statistics import (
    compute_binomial_intervals,
    compute_fisher_p_values,
    compute_q_values,
    compute_sign_test_p_values,
)

counts = st.integers(0, 300)


@given(counts, counts)
def test_sign_test_and_interval_equal_scipy(positive, negative):
    p_value = compute_sign_test_p_values(positive, negative)
    if positive + negative == 0:
        assert np.isnan(p_value)
        return
    expected = stats.binomtest(positive, positive + negative)
    np.testing.assert_allclose(p_value, expected.pvalue, rtol=1e-9)
    interval = compute_binomial_intervals(positive, negative)
    np.testing.assert_allclose(interval, expected.proportion_ci(), atol=1e-9)


@given(st.lists(st.tuples(counts, counts, counts, st.integers(0, 5000)), max_size=8))
def test_fisher_p_values_equal_scipy(rows):
    tables = np.array(rows, dtype=int).reshape(-1, 4)
    expected = [stats.fisher_exact(row.reshape(2, 2), "greater").pvalue for row in tables]
    np.testing.assert_allclose(compute_fisher_p_values(tables), expected, rtol=1e-8, atol=1e-300)


@given(st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=9), min_size=1, max_size=6))
def test_q_values_equal_scipy_within_each_family(families):
    labels = np.repeat(np.arange(len(families)), list(map(len, families)))
    expected = np.hstack(list(map(stats.false_discovery_control, families)))
    np.testing.assert_allclose(compute_q_values(np.hstack(families), labels), expected, atol=1e-15)


def test_q_values_skip_missing_p_values():
    np.testing.assert_allclose(compute_q_values([0.01, np.nan, 0.5]), [0.02, np.nan, 0.5])
    assert compute_q_values([]).size == 0
