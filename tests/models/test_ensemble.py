import pickle

import numpy as np
import pandas as pd
import pytest
from support import (
    make_random_links,
    make_random_similarity,
    make_study_table,
    read_stdout_table,
)
from threadpoolctl import threadpool_limits

import microbelink as ml
from microbelink.model_selection.splits import SplitConfig
from microbelink.models.ensemble import context
from microbelink.models.ensemble.features import Feature, FeatureGroup
from microbelink.models.ensemble.training_data import count_repeats


def get_metric_by_model(result, metric):
    return result.main.set_index("model")[metric]


def test_scores_do_not_depend_on_thread_count(monkeypatch):
    monkeypatch.setattr(context, "_BLOCK_CELLS", 60_000)
    data = ml.load(make_random_links(0, 150, 900))
    assert count_repeats(data) == 1
    with threadpool_limits(1):
        serial = ml.Ensemble().fit(data).scores_
    with threadpool_limits(2):
        pd.testing.assert_frame_equal(ml.Ensemble().fit(data).scores_, serial, atol=1e-5)


def test_predict_defaults_to_ensemble(example_ensemble):
    pd.testing.assert_frame_equal(ml.predict("example"), example_ensemble.predict())


def test_ensemble_learns_planted_groups():
    rng = np.random.default_rng(0)
    same_group = np.equal.outer(np.arange(40) % 4, np.arange(120) % 4)
    links = rng.random(same_group.shape) < np.where(same_group, 0.4, 0.01)
    auroc = get_metric_by_model(ml.evaluate(links.astype(int), folds=3), "auroc")
    assert auroc["ensemble"] > 0.8 > 0.6 > auroc["popularity"]


def test_ensemble_learns_body_sites_with_study_split():
    aupr = get_metric_by_model(
        ml.evaluate(make_study_table(0, 20, 80, 100), split="studies", folds=3), "aupr"
    )
    assert aupr["ensemble"] > 1.3 * aupr["popularity"]


def test_training_split_requires_mostly_named_studies():
    table = make_study_table(0)
    for studies, expected in [
        (table["study"], "studies"),
        (table["study"].where(table.index < 50), "pairs"),
        ("1", "pairs"),
    ]:
        assert ml.Ensemble().fit(table.assign(study=studies)).training_split_ == expected


def test_ensemble_is_near_popularity_on_small_data():
    def compute_lift_deviation(diseases, microbes):
        same_group = np.equal.outer(np.arange(diseases) % 2, np.arange(microbes) % 2)
        links = same_group * make_random_links(0, diseases, microbes, 0.6)
        return np.log(ml.predict(links, top=None).query("support > 0")["lift"]).std()

    assert compute_lift_deviation(2, 4) == pytest.approx(0, abs=0.05)
    assert compute_lift_deviation(4, 6) < 0.3
    assert compute_lift_deviation(20, 40) > 1


def test_scores_ignore_entities_without_links():
    """The presence of an entity on the axis would reveal that disease has a held-out link."""
    data = ml.load("example")
    held_out_mask = data.evidence["row"].mod(4).eq(0) | data.evidence["column"].mod(3).eq(0)
    fold = data.select_records(~held_out_mask.to_numpy())
    reduced = ml.load(fold.records)
    assert reduced.shape[0] < data.shape[0]
    expected = ml.Ensemble().fit(reduced).scores_
    actual = ml.Ensemble().fit(fold).score(reduced.diseases, reduced.microbes)
    np.testing.assert_allclose(actual, expected, atol=0.01)


def test_lift_equals_ratio_of_shares(example_ensemble):
    ranked = example_ensemble.predict("Crohn's disease", top=None)
    odds, popularity = np.exp(ranked["score"]), ranked["support"] + 0.5
    np.testing.assert_allclose(
        ranked["lift"], odds / odds.sum() / (popularity / popularity.sum()), 1e-5
    )


def test_pair_values_match_between_disease_and_microbe_lists(example_ensemble):
    by_microbe = example_ensemble.predict(microbe="Roseburia", top=3)
    both = by_microbe.merge(example_ensemble.predict(top=None), on=["disease", "microbe"])
    for column in ("score", "lift", "specificity"):
        np.testing.assert_allclose(both[f"{column}_x"], both[f"{column}_y"], atol=1e-4)


