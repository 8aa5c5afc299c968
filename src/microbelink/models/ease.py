"""EASE: each disease as a ridge regression on the others (Steck, 2019)."""

from dataclasses import dataclass

from microbelink.core.associations import Associations
from microbelink.core.typing import FloatArray, IntArray
from microbelink.models.base import Model, estimate_gram_memory
from microbelink.models.parameters import define_parameter
from microbelink.solvers.linear import RowRegression


@dataclass(kw_only=True, eq=False)
class EASE(Model):
    """The ridge regression of each disease's links on those of all other diseases (Steck, 2019).

    With A the association matrix and P = (AAᵀ + λI)⁻¹, the scores of disease i are

        Aᵢ − (PA)ᵢ / Pᵢᵢ.

    Parameters
    ----------
    penalty : float, default 100.0
        The ridge penalty λ.
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.
    """

    name = "ease"

    penalty: float = define_parameter(100.0, above=0)

    def _estimate_memory(self, data: Associations) -> float:
        return estimate_gram_memory(data)

    def _fit(self, data: Associations) -> None:
        self._regression = RowRegression(data.matrix, self.penalty)

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return self._regression.predict(rows).take(columns, axis=1)
