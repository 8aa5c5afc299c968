"""Bounded nuclear-norm completion by ADMM (MNNMDA, equations 13 to 26).

    minimize ‖H‖_* + α/2·‖P_Ω(H − W)‖²   subject to 0 ≤ H ≤ 1

W is symmetric and Ω is its nonzero cells. A row of W may represent several equal rows: scaled by
the square roots of their counts, the reduced problem has the full problem's spectrum and norms.

The paper's multiplier Y is stored as Z = X − Y/β, the matrix whose shrinkage is X.
"""

from collections.abc import Callable
from math import inf, sqrt
from typing import NamedTuple

from microbelink.core.backend import Array, get_namespace, split_cache_blocks, sum_products
from microbelink.solvers.convergence import SolverReport
from microbelink.solvers.shrinkage import shrink_symmetric

_RELAXATION = 1.6
_MAX_RESIDUAL_RATIO = 3.0
_ADAPTIVE_ITERATIONS = 200


class IterationStatistics(NamedTuple):
    """The objective and the norms of one iteration."""

    objective: float
    #: ‖Xₖ − Xₖ₋₁‖, ‖Hₖ − Xₖ‖ and ‖Xₖ‖.
    change: float
    gap: float
    x_norm: float

    def compute_residuals(self, beta: float, row_count: int) -> dict[str, float]:
        # Y is a subgradient of the nuclear norm, so its entries are on the scale of 1.
        dual = beta * self.change / sqrt(row_count)
        return {"primal": self.gap / max(self.x_norm, 1.0), "dual": dual}


def compute_next_h(reflected: Array, w: Array, bound: Array, alpha: float, beta: float) -> Array:
    """Return H by equations 21 and 22. `reflected` is 2X − Z, and is overwritten."""
    xp = get_namespace(w)
    zero = xp.zeros_like(w[0, :])
    correction = w - reflected
    correction *= alpha / (alpha + beta)
    reflected += xp.where(w == 0, zero, correction)
    return xp.minimum(xp.maximum(reflected, zero), bound)


class BoundedCompletion:
    """The iterates of one ADMM run. `target` is W, and is overwritten."""

    def __init__(self, target: Array, counts: Array, alpha: float, beta: float) -> None:
        self._xp = get_namespace(target)
        self._scale = self._xp.sqrt(counts)
        self._blocks = split_cache_blocks(target)
        self._alpha, self._beta = alpha, beta
        for rows in self._blocks:
            target[rows, :] *= self._get_upper_bound(rows)
        self._w = self._x = target
        self._z = target * (1.0 - 1.0 / beta)
        self._h = self._xp.empty_like(target)
        self._x_norm = sqrt(sum_products(target, target))

    def get_block(self, rows: slice, columns: slice) -> Array:
        """Return a block of the completed matrix H."""
        return self._h[rows, columns] / (self._scale[rows][:, None] * self._scale[columns])

    def run_published(
        self, tol1: float, tol2: float, max_iterations: int, advance: Callable[[], None]
    ) -> SolverReport:
        """Iterate until the authors' rule holds: X's relative change is small and stable."""
        history: list[float] = []
        residuals: dict[str, float] = {}
        previous = 1.0  # The relative change of X in the last iteration.

        def is_converged(change: float) -> bool:
            return change <= tol1 and abs(change - previous) / max(1.0, previous) <= tol2

        for iteration in range(1, max_iterations + 1):
            x_norm = self._x_norm
            z_change = self._update_h(1.0)
            # Shrinkage is non-expansive, so X changes by at most `z_change`. If every such change
            # meets the rule, H is final and the decomposition is skipped.
            if history and x_norm > 0 and is_converged(0.0) and is_converged(z_change / x_norm):
                return SolverReport(iteration, True, tuple(history), residuals)
            step = self._update_x()
            change = step.change / x_norm if x_norm > 0 else inf
            history.append(step.objective)
            residuals = {"change": change, **step.compute_residuals(self._beta, self._w.shape[0])}
            advance()
            if is_converged(change):
                return SolverReport(iteration, True, tuple(history), residuals)
            previous = change
        return SolverReport(max_iterations, False, tuple(history), residuals)

    def run_to_optimum(
        self, tolerance: float, max_iterations: int, advance: Callable[[], None]
    ) -> SolverReport:
        """Iterate until both residuals are within `tolerance`, adapting β to converge faster."""
        history: list[float] = []
        residuals: dict[str, float] = {}
        self._z[...] = self._w
        self._beta = self._alpha
        for iteration in range(1, max_iterations + 1):
            self._update_h(_RELAXATION)
            step = self._update_x()
            history.append(step.objective)
            residuals = step.compute_residuals(self._beta, self._w.shape[0])
            advance()
            if max(residuals.values()) <= tolerance:
                return SolverReport(iteration, True, tuple(history), residuals)
            if iteration % 5 == 0 and iteration <= _ADAPTIVE_ITERATIONS:
                self._balance_residuals(residuals["primal"], residuals["dual"])
        return SolverReport(max_iterations, False, tuple(history), residuals)

    def _get_upper_bound(self, rows: slice) -> Array:
        return self._scale[rows][:, None] * self._scale

    def _update_h(self, relaxation: float) -> float:
        """Update H and Z, the argument of equation 23. Return the norm of Z's change."""
        z_change = 0.0
        for rows in self._blocks:
            w, x = self._w[rows, :], self._x[rows, :]
            h = x - self._z[rows, :]
            h += x
            h = compute_next_h(h, w, self._get_upper_bound(rows), self._alpha, self._beta)
            self._h[rows, :] = h
            h -= x
            h *= relaxation
            self._z[rows, :] += h
            z_change += sum_products(h, h)
        return sqrt(z_change)

    def _update_x(self) -> IterationStatistics:
        """Update X by equation 23. Equation 25 follows, because Y = β(X − Z)."""
        shrunk, nuclear_norm = shrink_symmetric(self._z, 1.0 / self._beta)
        change = gap = squared_error = squared_norm = 0.0
        for rows in self._blocks:
            w, x = self._w[rows, :], shrunk[rows, :]
            x_change, h_gap = x - self._x[rows, :], x - self._h[rows, :]
            error = self._xp.where(w == 0, w, x - w)
            change += sum_products(x_change, x_change)
            gap += sum_products(h_gap, h_gap)
            squared_error += sum_products(error, error)
            squared_norm += sum_products(x, x)
        self._x, self._x_norm = shrunk, sqrt(squared_norm)
        objective = nuclear_norm + self._alpha / 2 * squared_error
        return IterationStatistics(objective, sqrt(change), sqrt(gap), self._x_norm)

    def _balance_residuals(self, primal: float, dual: float) -> None:
        """Rescale β to equalize the residuals. X and Y are unchanged."""
        factor = min(max(sqrt(primal / max(dual, 1e-300)), 0.2), 5.0)
        if max(factor, 1 / factor) > sqrt(_MAX_RESIDUAL_RATIO):
            self._beta *= factor
            self._z -= self._x
            self._z /= factor
            self._z += self._x
