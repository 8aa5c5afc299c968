"""The default candidate lists, and the columns of a model that forecasts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from support import read_stdout_table

import microbelink as ml
from microbelink.core.forecast import Forecast
from microbelink.models.eligibility import CandidateFilter
from microbelink.resolution.subtypes import build_subtype_matrix

IBD = "Inflammatory bowel disease"
KNOWN_PAIRS = [
    (IBD, "Escherichia coli"),
    (IBD, "Ruminococcus gnavus"),
    (IBD, "Blautia"),
    ("Crohn's disease", "Dorea"),
    ("Crohn's disease", "Roseburia hominis"),
]
IMPLIED = {"Escherichia", "Mediterraneibacter gnavus", "Dorea", "Roseburia", "Roseburia hominis"}
UNTESTABLE = {"Fusobacteriaceae", "Verrucomicrobiota", "unclassified Rikenellaceae"}
ELIGIBLE = {"Blautia obeum", "Bilophila"}


def build_eligibility_mask(data):
    return CandidateFilter(data).mask_eligible(*map(np.arange, data.shape))


@pytest.fixture(scope="module")
def table():
    others = [("Gout", microbe) for microbe in sorted(IMPLIED | UNTESTABLE | ELIGIBLE)]
    return pd.DataFrame(KNOWN_PAIRS + others, columns=["disease", "microbe"])


@pytest.fixture(scope="module")
def model(table):
    return ml.Popularity().fit(ml.load(table, merge=False))


def test_default_list_omits_implied_and_untestable_taxa(model):
    ranked = model.predict(IBD, top=100)
    assert set(ranked["microbe"]) == ELIGIBLE
    assert ranked["rank"].min() == 1
    mask = build_eligibility_mask(data := model.data_)
    assert set(data.microbes[mask[data.find("disease", IBD)]]) == ELIGIBLE
    assert set(model.predict(IBD, top=None, include_implied=False)["microbe"]) == ELIGIBLE


@pytest.mark.parametrize("options", [["--all"], ["--include-implied", "--top", 100]])
def test_command_lists_every_unknown_pair_on_request(run, write, table, options):
    arguments = (write(table.to_csv(index=False)), "--no-merge", "--model", "popularity")
    ranked = read_stdout_table(run("predict", *arguments, "--disease", IBD, *options))
    assert set(ranked["microbe"]) == IMPLIED | UNTESTABLE | ELIGIBLE


def test_named_taxon_is_listed_at_any_rank(model):
    assert set(model.predict(microbe="Fusobacteriaceae")["disease"]) == {IBD, "Crohn's disease"}
    assert model.predict(microbe="Roseburia").empty
    assert "known for a subtype" in model.predict(IBD, "Dorea")["flags"].item()


def test_taxon_rank_lists_taxa_above_genus(table):
    ranked = ml.predict(ml.load(table, taxon_rank="family"), "popularity", disease=IBD)
    assert "Fusobacteriaceae" in ranked["microbe"].tolist()


def test_published_matrix_lists_every_unknown_pair(real_data):
    data = ml.load("hmdad-paper")
    assert build_eligibility_mask(data).sum() == np.prod(data.shape) - data.matrix.nnz


def test_no_default_list_of_atlas_holds_implied_pair(real_data):
    """Check with plain sets of identifiers, and with the ranks and flags that the table shows."""
    data = ml.load("atlas")
    ranked = ml.predict(data, "study-frequency", top=50)
    taxa = dict(zip(data.microbes, data.microbe_axis.identities, strict=True))
    covered_ids = {disease: set() for disease in data.diseases}
    for disease, microbe in data.records[["disease", "microbe"]].itertuples(index=False):
        covered_ids[disease] |= {taxa[microbe].id, *taxa[microbe].ancestors} - {""}
    subtypes = dict(
        zip(data.diseases, build_subtype_matrix(data.disease_axis).toarray() > 0, strict=True)
    )
    assert len(ranked) == 50 * len(data.diseases)
    for disease, microbes in ranked.groupby("disease")["microbe"]:
        for subtype in data.diseases[subtypes[disease]]:
            assert covered_ids[subtype].isdisjoint(taxa[microbe].id for microbe in microbes)
    assert not ranked["taxon_rank"].isin(["domain", "phylum", "class", "order", "family"]).any()
    assert not ranked["flags"].str.contains("child taxon|for a subtype|another name").any()


@dataclass(kw_only=True, eq=False)
class SiteForecast(ml.Model):
    """Scores by disease index, but gives the highest probability at the oral site."""

    supports_specific_sort = True
    has_directions: bool = True

    def _fit(self, data):
        pass

    def _score(self, rows, columns):
        return np.tile(-rows[:, None].astype(float), len(columns))

    def _can_forecast(self, data):
        return True

    def _forecast(self, rows, sites):
        probability = np.outer(np.where(np.array(sites) == "oral", 0.4, 0.1), np.ones(4))
        raised = np.tile([0.7, 0.3, 0.69, 0.5], (len(rows), 1))
        return Forecast(probability, raised if self.has_directions else None)

    def _compute_specificity(self, scores, rows, columns):
        return np.broadcast_to(columns, scores.shape).astype(float)

    def _get_min_specificity(self):
        return 1.5


@pytest.fixture(scope="module")
def records():
    rows = [("1", "A", "m4", "gut"), ("2", "B", "m4", "gut"), ("3", "B", "m4", "oral")]
    rows += [("4", "B", "m4", "oral"), *(("5", "C", f"m{i}", "gut") for i in range(1, 5))]
    table = pd.DataFrame(rows, columns=["study", "disease", "microbe", "body_site"])
    return table.assign(direction="raised")


def test_forecast_columns_follow_existing_columns(records):
    ranked = ml.predict(records, SiteForecast(), disease="B")
    expected = ["flags", "body_site", "probability", "probability_raised", "direction"]
    assert ranked.columns[-5:].tolist() == expected
    assert ranked["direction"].tolist() == ["raised", "lowered", ""]
    assert set(ranked["body_site"]) == {"oral"}
    at_gut = ml.predict(ml.load(records, site="gut"), SiteForecast(), disease="B")
    assert at_gut[["body_site", "probability"]].iloc[0].tolist() == ["gut", 0.1]


def test_columns_without_a_meaning_are_absent(records):
    assert ml.predict(records, SiteForecast(has_directions=False)).columns[-1] == "probability"
    assert ml.predict(records, "popularity").columns[-1] == "flags"


def test_microbe_list_is_sorted_by_probability(records):
    assert ml.predict(records, SiteForecast(), microbe="m1")["disease"].tolist() == ["B", "A"]


def test_direction_selects_candidates_before_top(records):
    ranked = ml.predict(records, SiteForecast(), disease="A", direction="lowered", top=1)
    assert ranked[["microbe", "rank"]].to_numpy().tolist() == [["m2", 1]]
    with pytest.raises(ml.InputError, match="popularity predicts no direction"):
        ml.predict(records, "popularity", direction="raised")
    with pytest.raises(ml.InputError, match="needs data that names its studies"):
        ml.predict(records.drop(columns="direction"), SiteForecast(), direction="raised")


def test_specific_list_ends_at_threshold(records):
    model = SiteForecast().fit(records)
    assert model.predict("A", sort="specific")["microbe"].tolist() == ["m3"]
    assert model.predict("A", top=None, sort="specific")["microbe"].tolist() == ["m3", "m2", "m1"]
    empty = ml.predict(records, SiteForecast(), microbe="m1", sort="specific")
    assert empty.empty
    assert empty.columns[-1] == "direction"
    assert "specific enough" in empty.attrs["notes"][-1]
