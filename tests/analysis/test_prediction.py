import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.base import clone
from support import get_pairs, read_stdout_table

import microbelink as ml
from microbelink.cli.terminal import format_table


class FixedScorer:
    """A custom model whose scores differ by rounding noise."""

    def fit(self, data):
        return self

    def score(self, diseases, microbes):
        scores = {"b": 0.3, "A": 0.1 + 0.2, "c": 0.3 - 1e-16, "d": 0.1, "e": 0.9, "known": 1.0}
        return np.tile([scores[name] for name in microbes], (len(diseases), 1))


@pytest.fixture
def six_microbes():
    microbes = ["known", "d", "c", "b", "A", "e"]
    return pd.DataFrame({"disease": "X", "microbe": microbes, "label": [1, 0, 0, 0, 0, 0]})


def test_predict_ties_share_best_rank_in_name_order(six_microbes):
    ranked = ml.predict(six_microbes, FixedScorer())
    assert ranked["microbe"].tolist() == ["e", "A", "b", "c", "d"]
    assert ranked["rank"].tolist() == [1, 2, 2, 2, 5]
    assert ml.predict(six_microbes, FixedScorer(), top=2)["microbe"].tolist() == ["e", "A"]


def test_predict_named_pair_keeps_rank_among_all_candidates(six_microbes):
    assert ml.predict(six_microbes, FixedScorer(), disease="X", microbe="d")["rank"].tolist() == [5]


def test_predict_lists_exactly_the_unknown_pairs():
    data = ml.load("example")
    model = ml.MNNMDA().fit(data)
    ranked = model.predict(top=None)
    assert len(ranked) == np.prod(data.shape) - data.matrix.nnz
    assert not get_pairs(data) & set(zip(ranked["disease"], ranked["microbe"], strict=True))
    expected = model.scores_.stack().loc[pd.MultiIndex.from_frame(ranked.iloc[:, :2])]
    np.testing.assert_allclose(ranked["score"], expected, atol=1e-11)


def test_predict_by_microbe_ranks_diseases(run):
    ranked = read_stdout_table(run("predict", "example", "--microbe", "roseburia", "--top", 4))
    assert ranked.columns[:4].tolist() == ["disease", "microbe", "rank", "score"]
    assert set(ranked["microbe"]) == {"Roseburia"}
    assert ranked["disease"].nunique() == 4
    assert ranked["score"].is_monotonic_decreasing


def test_predict_returns_single_remaining_candidate(run, write):
    table = write("disease,microbe\nX,a\nX,b\nY,c\n")
    assert read_stdout_table(run("predict", table, "--disease", "X"))["microbe"].tolist() == ["c"]


def test_predict_prints_example_provenance(run):
    assert "model-compiled" in run("predict", "example").stderr


@pytest.mark.parametrize("model", ["mnnmda", "bmcmda"])
@pytest.mark.parametrize("name", ["hmdad-paper", "disbiome-paper", "combined-paper"])
def test_predict_runs_on_published_sets(run, real_data, name, model):
    ranked = read_stdout_table(run("predict", name, "--model", model, "--top", 1))
    assert len(ranked) == len(ml.load(name).diseases)
    assert ranked["score"].notna().all()


def test_predict_rejects_specific_sort_before_fit(monkeypatch):
    monkeypatch.setattr(ml.EASE, "_fit", lambda *_: pytest.fail("_fit was called"))
    with pytest.raises(ml.InputError, match="`model='ensemble'`"):
        ml.predict("example", "ease", sort="specific")


def test_predict_passes_settings_to_model(run):
    command = read_stdout_table(
        run("predict", "example", "--model", "mnnmda", "--set", "mnnmda.beta=10")
    )
    np.testing.assert_allclose(
        command["score"], ml.MNNMDA(beta=10).fit("example").predict()["score"]
    )


def test_model_follows_scikit_learn_conventions():
    model = clone(ml.MNNMDA(alpha=2).fit("example"))
    assert model.get_params()["alpha"] == 2
    with pytest.raises(ml.InputError, match="not fitted"):
        model.predict()
    first = model.fit("example").scores_
    assert not model.set_params(alpha=50).fit("example").scores_.equals(first)


