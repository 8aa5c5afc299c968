import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from support import make_random_links, make_random_similarity, read_stdout_table

import microbelink as ml
from microbelink.evaluation.tuning import DEFAULT_GRIDS
from microbelink.model_selection.splits import SplitConfig
from microbelink.plotting import style
from microbelink.reproduction import context
from microbelink.reproduction.bmcmda.protocol import (
    score_each_cell,
    score_masked_split,
    score_with_mask,
)
from microbelink.reproduction.claims import Claim
from microbelink.reproduction.mnnmda import comparisons, inputs
from microbelink.reproduction.mnnmda.sensitivity import add_false_links
from microbelink.similarity.gip import compute_gip_kernel


@pytest.fixture
def small_data(monkeypatch):
    """Replace every data set with a small matrix of real names, and shrink grids and figures."""
    example = ml.load("example")
    links = make_random_links(3, 6, 10, 0.4)
    links[np.arange(10) % 6, np.arange(10)] = 1
    axes = example.disease_axis.take(np.arange(6)), example.microbe_axis.take(np.arange(10))
    data = ml.Associations.from_labels(*axes, links)
    monkeypatch.setattr(context, "load", lambda name: data)
    monkeypatch.setattr(
        inputs,
        "_read_similarity",
        lambda name, entity_type: compute_gip_kernel(data.get_profiles(entity_type)),
    )
    monkeypatch.setitem(DEFAULT_GRIDS, "mnnmda", {"alpha": [1, 10], "beta": [10, 100]})
    monkeypatch.setitem(DEFAULT_GRIDS, "bmcmda", {"sigma": [0.2], "rank_ratio": [1 / 3, 1]})
    monkeypatch.setitem(style._SETTINGS, "savefig.dpi", 20)
    return data


def get_claim(result, setting, model, measure):
    return (
        result.summary.set_index(["setting", "model", "measure"])
        .loc[[(setting, model, measure)]]
        .iloc[0]
    )


@pytest.mark.parametrize(
    ("paper", "value", "verdict"),
    [
        (0.9, 0.91, "comes back"),
        (0.9, 0.88, "does not come back"),
        (0.9, 0.92, "does not come back"),
        (0.9, np.nan, "not run"),
        (np.nan, 0.9, ""),
    ],
)
def test_verdict_depends_on_absolute_error(paper, value, verdict):
    assert Claim("Table", "", "", "AUROC", paper, value, tolerance=0.015).verdict == verdict


@pytest.mark.parametrize("model", [ml.BMCMDA(max_iterations=8), ml.KATZHMDA()])
def test_score_each_cell_matches_brute_force_with_duplicate_profiles(model):
    data = ml.load(make_random_links(2, 3, 4, 0.5)[[0, 1, 2, 0]][:, [0, 1, 1, 2, 3, 0]])
    cells = np.eye(24, dtype=bool).reshape(24, 4, 6)
    expected = [score_with_mask(model, data, cell)[cell][0] for cell in cells]
    assert score_each_cell(model, data).ravel() == pytest.approx(
        expected, abs=1e-3 * np.ptp(expected)
    )


@pytest.mark.parametrize("model", [ml.BMCMDA(max_iterations=8), ml.SVD(rank=2)])
def test_score_with_mask_ignores_masked_labels(model):
    links, mask = make_random_links(0, 6, 9, 0.4), make_random_links(1, 6, 9, 0.2) > 0
    flipped = np.where(mask, 1 - links, links)
    one, other = (score_with_mask(model, ml.load(labels), mask) for labels in (links, flipped))
    np.testing.assert_allclose(one, other, atol=1e-12)


def test_bmcmda_protocol_at_chance_level_on_random_links():
    """The AUROC would exceed 0.5 if the held-out links were the only unobserved cells."""
    run = context.RunContext(repeats=1)
    estimator = partial(score_masked_split, ml.BMCMDA(max_iterations=10), run.make_config("cvs1"))
    results = [
        run.evaluate(ml.load(make_random_links(seed, 20, 40)), {"": estimator}) for seed in range(8)
    ]
    assert np.mean([result.summary["auroc"][0] for result in results]) == pytest.approx(
        0.5, abs=0.05
    )


def test_add_false_links_changes_only_training_pairs():
    data, config = ml.load(make_random_links(0, 20, 40)), SplitConfig("cvs1")
    for split in config.iter_splits(data):
        tested, before = context.mask_test_cells(split, config), split.train.matrix.toarray()
        added = add_false_links(split, config, 5).matrix.toarray() - before
        assert tested[split.links.nonzero()].all()
        assert not added[tested].any()
        assert added.min() == 0
        assert added.sum() == int(0.05 * np.count_nonzero((before == 0) & ~tested))


