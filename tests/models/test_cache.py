"""The cache of the ensemble's weights."""

from unittest.mock import Mock

import pandas as pd
import pytest
from support import make_study_table

import microbelink as ml
from microbelink.models.cache import fit_cached
from microbelink.resolution import resolver, subtypes
from microbelink.solvers.mlp import MLPEnsemble

pytestmark = pytest.mark.usefixtures("cache_directory")

DISEASE = "Crohn's disease"
HITS = {"Escherichia coli": "raised", "Roseburia": "lowered", "Rothia dentocariosa": "raised"}


@pytest.fixture
def fit_spy(monkeypatch):
    spy, fit = Mock(), ml.Ensemble._fit
    monkeypatch.setattr(ml.Ensemble, "_fit", lambda *arguments: spy() and fit(*arguments))
    return spy


@pytest.fixture(scope="module", params=["pairs", "studies"])
def data(request):
    records = ml.load("example").records[["disease", "microbe"]]
    if request.param == "studies":
        records["study"] = records["disease"] + (records.index % 3).astype(str)
    return ml.load(records)


def run_analyses(data):
    ranked = ml.predict(data, disease=DISEASE)
    explanation = ml.explain(data, DISEASE, ranked["microbe"][0])
    matched = ml.match(HITS, data, disease=DISEASE)
    tables = [ranked, *explanation.tables.values(), *matched.tables.values()]
    return tables, [ranked.attrs["notes"], explanation.notes, matched.notes]


def test_cache_changes_no_table_or_note(data, fit_spy, monkeypatch):
    cold = run_analyses(data)
    fit_spy.reset_mock()
    warm = run_analyses(data)
    assert not fit_spy.called
    monkeypatch.setenv("MICROBELINK_CACHE_MB", "0")
    expected_tables, expected_notes = run_analyses(data)
    for tables, notes in (cold, warm):
        assert notes == expected_notes
        for table, expected in zip(tables, expected_tables, strict=True):
            pd.testing.assert_frame_equal(table, expected, check_exact=True)
    expected = ml.Ensemble().fit(data).predict(DISEASE)
    pd.testing.assert_frame_equal(warm[0][0], expected, check_exact=True)


def test_unseen_diseases_share_cached_weights(data, monkeypatch):
    expected = ml.Ensemble().fit(data).predict("ankylosing spondylitis")
    ml.predict(data, disease="Fabry disease")
    monkeypatch.setattr(MLPEnsemble, "fit", Mock(side_effect=AssertionError))
    actual = ml.predict(data, disease="ankylosing spondylitis")
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def test_seed_and_records_are_part_of_key(fit_spy):
    table = make_study_table(0)
    for records, seed in [(table, 0), (table, 1), (table.iloc[1:], 0), (table, 0)]:
        fit_cached(ml.Ensemble(seed=seed), ml.load(records))
    assert fit_spy.call_count == 3


def test_evaluation_stores_no_model(cache_directory):
    ml.evaluate(make_study_table(0), "ensemble", folds=2)
    assert not list(cache_directory.rglob("model-*"))


def test_repeated_prediction_loads_neither_taxonomy_nor_ontology(real_data, monkeypatch):
    def predict_list():
        subtypes._load_rules.cache_clear()
        return ml.predict("disbiome", "popularity", disease=DISEASE, top=500)

    expected = predict_list()
    for module, name in [(resolver, "taxonomy"), (resolver, "ontology"), (subtypes, "ontology")]:
        monkeypatch.setattr(module, f"load_packaged_{name}", Mock(side_effect=AssertionError))
    pd.testing.assert_frame_equal(predict_list(), expected, check_exact=True)
