"""The ensemble on data that names its studies."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from support import make_random_links, make_study_table

import microbelink as ml
from microbelink.models.ensemble.forecast import corpus, forecaster
from microbelink.models.ensemble.forecast.features import (
    Cells,
    iter_direction_features,
    iter_report_features,
)
from microbelink.models.ensemble.forecast.weights import SignatureWeights

DISEASE_COUNT, MICROBE_COUNT, GROUP_COUNT = 60, 120, 4
MICROBES = np.array([f"M{index:03}" for index in range(MICROBE_COUNT)])


def compute_true_probabilities(disease):
    """Return the probabilities of a report and of `raised`, for a disease's site and group."""
    indices = np.arange(MICROBE_COUNT)
    is_at_site = indices % 2 == disease % 2
    is_in_group = indices // 2 % GROUP_COUNT == disease // 2 % GROUP_COUNT
    rates = np.where(is_at_site, 0.06, 0.003) * np.where(is_in_group, 4, 1)
    return rates, np.where(indices % 3 == 0, 0.15, 0.85)


def simulate_studies(seed, study_count=240):
    rng, tables = np.random.default_rng(seed), []
    for study in range(study_count):
        disease = study % DISEASE_COUNT
        rates, raised = compute_true_probabilities(disease)
        columns = np.flatnonzero(rng.random(MICROBE_COUNT) < rates)
        directions = np.where(rng.random(len(columns)) < raised[columns], "raised", "lowered")
        tables += [
            (f"D{disease:02}", microbe, direction, str(1000 + study), ("gut", "oral")[disease % 2])
            for microbe, direction in zip(MICROBES[columns], directions, strict=True)
        ]
    return pd.DataFrame(tables, columns=["disease", "microbe", "direction", "study", "body_site"])


@pytest.fixture(scope="module")
def records():
    return simulate_studies(0)


@pytest.fixture(scope="module")
def fitted(records):
    return ml.Ensemble().fit(records)


@pytest.fixture(scope="module")
def candidates(fitted):
    """All candidates, with their true probabilities."""
    table = fitted.predict(top=None)
    truth = np.array([compute_true_probabilities(disease) for disease in range(DISEASE_COUNT)])
    rows, columns = (table[name].str[1:].astype(int) for name in ("disease", "microbe"))
    return table.assign(true_rate=truth[rows, 0, columns], true_raised=truth[rows, 1, columns])


def test_probabilities_are_calibrated(candidates):
    assert candidates["probability"].sum() == pytest.approx(candidates["true_rate"].sum(), rel=0.15)
    likely = candidates.query("probability >= 0.1")
    assert likely["probability"].mean() == pytest.approx(likely["true_rate"].mean(), rel=0.2)


def test_few_long_signatures_in_latest_year_do_not_set_probabilities(records):
    years = 2010 + (records["study"].astype(int) - 1000) // 24
    outliers = pd.DataFrame(
        [
            (f"D{2 * study:02}", microbe, "raised", str(study + 1), "gut", 2020)
            for study in range(6)
            for microbe in MICROBES[::2]
        ],
        columns=[*records, "year"],
    )
    model = ml.Ensemble().fit(pd.concat([records.assign(year=years), outliers]))
    probability = model._forecast(np.array([20]), ["gut"]).probability
    assert probability.sum() < 2 * compute_true_probabilities(20)[0].sum()


def test_score_adds_log_signature_count_to_log_odds(records):
    # D00 keeps one study of its four, and D02 all of them.
    table = records[(records["disease"] != "D00") | (records["study"] == "1000")]
    listed = ml.Ensemble().fit(table).predict(["D00", "D02"], top=1)
    odds = listed["probability"] / (1 - listed["probability"])
    np.testing.assert_allclose(np.exp(listed["score"]) / odds, [1.5, 4.5], rtol=1e-5)


