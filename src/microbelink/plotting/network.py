"""The report's network of a disease, as a figure."""

from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from microbelink.datasets.load import Source
from microbelink.models.base import Model
from microbelink.plotting.layout import NETWORK_CANDIDATES, build_network_layout
from microbelink.plotting.links import count_link_studies, load_with_candidates
from microbelink.plotting.rows import get_microbe_font_style
from microbelink.plotting.style import BLUE, VERMILION, format_label, use_plot_style

type _Pair = tuple[float, float]
type _Link = dict[Any, Any]

_EDGE_STYLES: dict[str, dict[str, Any]] = {
    "raised": {"color": VERMILION, "linestyle": "-"},
    "lowered": {"color": BLUE, "linestyle": (0, (4, 2))},
    "known, no clear direction": {"color": "#98a1ac", "linestyle": "-"},
    "candidate": {"color": "black", "linestyle": (0, (1, 2))},
}
#: The x range of each column of nodes.
_LEFT, _MIDDLE, _RIGHT = (0.0, 0.16), (0.29, 0.57), (0.79, 1.0)


def plot_network(source: Source | Model, disease: str) -> Figure:
    """Plot a disease, its 9 best-supported microbes and the 5 most similar diseases.

    Similarity is the cosine between two diseases' microbes. An edge's width increases with its
    number of studies, and its style shows the majority direction.

    Parameters
    ----------
    source : str, path-like, pandas.DataFrame, Associations or Model
        Any data that `load` accepts, or a fitted model. With a model, the disease's top 6
        candidates are included.
    disease : str
        The disease's name, synonym or identifier.

    Returns
    -------
    matplotlib.figure.Figure
        The network, in three columns of nodes.

    Raises
    ------
    InputError
        If `disease` is not in the data.
    """
    associations, candidates = load_with_candidates(source, NETWORK_CANDIDATES, disease)
    row, links = associations.find("disease", disease), count_link_studies(associations)
    layout = build_network_layout(associations, row, links, candidates)
    links_by_pair = links.set_index(["row", "column"]).to_dict("index")
    microbe_ys, disease_ys = ((np.arange(len(nodes)) + 0.5) / len(nodes) for nodes in layout)
    with use_plot_style(height=1.2 + 0.22 * max(len(microbe_ys), 8)) as figure:
        axes = figure.subplots()
        axes.set(xlim=(-0.01, 1.01), ylim=(1, -0.06))
        axes.set_axis_off()
        _draw_node(axes, _LEFT, 0.5, associations.diseases[row], "#1b2430", color="white")
        edge_types, font_style = set(), get_microbe_font_style(associations.microbe_axis)
        for column, y in zip(layout.microbes, microbe_ys, strict=True):
            link = links_by_pair.get((row, column))
            fill_color = "#f4f6f8" if link else "#fdf0cf"
            _draw_node(
                axes, _MIDDLE, y, associations.microbes[column], fill_color, style=font_style
            )
            edge_types.add(_draw_edge(axes, (_LEFT[1], 0.5), (_MIDDLE[0], y), link, 1))
            for neighbor, end in zip(layout.diseases, disease_ys, strict=True):
                if link := links_by_pair.get((neighbor, column)):
                    edge_types.add(_draw_edge(axes, (_MIDDLE[1], y), (_RIGHT[0], end), link, 0.45))
        for neighbor, y in zip(layout.diseases, disease_ys, strict=True):
            _draw_node(axes, _RIGHT, y, associations.diseases[neighbor], "#e4e9ee")
        shown_count = sum((row, column) in links_by_pair for column in layout.microbes)
        heading = f"{shown_count} of {associations.degrees('disease')[row]:,} known microbes"
        for span, title in ((_MIDDLE, heading), (_RIGHT, "Similar diseases")):
            axes.text(sum(span) / 2, -0.03, title, ha="center", va="center", weight="bold")
        labels = [label for label in _EDGE_STYLES if label in edge_types]
        handles = [Line2D([], [], label=label, **_EDGE_STYLES[label]) for label in labels]
        figure.legend(handles=handles, loc="outside lower center", ncols=4)
    return figure


def _draw_node(axes: Axes, span: _Pair, y: float, name: str, fill: str, **font: Any) -> None:
    line_length = int((span[1] - span[0]) * 110)
    lines = [format_label(name, line_length)]
    if span != _MIDDLE:
        lines = wrap(format_label(name, 99), line_length, max_lines=3, placeholder="…") or lines
    axes.plot(span, (y, y), color=fill, lw=3 + 9 * len(lines), solid_capstyle="butt", zorder=2)
    axes.text(sum(span) / 2, y, "\n".join(lines), size=7.5, ha="center", va="center", **font)


def _draw_edge(axes: Axes, start: _Pair, end: _Pair, link: _Link | None, alpha: float) -> str:
    """Draw a link, or a candidate if `link` is None, and return its key in `_EDGE_STYLES`."""
    edge_type, width = "candidate", 0.9
    if link:
        margin = link["raised"] - link["lowered"]
        edge_type = "raised" if margin > 0 else "lowered" if margin else "known, no clear direction"
        width = min(0.25 + 0.45 * link["studies"] ** 0.5, 2.2)
    x = (start[0] + end[0]) / 2
    curve = Path([start, (x, start[1]), (x, end[1]), end], [Path.MOVETO, *[Path.CURVE4] * 3])
    axes.add_patch(PathPatch(curve, fill=False, lw=width, alpha=alpha, **_EDGE_STYLES[edge_type]))
    return edge_type
