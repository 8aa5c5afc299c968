import numpy as np
import pandas as pd
import pytest
from support import (
    get_pairs,
    make_random_links,
    make_random_similarity,
    make_study_table,
    read_stdout_table,
)

import microbelink as ml
from microbelink.models.ensemble.explanation import attribute_scores, find_related_links


@pytest.mark.parametrize(
    ("disease", "microbe"),
    [
        ("Crohn's disease", "Akkermansia muciniphila"),
        ("ankylosing spondylitis", "Akkermansia muciniphila"),
        ("Crohn's disease", "Roseburia faecis"),
        ("ankylosing spondylitis", "Roseburia faecis"),
    ],
)
def test_explain_effects_sum_to_score(example_ensemble, disease, microbe):
    result = ml.explain(example_ensemble, disease, microbe)
    assert result.drivers["effect"].sum() == pytest.approx(result.candidate["score"][0], abs=1e-4)
    assert result.drivers["because"].str.endswith(".").all()


def test_attribution_baseline_is_constant_within_disease(example_ensemble):
    """The baseline depends only on the disease, so it cannot absorb an attribution error."""
    columns = np.arange(example_ensemble.data_.shape[1])
    drivers = attribute_scores(example_ensemble.scorer_, np.full(len(columns), 3), columns)
    assert np.ptp(drivers["baseline"]) < 1e-3 < 1 < np.ptp(example_ensemble.scores_.iloc[3])


def test_explain_descriptions_match_data(example_ensemble):
    result = ml.explain(example_ensemble, "Crohn's disease", "Akkermansia muciniphila")
    records = example_ensemble.data_.records.query("microbe == 'Akkermansia muciniphila'")
    because = result.drivers.set_index("driver")["because"]
    assert because["popularity"].startswith(f"Known for {records['disease'].nunique()} of ")
    related = set(zip(result.related["disease"], result.related["microbe"], strict=True))
    assert related <= get_pairs(example_ensemble.data_)
    assert ("Ulcerative colitis", "Akkermansia muciniphila") in related


def test_explain_related_links_have_studies_and_directions():
    table = make_study_table(0).assign(direction="raised")
    best = ml.predict(table, top=1).iloc[0]
    result = ml.explain(table, best["disease"], best["microbe"])
    assert "body site" in set(result.drivers["driver"])
    first = result.related.iloc[0]
    records = table[(table["disease"] == first["disease"]) & (table["microbe"] == first["microbe"])]
    assert set(first["raised_in"].split("; ")) == set(records["study"])


def test_find_related_links_batch_matches_single_pairs(example_ensemble):
    rows, columns = np.array([5, 0, 5, 9]), np.array([7, 3, 20, 7])
    batch = find_related_links(example_ensemble.scorer_, rows, columns, 2)
    for pair in range(4):
        expected = find_related_links(
            example_ensemble.scorer_, rows[[pair]], columns[[pair]], 2
        ).drop(columns="pair")
        actual = batch[batch["pair"] == pair].drop(columns="pair").reset_index(drop=True)
        pd.testing.assert_frame_equal(actual, expected)


def test_explain_describes_external_similarities():
    similarities = {
        "disease_similarity": make_random_similarity(0, 12),
        "microbe_similarity": make_random_similarity(1, 30),
    }
    model = ml.Ensemble().fit(ml.load(make_random_links(0), **similarities))
    best = model.predict(top=1).iloc[0]
    drivers = ml.explain(model, best["disease"], best["microbe"]).drivers.set_index("driver")
    assert "given as most similar" in drivers["because"]["given similarity"]


def test_explain_returns_evidence_for_known_link(run):
    result = run(
        "explain", "example", "--disease", "gastric cancer", "--microbe", "Helicobacter pylori"
    )
    assert "already known" in result.stderr
    assert read_stdout_table(result)["microbe"].unique().tolist() == ["Helicobacter pylori"]


def test_explain_handles_minimal_table_and_rejects_confirmed_negative(run, write):
    table = write("disease,microbe,label\nX,a,1\nY,b,1\nY,a,-1\n")
    assert "popularity" in run("explain", table, "--disease", "X", "--microbe", "b").stdout
    assert "rules out" in run("explain", table, "--disease", "Y", "--microbe", "a", status=2).stderr
