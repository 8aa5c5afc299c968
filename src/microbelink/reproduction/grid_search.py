"""A paper's parameter grid under both protocols."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from microbelink.core.typing import FloatArray
from microbelink.evaluation.summary import BASELINE
from microbelink.evaluation.tuning import DEFAULT_GRIDS
from microbelink.io.result import Result
from microbelink.models.base import Model
from microbelink.plotting.style import VERMILION, use_plot_style
from microbelink.reproduction.claims import PROTOCOLS, Areas, Claim, get_areas
from microbelink.reproduction.context import RunContext, Section

_SYMBOLS = {"alpha": "α", "beta": "β", "sigma": "σ", "rank_ratio": "r / min(p, q)"}
#: For each model: the paper's figure, its selection metric, and the point that it selected.
_PUBLISHED = {
    "mnnmda": ("Figure 2", "auroc", (1, 100)),
    "bmcmda": ("Figure 4", "aupr", (0.2, 1 / 3)),
}


def search_grid(
    context: RunContext,
    model: str,
    evaluate: Callable[[Mapping[str, Model]], tuple[Result, Result]],
    description: str,
) -> Section:
    """Score the model's grid with `evaluate`, which returns one result for each protocol."""
    (source, metric, choice), grid = _PUBLISHED[model], DEFAULT_GRIDS[model]
    points = list(product(*grid.values()))
    models = {str(p): context.make_model(model, **dict(zip(grid, p, strict=True))) for p in points}
    results = evaluate(models)
    table = pd.DataFrame(points, columns=list(grid))
    for protocol, areas in zip(PROTOCOLS, map(get_areas, results), strict=True):
        table[[f"{protocol}_{name}" for name in Areas._fields]] = [areas[key] for key in models]
    scores = table[[f"{protocol}_{metric}" for protocol in PROTOCOLS]].to_numpy().T
    selected, measure = scores[:, points.index(choice)].tolist(), metric.upper()
    ranks = (1 + (selected < scores.T).sum(axis=0)).tolist()
    baseline = getattr(get_areas(results[1])[BASELINE], metric)

    def format_point(point: Sequence[float]) -> str:
        pairs = zip(grid, point, strict=True)
        return ", ".join(f"{_SYMBOLS[key]} = {_format_value(key, value)}" for key, value in pairs)

    location = (source, format_point(choice), model)
    claims = [
        Claim(*location, f"place of {len(points)} by {measure}", 1, *ranks),
        Claim(*location, measure, np.nan, selected[0], selected[1], baseline),
    ]
    findings = "".join(
        f"{name}: the best point is {format_point(points[row.argmax()])}, with an {measure} of "
        f"{row.max():.4f}; the paper's point has {score:.4f}. "
        for name, row, score in zip(PROTOCOLS.values(), scores, selected, strict=True)
    )
    findings += "A grid's best score is optimistically biased by the selection; `tune` avoids that."
    title, figures = f"{source}: the parameter grid", {"grid": _plot_grid(model, scores)}
    return Section(title, [description, findings], claims, tables={"grid": table}, figures=figures)


def _plot_grid(model: str, scores: FloatArray) -> Figure:
    """Draw one heatmap for each row of `scores`."""
    (y_key, y_values), (x_key, x_values) = DEFAULT_GRIDS[model].items()
    _, metric, (y_choice, x_choice) = _PUBLISHED[model]
    corner = (x_values.index(x_choice) - 0.5, y_values.index(y_choice) - 0.5)
    limits, font_size = (scores.min(), scores.max()), 8 if len(x_values) < 8 else 6
    with use_plot_style(height=3.5) as figure:
        for axes, name, row in zip(figure.subplots(1, 2), PROTOCOLS.values(), scores, strict=True):
            cells = row.reshape(len(y_values), len(x_values))
            image = axes.imshow(cells, origin="lower", aspect="auto", clim=limits)
            for (y, x), value in np.ndenumerate(cells):
                text, color = f"{value:.3f}".lstrip("0"), "k" if image.norm(value) > 0.55 else "w"
                axes.text(x, y, text, color=color, size=font_size, ha="center", va="center")
            axes.add_patch(Rectangle(corner, 1, 1, fill=False, color=VERMILION, linewidth=2))
            axes.set_xticks(range(len(x_values)), [_format_value(x_key, x) for x in x_values])
            axes.set_yticks(range(len(y_values)), [_format_value(y_key, y) for y in y_values])
            axes.set(title=name, xlabel=_SYMBOLS[x_key], ylabel=_SYMBOLS[y_key])
        title = f"{metric.upper()} of {model} on HMDAD. The paper's choice is framed."
        figure.suptitle(title, x=0.01, ha="left")
    return figure


def _format_value(key: str, value: float) -> str:
    return str(Fraction(value).limit_denominator(100)) if key == "rank_ratio" else f"{value:g}"
