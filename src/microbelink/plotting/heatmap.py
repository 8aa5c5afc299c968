"""The report's clustered heatmap, as a figure."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from microbelink.core.validation import check_integer
from microbelink.datasets.load import Source
from microbelink.models.base import Model
from microbelink.plotting.layout import HEATMAP_DISEASES, HEATMAP_MICROBES, build_heatmap_layout
from microbelink.plotting.links import count_link_studies, has_directions, load_with_candidates
from microbelink.plotting.rows import get_microbe_font_style
from microbelink.plotting.style import GRAY, format_label, use_plot_style

#: The shades -3 to 3, then the color of a pair with no record.
_COLORS = ("#0067a3", "#72b0d8", "#c9e1f1", "#c5cad1", "#f8d9bf", "#ec9f62", "#c25400", "#f4f6f8")
_CELL_INCHES, _MAX_SIZE = 0.15, 200


def plot_heatmap(
    source: Source | Model, diseases: int = HEATMAP_DISEASES, microbes: int = HEATMAP_MICROBES
) -> Figure:
    """Plot a clustered heatmap of the diseases with most links and their most frequent microbes.

    A cell's shade is the margin between the studies that report the microbe raised and those that
    report it lowered. Ward's method clusters both axes by presence and direction.

    Parameters
    ----------
    source : str, path-like, pandas.DataFrame, Associations or Model
        Any data that `load` accepts, or a fitted model. With a model, each disease's top 10
        candidates are marked.
    diseases : int
        The maximum number of diseases, from 1 to 200.
    microbes : int
        The maximum number of microbes, from 1 to 200. Genera and lower ranks are selected first.

    Returns
    -------
    matplotlib.figure.Figure
        The heatmap, with a dendrogram on each axis.

    Raises
    ------
    InputError
        If `diseases` or `microbes` is out of range.
    """
    check_integer("diseases", diseases, 1, _MAX_SIZE)
    check_integer("microbes", microbes, 1, _MAX_SIZE)
    associations, candidates = load_with_candidates(source, 10)
    links = count_link_studies(associations)
    layout = build_heatmap_layout(associations, links, candidates, (diseases, microbes))
    height, width = layout.shades.shape
    size = (max(2.6 + _CELL_INCHES * width, 5.5), 2.6 + _CELL_INCHES * height)
    with use_plot_style(*size) as figure:
        (top, corner), (axes, right) = figure.subplots(
            2, 2, sharex="col", sharey="row", width_ratios=(width, 3), height_ratios=(3, height)
        )
        x, y = np.arange(width), np.arange(height)
        cells, colormap = np.where(layout.link_mask, layout.shades + 3, 7), ListedColormap(_COLORS)
        axes.pcolormesh(x, y, cells, cmap=colormap, clim=(-0.5, 7.5), edgecolors="white", lw=0.5)
        # The arrows keep the direction legible in grayscale.
        for marker, mask in (("^", layout.shades > 0), ("v", layout.shades < 0)):
            colors = np.where(np.abs(layout.shades[mask]) == 3, "white", "#444444")
            axes.scatter(*np.nonzero(mask)[::-1], 7, colors, marker=marker, linewidths=0)
        axes.scatter(*np.nonzero(layout.candidate_mask)[::-1], 16, "none", edgecolors="k", lw=0.6)
        dendrograms = {top: layout.disease_dendrogram, right: layout.microbe_dendrogram[..., ::-1]}
        for margin_axes, branches in dendrograms.items():
            margin_axes.add_collection(LineCollection(list(branches), colors=GRAY, linewidths=0.6))
            margin_axes.set_axis_off()
        top.set_ylim(0, 1.02)
        right.set_xlim(0, 1.02)
        corner.set_axis_off()

        labels = [format_label(name) for name in associations.diseases[layout.diseases]]
        axes.set_xticks(x, labels, rotation=55, ha="right", rotation_mode="anchor")
        labels = [format_label(name) for name in associations.microbes[layout.microbes]]
        axes.set_yticks(y, labels, fontstyle=get_microbe_font_style(associations.microbe_axis))
        if (width, height) != associations.shape:
            disease_count, microbe_count = associations.shape
            title = f"{width} of {disease_count:,} diseases, {height} of {microbe_count:,} microbes"
            figure.suptitle(title, x=0.01, ha="left")
        axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
        axes.tick_params(length=0, labelsize=7)
        axes.spines[:].set_visible(False)
        unit = "studies" if associations.has("study") else "records"
        _draw_legend(figure, unit, has_directions(associations), bool(layout.candidate_mask.any()))
    return figure


def _draw_legend(figure: Figure, unit: str, is_directed: bool, has_candidates: bool) -> None:
    handles: list[Artist] = []
    for index, margin in enumerate(("4+", "2–3", "1") if is_directed else ()):
        handles.append(Patch(color=_COLORS[6 - index], label=f"▲ raised, {margin}"))
        handles.append(Patch(color=_COLORS[index], label=f"▼ lowered, {margin}"))
    handles.append(Patch(color=_COLORS[3], label="no clear direction" if is_directed else "known"))
    if has_candidates:
        label = "top-10 candidate"
        handles.append(Line2D([], [], ls="", marker="o", mfc="none", mec="k", label=label))
    title = f"Margin of {unit}" if is_directed else None
    figure.legend(handles=handles, title=title, loc="outside lower center", ncols=4, handlelength=1)
