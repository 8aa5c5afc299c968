"""Vectorized significance tests and the adjustment for multiple testing."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtr, betaincinv, gammaln

from microbelink.core.typing import FloatArray, IntArray

#: The false discovery rate at which a result is reported as significant.
MAX_FDR = 0.05


def compute_q_values(p_values: ArrayLike, families: IntArray | None = None) -> FloatArray:
    """Return Benjamini–Hochberg q-values. A NaN is not a test, and stays NaN.

    `families` gives each test a label. Each family is adjusted separately. SciPy's
    `false_discovery_control` has no families, and its import takes longer than most commands.
    """
    q_values = np.array(p_values, dtype=float)
    order = np.argsort(-q_values)[: np.count_nonzero(~np.isnan(q_values))]
    labels = np.zeros(len(order)) if families is None else families[order]
    descending = pd.Series(q_values[order]).groupby(labels)
    factors = descending.transform("size") / (descending.cumcount(ascending=False) + 1)
    q_values[order] = (factors * q_values[order]).groupby(labels).cummin()
    return q_values


def compute_sign_test_p_values(
    positive_counts: ArrayLike, negative_counts: ArrayLike
) -> FloatArray:
    """Return the exact two-sided p-values of a sign test; NaN where both counts are 0."""
    totals = np.add(positive_counts, negative_counts).astype(np.int64)
    tails = bdtr(np.minimum(positive_counts, negative_counts), totals, 0.5)
    return np.where(totals > 0, np.minimum(2 * tails, 1.0), np.nan)


def compute_binomial_intervals(
    positive_counts: ArrayLike, negative_counts: ArrayLike
) -> tuple[FloatArray, FloatArray]:
    """Return the bounds of the exact (Clopper–Pearson) 95% intervals of the positive fraction."""
    positive, negative = np.asarray(positive_counts, float), np.asarray(negative_counts, float)
    return (
        np.where(positive > 0, betaincinv(positive, negative + 1, 0.025), 0.0),
        np.where(negative > 0, betaincinv(positive + 1, negative, 0.975), 1.0),
    )


def compute_fisher_p_values(tables: IntArray) -> FloatArray:
    """Return the one-sided p-values of Fisher's exact test for an odds ratio above 1.

    Each row of `tables` is a 2 × 2 table in row-major order. SciPy's `hypergeom.sf` gives the same
    values, but takes seconds for the tables of a database.
    """
    shape = tuple(tables.max(axis=0, initial=0) + 1)
    keys, inverse = np.unique(np.ravel_multi_index(tuple(tables.T), shape), return_inverse=True)
    a, b, c, d = np.unravel_index(keys, shape)
    log_factorials = gammaln(np.arange(sum(shape)) + 1)
    log_margins = log_factorials[np.array([a + b, c + d, a + c, b + d])].sum(axis=0)
    log_margins -= log_factorials[a + b + c + d]
    p_values, active = np.zeros(len(keys)), np.arange(len(keys))
    # Each step adds the probability of the next more extreme table with the same margins.
    cells, step = np.array([a, b, c, d]), np.array([[1], [-1], [-1], [1]])
    while len(active):
        p_values[active] += np.exp(log_margins[active] - log_factorials[cells].sum(axis=0))
        has_next = (cells[1:3] > 0).all(axis=0)
        cells, active = cells[:, has_next] + step, active[has_next]
    return np.minimum(p_values, 1.0)[inverse]
