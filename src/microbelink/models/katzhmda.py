"""KATZHMDA: the Katz index on the heterogeneous network."""

from dataclasses import dataclass

from microbelink.core.typing import FloatArray, SparseMatrix
from microbelink.models.kernel_base import KernelModel, Nodes
from microbelink.models.parameters import define_parameter


@dataclass(kw_only=True, eq=False)
class KATZHMDA(KernelModel):
    """The Katz index over walks of length 1 and 2 in the heterogeneous network.

    With A the association matrix, and D and M the disease and microbe kernels, the scores are

        βA + β²(AM + DA).

    Parameters
    ----------
    beta : float, default 0.01
        The damping factor β per step. It does not change the order of the unknown pairs.
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.
    """

    name = "katzhmda"
    _network_copies = 1.5

    beta: float = define_parameter(0.01, above=0)

    def _score_nodes(self, links: SparseMatrix, diseases: Nodes, microbes: Nodes) -> FloatArray:
        walks = microbes.propagate_profiles(links) + diseases.propagate_profiles(links.T.tocsr()).T
        return self.beta * links.toarray() + self.beta**2 * walks
