"""NTSHMDA: random walks with restart, on links reweighted by network topology."""

from dataclasses import dataclass

import numpy as np

from microbelink.core.typing import FloatArray, SparseMatrix
from microbelink.models.kernel_base import KernelModel, Nodes
from microbelink.models.parameters import define_parameter

_STEP_COUNT = 10
_MICROBE_START_PROBABILITY = 0.3
_MICROBE_TOPOLOGY_WEIGHT = 0.8


@dataclass(kw_only=True, eq=False)
class NTSHMDA(KernelModel):
    """Random walks with restart on the heterogeneous network, with topology-weighted links.

    With A the association matrix, D and M the disease and microbe kernels, and T the transition
    matrix, each walk is ten steps of

        P ← (1 − r)·TP + r·P₀.

    The scores are 0.8 times the walk with link weights A∘(AM), plus 0.2 times that with A∘(DA).

    Parameters
    ----------
    restart : float, default 0.7
        The restart probability r.
    jump : float, default 0.9
        The probability of following a link, rather than moving to a similar entity.
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.
    """

    name = "ntshmda"
    _network_copies = 2.0

    restart: float = define_parameter(0.7, above=0, at_most=1)
    jump: float = define_parameter(0.9, above=0, at_most=1)

    def _score_nodes(self, links: SparseMatrix, diseases: Nodes, microbes: Nodes) -> FloatArray:
        by_microbes = (links * microbes.propagate_profiles(links)).tocsr()
        by_diseases = (links * diseases.propagate_profiles(links.T.tocsr()).T).tocsr()
        # The kernels become the diagonal blocks of T.
        for nodes, degrees in ((diseases, links.sum(axis=1)), (microbes, links.sum(axis=0))):
            scale = np.where(degrees > 0, 1 - self.jump, 1.0) / (nodes.kernel @ nodes.counts)
            nodes.kernel[:] *= scale[:, None]
        scores = _MICROBE_TOPOLOGY_WEIGHT * self._run_walk(by_microbes, diseases, microbes)
        scores += (1 - _MICROBE_TOPOLOGY_WEIGHT) * self._run_walk(by_diseases, diseases, microbes)
        scores *= _MICROBE_START_PROBABILITY / microbes.counts.sum()
        return scores

    def _run_walk(self, weights: SparseMatrix, diseases: Nodes, microbes: Nodes) -> FloatArray:
        """Return the disease × microbe block of P₁₀·P₀⁻¹, which is a polynomial in T."""
        t12 = (self.jump * _normalize_rows(weights.T.tocsr(), diseases.counts).T).tocsr()
        t21 = (self.jump * _normalize_rows(weights, microbes.counts).T).tocsr()
        (t11, counts1), (t22, counts2) = diseases, microbes
        # Only the rows of Tᵏ for the shorter axis are computed, so make that axis the first.
        if is_tall := len(counts1) > len(counts2):
            t11, t12, t21, t22 = t22.T, t12.T.tocsr(), t21.T.tocsr(), t11.T
            counts1, counts2 = counts2, counts1
        # `left` and `right` are the two blocks of those rows, transposed.
        left, right = np.ascontiguousarray(t11.T), t12.T.toarray(order="C")
        total: FloatArray = np.zeros_like(right)
        for step in range(1, _STEP_COUNT):
            total += self.restart * (1 - self.restart) ** step * right
            left, right = left * counts1[:, None], right * counts2[:, None]
            left, right = t11.T @ left + t21.T @ right, t12.T @ left + t22.T @ right
        total += (1 - self.restart) ** _STEP_COUNT * right
        return total if is_tall else total.T


def _normalize_rows(weights: SparseMatrix, counts: FloatArray) -> SparseMatrix:
    """Scale each nonempty row to sum to 1, with each column weighted by `counts`."""
    sums = weights @ counts
    scaled: SparseMatrix = (weights * (1 / np.where(sums > 0, sums, 1))[:, None]).tocsr()
    return scaled
