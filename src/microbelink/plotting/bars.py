"""Bar charts of the results of `predict` and `explain`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from microbelink.core.exceptions import InputError
from microbelink.io.result import Result
from microbelink.plotting import style
from microbelink.plotting.rows import (
    MAX_ROWS,
    ROW_INCHES,
    add_legend,
    draw_directions,
    draw_text_columns,
    get_microbe_font_style,
    label_rows,
    make_context_columns,
    make_direction_handles,
)
from microbelink.plotting.style import BLUE, format_label, use_plot_style
from microbelink.plotting.validation import check_result


def plot_candidates(ranked: pd.DataFrame) -> Figure:
    """Plot the candidates' scores, and their lifts if the model provides them.

    Parameters
    ----------
    ranked : pandas.DataFrame
        A table from `predict`, with 1 to 100 rows.

    Returns
    -------
    matplotlib.figure.Figure
        A dot plot with one row for each candidate, in the table's order.

    Raises
    ------
    InputError
        If `ranked` is not a table from `predict`, is empty or has more than 100 rows.
    """
    if not isinstance(ranked, pd.DataFrame) or not {"microbe", "score"} <= set(ranked):
        raise InputError("`ranked` must be a table from predict, with microbe and score columns.")
    if not 1 <= len(ranked) <= MAX_ROWS:
        raise InputError(
            f"`ranked` must have 1 to {MAX_ROWS} rows, not {len(ranked):,}. "
            "Call predict with one disease or a smaller `top`."
        )
    contexts = [name for name in ("disease", "body_site") if name in ranked]
    varying = [name for name in contexts if ranked[name].nunique() > 1]
    directions = ranked.get("direction", pd.Series("", index=ranked.index))
    with use_plot_style(height=1.15 + ROW_INCHES * len(ranked)) as figure:
        axes = figure.subplots(1, 1 + ("lift" in ranked), sharey=True, squeeze=False)[0]
        font_style = get_microbe_font_style(ranked)
        if "disease" in varying and ranked["microbe"].nunique() == 1:
            rows = label_rows(axes[0], list(map(format_label, ranked[varying.pop(0)])))
            axes[0].set_title(format_label(ranked["microbe"].iloc[0], 70), style=font_style)
        else:
            rows = label_rows(axes[0], list(map(format_label, ranked["microbe"])), font_style)
        # Points, because a score has no natural zero for a bar to start from.
        draw_directions(axes[0], ranked["score"], directions)
        axes[0].grid(axis="y", color="#e6eaee", linewidth=0.5)
        axes[0].set_xlabel("Score")
        axes[0].locator_params(axis="x", nbins=5)
        if "disease" in ranked and ranked["disease"].nunique() == 1:
            axes[0].set_title(format_label(f"Candidates for {ranked['disease'].iloc[0]}", 70))
        draw_text_columns(axes[-1], make_context_columns(ranked, varying))
        if "direction" in ranked:
            labels = ["expected raised", "expected lowered", "direction unclear"]
            add_legend(figure, make_direction_handles(labels, directions), "", 3)
        if "lift" in ranked:
            axes[1].axvline(1, color="black", linewidth=0.6)
            axes[1].hlines(rows, 1, ranked["lift"], color=style.GRAY, linewidth=0.8)
            draw_directions(axes[1], ranked["lift"], directions)
            axes[1].set_xlabel("Odds, as a multiple of popularity’s")
    return figure


def plot_explanation(explanation: Result) -> Figure:
    """Plot each feature group's contribution to a candidate's score.

    Parameters
    ----------
    explanation : Result
        The return value of `explain`, for a pair that is not a known link.

    Returns
    -------
    matplotlib.figure.Figure
        A bar chart in log-odds relative to a typical candidate, labeled with odds ratios.

    Raises
    ------
    InputError
        If `explanation` has no `drivers` table.
    """
    check_result(explanation, "explanation", "explain for a pair that is not known", "drivers")
    drivers = explanation.drivers.dropna(subset="times").sort_values("effect", ascending=False)
    with use_plot_style(4.8, 1 + ROW_INCHES * len(drivers)) as figure:
        axes = figure.subplots()
        rows = label_rows(axes, drivers["driver"].str.capitalize().tolist())
        colors = np.where(drivers["effect"] < 0, style.GRAY, BLUE)
        bars = axes.barh(rows, drivers["effect"], 0.7, color=colors)
        axes.bar_label(bars, [f"{ratio:.2f}×" for ratio in drivers["times"]], padding=3, fontsize=7)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.set(xmargin=0.25, xlabel="Log-odds, against a typical candidate")
        microbe, disease = (format_label(explanation.about[key]) for key in ("microbe", "disease"))
        font_style = get_microbe_font_style(explanation.tables.get("candidate", drivers))
        figure.suptitle(microbe, x=0.01, ha="left", style=font_style)
        axes.set_title(f"Candidate for {disease}", size=8, loc="right")
    return figure