def test_features_ignore_later_studies(records):
    dated = records.assign(year=2010 + (records["study"].astype(int) - 1000) // 24)
    features = []
    for table in (
        dated,
        dated.assign(direction=dated["direction"].where(dated["year"] < 2015, "raised")),
    ):
        signatures = corpus.Corpus(ml.load(table))
        cells = Cells.build_grid(
            SignatureWeights(signatures, signatures.hold_out_signatures(np.array([100])))
        )
        features.append([feature.values for feature in iter_direction_features(cells)])
    np.testing.assert_allclose(*features, atol=1e-6)


def test_short_lists_have_same_columns_as_full_lists(fitted, candidates):
    listed = fitted.predict(top=2)
    expected = listed[["disease", "microbe"]].merge(candidates)[listed.columns]
    pd.testing.assert_frame_equal(listed, expected, atol=1e-5)


def test_direction_is_recovered(candidates):
    called = candidates.query("direction != '' and true_rate > 0.05")
    assert len(called) > 0.5 * candidates["true_rate"].gt(0.05).sum()
    assert (called["direction"].eq("raised") == called["true_raised"].gt(0.5)).mean() > 0.95


def test_specific_lists_hold_taxa_of_disease_group(fitted, candidates):
    listed = fitted.predict(sort="specific")[["disease", "microbe"]].merge(candidates)
    assert len(listed) > DISEASE_COUNT
    assert listed["specificity"].min() > forecaster.MIN_SPECIFICITY
    assert listed["true_rate"].gt(0.2).mean() > 3 * candidates["true_rate"].gt(0.2).mean()


def test_site_filter_keeps_forecast(records, fitted):
    filtered = ml.Ensemble().fit(ml.load(records, site="gut")).predict("D00", top=None)
    both = filtered.merge(fitted.predict("D00", top=None), on="microbe")
    assert np.corrcoef(both["probability_x"], both["probability_y"])[0, 1] > 0.95


def test_forecast_follows_requested_site(fitted):
    rows, is_oral = np.zeros(3, np.intp), fitted.data_.microbes.str[1:].astype(int) % 2 == 1
    gut, oral, unstudied = fitted._forecast(rows, ["gut", "oral", "skin"]).probability
    assert gut[~is_oral].mean() > 5 * gut[is_oral].mean()
    assert oral[is_oral].mean() > 5 * oral[~is_oral].mean()
    assert np.all((unstudied > 0) & (unstudied < 1))


def test_features_ignore_held_out_study(records, fitted):
    """Changing a study's reports must not change the features from which it is predicted."""
    altered = records.copy()
    mask = altered["study"] == "1000"
    altered.loc[mask, "microbe"] = MICROBES[: 2 * mask.sum() : 2]
    altered.loc[mask, "direction"] = "lowered"
    features = []
    for data in (fitted.data_, ml.load(altered)):
        scorer = forecaster.Forecaster(data, 0, fitted.get_state())
        cells = scorer.build_cells(scorer.corpus.hold_out_signatures(np.array([0])))
        features.append([*iter_report_features(cells), *iter_direction_features(cells)])
    for original, changed in zip(*features, strict=True):
        np.testing.assert_allclose(changed.values, original.values, atol=1e-5)


def test_scores_do_not_depend_on_block_or_cache_size(fitted, monkeypatch):
    expected = fitted.score()
    monkeypatch.setattr(corpus, "_BLOCK_CELLS", 2000)
    monkeypatch.setattr(forecaster, "MAX_MEMO_BYTES", 8000)
    restored = ml.Ensemble().restore(fitted.data_, fitted.get_state())
    for _ in range(2):
        pd.testing.assert_frame_equal(restored.score(), expected, atol=1e-4)


def test_scores_ignore_entities_without_links(fitted):
    data = fitted.data_
    is_kept = data.evidence["row"].mod(5).ne(0) & data.evidence["column"].mod(7).ne(0)
    fold = data.select_records(is_kept.to_numpy())
    expected = ml.Ensemble().fit(fold.records).scores_
    actual = ml.Ensemble().fit(fold).score(expected.index, expected.columns)
    np.testing.assert_allclose(actual, expected, atol=0.02)


@pytest.mark.parametrize("direction", [None, "raised"])
def test_no_direction_columns_without_both_directions(direction):
    table = ml.predict(make_study_table(0).assign(direction=direction))
    assert "probability" in table
    assert not {"probability_raised", "direction"} & set(table)


def test_no_probability_without_studies():
    assert "probability" not in ml.predict(make_study_table(0).drop(columns="study"))


def test_studies_without_shared_taxa_give_finite_forecast():
    table = pd.DataFrame({"disease": list("ABCDE"), "microbe": list("vwxyz"), "study": range(1, 6)})
    assert ml.predict(table)["probability"].between(0, 1, inclusive="neither").all()


@pytest.mark.parametrize("has_studies", [True, False])
def test_restore_gives_same_predictions_without_training(has_studies, fitted, monkeypatch):
    model = fitted if has_studies else ml.Ensemble().fit(make_random_links(0))
    expected, file = model.predict(), BytesIO()
    np.savez(file, allow_pickle=False, **model.get_state())
    file.seek(0)
    monkeypatch.setattr("microbelink.solvers.mlp.MLPEnsemble.fit", None)
    restored = ml.Ensemble().restore(model.data_, dict(np.load(file)))
    pd.testing.assert_frame_equal(restored.predict(), expected)


def test_restore_rejects_state_of_other_data(fitted):
    with pytest.raises(ml.InputError, match="`state`"):
        ml.Ensemble().restore(make_random_links(0), fitted.get_state())
    truncated = fitted.get_state() | {"means": np.zeros(2)}
    with pytest.raises(ml.InputError, match="`state`"):
        ml.Ensemble().restore(fitted.data_, truncated)


def test_explain_cites_reports_and_sums_to_forecast(records, fitted):
    best = fitted.predict("D00", top=1).iloc[0]
    result = ml.explain(fitted, "D00", best["microbe"])
    assert result.drivers["effect"].sum() == pytest.approx(best["score"], abs=1e-4)
    direction = result.tables["direction"]
    assert expit(direction["effect"].sum()) == pytest.approx(best["probability_raised"], abs=1e-4)

    gut = records.query("body_site == 'gut'")
    expected = gut[gut["microbe"] == best["microbe"]]
    reports = result.tables["reports"].query("driver == 'body site'")
    assert len(reports.merge(expected)) == len(reports) == len(expected)
    because = result.drivers.set_index("driver")["because"]["body site"]
    assert because.startswith(
        f"Reported in {len(expected)} of {gut['study'].nunique()} gut studies"
    )
    raised_count = expected["direction"].eq("raised").sum()
    assert f" {raised_count} raised: D" in direction.set_index("driver")["because"]["body site"]
    assert f"probability {best['probability']:.2g}" in result.notes[-1]


def test_score_is_log_odds_plus_constant_for_each_disease(candidates):
    offsets = candidates["score"] - logit(candidates["probability"])
    assert offsets.groupby(candidates["disease"]).std().max() < 1e-4


def test_external_similarities_inform_unseen_disease(records):
    diseases = [f"D{index:02}" for index in range(DISEASE_COUNT)]
    groups = np.arange(DISEASE_COUNT) % (2 * GROUP_COUNT)
    similarity = pd.DataFrame(np.equal.outer(groups, groups) * 1.0, diseases, diseases)
    data = ml.load(records, disease_similarity=similarity)
    model = ml.Ensemble().fit(data.select_records(data.evidence["row"].ne(0).to_numpy()))
    probability = model._forecast(np.array([0]), ["gut"]).probability[0]
    rates = compute_true_probabilities(0)[0][data.microbes.str[1:].astype(int)]
    assert probability[rates > 0.2].mean() > 1.5 * probability[rates == 0.06].mean()


def test_explain_names_relatives_and_handles_unseen_entities():
    table = ml.load("example").records[["disease", "microbe", "direction", "body_site"]]
    table["study"] = table.groupby("disease").ngroup() + 1
    repeated = table.sample(frac=0.6, random_state=0).eval("study = study + 100")
    model = ml.Ensemble().fit(pd.concat([table, repeated]))
    result = ml.explain(model, "Crohn's disease", "Roseburia faecis")
    assert "Roseburia" in result.drivers.set_index("driver")["because"]["related taxa"]
    unseen = ml.explain(model, "ankylosing spondylitis", "Roseburia faecis")
    assert unseen.drivers["effect"].sum() == pytest.approx(unseen.candidate["score"][0], abs=1e-4)
