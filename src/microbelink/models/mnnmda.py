"""MNNMDA: nuclear-norm completion of the heterogeneous network (Liu et al., 2023)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from microbelink.core.backend import (
    Array,
    check_device,
    convert_like,
    get_namespace,
    is_numpy_device,
    to_dense,
    to_numpy,
)
from microbelink.core.progress import track_progress
from microbelink.core.typing import FloatArray, SparseMatrix
from microbelink.models.kernel_base import KernelModel, Nodes
from microbelink.models.parameters import define_parameter
from microbelink.solvers.admm import BoundedCompletion
from microbelink.solvers.closed_form import solve_in_closed_form
from microbelink.solvers.convergence import SolverReport


@dataclass(kw_only=True, eq=False)
class MNNMDA(KernelModel):
    """Nuclear-norm completion of the heterogeneous network by ADMM (Liu et al., 2023).

    With A the association matrix, and D and M the disease and microbe kernels, the scores are the
    disease × microbe block of H in

        W = [[D, A], [Aᵀ, M]]
        minimize ‖H‖_* + α/2·‖H − W‖² over the nonzero cells of W, subject to 0 ≤ H ≤ 1.

    Parameters
    ----------
    alpha : float, default 1.0
        The weight α of the squared error, relative to the nuclear norm.
    beta : float, default 100.0
        The ADMM penalty. It affects the scores for `stop="published"`, but not the optimum.
    stop : {"published", "optimum"}, default "published"
        "published" is the authors' stopping rule, which usually holds after two iterations.
        "optimum" solves the problem to `tolerance`.
    tol1 : float, default 0.1
        The published rule's bound on the relative change of the iterate.
    tol2 : float, default 0.01
        The published rule's bound on the difference between consecutive relative changes.
    tolerance : float, default 1e-5
        The bound on the primal and dual residuals for `stop="optimum"`.
    max_iterations : int, optional
        The iteration limit: by default 299 for "published" and 2,000 for "optimum". Reaching it
        emits a `ConvergenceWarning`.
    device : str, default "cpu"
        "cpu" solves with NumPy; "cuda", "cuda:N" and "torch:cpu" solve with PyTorch.
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.

    Attributes
    ----------
    report_ : SolverReport
        The iteration count, objective history and residuals.
    """

    name = "mnnmda"
    _network_copies = 8.0  # For the iterative solver. The closed form needs half.

    alpha: float = define_parameter(1.0, above=0)
    beta: float = define_parameter(100.0, above=0)
    stop: Literal["published", "optimum"] = "published"
    tol1: float = define_parameter(0.1, at_least=0)
    tol2: float = define_parameter(0.01, at_least=0)
    tolerance: float = define_parameter(1e-5, above=0)
    max_iterations: int | None = define_parameter(None, at_least=1)
    device: str = "cpu"

    def check_params(self) -> None:
        """Raise `InputError` if a parameter is invalid or `device` is unavailable."""
        super().check_params()
        check_device(self.device)

    def _get_device(self) -> str:
        return self.device

    def _score_nodes(self, links: SparseMatrix, diseases: Nodes, microbes: Nodes) -> FloatArray:
        counts = np.concatenate([diseases.counts, microbes.counts])
        network, disease_count = self._build_network(links, diseases, microbes), links.shape[0]
        solution = None
        if self.stop == "published" and self.max_iterations != 1 and is_numpy_device(self.device):
            settings = self.alpha, self.beta, self.tol1, self.tol2
            solution = solve_in_closed_form(network, counts, disease_count, *settings)
        scores, self.report_ = solution or self._run_admm(network, counts, disease_count)
        self.notes_.append(f"mnnmda {self.report_}.")
        self.report_.warn_if_unconverged(self.name, stacklevel=4)
        return scores

    def _build_network(self, links: SparseMatrix, diseases: Nodes, microbes: Nodes) -> Array:
        dense = to_dense(links, self.device)
        xp, size = get_namespace(dense), sum(links.shape)
        network = xp.empty((size, size), dtype=dense.dtype, device=dense.device)
        upper, lower = slice(0, links.shape[0]), slice(links.shape[0], size)
        network[upper, upper], network[upper, lower] = diseases.kernel, dense
        network[lower, upper], network[lower, lower] = dense.T, microbes.kernel
        return network

    def _run_admm(
        self, network: Array, counts: FloatArray, disease_count: int
    ) -> tuple[FloatArray, SolverReport]:
        solver = BoundedCompletion(network, convert_like(counts, network), self.alpha, self.beta)
        limit = self.max_iterations
        with track_progress("MNNMDA") as advance:
            if self.stop == "published":
                report = solver.run_published(self.tol1, self.tol2, limit or 299, advance)
            else:
                report = solver.run_to_optimum(self.tolerance, limit or 2000, advance)
        scores = solver.get_block(slice(0, disease_count), slice(disease_count, len(counts)))
        return to_numpy(scores), report
