"""The report's plots as figures, and results in a notebook."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from scipy.stats import binomtest

import microbelink as ml
from microbelink.matching.pipeline import match
from microbelink.plotting.agreement import plot_match
from microbelink.plotting.bars import plot_candidates
from microbelink.plotting.heatmap import plot_heatmap
from microbelink.plotting.network import plot_network
from microbelink.plotting.style import render_figure


@pytest.fixture(scope="module")
def model():
    return ml.EASE().fit("example")


def get_svg_texts(figure):
    return {
        element.text
        for element in ElementTree.fromstring(render_figure(figure)).findall(".//{*}text")
    }


def get_marker_positions(axes):
    """Return the x coordinate of each row's marker."""
    markers = [item for item in axes.collections if isinstance(item, PathCollection)]
    points = np.concatenate([item.get_offsets() for item in markers])
    return points[np.argsort(points[:, 1]), 0].tolist()


def get_row_labels(axes):
    return [(label.get_text(), label.get_fontstyle()) for label in axes.get_yticklabels()]


def test_plot_heatmap_shades_cells_by_direction(model):
    axes = plot_heatmap(model, diseases=6, microbes=9).axes[2]
    diseases, microbes = (
        [label.get_text() for label in axis.get_ticklabels()] for axis in (axes.xaxis, axes.yaxis)
    )
    records = model.data_.records
    shades = records["direction"].map({"raised": 4, "lowered": 2}).astype(float)
    expected = shades.set_axis(pd.MultiIndex.from_frame(records[["microbe", "disease"]])).unstack()
    plotted = axes.collections[0].get_array()
    assert plotted.shape == (9, 6)
    assert (plotted == expected.loc[microbes, diseases].fillna(7).to_numpy()).all()


def test_plots_show_candidates_only_for_fitted_model(model):
    top_candidates = set(model.predict("obesity", top=6)["microbe"])
    assert top_candidates <= get_svg_texts(plot_network(model, "obesity"))
    assert not top_candidates & get_svg_texts(plot_network("example", "obesity"))
    assert "top-10 candidate" in get_svg_texts(plot_heatmap(model)) - get_svg_texts(
        plot_heatmap("example", 5, 5)
    )


def test_bar_charts_equal_table_values(model):
    ranked = model.predict("Obesity")
    axes = plot_candidates(ranked).axes[0]
    assert get_marker_positions(axes) == ranked["score"].tolist()
    assert [label.get_text() for label in axes.get_yticklabels()] == ranked["microbe"].tolist()

    explanation = ml.explain("example", "Obesity", ranked["microbe"][0])
    plotted = [bar.get_width() for bar in ml.plot_explanation(explanation).axes[0].patches]
    assert plotted == sorted(explanation.drivers["effect"][:-1], reverse=True)

    hits = {"Escherichia coli": "raised", "Roseburia": "raised", "Veillonella": "raised"}
    result = match(hits, "example", disease="Crohn's disease", model="ease")
    diseases, microbes = plot_match(result, top=4).axes
    widths = np.reshape([bar.get_width() for bar in diseases.patches], (3, -1))
    assert widths.sum(axis=0).tolist() == result.ranking["overlap"][:4].tolist()
    assert [label.get_text() for label in microbes.texts] == result.hits["status"].tolist()


def test_plot_consensus_shows_exact_intervals_and_counts_omitted_rows():
    counts = {"Roseburia": (0, 9), "Akkermansia": (6, 2), "Dorea": (1, 0)}
    rows = [
        ("Gout", microbe, f"s{index}", "raised" if index < raised else "lowered")
        for microbe, (raised, lowered) in counts.items()
        for index in range(raised + lowered)
    ]
    result = ml.evidence(pd.DataFrame(rows, columns=["disease", "microbe", "study", "direction"]))
    [axes] = (figure := ml.plot_consensus(result, top=2)).axes
    assert get_row_labels(axes) == [("Akkermansia", "italic"), ("Roseburia", "italic")]
    assert get_marker_positions(axes) == [0.75, 0]
    intervals = [segment[:, 0] for segment in axes.collections[0].get_segments()]
    expected = [binomtest(6, 8).proportion_ci(), binomtest(0, 9).proportion_ci()]
    np.testing.assert_allclose(intervals, expected, atol=1e-9)
    assert {"6 / 2", "0 / 9", "Gout"} <= get_svg_texts(figure)
    assert figure.legends[0].get_title().get_text().startswith("Not shown: 1 row ")


