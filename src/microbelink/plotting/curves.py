"""ROC and precision–recall curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure, FigureBase

from microbelink.io.result import Result
from microbelink.plotting.style import GRAY, format_label, get_line_style, use_plot_style
from microbelink.plotting.validation import check_result

_AXIS_LABELS = {"roc": ("False positive rate", "True positive rate"), "pr": ("Recall", "Precision")}
_BASELINE_DASHES = {
    "study-frequency": (0, (6, 2)),
    "popularity": (0, (1, 1.2)),
    "site-popularity": (0, (3, 1.2, 1, 1.2, 1, 1.2)),
}


def plot_curves(evaluation: Result, title: str | None = None) -> Figure:
    """Plot each model's mean ROC and precision–recall curves.

    Parameters
    ----------
    evaluation : Result
        The return value of `evaluate`, `tune` or `write_report`.
    title : str, optional
        The figure's title.

    Returns
    -------
    matplotlib.figure.Figure
        The two plots, and a legend with each model's AUROC and AUPR.

    Raises
    ------
    InputError
        If `evaluation` has no `summary` or `curves` table.
    """
    check_result(evaluation, "evaluation", "evaluate or tune", "summary", "curves")
    with use_plot_style(height=3.1 + 0.16 * len(evaluation.summary)) as figure:
        draw_curves(figure, evaluation.summary, evaluation.curves, title)
    return figure


def draw_curves(
    figure: FigureBase,
    summary: pd.DataFrame,
    curves: pd.DataFrame,
    title: str | None = None,
    styles: Mapping[str, Mapping[str, Any]] | None = None,
) -> None:
    """Draw into a figure or subfigure. `styles` fixes each model's line style across subfigures."""
    styles = styles or get_model_styles(summary["model"].tolist())
    all_axes = figure.subplots(1, 2)
    all_axes[0].plot([0, 1], [0, 1], color=GRAY, linewidth=0.5, alpha=0.6)
    for axes, (curve, (x_label, y_label)) in zip(all_axes, _AXIS_LABELS.items(), strict=True):
        lines, start = [], [0] if curve == "roc" else []
        for model in summary["model"]:
            points = curves[(curves["model"] == model) & (curves["curve"] == curve)]
            x, y = np.r_[start, points["x"]], np.r_[start, points["y"]]
            lines += axes.plot(x, y, clip_on=False, **styles[model])
        axes.set(xlabel=x_label, ylabel=y_label, xlim=(0, 1), ylim=(0, 1))
    labels = [
        f"{format_label(model, 60)}: AUROC {auroc:.3f}, AUPR {aupr:.3f}"
        for model, auroc, aupr in summary[["model", "auroc", "aupr"]].itertuples(index=False)
    ]
    column_count = 2 if max(map(len, labels)) <= 52 else 1
    figure.legend(lines, labels, loc="outside lower center", ncols=column_count)
    if title:
        figure.suptitle(format_label(title, 110), x=0.01, ha="left")


def get_model_styles(models: list[str]) -> dict[str, dict[str, Any]]:
    """Return a line style for each model. The baselines are always gray and dotted."""
    others = [model for model in dict.fromkeys(models) if model not in _BASELINE_DASHES]
    styles = {name: {"color": GRAY, "linestyle": dash} for name, dash in _BASELINE_DASHES.items()}
    return styles | {model: get_line_style(index) for index, model in enumerate(others)}
