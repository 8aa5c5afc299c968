import json

import numpy as np
import pytest
from support import make_random_links, make_study_table, read_stdout_table

import microbelink as ml


class DegreeProduct:
    """Popularity, as a user would write it."""

    def fit(self, data):
        assert not hasattr(self, "links"), "a model is copied for each fold"
        self.links = data.to_frame()
        return self

    def score(self, diseases, microbes):
        return np.outer(self.links.sum(axis=1)[diseases] + 0.5, self.links.sum()[microbes] + 0.5)


def test_evaluate_custom_model_matches_built_in_equivalent():
    result = ml.evaluate(make_random_links(0), [DegreeProduct(), "ease"], repeats=2, k=5)
    summary = result.summary.set_index("model").drop(columns="seconds")
    assert summary.index.tolist() == ["DegreeProduct", "ease", "popularity"]
    assert summary.loc["DegreeProduct"].tolist() == summary.loc["popularity"].tolist()
    ease = summary.loc["ease"]
    assert ease["aupr_gain"] == pytest.approx(ease["aupr"] - summary.loc["popularity", "aupr"])
    assert ease["gain_low"] < ease["aupr_gain"] < ease["gain_high"]
    assert ease["recall_at_5"] < ease["recall_at_20"]


def test_evaluate_command_prints_summary_and_records_metadata(run, tmp_path):
    make_study_table(0).to_csv(path := tmp_path / "studies.csv", index=False)
    arguments = (
        "evaluate",
        path,
        "--model",
        "ease",
        "--split",
        "time",
        "--year",
        2016,
        "--set",
        "penalty=5",
    )
    table = read_stdout_table(run(*arguments))
    assert table.columns[:4].tolist() == ["model", "auroc", "aupr", "recall_at_20"]
    assert table["model"].tolist() == ["ease", "popularity", "site-popularity", "study-frequency"]
    assert table.drop(columns=["direction_auroc", "calibration"]).notna().all(axis=None)
    run(*arguments, "--seed", 3, "-o", tmp_path / "out.json")
    record = json.loads((tmp_path / "out.json").read_text())
    assert record["fingerprint"] == ml.load(path).fingerprint()
    assert (record["seed"], record["year"], record["version"]) == (3, 2016, ml.__version__)
    assert record["models"]["ease"]["penalty"] == 5
    assert record["summary"][0]["auroc"] == pytest.approx(table["auroc"][0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--folds"),
        (["--folds", 3], "too small"),
        (["--split", "studies"], "study"),
        (["--split", "time"], "--year"),
        (["--year", 2000], "--split time"),
        (["--split", "cvs1", "--negatives", "all"], "cvs1"),
        (["--folds", 2, "--jobs", 0], "jobs"),
        (["--grade", "nowhere"], "--export-splits"),
    ],
)
def test_evaluate_command_rejects_invalid_configuration(run, write, arguments, message):
    table = write("disease,microbe\nX,a\nY,b\nZ,c\n")
    assert message in run("evaluate", table, *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("split", "model", "auroc", "aupr"),
    [
        ("cvs2", "katzhmda", 0.6573, 0.1579),
        ("cvs2", "lrlshmda", 0.6568, 0.1637),
        ("cvs3", "katzhmda", 0.9079, 0.6579),
    ],
)
def test_evaluate_reproduces_mnnmda_table_4(real_data, split, model, auroc, aupr):
    row = ml.evaluate("hmdad-paper", model, split=split).summary.iloc[0]
    assert [row["auroc"], row["aupr"]] == pytest.approx([auroc, aupr], abs=0.005)


class DataFrameScores:
    """Popularity as a DataFrame, transformed by `rearrange`."""

    def __init__(self, rearrange):
        self.rearrange = rearrange

    def fit(self, data):
        self.scores = ml.Popularity().fit(data).scores_

    def score(self, diseases, microbes):
        return self.rearrange(self.scores.loc[diseases, microbes])


def test_evaluate_aligns_dataframe_scores_by_label():
    result = ml.evaluate(
        "example", {"reversed": DataFrameScores(lambda scores: scores.iloc[::-1, ::-1])}
    )
    assert result.main["model"].tolist() == ["reversed", "popularity", "site-popularity"]
    assert result.main["auroc"][0] == result.main["auroc"][1]
    with pytest.raises(ml.InputError, match="its index lacks"):
        ml.evaluate("example", DataFrameScores(lambda scores: scores.T))


def test_evaluate_notes_uninformative_metrics():
    notes = " ".join(ml.evaluate("example", "ease", split="BOTH").notes)
    assert "ease gives all test pairs the same score" in notes
    assert "recall at 20 is trivial" in notes
    assert "same score" not in " ".join(ml.evaluate("example", "ease").notes)