def test_plot_enrichment_keeps_direction_of_long_set_names():
    columns = {
        "set": ["A" * 60 + " (lowered)", "aerobic", "other"],
        "size": 5,
        "effect": [-0.8, 0.5, 0.1],
        "p_value": [0.001, 0.002, 0.003],
        "q_value": 0.003,
        "leading_taxa": "Faecalibacterium; Roseburia; Fusicatenibacter; Dorea",
    }
    figure = ml.plot_enrichment(ml.Result({"enrichment": pd.DataFrame(columns)}), top=2)
    assert get_marker_positions(figure.axes[0]) == [0.5, -0.8]
    assert get_row_labels(figure.axes[0])[1][0].endswith("… (lowered)")
    assert {
        "Faecalibacterium, Roseburia +2",
        "Not shown: 1 set with larger p-values (1 with q < 0.05)",
    } <= get_svg_texts(figure)


def test_plot_match_shows_or_counts_every_hit(model):
    hits = dict.fromkeys(model.data_.microbes[:20], "raised")
    result = match(hits, model.data_, disease="Obesity", site="gut", model="ease", top=0)
    expected = [(name, "italic") for name in result.hits["microbe"]]
    assert get_row_labels(plot_match(result).axes[1]) == expected
    caption = plot_match(result, top=3).legends[0].get_title().get_text()
    assert sum(int(word) for word in caption.split() if word.isdecimal()) == len(expected) - 3


def test_plots_reject_results_with_nothing_to_plot():
    empty = ml.Result(dict.fromkeys(["ranking", "hits", "enrichment"], pd.DataFrame()))
    with pytest.raises(ml.InputError, match="plot_enrichment"):
        plot_match(empty)
    with pytest.raises(ml.InputError, match="whole result table"):
        ml.plot_enrichment(empty)
    with pytest.raises(ml.InputError, match="no study that gives a direction"):
        ml.plot_consensus(ml.evidence([[1, 0], [1, 1]]))
    with pytest.raises(ml.InputError, match="`top` must be an integer"):
        plot_match(empty, top=2.5)


def test_heatmap_italicizes_only_taxa():
    for microbe, expected in (("Dorea", "italic"), ("hsa:10161", "normal")):
        figure = plot_heatmap(pd.DataFrame({"disease": ["Gout"], "microbe": [microbe]}))
        assert get_row_labels(figure.axes[2]) == [(microbe, expected)]


def test_plots_render_single_pair_names_literally():
    table = pd.DataFrame({"disease": ["$a$ <b>"], "microbe": ["$\\frac{x$"]})
    for figure in (plot_heatmap(table), plot_network(table, "$a$ <b>")):
        assert {"$a$ <b>", "$\\frac{x$"} <= get_svg_texts(figure)


def test_plot_candidates_rejects_too_many_rows(model):
    with pytest.raises(ml.InputError, match="one disease"):
        plot_candidates(model.predict())


def test_result_html_includes_all_tables():
    tables = {
        "first": pd.DataFrame({"name": ["<b>$a$"], "id": pd.array([None], "Int64")}),
        "second": pd.DataFrame({"n": range(1000)}),
    }
    html = ElementTree.fromstring(ml.Result(tables, notes=["<i>"])._repr_html_())
    assert [cell.text for cell in html.findall("table//td")] == ["<b>$a$", None]
    assert html.findtext("p") == "<i>"
    assert "".join(html.find("details/summary").itertext()) == ".second: 1,000 rows"
    assert len(html.findall("details//td")) < 40
