"""The shortcuts of the forecast's sparse products."""

import numpy as np
import pytest
from scipy import sparse
from support import make_study_table

import microbelink as ml
from microbelink.models.ensemble.forecast.corpus import Corpus
from microbelink.models.ensemble.forecast.features import Cells
from microbelink.models.ensemble.forecast.weights import SignatureWeights


@pytest.mark.parametrize("weighting", ["visible", "site", "disease", "similar_studies"])
def test_sum_votes_equals_dense_product(weighting):
    data = ml.load(make_study_table(0, diseases=40, studies=120))
    corpus, diseases = Corpus(data), np.arange(8)
    signature_weights = SignatureWeights(
        corpus, corpus.build_queries(diseases, data.disease_sites[diseases])
    )
    votes, weights = corpus.taxa.reported, getattr(signature_weights, weighting)
    all_taxa = np.arange(data.shape[1])[:, None]
    permutation = sparse.eye_array(data.shape[1], format="csr")[all_taxa[::-1, 0]]
    for relation in (None, permutation):
        expected = (votes if relation is None else relation @ votes).toarray() @ weights
        for indices in [(all_taxa, diseases), (diseases, diseases // 2), (diseases % 2, diseases)]:
            cells = Cells(signature_weights, *indices)
            actual = np.broadcast_to(cells.sum_votes(votes, weights, relation), cells.shape)
            np.testing.assert_allclose(actual, expected[indices], rtol=1e-5)
