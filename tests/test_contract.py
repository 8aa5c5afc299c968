"""The contract that every built-in model must satisfy."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from itertools import islice
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from support import make_random_links, make_random_similarity, make_study_table

import microbelink as ml
from microbelink.evaluation.fitting import evaluate_split
from microbelink.evaluation.summary import BASELINE_COLUMNS
from microbelink.model_selection.metrics import SplitMetrics
from microbelink.model_selection.splits import SplitConfig
from microbelink.models.choices import MODELS
from microbelink.models.registry import make_model

LEAK_TEST_SPLITS = ["pairs", "studies", "time", "diseases", "microbes"]
LAST_TRAINING_YEAR = 2015


NEURAL_MODELS = ("gatmda", "kgnmda")


def make_quick_model(name):
    instance = make_model(name)
    return instance.set_params(epochs=2) if "epochs" in instance.get_params() else instance


@pytest.fixture(params=MODELS)
def model(request):
    if request.param in NEURAL_MODELS:
        pytest.importorskip("torch", reason="needs the neural extra")
    return make_quick_model(request.param)


def compute_scores(model, data):
    return make_model(model).fit(data).scores_


def make_config(split):
    return SplitConfig(split, year=LAST_TRAINING_YEAR if split == "time" else None)


def get_first_split(splits):
    return next(item for item in splits if item.links.nnz)


@cache
def make_counterfactual_pair(split):
    """Return two site-filtered data sets that differ only in what the first split holds out.

    The record of each pair at the filtered site has a copy at another site.
    """
    links = make_study_table(0).assign(label=1, body_site="gut")
    links["direction"] = np.resize(["raised", "raised", "lowered"], len(links))
    axes = {name: sorted(set(links[name])) for name in ("disease", "microbe")}
    all_pairs = pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False)
    is_empty = pd.crosstab(links["disease"], links["microbe"]) == 0
    negatives, rng = links.drop_duplicates("study").assign(label=-1), np.random.default_rng(0)
    for index, disease in negatives["disease"].items():
        microbe = rng.choice(is_empty.columns[is_empty.loc[disease]])
        negatives.loc[index, "microbe"], is_empty.loc[disease, microbe] = microbe, False
    records = pd.concat([links, negatives], ignore_index=True)

    def load_records(records):
        tables = [records, records.assign(body_site="oral"), all_pairs.assign(label=0)]
        return ml.load(pd.concat(tables), site="gut")  # Label 0 fixes the axes.

    # Derive the held-out records from the test set, since a leaking splitter's `train` is wrong.
    original = load_records(records)
    first = get_first_split(make_config(split).iter_splits(original))
    rows, columns = first.links.nonzero()
    test_links = original.get_pair_names(first.rows[rows], first.columns[columns])
    is_tested = records.merge(test_links, how="left", indicator=True)["_merge"] == "both"
    is_held_out = {
        "pairs": is_tested,
        "loo": is_tested,
        "studies": records["study"].isin(records["study"][is_tested]),
        "time": records["year"] > LAST_TRAINING_YEAR,
        "diseases": records["disease"].isin(original.diseases[first.rows]),
        "microbes": records["microbe"].isin(original.microbes[first.columns]),
    }[split]
    # A move to an adjacent empty cell keeps the order of the pairs, and so the fold assignment.
    column = "disease" if split == "microbes" else "microbe"
    successors = dict(zip(axes[column], axes[column][1:] + axes[column][-1:], strict=True))
    moved = records.assign(**{column: records[column].map(successors)})
    is_moved = (
        is_held_out & is_empty.stack()[pd.MultiIndex.from_frame(moved[list(axes)])].to_numpy()
    )
    altered = load_records(records.mask(is_moved, moved, axis=0))
    assert (altered.matrix != original.matrix).nnz
    assert split in ("pairs", "loo") or (altered.negatives != original.negatives).nnz
    return original, altered


def assert_no_leak(split, build_model, iter_splits=SplitConfig.iter_splits):
    """Assert that `evaluate_split` ranks the same scores, whatever the held-out labels are."""
    config, scores = make_config(split), []
    for associations in make_counterfactual_pair(split):
        first = get_first_split(iter_splits(config, associations))
        with mock.patch.object(SplitMetrics, "from_scores") as from_scores:
            evaluate_split({"model": build_model(associations)}, config, first)
        scores.append(from_scores.call_args.args[0])
    np.testing.assert_array_equal(*scores, err_msg="held-out labels changed the scores")


@dataclass(kw_only=True, eq=False)
class LabelLookup(ml.Model):
    """Scores each pair with its label in `source`, or by default in the training data."""

    source: ml.Associations | None = None

    def _fit(self, data):
        self._labels = (self.source or data).all_sites.to_frame().to_numpy(float)

    def _score(self, rows, columns):
        return self._labels[np.ix_(rows, columns)]


@pytest.mark.parametrize("split", [*LEAK_TEST_SPLITS, "loo"])
def test_scores_independent_of_held_out_labels(model, split):
    assert_no_leak(split, lambda _: model)


@pytest.mark.parametrize("split", ["studies", "time"])
def test_forecasts_independent_of_held_out_studies(split):
    forecasts = []
    for associations in make_counterfactual_pair(split):
        train = get_first_split(make_config(split).iter_splits(associations)).train
        forecasts.append(ml.predict(train, top=None))
    assert {"probability", "probability_raised"} <= set(forecasts[0])
    pd.testing.assert_frame_equal(*forecasts)


@pytest.mark.parametrize("split", LEAK_TEST_SPLITS)
def test_leak_check_detects_model_that_reads_complete_data(split):
    assert_no_leak(split, lambda _: LabelLookup())
    with pytest.raises(AssertionError, match="held-out labels changed the scores"):
        assert_no_leak(split, lambda associations: LabelLookup(source=associations))


@pytest.mark.parametrize("split", LEAK_TEST_SPLITS)
def test_leak_check_detects_splitter_that_keeps_held_out_links(split):
    def iter_leaking_splits(config, associations):
        return (replace(item, train=associations) for item in config.iter_splits(associations))

    with pytest.raises(AssertionError, match="held-out labels changed the scores"):
        assert_no_leak(split, lambda _: ml.Popularity(), iter_leaking_splits)


@pytest.mark.parametrize("split", LEAK_TEST_SPLITS)
def test_leak_check_detects_splitter_that_keeps_held_out_links_at_other_sites(split):
    def iter_leaking_splits(config, associations):
        for item in config.iter_splits(associations):
            assert item.train.all_sites.matrix.nnz == item.train.matrix.nnz
            assert len(item.train.all_sites.evidence) == 2 * len(item.train.evidence)
            yield replace(item, train=replace(item.train, _other_sites=associations.other_sites))

    with pytest.raises(AssertionError, match="held-out labels changed the scores"):
        assert_no_leak(split, lambda _: LabelLookup(), iter_leaking_splits)


@pytest.mark.parametrize("split", LEAK_TEST_SPLITS[1:])
def test_leak_check_detects_splitter_that_keeps_held_out_negatives(split):
    def iter_leaking_splits(config, associations):
        axes = associations.disease_axis, associations.microbe_axis
        for item in config.iter_splits(associations):
            labels = item.train.matrix - associations.negatives
            yield replace(item, train=ml.Associations.from_labels(*axes, labels))

    with pytest.raises(AssertionError, match="held-out labels changed the scores"):
        assert_no_leak(split, lambda _: LabelLookup(), iter_leaking_splits)


def test_scores_independent_of_row_order(model):
    table = make_study_table(0)
    shuffled = table.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(compute_scores(model, table), compute_scores(model, shuffled))


def test_evaluate_independent_of_jobs():
    # One call for all models, because starting the workers takes longer than the fits.
    names = [name for name in MODELS if name not in NEURAL_MODELS or find_spec("torch")]
    models, data = list(map(make_quick_model, names)), ml.load(make_study_table(0), site="gut")
    serial, parallel = (
        ml.evaluate(data, models, folds=2, jobs=jobs).folds.drop(columns="seconds")
        for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(serial, parallel)


@pytest.mark.parametrize(
    "links",
    [[[1]], [[0, 0], [0, 0]], [[1, 1], [1, 1]], [[1, 0, 1]], [[1], [0], [1]], [[1, 0], [0, 0]]],
    ids=str,
)
def test_scores_finite_on_degenerate_input(model, links):
    assert np.isfinite(compute_scores(model, np.array(links)).to_numpy()).all()


def test_score_block_equals_submatrix_of_scores(model):
    model.fit(make_random_links(0, 14, 9))
    block = model.score(["disease 03", "disease 01"], ["microbe 9", "microbe 2", "microbe 4"])
    pd.testing.assert_frame_equal(block, model.scores_.iloc[[2, 0], [8, 1, 3]], atol=1e-6)


def test_fit_uses_similarity_or_notes_that_it_is_ignored(model):
    links = make_random_links(0, 12, 30)
    fitted = make_model(model).fit(ml.load(links, disease_similarity=make_random_similarity(0, 12)))
    is_ignored = any("cannot use a similarity" in note for note in fitted.notes_)
    assert fitted.scores_.equals(compute_scores(model, links)) == is_ignored


@cache
def load_random_records(seed):
    """Return about 540 random links, so sparse that many microbes lose all of theirs in a fold."""
    rng = np.random.default_rng(seed)
    rows, columns = np.nonzero(rng.random((40, 120)) < 0.11)
    study = rng.integers(0, 60, len(rows))
    names = {"disease": [f"D{i}" for i in rows], "microbe": [f"M{i}" for i in columns]}
    return ml.load(pd.DataFrame({**names, "study": study + 1, "year": 2000 + study % 10}))


@cache
def sample_random_splits(split):
    """Return the first split of three seeds; for `loo`, which tests one link, every fifth."""
    samples = []
    for seed in range(3):
        config = SplitConfig(split, folds=2, year=2004 if split == "time" else None, seed=seed)
        splits = config.iter_splits(load_random_records(seed))
        selected = islice(splits, 0, None, 5) if split == "loo" else islice(splits, 1)
        samples += [(config, item) for item in selected]
    return samples


def compute_random_auroc(model, split):
    results = [evaluate_split({"": model}, *sample) for sample in sample_random_splits(split)]
    return np.mean(
        [result.metrics[""].rank_statistics.auroc for result in results if result.metrics]
    )


@pytest.mark.parametrize("split", [*LEAK_TEST_SPLITS, "both"])
def test_auroc_at_chance_level_on_random_links(model, split):
    assert compute_random_auroc(model, split) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("name", ["popularity", "ease"])
def test_leave_one_out_auroc_at_chance_level_on_random_links(name):
    # It needs one fit for each link. Other models are covered by the leak test of `loo` above.
    assert compute_random_auroc(make_model(name), "loo") == pytest.approx(0.5, abs=0.05)


@dataclass(kw_only=True, eq=False)
class ZeroDegreeLookup(ml.Model):
    """Scores the pairs of microbes without a training link highest."""

    def _fit(self, data):
        self._is_unlinked = data.degrees("microbe") == 0

    def _score(self, rows, columns):
        return np.tile(self._is_unlinked[columns].astype(float), (len(rows), 1))


@pytest.mark.parametrize("split", [*LEAK_TEST_SPLITS, "both", "loo"])
def test_zero_training_degree_reveals_no_link(split):
    assert compute_random_auroc(ZeroDegreeLookup(), split) == 0.5


def test_zero_degree_check_detects_protocol_that_scores_every_pair():
    assert compute_random_auroc(ZeroDegreeLookup(), "cvs1") > 0.5


def test_fit_raises_when_memory_estimate_exceeds_max_gb(model, monkeypatch):
    model.set_params(max_gb=1e-9)
    if model.name in BASELINE_COLUMNS:
        assert model.fit(make_random_links(0)), "the baselines have no memory limit"
        return
    monkeypatch.setattr(type(model), "_fit", lambda *_: pytest.fail("_fit ran despite max_gb"))
    with pytest.raises(ml.InputError, match=r"(?s)GB.*popularity.*max_gb"):
        model.fit(make_random_links(0))
