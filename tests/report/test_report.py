"""The report's content, result without a browser."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from browser import read_payload
from support import make_study_table

import microbelink as ml
from microbelink.core.notes import Note, Severity
from microbelink.report import report_page
from microbelink.report.backtest import get_verdict
from microbelink.report.packing import pack_table
from microbelink.report.provenance import describe_provenance


@pytest.mark.parametrize(("split", "dropped"), [("studies", []), ("pairs", ["study"])])
def test_backtest_equals_evaluate(tmp_path, split, dropped):
    table = make_study_table(0).drop(columns=dropped)
    result = ml.write_report(table, path := tmp_path / "a.html", "ease", seed=3)
    expected = ml.evaluate(table, "ease", split=split, seed=3)
    pd.testing.assert_frame_equal(result.curves, expected.curves)
    model_recall, popularity_recall, at_site = (
        f"{recall:.0%}" for recall in expected.summary["recall_at_20"][:3]
    )
    text = path.read_text("utf-8")
    assert f"held {model_recall} of its hidden links" in text
    assert f"held {popularity_recall}, or {at_site} within the same body site" in text
    gains = expected.differences.query("model == 'ease' and metric in ('aupr', 'recall_at_20')")
    for gain in gains.to_numpy():
        assert "{:+.3f} ({:+.3f} to {:+.3f})".format(*gain[2:5]) in text
    assert result.notes[-1] in text
    assert "not causes or diagnoses" in text


@pytest.mark.parametrize(
    ("aupr", "signature_ap", "expected_text"),
    [
        (0.05, 0.01, "better than the strongest baseline (popularity or study-frequency) by AUPR."),
        (0.01, 0.01, "cannot be told apart"),
        (0.05, -0.01, "by AUPR, and trails it by average precision for a single study."),
        (-0.05, 0.05, "by average precision for a single study, and trails it by AUPR."),
        (0.01, -0.05, "does worse"),
    ],
)
def test_verdict_follows_intervals(aupr, signature_ap, expected_text):
    gains, baselines = np.array([aupr, signature_ap]), ["popularity", "study-frequency"]
    tables = {
        "summary": pd.DataFrame({"model": ["m", *baselines]}),
        "differences": pd.DataFrame(
            {"model": "m", "metric": ["aupr", "signature_ap"], "difference": gains}
        ).assign(low=gains - 0.02, high=gains + 0.02, baseline=baselines),
    }
    assert expected_text in get_verdict(ml.Result(tables))


def test_report_command_is_deterministic(run, tmp_path):
    arguments = ("report", "example", "--model", "ease", "--disease", "obesity", "-o")
    stderr = run(*arguments, first := tmp_path / "a.html").stderr
    run(*arguments, second := tmp_path / "b.HTML")
    assert first.read_bytes() == second.read_bytes()
    assert read_payload(first)["initial_disease"] == ml.load("example").find("disease", "Obesity")
    # Practice data is labelled so, and supports no claim of accuracy.
    assert "model-compiled" in first.read_text("utf-8")
    assert "On this data" not in first.read_text("utf-8") + stderr


def test_pages_omit_input_directories(run, write, tmp_path):
    data_path = write("disease,microbe,year\nGout,Blautia,soon\nObesity,Dorea,2020\n", "ours.csv")
    hits = write("Blautia\nDorea\n", "hits.txt")
    for command in (["report"], ["match", hits, "--disease", "Gout"]):
        run(*command, "example", data_path, "--model", "ease", "-o", path := tmp_path / "a.html")
        assert "ours.csv" in path.read_text("utf-8")
        assert tmp_path.name not in path.read_text("utf-8") + json.dumps(read_payload(path))


def test_pages_show_notes_by_page_text_and_severity(tmp_path):
    associations = ml.load(make_study_table(0)).add_notes(
        Note("Terminal wording 1.", Severity.WARNING, "Page warning."),
        Note("Terminal wording 2.", page_text="Page note."),
        Note("Terminal wording 3.", page_text=""),
    )
    result = ml.write_report(associations, report_path := tmp_path / "a.html", "ease")
    match_result = ml.match(["M00", "M02"], associations, model="ease")
    ml.write_match_page(match_result, match_path := tmp_path / "b.html")
    for path in (report_path, match_path):
        text = path.read_text("utf-8")
        assert re.search(r'class="warning">.* Page warning\.', text)
        assert " Page note.</p>" not in text
        assert "<li>Page note.</li>" in text
        assert "Terminal wording" not in text
        assert "<li></li>" not in text
    # A warning alone does not make the data practice data.
    assert f'"verdict">{result.notes[-1]}<' in report_path.read_text("utf-8")


def test_invalid_request_raises_before_fit(run, tmp_path, monkeypatch):
    monkeypatch.setattr(
        report_page,
        "run_backtest",
        lambda *_: pytest.fail("run_backtest was called for an invalid request"),
    )
    path = tmp_path / "a.html"
    assert ".html" in run("report", "example", "-o", tmp_path / "a.pdf", status=2).stderr
    assert "Nearest" in run("report", "example", "--disease", "Obsity", "-o", path, status=2).stderr
    with pytest.raises(ml.InputError, match="3,001 diseases, and a report holds at most 3,000"):
        ml.write_report(np.ones((3001, 2)), path)
    assert list(tmp_path.iterdir()) == []


def test_provenance_names_releases_and_restrictions(real_data):
    provenance = describe_provenance(ml.load("atlas"))
    assert provenance.sources[-2:] == ["BugSigDB (2022)", "BugSigDB (October 2024)"]
    assert provenance.restrictions == {}
    assert "CC BY 4.0" in provenance.credits["bugsigdb"]


def test_pack_table_preserves_integers_and_missing_values():
    table = pd.DataFrame(
        {"n": pd.array([1234567, None], "Int64"), "x": [1e-9 / 3, np.nan], "t": ["a\u202e", None]}
    )
    assert pack_table(table)["columns"] == {
        "n": {"values": [1234567, None]},
        "x": {"values": [3.333e-10, None]},
        "t": {"values": [0, -1], "labels": ["a\\u202e"]},
    }
