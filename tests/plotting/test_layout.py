"""Link counts and the heatmap's layout."""

import numpy as np
import pandas as pd
from hypothesis import given
from support import draw_link_matrices

import microbelink as ml
from microbelink.plotting.layout import build_heatmap_layout
from microbelink.plotting.links import count_link_studies


def test_count_link_studies_counts_multisite_study_once():
    table = pd.DataFrame(
        {"disease": "A", "microbe": "x", "study": "30000001", "body_site": ["gut", "oral"]}
    )
    assert count_link_studies(ml.load(table))["studies"].tolist() == [1]


@given(draw_link_matrices())
def test_heatmap_layout_permutes_matrix(matrix):
    associations = ml.load(matrix)
    layout = build_heatmap_layout(
        associations, links := count_link_studies(associations), links[:0]
    )
    assert sorted(layout.diseases) == list(range(len(matrix)))
    assert (matrix[np.ix_(layout.diseases, layout.microbes)] == layout.link_mask.T).all()
    assert len(layout.disease_dendrogram) == len(matrix) - 1


def test_heatmap_layout_groups_similar_diseases():
    associations = ml.load(np.tile(np.eye(3), (4, 5)))
    layout = build_heatmap_layout(
        associations, links := count_link_studies(associations), links[:0]
    )
    assert np.count_nonzero(np.diff(layout.diseases % 3)) == 2
