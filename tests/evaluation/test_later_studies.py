"""`signature_ap`, `direction_auroc`, `calibration`, `test` and `baseline`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from support import make_study_table, read_stdout_table

import microbelink as ml
from microbelink.core.forecast import Forecast

COLUMNS = ["study", "disease", "microbe", "body_site", "direction"]
TRAINING_RECORDS = pd.DataFrame(
    [
        ("1", "Gout", "Dorea", "gut", "raised"),
        ("1", "Gout", "Veillonella", "oral", "raised"),
        ("2", "Asthma", "Blautia", "gut", "raised"),
        ("2", "Asthma", "Veillonella", "gut", "raised"),
        ("2", "Asthma", "Lachnospiraceae", "gut", "lowered"),
        ("3", "Obesity", "Blautia", "gut", "lowered"),
        ("3", "Obesity", "Ruminococcus gnavus", "gut", "lowered"),
        ("3", "Obesity", "Roseburia", "gut", "lowered"),
        ("4", "Obesity", "Blautia", "gut", "raised"),
        ("4", "Obesity", "Roseburia", "gut", "raised"),
        ("5", "Asthma", "Neisseria", "oral", "raised"),
    ],
    columns=COLUMNS,
)
TEST_RECORDS = pd.DataFrame(
    [
        ("2", "Gout", "Blautia", "gut", "raised"),  # A training study.
        ("9", "Gout", "Mediterraneibacter gnavus", "gut", "raised"),  # Under its current name.
        ("9", "Gout", "Roseburia", "gut", "lowered"),
        ("9", "Gout", "Dorea", "gut", "raised"),  # Known for the disease.
        ("9", "Gout", "Lachnospiraceae", "gut", "raised"),  # Above genus.
        ("9", "Gout", "Neisseria", "gut", "raised"),  # No training record at this site.
        ("9", "Gout", "Bilophila", "gut", "raised"),  # No training record at all.
        ("8", "Obesity", "Neisseria", "oral", "raised"),  # The disease has no oral record.
    ],
    columns=COLUMNS,
)


@dataclass(kw_only=True, eq=False)
class FixedForecast(ml.Model):
    """Forecasts fixed probabilities, and stores the data of each fit."""

    fitted_data: ClassVar[list] = []

    def _fit(self, data):
        self.fitted_data.append(data)
        values = {"Blautia": 0.5, "Roseburia": 0.25, "Veillonella": 0.05}
        self._values = np.array([values.get(name, 0.01) for name in data.microbes])

    def _score(self, rows, columns):
        return np.tile(self._values[columns], (len(rows), 1))

    def _can_forecast(self, data):
        return True

    def _forecast(self, rows, sites):
        probability = np.tile(self._values, (len(rows), 1))
        return Forecast(probability, np.where(probability > 0.1, 0.2, 0.6))


@pytest.fixture(scope="module")
def result():
    FixedForecast.fitted_data.clear()
    return ml.evaluate(TRAINING_RECORDS, {"fixed": FixedForecast()}, test=TEST_RECORDS)


def test_candidates_are_genera_and_species_unknown_at_the_site(result):
    signatures = result.signatures.query("model == 'study-frequency'")
    [signature] = signatures.to_dict("records")
    assert (signature["study"], signature["candidates"], signature["reported"]) == ("9", 4, 2)
    # Blautia has 3 gut studies, Roseburia 2, and R. gnavus ties with Veillonella at 1.
    assert signature["signature_ap"] == pytest.approx((1 / 2 + 2 / 4) / 2)


def test_forecast_metrics_match_their_definitions(result):
    row = result.folds.set_index("model").loc["fixed"]
    assert row["calibration"] == pytest.approx(1 / (0.5 + 0.25 + 0.05))
    assert row[["direction_auroc", "direction_coverage", "direction_accuracy"]].tolist() == [
        1,
        0.5,
        1,
    ]
    assert result.summary.set_index("model")["calibration"].drop("fixed").isna().all()
    counts = result.reliability.groupby("quantity")["count"].sum()
    assert counts.to_dict() == {"probability": 4, "probability_raised": 2}


def test_test_data_never_reaches_training(result):
    assert FixedForecast.fitted_data[0].fingerprint() == ml.load(TRAINING_RECORDS).fingerprint()
    assert "Of 3 studies" in result.notes[0]
    assert result.about["split"] == "test"


@pytest.mark.parametrize("doi", ["10.1000/known", None])
def test_training_study_under_its_doi_is_not_new(doi):
    # With `doi`, the two names are linked directly; without it, by the identical pairs.
    training = TRAINING_RECORDS.assign(doi=np.where(TRAINING_RECORDS["study"] == "3", doi, None))
    copy = TRAINING_RECORDS.query("study == '3'").assign(study="10.1000/known")
    with pytest.raises(ml.InputError, match="already has every study"):
        ml.evaluate(training, "popularity", test=copy.head(1) if doi else copy)


def test_training_study_at_another_site_is_not_new():
    test = TEST_RECORDS.query("study == '9'").assign(study="5")
    with pytest.raises(ml.InputError, match="already has every study"):
        ml.evaluate(ml.load(TRAINING_RECORDS, site="gut"), "popularity", test=test)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": TEST_RECORDS.drop(columns="study")}, "`test` needs a study column"),
        ({"test": TEST_RECORDS, "split": "pairs"}, "`test` replaces the split"),
        ({"test": TEST_RECORDS.query("microbe == 'Bilophila'")}, "report no unknown pair"),
        ({"baseline": "nothing"}, "no model named 'nothing'"),
    ],
)
def test_evaluate_rejects_invalid_test_options(options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.evaluate(TRAINING_RECORDS, "popularity", **options)


def test_signature_ap_equals_scikit_learn_on_site_filtered_fits():
    table = make_study_table(0)
    training, test = table[table["year"] <= 2016], table[table["year"] > 2016]
    signatures = ml.evaluate(training, "ease", test=test).signatures.query("model == 'ease'")
    data = {site: ml.load(training, site=site) for site in ("gut", "oral")}
    assert len(signatures) > 5
    for row in signatures.itertuples():
        site_data = data[row.body_site]
        is_unknown = site_data.to_frame().loc[row.disease] == 0
        scores = ml.EASE().fit(site_data).scores_.loc[row.disease, is_unknown].round(10)
        labels = scores.index.isin(test.loc[test["study"] == row.study, "microbe"])
        assert row.signature_ap == pytest.approx(average_precision_score(labels, scores))


def test_default_split_holds_out_studies_where_data_names_them():
    table = make_study_table(0)
    by_study = ml.evaluate(table, "popularity", folds=2)
    by_pair = ml.evaluate(table.drop(columns="study"), "popularity", folds=2)
    assert (by_study.about["split"], by_pair.about["split"]) == ("studies", "pairs")
    assert "study-frequency" not in by_pair.summary["model"].tolist()
    assert "signature_ap" not in by_pair.summary


def test_differences_refer_to_strongest_baseline_of_each_metric():
    result = ml.evaluate(make_study_table(0), "ease", folds=3)
    summary = result.summary.set_index("model")
    for row in result.differences.query("model == 'ease'").itertuples():
        baselines = summary[row.metric].drop("ease")
        assert baselines[row.baseline] == pytest.approx(baselines.max())
        assert row.difference == pytest.approx(summary[row.metric]["ease"] - baselines.max())
        assert row.low < row.difference < row.high


def test_command_accepts_test_and_baseline(run, write):
    table = make_study_table(0)
    training = write(table[table["year"] <= 2016].to_csv(index=False), "training.csv")
    arguments = ("evaluate", training, "--test", write(table.to_csv(index=False)))
    options = ("--model", "svd", "--baseline", "ease", "--set", "ease.penalty=5")
    summary = read_stdout_table(run(*arguments, *options)).set_index("model")
    expected = summary["signature_ap"] - summary["signature_ap"]["ease"]
    np.testing.assert_allclose(summary["signature_gain"], expected, atol=1e-9)
    assert "--folds has no effect with --test" in run(*arguments, "--folds", 3, status=2).stderr


def test_tune_selects_by_signature_ap():
    data = ml.load(make_study_table(0), site="gut")
    result = ml.tune(
        data, "ease", {"penalty": [1, 100]}, metric="signature_ap", baseline="ease", folds=2
    )
    assert result.grid["selection_signature_ap"].is_monotonic_decreasing
    assert result.about["baselines"]["signature_ap"] == "ease"
    with pytest.raises(ml.InputError, match="needs held-out studies"):
        ml.tune(data, "ease", metric="signature_ap", split="pairs")
