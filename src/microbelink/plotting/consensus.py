"""The consensus of earlier studies on each direction, as a figure."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count
from microbelink.core.schema import LOWERED, RAISED
from microbelink.core.statistics import MAX_FDR, compute_binomial_intervals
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
    get_microbe_font_style,
    label_rows,
    make_context_columns,
    make_direction_handles,
    make_significance_handle,
)
from microbelink.plotting.style import GRAY, format_label, use_plot_style
from microbelink.plotting.validation import check_result


def plot_consensus(result: Result, top: int = 30) -> Figure:
    """Plot the fraction of studies that found each microbe raised, with its 95% interval.

    The fraction is of the studies that give one direction. The interval is exact
    (Clopper–Pearson), so it excludes 50% where `direction_p` is below 0.05.

    Parameters
    ----------
    result : Result
        The return value of `evidence`.
    top : int
        The number of rows to plot, from 1 to 100: those with most studies. The legend counts the
        rows that are not shown.

    Returns
    -------
    matplotlib.figure.Figure
        A forest plot, beside the study counts, the q-values and the counts of other diseases.

    Raises
    ------
    InputError
        If `result` is not from `evidence` or has no direction, or `top` is out of range.
    """
    check_result(result, "result", "evidence", "evidence", "studies")
    check_integer("top", top, 1, MAX_ROWS)
    summary = result.evidence.reset_index(drop=True)
    table = summary[summary[RAISED] + summary[LOWERED] > 0].head(top)
    if table.empty:
        raise InputError("`result` has no study that gives a direction. Widen the query.")
    low, high = compute_binomial_intervals(table[RAISED], table[LOWERED])
    fractions = table[RAISED] / (table[RAISED] + table[LOWERED])
    table = table.assign(fraction=fractions, low=low, high=high, midpoint=(low + high) / 2)
    table = table.sort_values(["fraction", "midpoint"], ascending=False)
    keys = ("microbe", "disease", "body_site")
    varying = [key for key in keys if table[key].nunique(dropna=False) > 1]
    label_key = "disease" if varying[:1] == ["disease"] else "microbe"
    columns = [
        *make_context_columns(table, [key for key in varying if key != label_key]),
        TextColumn("Studies\n▲ / ▼", _format_pairs(table[RAISED], table[LOWERED])),
        TextColumn("q", map(format_q_value, table["direction_q"])),
        TextColumn(
            "Other diseases\n▲ / ▼", _format_pairs(table["other_raised"], table["other_lowered"])
        ),
    ]
    with use_plot_style(height=1.5 + ROW_INCHES * len(table)) as figure:
        axes, font_style = figure.subplots(), get_microbe_font_style(table)
        labels = [format_label(name, 36) for name in table[label_key]]
        rows = label_rows(axes, labels, font_style if label_key == "microbe" else "normal")
        axes.axvline(0.5, color="black", linewidth=0.6)
        axes.hlines(rows, table["low"], table["high"], color=GRAY, linewidth=0.9)
        draw_directions(axes, table["fraction"], table["direction"], table["direction_q"] < MAX_FDR)
        axes.set(xlim=(-0.04, 1.04), xticks=(0, 0.25, 0.5, 0.75, 1))
        axes.set_xlabel("Studies that found it raised, with 95% interval")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        constants = table.iloc[0][[key for key in keys if key not in (label_key, *varying)]]
        if "microbe" in constants:
            figure.suptitle(format_label(constants.pop("microbe"), 70), style=font_style)
        title = format_label(", ".join(constants.dropna()), 50)
        axes.set_title(title[:1].upper() + title[1:])
        draw_text_columns(axes, columns)
        handles = make_direction_handles((RAISED, LOWERED, "no consensus"), table["direction"])
        caption = _describe_omitted_rows(summary.drop(index=table.index))
        add_legend(figure, [*handles, make_significance_handle()], caption, 4)
    return figure


def _format_pairs(raised: pd.Series[int], lowered: pd.Series[int]) -> list[str]:
    return [f"{first} / {second}" for first, second in zip(raised, lowered, strict=True)]


def _describe_omitted_rows(omitted: pd.DataFrame) -> str:
    if omitted.empty:
        return ""
    significant_count = (omitted["direction_q"] < MAX_FDR).sum()
    return (
        f"Not shown: {format_count(len(omitted), 'row')} further down the table or with no "
        f"direction ({significant_count:,} with q < {MAX_FDR})"
    )
