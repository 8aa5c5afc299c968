"""Parts of the figures that have one row per taxon, disease or set."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from microbelink.core.entities import Entities
from microbelink.core.schema import LOWERED, RAISED
from microbelink.core.statistics import MAX_FDR
from microbelink.plotting.style import BLUE, GRAY, VERMILION, format_label

type FontStyle = Literal["italic", "normal"]

ROW_INCHES, MAX_ROWS = 0.19, 100
_COLUMN_GAP_POINTS = 9.0
#: The shape keeps a direction legible in grayscale.
_MARKERS = {RAISED: ("^", VERMILION), LOWERED: ("v", BLUE), "": ("o", GRAY)}


def get_microbe_font_style(microbes: pd.DataFrame | Entities) -> FontStyle:
    """Return "italic" if the microbes are taxa, unlike those of a drug–target table."""
    if isinstance(microbes, Entities):
        has_taxa = microbes.has_ids
    else:
        has_taxa = "taxid" in microbes and bool(microbes["taxid"].notna().any())
    return "italic" if has_taxa else "normal"


def label_rows(axes: Axes, labels: Sequence[str], font_style: FontStyle = "normal") -> range:
    """Label the rows from top to bottom, and return their y coordinates."""
    axes.set_yticks(rows := range(len(labels)), labels, fontstyle=font_style)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    return rows


def _get_marker_keys(directions: pd.Series[str]) -> pd.Series[str]:
    return directions.where(directions.isin([RAISED, LOWERED]), "")


def draw_directions(
    axes: Axes, x: ArrayLike, directions: pd.Series[str], is_filled: ArrayLike = True
) -> None:
    """Draw one marker per row, whose shape and color show its direction."""
    keys = _get_marker_keys(directions).to_numpy()
    x, is_filled = np.broadcast_to(x, len(keys)), np.broadcast_to(is_filled, len(keys))
    for direction, (marker, color) in _MARKERS.items():
        if len(rows := np.flatnonzero(keys == direction)):
            fill_colors = np.where(is_filled[rows], color, "white").tolist()
            style: dict[str, Any] = {"edgecolors": color, "lw": 0.8, "zorder": 3, "clip_on": False}
            axes.scatter(x[rows], rows, 24, fill_colors, marker=marker, **style)


def make_direction_handles(labels: Sequence[str], directions: pd.Series[str]) -> list[Line2D]:
    """Return legend entries for the `directions` that occur. `labels`: raised, lowered, neither."""
    keys = set(_get_marker_keys(directions))
    return [
        Line2D([], [], ls="", marker=marker, color=color, markersize=5, label=label)
        for (direction, (marker, color)), label in zip(_MARKERS.items(), labels, strict=True)
        if direction in keys
    ]


class TextColumn(NamedTuple):
    title: str
    cells: Iterable[object]
    font_style: FontStyle = "normal"


def draw_text_columns(axes: Axes, columns: Sequence[TextColumn]) -> None:
    """Draw a table to the right of `axes`, with one line for each of its rows."""
    offset = _COLUMN_GAP_POINTS
    for title, cells, font_style in columns:
        annotate = partial(axes.annotate, textcoords="offset points", size=7, annotation_clip=False)
        texts = [annotate(title, (1, 1), (offset, 2), "axes fraction", va="bottom", weight="bold")]
        coordinates = ("axes fraction", "data")
        texts += [
            annotate(str(cell), (1, row), (offset, 0), coordinates, va="center", style=font_style)
            for row, cell in enumerate(cells)
        ]
        width = max(text.get_window_extent().width for text in texts) * 72 / axes.figure.dpi
        offset += width + _COLUMN_GAP_POINTS


def make_context_columns(table: pd.DataFrame, names: Iterable[str]) -> list[TextColumn]:
    """Return a column for each of `names`, which are `disease` or `body_site`."""
    titles = {"disease": "Disease", "body_site": "Site"}
    return [
        TextColumn(titles[name], [format_label(cell, 26) for cell in table[name].fillna("")])
        for name in names
    ]


def format_q_value(q_value: float) -> str:
    return "" if pd.isna(q_value) else f"{q_value:.2g}"


def make_significance_handle() -> Line2D:
    """Return the legend entry of the markers that are not filled."""
    label = f"open: q ≥ {MAX_FDR}"
    return Line2D([], [], ls="", marker="s", mec=GRAY, mfc="white", markersize=5, label=label)


def add_legend(figure: Figure, handles: Sequence[Any], caption: str, column_count: int) -> None:
    """Add a legend below the plots, under a `caption` that says which rows are not shown."""
    figure.legend(
        handles=handles,
        title=caption or None,
        title_fontsize=7.5,
        loc="outside lower center",
        ncols=column_count,
        handlelength=1.4,
    )
