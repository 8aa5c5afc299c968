"""The agreement between a study's hits and earlier studies, as a figure."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from microbelink.core.exceptions import InputError
from microbelink.core.validation import check_integer
from microbelink.io.result import Result
from microbelink.plotting.rows import (
    MAX_ROWS,
    ROW_INCHES,
    add_legend,
    draw_directions,
    format_q_value,
    get_microbe_font_style,
    label_rows,
    make_direction_handles,
)
from microbelink.plotting.style import GREEN, PAGE_WIDTH, PURPLE, format_label, use_plot_style
from microbelink.plotting.validation import check_result

_DEFAULT_DISEASE_COUNT = 15
_DIRECTION_LABELS = ("raised in this study", "lowered in this study", "no single direction")


def plot_match(result: Result, top: int | None = None) -> Figure:
    """Plot the agreement in direction between a study's hits and earlier studies.

    Parameters
    ----------
    result : Result
        The return value of `match`.
    top : int, optional
        The number of diseases, and of hits, to plot: from 1 to 100. By default, 15 diseases and
        up to 100 hits. The legend counts the hits that are not shown, by status.

    Returns
    -------
    matplotlib.figure.Figure
        Stacked bars for the top diseases and, if `match` had a `disease`, for the hits.

    Raises
    ------
    InputError
        If `result` is not from `match` or has no hits, or `top` is out of range.
    """
    check_result(result, "result", "match", "ranking", "hits")
    if top is not None:
        check_integer("top", top, 1, MAX_ROWS)
    if result.hits.empty:
        raise InputError("`result` has no significant hit to plot. Call plot_enrichment instead.")
    ranking = result.ranking.head(top or _DEFAULT_DISEASE_COUNT)
    hits = result.hits.head((top or MAX_ROWS) if "status" in result.hits else 0)
    row_count = max(len(ranking), len(hits))
    with use_plot_style(PAGE_WIDTH if len(hits) else 4.8, 1.6 + ROW_INCHES * row_count) as figure:
        # The shorter plot ends early, so that the rows of both have a similar height.
        short_count = max(min(len(ranking), len(hits)), 3)
        ratios = (short_count, max(row_count - short_count, 1e-3))
        grid = figure.add_gridspec(2, 1 + bool(len(hits)), height_ratios=ratios)
        axes = figure.add_subplot(grid[0 if len(ranking) < len(hits) else slice(None), 0])
        label_rows(axes, [format_label(name, 28) for name in ranking["disease"]])
        q_labels = [f"q = {text}" for text in map(format_q_value, ranking["q_value"])]
        _draw_agreement(axes, ranking, "overlap", q_labels)
        title = f"Top {len(ranking)} of {len(result.ranking):,} diseases"
        axes.set(title=title, xlabel=f"Shared hits, of {len(result.hits):,}")
        handles, caption = axes.get_legend_handles_labels()[0], ""
        if len(hits):
            axes = figure.add_subplot(grid[0 if len(hits) < len(ranking) else slice(None), 1])
            _draw_hits(axes, hits, result.about["disease"])
            handles += make_direction_handles(_DIRECTION_LABELS, hits["direction"])
            if len(omitted := result.hits["status"][len(hits) :].value_counts()):
                counts = ", ".join(f"{count:,} {status}" for status, count in omitted.items())
                caption = f"Hits not shown: {counts}"
        add_legend(figure, handles, caption, 3 if len(handles) > 5 else 5)
    return figure


def _draw_hits(axes: Axes, hits: pd.DataFrame, disease: str) -> None:
    labels = [format_label(name) for name in hits["microbe"]]
    label_rows(axes, labels, get_microbe_font_style(hits))
    _draw_agreement(axes, hits, "studies", hits["status"].tolist())
    draw_directions(axes, -0.045 * axes.get_xlim()[1], hits["direction"])
    axes.tick_params(axis="y", pad=14)
    axes.set(title="Hits", xlabel=f"Earlier studies of\n{format_label(disease, 30)}")


def _draw_agreement(axes: Axes, table: pd.DataFrame, total_column: str, labels: list[str]) -> None:
    rows, same, opposite = range(len(table)), table["same_direction"], table["opposite_direction"]
    axes.barh(rows, same, 0.7, color=GREEN, label="same direction")
    hatching: dict[str, Any] = {"hatch": "/////", "edgecolor": "white", "linewidth": 0}
    axes.barh(rows, opposite, 0.7, same, color=PURPLE, label="opposite", **hatching)
    undirected = table[total_column] - same - opposite
    bars = axes.barh(rows, undirected, 0.7, same + opposite, color="#c5cad1", label="no direction")
    axes.bar_label(bars, labels, padding=3, fontsize=7)
    axes.set_xlim(0, 1.5 * max([1, *table[total_column]]))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
