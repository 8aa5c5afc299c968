"""Closed-form solutions from the Gram matrix of a sparse matrix's shorter axis."""

import numpy as np
from scipy import linalg

from microbelink.core.typing import FloatArray, IntArray, SparseMatrix


class RowRegression:
    """The ridge regression of each row on all other rows (Steck's EASE).

    With P = (AAᵀ + λI)⁻¹, row i is predicted as Aᵢ − (PA)ᵢ / Pᵢᵢ.
    """

    def __init__(self, matrix: SparseMatrix, penalty: float) -> None:
        self._matrix, self._penalty = matrix, penalty
        self._is_wide = matrix.shape[0] <= matrix.shape[1]
        wide = matrix if self._is_wide else matrix.T.tocsr()
        gram = (wide @ wide.T).toarray()
        gram[np.diag_indices_from(gram)] += penalty
        self._inverse = linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")

    def predict(self, rows: IntArray) -> FloatArray:
        """Return the fitted values of `rows`."""
        targets = self._matrix[rows]
        if self._is_wide:
            residuals, diagonal = self._inverse[rows] @ self._matrix, self._inverse[rows, rows]
        else:
            # PA = AQ and λP = I − AQAᵀ, for Q = (AᵀA + λI)⁻¹.
            residuals = targets @ self._inverse
            diagonal = (1 - (targets * residuals).sum(axis=1)) / self._penalty
        return np.asarray(targets.toarray() - residuals / diagonal[:, None])


def compute_truncated_factors(matrix: SparseMatrix, rank: int) -> tuple[FloatArray, FloatArray]:
    """Return L and R such that L·Rᵀ is the best rank-`rank` approximation of `matrix`."""
    if (size := matrix.shape[0]) > matrix.shape[1]:
        return compute_truncated_factors(matrix.T.tocsr(), rank)[::-1]
    index_range = (max(size - rank, 0), size - 1)
    vectors = np.asarray(linalg.eigh((matrix @ matrix.T).toarray(), subset_by_index=index_range)[1])
    return vectors, matrix.T @ vectors
