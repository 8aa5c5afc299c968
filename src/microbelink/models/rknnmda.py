"""RKNNMDA: nearest-neighbor votes, reordered by a ranking SVM."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from microbelink.core.arrays import split_row_blocks
from microbelink.core.associations import Associations
from microbelink.core.typing import ENTITY_TYPES, EntityType, FloatArray, IntArray, SparseMatrix
from microbelink.models.base import Model
from microbelink.models.parameters import define_parameter
from microbelink.similarity.gip import blend_similarity, compute_gip_kernel

_BLOCK_CELLS = 1 << 21
_NEWTON_STEPS = 20


@dataclass(kw_only=True, eq=False)
class RKNNMDA(Model):
    """Weighted votes of the nearest diseases and the nearest microbes.

    On each axis, the neighbor at rank t votes for its links with the weight 2⁻ᵗ. If the data has an
    external similarity, a ranking SVM reorders the neighbors. This is a reconstruction: there is no
    reference program to compare with.

    Parameters
    ----------
    neighbours : int, default 10
        The number of neighbors that vote, from 1 to 100. Ties go to the lower index.
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.
    """

    name = "rknnmda"
    uses_similarity = True

    neighbours: int = define_parameter(10, at_least=1, at_most=100)

    def _estimate_memory(self, data: Associations) -> float:
        # The sparse vote totals, the SVM's pairs of neighbors, and one block of a kernel.
        votes = min(2 * self.neighbours * data.matrix.nnz, data.shape[0] * data.shape[1])
        sizes = [len(axis) for axis in map(data.axis, ENTITY_TYPES) if axis.similarity is not None]
        block = min(max(data.shape) ** 2, _BLOCK_CELLS)
        return 36.0 * votes + 40.0 * max(sizes, default=0) * self.neighbours**2 + 48.0 * block

    def _fit(self, data: Associations) -> None:
        diseases, microbes = (self._compute_vote_weights(data, kind) for kind in ENTITY_TYPES)
        self._votes: SparseMatrix = (diseases @ data.matrix + data.matrix @ microbes.T).tocsr()

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return np.asarray(self._votes[rows].toarray().take(columns, axis=1))

    def _compute_vote_weights(self, data: Associations, entity_type: EntityType) -> SparseMatrix:
        profiles, similarity = data.get_profiles(entity_type), data.axis(entity_type).similarity
        size = profiles.shape[0]
        if (k := min(self.neighbours, size - 1)) == 0:
            return sparse.csr_array((size, size))
        nearest, nearest_gip = np.empty((size, k), dtype=np.intp), np.empty((size, k))
        for block in split_row_blocks(size, size, _BLOCK_CELLS):
            indices = np.arange(size)[block]
            gip = np.ascontiguousarray(compute_gip_kernel(profiles, columns=indices).T)
            kernel = gip.copy()
            if similarity is not None:
                blend_similarity(kernel, similarity[block])
            kernel[np.arange(len(indices)), indices] = -1
            nearest[block] = _find_top_k(kernel, k)
            nearest_gip[block] = np.take_along_axis(gip, nearest[block], axis=1)
        # The GIP kernel is monotonic in the Hamming distance, so alone it needs no reordering.
        if similarity is not None:
            features = np.dstack([nearest_gip, np.take_along_axis(similarity, nearest, axis=1)])
            preference = features @ _fit_ranking_svm(features, nearest_gip)
            nearest = np.take_along_axis(nearest, np.argsort(-preference, kind="stable"), axis=1)
        weights = np.tile(0.5 ** np.arange(1, k + 1), size)
        return sparse.csr_array((weights, nearest.ravel(), np.arange(size + 1) * k), (size, size))


def _find_top_k(values: FloatArray, k: int) -> IntArray:
    """Return the indices of each row's `k` largest values, descending. Ties go to the lower."""
    threshold = np.partition(values, -k, axis=1)[:, [-k]]
    larger, tied = values > threshold, values == threshold
    tied &= np.cumsum(tied, axis=1, dtype=np.int32) <= k - larger.sum(axis=1, keepdims=True)
    indices = np.nonzero(larger | tied)[1].reshape(-1, k)
    order = np.argsort(-np.take_along_axis(values, indices, axis=1), kind="stable")
    return np.take_along_axis(indices, order, axis=1)


def _fit_ranking_svm(features: FloatArray, relevance: FloatArray) -> FloatArray:
    """Minimize ½‖w‖² + Σ max(0, 1 − w·(x_nearer − x_farther))² by Newton's method."""
    entity, nearer, farther = np.nonzero(relevance[:, :, None] > relevance[:, None, :])
    differences = features[entity, nearer] - features[entity, farther]
    weights, identity = np.zeros(features.shape[2]), np.eye(features.shape[2])
    for _ in range(_NEWTON_STEPS):
        active = differences[differences @ weights < 1]
        weights = np.linalg.solve(identity + 2 * active.T @ active, 2 * active.sum(axis=0))
    return weights
