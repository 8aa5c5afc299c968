"""Functional similarity of diseases, from their genes (MNNMDA, equations 2 to 5)."""

import numpy as np
from scipy import sparse

from microbelink.core.typing import FloatArray, IntArray, SparseMatrix


def compute_gene_similarity(
    ends: tuple[IntArray, IntArray], scores: FloatArray, gene_count: int
) -> SparseMatrix:
    """Return FSS of equations 3 and 4: 1 on the diagonal, else the min-max scaled edge score.

    A duplicate edge keeps its higher score. If all scores are equal, each becomes 1.
    """
    score_range = np.ptp(scores)
    scaled = (scores - scores.min()) / score_range if score_range else np.ones(len(scores))
    loops = np.arange(gene_count, dtype=np.int64)
    rows, columns = np.concatenate([*ends, loops]), np.concatenate([*ends[::-1], loops])
    cells = rows * gene_count + columns
    order = np.argsort(cells)
    starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    values = np.concatenate([scaled, scaled, np.ones(gene_count)])[order]
    indices = rows[order[starts]], columns[order[starts]]
    return sparse.csr_array((np.maximum.reduceat(values, starts), indices), (gene_count,) * 2)


def compute_functional_similarity(gene_sets: SparseMatrix, genes: SparseMatrix) -> FloatArray:
    """Return equation 5 between the rows of the binary `gene_sets`; 0 for an empty row."""
    sizes = np.diff(gene_sets.indptr)
    totals = np.zeros((len(sizes), len(sizes)))
    for disease in np.flatnonzero(sizes):
        edges = genes[gene_sets.indices[slice(*gene_sets.indptr[disease : disease + 2])]]
        # Equation 2, for all genes.
        best_scores = np.zeros(genes.shape[1])
        np.maximum.at(best_scores, edges.indices, edges.data)
        totals[disease] = gene_sets @ best_scores
    similarity: FloatArray = (totals + totals.T) / np.maximum(sizes + sizes[:, None], 1)
    return similarity * np.outer(sizes > 0, sizes > 0)