def test_reproduce_mnnmda_matches_evaluate(small_data):
    similarity = make_random_similarity(0, 10)
    only = ["grid", "table2", "table3", "table4"]
    result = ml.reproduce("mnnmda", only=only, repeats=1, seed=3, microbe_similarity=similarity)
    kernels = [
        compute_gip_kernel(small_data.get_profiles(entity_type))
        for entity_type in ("disease", "microbe")
    ]
    leaking = ml.load(small_data, disease_similarity=kernels[0], microbe_similarity=kernels[1])

    def compute_aurocs(data):
        return ml.evaluate(data, "mnnmda", split="cvs1", seed=3, allow_leak=True).summary["auroc"]

    for setting in ("HMDAD CVS1", "0% false", "α = 1, β = 100"):
        row = get_claim(result, setting, "mnnmda", "AUROC")
        assert row["authors_protocol"] == pytest.approx(compute_aurocs(leaking)[0])
        assert [row["leak_free"], row["popularity"]] == pytest.approx(
            compute_aurocs(small_data).tolist()
        )
    user_auroc = get_claim(result, "HMDAD CVS1", "mnnmda, your similarities", "AUROC")["leak_free"]
    assert user_auroc == pytest.approx(
        compute_aurocs(ml.load(small_data, microbe_similarity=similarity))[0]
    )
    assert get_claim(result, "HMDAD CVS2", "gatmda", "AUPR")["verdict"] == "not run"
    assert any(note.startswith("Not reproduced: Table 3, HMDAD CVS1") for note in result.notes)


def test_reproduce_runs_neural_comparators_on_request(small_data, monkeypatch):
    pytest.importorskip("torch")
    make_model = context.RunContext.make_model

    def make_fast_model(run, name):
        return make_model(run, name, **{"epochs": 1} if name in comparisons.NEURAL else {})

    monkeypatch.setattr(context.RunContext, "make_model", make_fast_model)
    table = ml.reproduce("mnnmda", only="table4", neural=True).table4
    neural = table[table["model"].isin(["gatmda", "kgnmda"])]
    assert len(neural) == 8
    assert neural[["authors_protocol", "leak_free"]].stack().between(0, 1).all()


def test_reproduce_command_writes_page_tables_and_figures(small_data, run, tmp_path):
    result = run("reproduce", "bmcmda", "-o", directory := tmp_path / "out")
    summary = pd.read_table(directory / "tables/summary.tsv")
    pd.testing.assert_frame_equal(read_stdout_table(result), summary)
    loo = ml.evaluate(small_data, "svd", split="loo").summary["aupr"][0]
    assert summary.query("model == 'svd' and measure == 'AUPR'")[
        "leak_free"
    ].item() == pytest.approx(loo)
    page = (directory / "README.md").read_text(encoding="utf-8")
    assert f"Not reproduced: Figure 3, network, links: {small_data.matrix.nnz} here, 450" in page
    for name in ("network", "grid", "loo", "curves"):
        assert f"(figures/{name}.png)" in page
        assert {path.suffix for path in directory.glob(f"figures/{name}.*")} == {
            ".png",
            ".pdf",
            ".svg",
        }
    metadata = json.loads((directory / "results.json").read_bytes())
    assert metadata["fingerprints"] == {"hmdad-paper": small_data.fingerprint()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bmcmda", "--only", "table4"], "Choose from network, grid, loo"),
        (["bmcmda", "--neural"], "applies only to mnnmda's"),
        (["mnnmda", "--device", "gpu?"], "gpu?"),
        (["mnnmda", "--jobs", 0, "--only", "grid"], "jobs"),
        (["mnnmda", "--disease-similarity", "absent.tsv"], "absent.tsv"),
    ],
)
def test_reproduce_command_writes_nothing_on_error(small_data, run, tmp_path, arguments, message):
    assert message in run("reproduce", *arguments, "-o", tmp_path / "out", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_reproduce_rejects_nonempty_directory_and_leaking_similarity(small_data, write):
    with pytest.raises(ml.InputError, match="empty"):
        ml.reproduce("mnnmda", write("mine").parent)
    with pytest.raises(ml.InputError, match="invalid in a leak-free row"):
        ml.reproduce("mnnmda", disease_similarity=compute_gip_kernel(small_data.matrix))


def test_reproduce_on_published_data(real_data):
    result = ml.reproduce("mnnmda", only=["leak", "table1", "cases"])
    assert result.leak["largest_difference"].max() < 1e-14
    assert set(result.table1["verdict"]) == {"comes back"}
    linked = result.cases.loc[result.cases["already_known"], "paper"]
    assert set(linked) == {"Actinobacteria", "Proteobacteria", "Lachnospiraceae"}
    assert not set(linked) & set(result.cases.query("disease != 'Colon cancer'")["leak_free"])
    assert set(ml.reproduce("bmcmda", only="network").summary["verdict"]) == {"comes back"}
