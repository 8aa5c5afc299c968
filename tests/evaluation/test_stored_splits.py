"""Exported splits are a stored format. Never regenerate tests/fixtures/v1/splits."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import make_study_table

import microbelink as ml
from microbelink.model_selection.splits import SplitConfig

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"
#: AUROC, AUPR and recall at 2, as graded by the release that wrote the fixture.
EXPECTED_METRICS = {
    "random (outside)": [0.555907, 0.296478, 0.625],
    "popularity": [0.474863, 0.250282, 0.527083],
    "site-popularity": [0.652885, 0.344993, 0.625],
}


@pytest.fixture
def records():
    return pd.read_table(FIXTURES / "splits-data.tsv")


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(FIXTURES / "splits", tmp_path / "splits")


def assert_expected_metrics(result):
    summary = result.summary.set_index("model")[["auroc", "aupr", "recall_at_2"]]
    assert summary.index.tolist() == [*EXPECTED_METRICS, "study-frequency"]
    np.testing.assert_allclose(summary[:-1], list(EXPECTED_METRICS.values()), atol=1e-6)
    assert (result.about["links_tested"], result.about["links_left_out"]) == (11, 5)


def export_with_ease_scores(data, directory, **options):
    for name in ml.export_splits(data, directory, **options)["folder"]:
        scores = ml.EASE().fit(Path(name, "train.tsv")).scores_.stack().rename("score")
        scores.to_csv(Path(name, "ease.scores.csv"))


def test_format_1_grades_without_redrawing_folds(records, monkeypatch):
    monkeypatch.delattr(SplitConfig, "iter_splits")
    assert_expected_metrics(ml.grade_splits(records, FIXTURES / "splits", k=2))


def test_format_1_grades_after_entity_is_renamed(records):
    renamed = records.replace("Clostridium difficile", "Clostridioides difficile")
    result = ml.grade_splits(renamed, FIXTURES / "splits", k=2)
    assert_expected_metrics(result)
    assert "fingerprint differs" in result.notes[-1]


@pytest.mark.parametrize("split", ["pairs", "studies", "time", "diseases", "both", "loo", "cvs1"])
def test_format_2_matches_direct_evaluation(split, tmp_path):
    data = ml.load(make_study_table(0, 4, 12, 7))
    options = {"split": split, "folds": 2, "year": 2013 if split == "time" else None}
    export_with_ease_scores(data, tmp_path, **options)
    graded, direct = ml.grade_splits(data, tmp_path), ml.evaluate(data, "ease", **options)
    pd.testing.assert_frame_equal(
        *(result.folds.loc[:, "repeat":"negatives"] for result in (graded, direct))
    )
    assert graded.about["links_left_out"] == direct.about["links_left_out"]
    assert not any("fingerprint" in note for note in graded.notes)
    manifest = json.loads((tmp_path / "splits.json").read_bytes())
    assert (manifest["format"], manifest["fingerprint"]) == (2, data.fingerprint())


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("microbe != 'Treponema'", "lacks the microbe 'Treponema'"),
        ("index != 0", "lacks the link .*'Escherichia coli'"),
    ],
)
def test_grade_splits_rejects_data_without_stored_name_or_link(records, query, message):
    with pytest.raises(ml.InputError, match=message):
        ml.grade_splits(records.query(query), FIXTURES / "splits")


def test_grade_splits_rejects_data_without_held_out_link(directory):
    with pytest.raises(ml.InputError, match="no link among the test pairs of repeat1-trial1"):
        ml.grade_splits(directory / "repeat1-trial1" / "train.tsv", directory)


def test_format_2_rejects_different_link_count(records, tmp_path):
    export_with_ease_scores(records, tmp_path, folds=2)
    extended = pd.concat([records, records[:1].assign(microbe="Treponema")])
    with pytest.raises(ml.InputError, match="has 17 links, not 16"):
        ml.grade_splits(extended, tmp_path)


def test_format_1_notes_missing_split_directory(records, directory):
    shutil.rmtree(directory / "repeat1-trial2")
    assert any("1 of 2 splits" in note for note in ml.grade_splits(records, directory).notes)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("splits.json", '{"format": 3}', "format 3. Upgrade"),
        ("splits.json", '{"format": 1}', "no readable splits.json"),
        ("splits.json", "[]", "no readable splits.json"),
        ("repeat1-trial2/train.tsv", "disease\tmicrobe\n", "train.tsv is missing or damaged"),
        ("repeat1-trial1/test.tsv", "", "test.tsv is missing or damaged"),
    ],
)
def test_grade_splits_rejects_unreadable_file(records, directory, name, content, message):
    (directory / name).write_text(content)
    with pytest.raises(ml.InputError, match=message):
        ml.grade_splits(records, directory)


def test_grade_splits_uses_stored_labels_if_named_data_set_has_changed(directory):
    summary = ml.grade_splits("example", directory, k=2).summary.set_index("model")
    for model, expected in EXPECTED_METRICS.items():
        metrics = summary.loc[model, ["auroc", "aupr", "recall_at_2"]].to_numpy(float)
        np.testing.assert_allclose(metrics, expected, atol=1e-6)


def test_time_split_of_changed_named_data_set_skips_unusable_pairs(tmp_path):
    current = make_study_table(0, 4, 12, 20)
    is_first = current.index == current.query("year <= 2013").index[0]
    dropped = current[is_first].assign(microbe="Dropped taxon")
    export_with_ease_scores(pd.concat([current, dropped]), tmp_path, split="time", year=2013)
    expected = ml.evaluate(current, "ease", split="time", year=2013)
    with pytest.raises(ml.InputError, match="not exported from this data"):
        ml.grade_splits(current, tmp_path)

    # The revision also dates one exported test link before the split.
    pairs = pd.read_table(tmp_path / "repeat1-trial1" / "test.tsv")
    redated = current.merge(pairs).head(1).assign(year=2013)
    revised = replace(ml.load(pd.concat([current, redated])), name="atlas")
    result = ml.grade_splits(revised, tmp_path)
    assert result.about["links_tested"] == expected.about["links_tested"] - 1
    assert result.folds["negatives"][0] == expected.folds["negatives"][0]
    assert "pairs are skipped" in result.notes[-1]
    with pytest.raises(ml.InputError, match="lacks the link"):
        ml.grade_splits("example", tmp_path)
