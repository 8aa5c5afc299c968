"""Non-monotone spectral projected gradient (Birgin, Martínez and Raydan, 2000)."""

from collections.abc import Callable
from math import sqrt

from microbelink.core.backend import Array, sum_products
from microbelink.solvers.convergence import SolverReport

_MIN_STEP, _MAX_STEP = 1e-10, 1e5
_HISTORY_LENGTH = 3
_SUFFICIENT_DECREASE = 1e-4
_MAX_HALVINGS = 50


def minimize_spg(
    loss: Callable[[Array], tuple[float, Array]],
    project: Callable[[Array], Array],
    start: Array,
    tolerance: float,
    max_iterations: int,
    advance: Callable[[], None] = lambda: None,
) -> tuple[Array, SolverReport]:
    """Minimize a smooth `loss` over a convex set, until the relative step is within `tolerance`."""
    point, step, residual = start, 1.0, 0.0
    value, gradient = loss(point)
    history = [value]
    for iteration in range(1, max_iterations + 1):
        unprojected = gradient * -step
        unprojected += point
        trial = project(unprojected)
        direction = trial - point
        slope, squared_length = (
            sum_products(gradient, direction),
            sum_products(direction, direction),
        )
        # Dividing by a step size below 1 prevents a short step from passing as convergence.
        residual = sqrt(squared_length / max(sum_products(trial, trial), 1.0)) / min(step, 1.0)

        fraction, reference_value = 1.0, max(history[-_HISTORY_LENGTH:])
        for _ in range(_MAX_HALVINGS):
            value, gradient = loss(trial)
            if value <= reference_value + _SUFFICIENT_DECREASE * fraction * slope:
                break
            fraction /= 2
            trial = point + fraction * direction
        point = trial
        history.append(value)
        advance()
        if residual <= tolerance:
            return point, SolverReport(iteration, True, tuple(history), {"step": residual})

        curvature = sum_products(gradient, direction) - slope
        step = fraction * squared_length / curvature if curvature > 0 else _MAX_STEP
        step = min(max(step, _MIN_STEP), _MAX_STEP)
    return point, SolverReport(max_iterations, False, tuple(history), {"step": residual})
