"""Convergence diagnostics of an iterative solver."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

from microbelink.core.exceptions import ConvergenceWarning
from microbelink.core.formatting import format_count


@dataclass(frozen=True)
class SolverReport:
    """The iteration count, objective history and final residuals of one solve."""

    iterations: int
    #: False if the solver stopped at `max_iterations`.
    converged: bool
    #: The objective after each iteration in which it was computed.
    history: tuple[float, ...]
    #: The last value of each convergence measure.
    residuals: Mapping[str, float]

    @property
    def objective(self) -> float:
        """The last value of the objective."""
        return self.history[-1]

    def warn_if_unconverged(self, model_name: str, stacklevel: int) -> None:
        """Emit a `ConvergenceWarning`. `stacklevel` is relative to the caller."""
        if not self.converged:
            message = f"{model_name} did not converge in {self.iterations} iterations."
            warnings.warn(f"{message} Raise max_iterations.", ConvergenceWarning, stacklevel + 1)

    def __str__(self) -> str:
        outcome = "met its stopping rule after" if self.converged else "reached its limit of"
        residuals = ", ".join(f"{name} {value:.2g}" for name, value in self.residuals.items())
        return (
            f"{outcome} {format_count(self.iterations, 'iteration')} "
            f"(objective {self.objective:.6g}; residuals: {residuals})"
        )
