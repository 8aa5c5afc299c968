"""HMDAD as a network, and its degrees: Figure 3."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from microbelink.core.associations import Associations
from microbelink.core.typing import EntityType, FloatArray, SparseMatrix
from microbelink.plotting.style import BLUE, VERMILION, format_label, use_plot_style
from microbelink.reproduction.claims import Claim
from microbelink.reproduction.context import RunContext, Section

DATASET = "hmdad-paper"
_PUBLISHED_DEGREES: dict[EntityType, dict[str, float]] = {
    "disease": {"count": 39, "min": 1, "median": 3, "mean": 11.54, "max": 167},
    "microbe": {"count": 292, "min": 1, "median": 1, "mean": 1.54, "max": 11},
}
_PUBLISHED_LINK_COUNT = 450
_LAYOUT_ITERATIONS = 250


def describe_network(context: RunContext) -> Section:
    """Reproduce Figure 3."""
    data, tables = context.load_data(DATASET), []
    claims = [Claim("Figure 3", "network", "", "links", _PUBLISHED_LINK_COUNT, data.matrix.nnz)]
    for entity_type, statistics in _PUBLISHED_DEGREES.items():
        names, degrees = data.axis(entity_type).names, pd.Series(data.degrees(entity_type))
        tables.append(pd.DataFrame({"side": entity_type, "name": names, "degree": degrees}))
        for statistic, published in statistics.items():
            measure = statistic if statistic == "count" else f"{statistic} degree"
            value = round(float(degrees.agg(statistic)), 2)
            claims.append(Claim("Figure 3", f"{entity_type}s", "", measure, published, value))
    text = (
        f"{np.count_nonzero(data.degrees('microbe') == 1):,} of the {data.shape[1]:,} microbes "
        "have a single link, and one disease has "
        f"{data.degrees('disease').max() / data.matrix.nnz:.0%} of the links. "
        "That is why popularity is a strong baseline."
    )
    table, figures = pd.concat(tables, ignore_index=True), {"network": _plot_network(data)}
    return Section("Figure 3: the network", [text], claims, {}, {"degrees": table}, figures)


def _compute_layout(links: SparseMatrix) -> FloatArray:
    """Return the coordinates of the diseases, then the microbes, by SMACOF on path lengths."""
    graph = sparse.block_array([[None, links], [links.T, None]], format="csr")
    distances = shortest_path(graph, directed=False, unweighted=True)
    distances[np.isinf(distances)] = np.quantile(distances[np.isfinite(distances)], 0.9)
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    weights[: links.shape[0], : links.shape[0]] *= 10  # Prevents overlap of the disease markers.
    inverse_laplacian = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True)
    points = np.random.default_rng(0).normal(size=(len(distances), 2))
    for _ in range(_LAYOUT_ITERATIONS):
        ratios = weights * distances / np.maximum(cdist(points, points), 1e-9)
        points = inverse_laplacian @ (ratios.sum(axis=1)[:, None] * points - ratios @ points)
    return points


def _plot_network(associations: Associations) -> Figure:
    diseases, microbes = np.split(_compute_layout(associations.matrix), [associations.shape[0]])
    (rows, columns), degrees = associations.matrix.nonzero(), associations.degrees("disease")
    font = {"size": 5.5, "va": "center"}
    with use_plot_style(height=5.2) as figure:
        graph, legend = figure.subplots(1, 2, width_ratios=[2.3, 1])
        edges = list(np.stack([diseases[rows], microbes[columns]], axis=1))
        graph.add_collection(LineCollection(edges, color="0.75", linewidth=0.35, zorder=0))
        graph.scatter(*microbes.T, s=9, marker="^", color=BLUE, linewidth=0, label="Microbe")
        graph.scatter(*diseases.T, s=70, color=VERMILION, linewidth=0, label="Disease")
        for number, row in enumerate(np.argsort(-degrees, kind="stable"), 1):
            graph.text(*diseases[row], str(number), color="white", ha="center", **font)
            legend.text(0.05, number, str(number), ha="right", **font)
            legend.text(0.08, number, format_label(associations.diseases[row], 44), **font)
            legend.text(1.0, number, str(degrees[row]), ha="right", **font)
        legend.text(1.0, 0, "links", ha="right", weight="bold", **font)
        legend.set_ylim(len(degrees) + 0.5, -0.5)
        legend.set_axis_off()
        graph.set(aspect="equal", title="Figure 3: the HMDAD network")
        graph.legend(loc="lower left")
        graph.set_axis_off()
    return figure
