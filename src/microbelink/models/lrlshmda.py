"""LRLSHMDA: Laplacian-regularized least squares on each axis."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from microbelink.core.typing import FloatArray, SparseMatrix
from microbelink.models.kernel_base import KernelModel, Nodes
from microbelink.models.parameters import define_parameter


@dataclass(kw_only=True, eq=False)
class LRLSHMDA(KernelModel):
    """Laplacian-regularized least squares on the disease and microbe kernels.

    With A the association matrix, and L_D and L_M the kernels' normalized Laplacians, the scores
    are

        w·(I + ηL_D)⁻¹A + (1 − w)·A(I + ηL_M)⁻¹.

    Parameters
    ----------
    smoothing : float, default 0.1
        The regularization weight η.
    disease_weight : float, default 0.9
        The weight w of the disease term, from 0 to 1.
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.
    """

    name = "lrlshmda"
    _network_copies = 1.5

    smoothing: float = define_parameter(0.1, above=0)
    disease_weight: float = define_parameter(0.9, at_least=0, at_most=1)

    def _score_nodes(self, links: SparseMatrix, diseases: Nodes, microbes: Nodes) -> FloatArray:
        dense = links.toarray()
        by_disease = self._smooth_profiles(dense, diseases)
        by_microbe = self._smooth_profiles(dense.T, microbes).T
        return self.disease_weight * by_disease + (1 - self.disease_weight) * by_microbe

    def _smooth_profiles(self, profiles: FloatArray, nodes: Nodes) -> FloatArray:
        # Scaled by the square roots of the node counts, the system is symmetric positive definite.
        roots = np.sqrt(nodes.counts)
        scale = roots / np.sqrt(np.einsum("ij,j->i", nodes.kernel, nodes.counts))
        system = nodes.kernel
        system *= scale
        system *= -self.smoothing * scale[:, None]
        system[np.diag_indices_from(system)] += 1 + self.smoothing
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        solution = linalg.cho_solve(factor, profiles * roots[:, None], check_finite=False)
        return np.asarray(solution / roots[:, None], dtype=np.float64)