def test_specific_sort_requires_support_and_diversifies_lists(example_ensemble, run):
    by_score, specific = (
        example_ensemble.predict(top=5),
        example_ensemble.predict(top=5, sort="specific"),
    )
    assert (specific.query("specificity > 0")["support"] >= 2).all()
    assert specific.groupby("disease")["specificity"].is_monotonic_decreasing.all()
    # Specific lists may be shorter, so compare the distinct microbes per row.
    assert specific["microbe"].nunique() / len(specific) > by_score["microbe"].nunique() / len(
        by_score
    )
    scores = example_ensemble.scores_.stack().loc[pd.MultiIndex.from_frame(specific.iloc[:, :2])]
    np.testing.assert_allclose(specific["score"], scores, atol=1e-5)
    result = run("predict", "example", "--model", "ease", "--sort", "specific", status=2)
    assert "--model ensemble" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        (["--disease", "ankylosing spondylitis"], ["new disease"]),
        (["--microbe", "Roseburia faecis"], ["new microbe"]),
        (
            ["--disease", "MONDO:0005306", "--microbe", "Roseburia faecis"],
            ["new disease", "new microbe"],
        ),
    ],
)
def test_predict_ranks_unseen_entities(run, arguments, flags):
    result = run("predict", "example", *arguments)
    ranked = read_stdout_table(result)
    assert "no known links" in result.stderr
    assert np.isfinite(ranked[["score", "lift"]].to_numpy()).all()
    assert all(ranked["flags"].str.contains(flag).all() for flag in flags)


def test_unseen_disease_resembles_related_diseases(example_ensemble):
    oral, gut = (
        example_ensemble.predict(disease, top=None).set_index("microbe")["lift"]
        for disease in ("chronic periodontitis", "Crohn ileitis")
    )
    assert oral["Porphyromonas gingivalis"] > gut["Porphyromonas gingivalis"]
    assert oral["Faecalibacterium prausnitzii"] < gut["Faecalibacterium prausnitzii"]
    assert "chronic periodontitis" not in example_ensemble.data_.diseases


def test_predict_rejects_unseen_disease_for_other_models(run):
    arguments = ("--disease", "ankylosing spondylitis", "--model", "mnnmda")
    assert "--model ensemble" in run("predict", "example", *arguments, status=2).stderr


def test_microbe_without_links_is_not_ranked_first():
    links = np.pad(make_random_links(0, 20, 60), ((0, 0), (0, 5)))
    assert ml.Ensemble().fit(links).predict(top=5)["support"].min() > 0


def test_ensemble_beats_baselines_on_held_out_signatures(real_data):
    split = next(SplitConfig("studies").iter_splits(ml.load("disbiome")))
    result = ml.evaluate(split.train, split="studies", folds=3)
    precision = get_metric_by_model(result, "signature_ap")
    assert precision["ensemble"] > precision.drop("ensemble").max()


def test_feature_names_are_unique_and_every_group_has_features(example_ensemble):
    table = make_study_table(0).drop(columns="study")
    data = ml.load(table)
    similarities = {
        f"{name}_similarity": pd.DataFrame(make_random_similarity(0, len(names)), names, names)
        for name, names in (("disease", data.diseases), ("microbe", data.microbes))
    }
    other = ml.Ensemble().fit(ml.load(table, **similarities))
    rows, group_names = np.arange(3), set()
    for fold in (example_ensemble.scorer_.context, other.scorer_.context):
        features = [
            (group.name, feature.name)
            for group in ml.Ensemble.feature_groups
            for feature in group.compute(fold, rows, fold.get_profiles(rows))
        ]
        assert len({name for _, name in features}) == len(features)
        group_names |= {name for name, _ in features}
    assert group_names == {group.name for group in ml.Ensemble.feature_groups}


def test_added_feature_group_is_scored_and_explained():
    def compute_parity(fold, rows, profiles):
        yield Feature("same_parity", "pair", np.equal.outer(np.arange(60) % 2, rows % 2))

    class ParityEnsemble(ml.Ensemble):
        feature_groups = (
            *ml.Ensemble.feature_groups,
            FeatureGroup("parity", "same parity", compute_parity, lambda *_: "Equal parity."),
        )

    same_parity = np.equal.outer(np.arange(20) % 2, np.arange(60) % 2)
    model = ParityEnsemble().fit(make_random_links(0, 20, 60, 0.4) * same_parity)
    best = model.predict(top=1).iloc[0]
    drivers = ml.explain(model, best["disease"], best["microbe"]).drivers.set_index("driver")
    assert drivers.loc["same parity", "effect"] > 0
    assert drivers.loc["same parity", "because"] == "Equal parity."


def test_fitted_ensemble_survives_pickling(example_ensemble):
    expected = example_ensemble.predict(top=3)
    pd.testing.assert_frame_equal(
        pickle.loads(pickle.dumps(example_ensemble)).predict(top=3), expected
    )


def test_ensemble_beats_ease_on_bare_matrix():
    rng = np.random.default_rng(0)
    rates = rng.gamma(0.3, size=(40, 5)) @ rng.gamma(0.3, size=(5, 80))
    result = ml.evaluate((rng.poisson(0.5 * rates) > 0).astype(int), ["ensemble", "ease"], folds=3)
    aupr = get_metric_by_model(result, "aupr")
    assert aupr["ensemble"] > aupr["ease"]
