import numpy as np
import pandas as pd
import pytest

import microbelink as ml
from microbelink.models.neural.knowledge_graph import build_graph


@pytest.fixture
def small_data():
    diseases = ["Crohn disease", "Ulcerative colitis", "Crohn disease"]
    microbes = ["Escherichia coli", "Escherichia", "mystery 7"]
    return ml.load(pd.DataFrame({"disease": diseases, "microbe": microbes}))


def get_edges(graph):
    return {tuple(edge) for edge in graph.edges[:, :2].tolist()}


def test_build_graph_uses_hierarchies_but_not_links(small_data):
    graph = build_graph(small_data)
    coli, genus, unresolved = (
        2 + small_data.find("microbe", name) for name in ("562", "561", "mystery 7")
    )
    assert tuple(sorted((coli, genus))) in get_edges(graph)
    assert {b for a, b in get_edges(graph) if a == 0} & {b for a, b in get_edges(graph) if a == 1}
    assert get_edges(
        build_graph(small_data.replace_evidence(small_data.evidence[:1]))
    ) == get_edges(graph)
    neighbors, relations = graph.sample_neighbors(8, np.random.default_rng(0))
    assert (set(neighbors[unresolved]), set(relations[unresolved]), set(neighbors[coli])) == (
        {unresolved},
        {0},
        {genus},
    )
    assert len(set(neighbors[0])) == min(8, sum(0 in edge for edge in get_edges(graph)))


def test_build_graph_drops_association_edges_and_adds_genes(small_data, write):
    rows = ["NCBITaxon:562,causes,Crohn disease", "escherichia coli,binds,NOD2"]
    genes = write("disease,gene\nCrohn's disease,NOD2\n", "genes.csv")
    graph = build_graph(small_data, write("\n".join(rows)), genes)
    assert get_edges(graph) == {(0, 5), (2 + small_data.find("microbe", "562"), 5)}
    assert "Left 1 microbe–disease edge out" in graph.notes[0]
    np.testing.assert_array_equal(
        build_graph(small_data, write("\n".join(rows[::-1])), genes).edges, graph.edges
    )
    with pytest.raises(ml.InputError, match="names none of the data's"):
        build_graph(small_data, write("a,b,c\n"))
