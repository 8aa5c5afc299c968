"""Smoothing of an entity's scores with those of its nearest neighbors."""

import numpy as np
from scipy import sparse

from microbelink.core.typing import BoolArray, FloatArray, SparseMatrix


def blend_with_neighbors(
    similarity: FloatArray, has_links: BoolArray, count: int, weight: float
) -> SparseMatrix:
    """Return a row-stochastic matrix that mixes each entity with its `count` nearest neighbors.

    Only entities in `has_links` are neighbors. Their total weight is `weight` times their mean
    similarity, or 1 for an entity without links. All neighbors tied at the last rank are kept, so
    the result does not depend on the entity order.
    """
    candidates = similarity * has_links
    np.fill_diagonal(candidates, 0.0)
    if count < len(candidates):
        candidates *= candidates >= np.partition(candidates, -count, axis=1)[:, [-count]]
    nearest = sparse.csr_array(candidates)
    totals, counts = candidates.sum(axis=1), np.diff(nearest.indptr)
    fractions = np.where(has_links, weight * totals / np.maximum(counts, 1), counts > 0)
    nearest.data *= np.repeat(fractions, counts) / np.repeat(totals, counts)
    return sparse.csr_array(nearest + sparse.diags_array(1.0 - fractions))
