"""The truncated singular value decomposition of the association matrix."""

from dataclasses import dataclass

from microbelink.core.associations import Associations
from microbelink.core.typing import FloatArray, IntArray
from microbelink.models.base import Model, estimate_gram_memory
from microbelink.models.parameters import define_parameter
from microbelink.solvers.linear import compute_truncated_factors


@dataclass(kw_only=True, eq=False)
class SVD(Model):
    """The best low-rank approximation of the association matrix.

    Parameters
    ----------
    rank : int, default 10
        The number of singular values to keep. It is limited to one less than the shorter axis,
        because the full rank would reproduce the matrix.
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.
    """

    name = "svd"

    rank: int = define_parameter(10, at_least=1)

    def _estimate_memory(self, data: Associations) -> float:
        return estimate_gram_memory(data)

    def _fit(self, data: Associations) -> None:
        rank = max(min(self.rank, min(data.shape) - 1), 1)
        self._left, self._right = compute_truncated_factors(data.matrix, rank)

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        scores: FloatArray = self._left[rows] @ self._right[columns].T
        return scores
