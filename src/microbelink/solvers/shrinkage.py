"""Singular value shrinkage of a symmetric matrix (MNNMDA, equations 23 and 24).

The singular values of a symmetric matrix are the absolute values of its eigenvalues, so
shrink(Z, τ) = Σ sign(λ)·max(|λ| − τ, 0)·vvᵀ. That also equals Z − τI + Σ c·vvᵀ with
c = τ − max(λ, −τ), which is 0 for every λ ≥ τ. The sum with fewer terms is computed.
"""

import numpy as np
from scipy.linalg import blas, lapack

from microbelink.core.arrays import split_row_blocks
from microbelink.core.backend import Array, convert_like, get_namespace, to_numpy
from microbelink.core.typing import FloatArray, IntArray


def shrink_symmetric(matrix: Array, threshold: float) -> tuple[Array, float]:
    """Return the minimizer X of τ‖X‖_* + ½‖X − Z‖², and its nuclear norm."""
    xp = get_namespace(matrix)
    spectrum = Spectrum(matrix.copy()) if xp is np and len(matrix) > 1 else None
    values, vectors = (spectrum.values, None) if spectrum else xp.linalg.eigh(matrix)
    values = to_numpy(values)
    shrunk = shrink_values(values, threshold)
    indices, low_indices = np.flatnonzero(shrunk), np.flatnonzero(values < threshold)
    weights = shrunk[indices]
    if use_complement := len(low_indices) < len(indices):
        indices, weights = low_indices, compute_complement_weights(values[low_indices], threshold)

    result: Array
    if spectrum:
        result = spectrum.sum_outer_products(indices, weights)
    else:
        selected = xp.take(vectors, xp.asarray(indices, device=matrix.device), axis=1)
        result = (selected * convert_like(weights, matrix)) @ selected.T
    if use_complement:
        result += matrix
        cells = xp.reshape(result, (-1,))
        cells[:: len(values) + 1] -= threshold
        result = xp.reshape(cells, matrix.shape)
    return result, float(np.abs(shrunk).sum())


def shrink_values(values: FloatArray, threshold: float) -> FloatArray:
    """Return the soft-thresholded `values`."""
    return values - np.clip(values, -threshold, threshold)


def compute_complement_weights(values: FloatArray, threshold: float) -> FloatArray:
    """Return c = τ − max(λ, −τ) for eigenvalues λ below τ."""
    return threshold - np.maximum(values, -threshold)


class Spectrum:
    """LAPACK's steps for `eigh`, back-transforming only the requested eigenvectors.

    `matrix` needs at least two rows, and is overwritten. `values` is in ascending order.
    """

    def __init__(self, matrix: FloatArray) -> None:
        self._buffer, size = matrix, len(matrix)
        packed, diagonal, off_diagonal, self._scales, _ = lapack.dsytrd(
            matrix.T, lower=1, lwork=size * (16 if size < 2000 else 32), overwrite_a=1
        )
        self.values, self._vectors, status = lapack.dstevd(diagonal, off_diagonal)
        if status:
            raise np.linalg.LinAlgError("The eigenvalues did not converge.")
        self._reflectors = _skip_first_row(packed.ravel(order="F"), size, size - 1)
        self._reflectors[-1] = 0.0

    def compute_factor(self, indices: IntArray, weights: FloatArray) -> FloatArray:
        """Return the eigenvectors at `indices` as columns, each multiplied by √|weight|."""
        size, count = len(self.values), len(indices)
        cells = np.zeros(size * count + 1)
        columns = cells[:-1].reshape(count, size)
        np.multiply(self._vectors.T[indices], np.sqrt(np.abs(weights))[:, None], out=columns)
        if count:
            shifted, lwork = _skip_first_row(cells, size, count), 64 * (count + 65)
            lapack.dormqr("L", "N", self._reflectors, self._scales, shifted, lwork, overwrite_c=1)
        return columns.T

    def sum_outer_products(self, indices: IntArray, weights: FloatArray) -> FloatArray:
        """Return Σ weight·vvᵀ over `indices`. Negative weights come first. Call at most once."""
        factor, total = self.compute_factor(indices, weights), self._buffer
        total[:] = 0.0  # Reuses the memory of the reflectors, which is already paged in.
        negative_count = int(np.count_nonzero(weights < 0))
        for sign, part in ((-1.0, factor[:, :negative_count]), (1.0, factor[:, negative_count:])):
            if part.size:
                blas.dsyrk(sign, part, beta=1.0, c=total.T, lower=1, overwrite_c=1)
        # dsyrk fills only the upper triangle.
        for rows in split_row_blocks(len(total), 1, 64):
            total[rows, rows] = np.triu(total[rows, rows]) + np.triu(total[rows, rows], 1).T
            total[rows.stop :, rows] = total[rows, rows.stop :].T
        return total


def _skip_first_row(cells: FloatArray, row_count: int, column_count: int) -> FloatArray:
    """Return a contiguous view of a column-major matrix from its second row, padded by one row.

    The reflectors act from the second row, where they have the layout of a QR factorization.
    """
    return cells[1 : 1 + row_count * column_count].reshape(column_count, row_count).T