def test_predict_imports_model_from_working_directory(run, write, six_microbes, monkeypatch):
    source = "class M:\n  def fit(s, d): pass\n  def score(s, d, m): return [[len(m)] * len(m)]\n"
    monkeypatch.chdir(write(source, "custom_model.py").parent)
    ranked = run(
        "predict", "-", "--model", "custom_model:M", stdin=six_microbes.to_csv(index=False)
    )
    assert read_stdout_table(ranked)["score"].tolist() == [6] * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["example", "--disease", "Chron disease"], 'Nearest names: "Crohn\'s disease"'),
        (["example", "--microbe", "qqqq"], "no microbe named 'qqqq'"),
        (["example", "--model", "mnmda"], "Choose from"),
        (["example", "--model", "nowhere:Model"], "Cannot import"),
        (["example", "--model", "mnnmda", "--set", "alpha=-1"], "alpha must be a number above 0"),
        (["example", "--model", "mnnmda", "--set", "alpha=nan"], "alpha must be a number"),
        (["example", "--model", "mnnmda", "--set", "stop=soon"], "'published', 'optimum'"),
        (["example", "--model", "mnnmda", "--set", "gamma=1"], "'alpha', 'beta'"),
        (["example", "--model", "bmcmda", "--set", "groups=2.5"], "an integer"),
        (["example", "--set", "alpha"], "Write key=value"),
        (["example", "--top", "0"], "--top"),
        (["hmdad-papre"], "The data sets are example"),
        (["missing.csv"], "No such file"),
        (["-"], "standard input is empty"),
    ],
)
def test_predict_rejects_invalid_input_without_output(run, tmp_path, arguments, message):
    result = run("predict", *arguments, "-o", tmp_path / "out.tsv", status=2, stdin="")
    assert message in result.stderr
    assert result.stdout == ""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["tsv", "csv", "json", "xlsx", "parquet"])
def test_predict_output_formats_hold_same_table(run, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    run("predict", "example", "-o", path)
    readers = {"tsv": pd.read_table, "xlsx": lambda file: pd.read_excel(file, engine="openpyxl")}
    read = readers.get(suffix) or getattr(pd, f"read_{suffix}")
    columns = ["disease", "microbe", "rank", "score"]
    pd.testing.assert_frame_equal(read(path)[columns], ml.predict("example")[columns])


def test_save_keeps_existing_file_on_failure(write):
    path = write("old", "out.xlsx")
    with pytest.raises(ml.InputError, match="do not fit"):
        ml.save(pd.DataFrame(np.zeros((1, 20_000))), path)
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_save_escapes_formulas_and_markup(tmp_path):
    names = ["=1+1", "{=1+1}", "<img src=x>", "red\x1b[31m", "[bold]x"]
    table = pd.DataFrame({"microbe": names, "score": -1.5})
    for suffix in ("xlsx", "csv", "json"):
        ml.save(table, tmp_path / f"out.{suffix}")
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells[:3]] == names[:3]
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "'=1+1,-1.5"
    assert [row["microbe"] for row in json.loads((tmp_path / "out.json").read_text())] == names
    assert "red\\x1b[31m" in format_table(table, 500)[0]
    assert "[bold]x" in format_table(table, 500)[0]


def test_unknown_strain_falls_back_to_its_species():
    strain, species = "Escherichia coli O157:H7", "Escherichia coli"
    model = ml.EASE().fit("example")
    expected = model.predict(microbe=species)
    for ranked in (model.predict(microbe=strain), ml.predict("example", "ease", microbe=strain)):
        pd.testing.assert_frame_equal(ranked, expected)
        assert f"its species, {species!r}" in ranked.attrs["notes"][0]
    explanation = ml.explain("example", expected["disease"][0], strain)
    assert explanation.about["microbe"] == species
    assert "its species" in explanation.notes[-2]
