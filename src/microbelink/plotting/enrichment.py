"""The enrichment of taxon sets in a study's whole ranking, as a figure."""

import pandas as pd
from matplotlib.figure import Figure

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count
from microbelink.core.statistics import MAX_FDR
from microbelink.core.validation import check_integer
from microbelink.io.result import Result
from microbelink.plotting.rows import (
    MAX_ROWS,
    ROW_INCHES,
    TextColumn,
    add_legend,
    draw_directions,
    draw_text_columns,
    format_q_value,
    label_rows,
    make_direction_handles,
    make_significance_handle,
)
from microbelink.plotting.style import GRAY, format_label, use_plot_style
from microbelink.plotting.validation import check_result

_DIRECTION_LABELS = ("raised in earlier studies", "lowered in earlier studies", "set")
_MAX_TAXA_LENGTH = 34


def plot_enrichment(result: Result, top: int = 15) -> Figure:
    """Plot how far each taxon set leans toward raised or lowered in a study's ranking.

    Parameters
    ----------
    result : Result
        The return value of `match`.
    top : int
        The number of sets to plot, from 1 to 100: those with the smallest p-values. The legend
        counts the sets that are not shown.

    Returns
    -------
    matplotlib.figure.Figure
        Each set's effect, beside its size, its q-value and its first leading taxa.

    Raises
    ------
    InputError
        If `result` is not from `match` or has no tested set, or `top` is out of range.
    """
    check_result(result, "result", "match", "enrichment")
    check_integer("top", top, 1, MAX_ROWS)
    if result.enrichment.empty:
        raise InputError(
            "The table 'enrichment' of `result` is empty. Give match the whole result table, "
            "including the taxa that are not significant."
        )
    ordered = result.enrichment.sort_values("p_value", kind="stable")
    table, omitted = ordered[:top].sort_values("effect", ascending=False), ordered[top:]
    directions = table.get("direction", pd.Series("", index=table.index))
    with use_plot_style(height=1.5 + ROW_INCHES * len(table)) as figure:
        axes = figure.subplots()
        rows = label_rows(axes, list(map(_format_set_name, table["set"])))
        axes.axvline(0, color="black", linewidth=0.6)
        axes.hlines(rows, 0, table["effect"], color=GRAY, linewidth=0.9)
        draw_directions(axes, table["effect"], directions, table["q_value"] < MAX_FDR)
        axes.set(xlim=(-1.08, 1.08), xticks=(-1, 0, 1))
        axes.set_xlabel("← lowered    raised →\nin this study (rank-biserial r)")
        taxa = map(_format_leading_taxa, table["leading_taxa"].fillna(""))
        columns = [
            TextColumn("Taxa", table["size"]),
            TextColumn("q", map(format_q_value, table["q_value"])),
            TextColumn("Leading taxa", taxa, "italic"),
        ]
        draw_text_columns(axes, columns)
        caption = (
            f"Not shown: {format_count(len(omitted), 'set')} with larger p-values "
            f"({(omitted['q_value'] < MAX_FDR).sum():,} with q < {MAX_FDR})"
        )
        handles = make_direction_handles(_DIRECTION_LABELS, directions)
        handles.append(make_significance_handle())
        add_legend(figure, handles, caption if len(omitted) else "", 4)
    return figure


def _format_set_name(name: str) -> str:
    """Truncate `name` before its final parenthesis, which holds the direction."""
    stem, separator, qualifier = name.rpartition(" (")
    if not separator or len(qualifier) > 20:
        return format_label(name)
    return format_label(stem, 38 - len(qualifier)) + separator + format_label(qualifier)


def _format_leading_taxa(text: str) -> str:
    """List the first taxa that fit in a cell, and count the others."""
    taxa, count = text.split("; "), 1
    while count < len(taxa) and len(", ".join(taxa[: count + 1])) <= _MAX_TAXA_LENGTH:
        count += 1
    listed = format_label(", ".join(taxa[:count]), _MAX_TAXA_LENGTH)
    return listed if count == len(taxa) else f"{listed} +{len(taxa) - count}"
