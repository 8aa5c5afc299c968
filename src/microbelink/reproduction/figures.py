"""The figures that both reproductions draw."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from microbelink.io.result import Result
from microbelink.plotting.curves import draw_curves, get_model_styles
from microbelink.plotting.style import BLUE, GRAY, VERMILION, use_plot_style
from microbelink.reproduction.claims import PROTOCOLS, Claim, tabulate_claims

_LABELS = {"paper": "Paper", **PROTOCOLS, "popularity": "Popularity, leak-free"}
_MARKERS: dict[str, dict[str, Any]] = {
    "paper": {"marker": "o", "ms": 8, "color": "black", "mfc": "none"},
    "authors_protocol": {"marker": "o", "ms": 4, "color": VERMILION},
    "leak_free": {"marker": "x", "ms": 5, "color": BLUE, "mew": 1.3},
    "popularity": {"marker": "|", "ms": 9, "color": GRAY},
}


def plot_claims(claims: Sequence[Claim], title: str) -> Figure:
    """Draw a dot plot with one row for each model and setting."""
    table = tabulate_claims(claims)
    labels = (table["setting"] + ": " + table["model"])[table["measure"] == "AUROC"]
    with use_plot_style(height=1.2 + 0.19 * len(labels)) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        for axes, measure in ((left, "AUROC"), (right, "AUPR")):
            rows = table[table["measure"] == measure]
            for column, marker in _MARKERS.items():
                axes.plot(rows[column], range(len(rows)), ls="", label=_LABELS[column], **marker)
            axes.set(xlabel=measure, ylim=(len(rows) - 0.4, -0.6))
            axes.grid(axis="y", color="0.92")
        left.set_yticks(range(len(labels)), labels)
        right.set_xlim(0, 1)
        figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        figure.suptitle(title, x=0.01, ha="left")
    return figure


def plot_protocol_curves(results: Sequence[Result], title: str) -> Figure:
    """Draw one row of ROC and precision–recall curves for each of the two protocols."""
    styles = get_model_styles([model for result in results for model in result.summary["model"]])
    with use_plot_style(height=7.4) as figure:
        for row, name, result in zip(
            figure.subfigures(2, squeeze=False).flat, PROTOCOLS.values(), results, strict=True
        ):
            draw_curves(row, result.summary, result.curves, f"{title}: {name.lower()}", styles)
    return figure


def tabulate_curves(results: Sequence[Result]) -> pd.DataFrame:
    """Return the points that `plot_protocol_curves` draws."""
    table = pd.concat([result.curves for result in results], keys=PROTOCOLS, names=["protocol"])
    return table.reset_index("protocol").reset_index(drop=True)
