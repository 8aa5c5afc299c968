"""The reports behind each driver of one forecast, as a table and as a sentence."""

import numpy as np
import pandas as pd

from microbelink.core.formatting import format_count
from microbelink.core.schema import BOTH, LOWERED, RAISED
from microbelink.core.signatures import StudySignatures
from microbelink.core.typing import Float32Array, IntArray
from microbelink.models.ensemble.forecast.attribution import (
    GIVEN_RELATION,
    MIN_RELATIVE_WEIGHT,
    find_related_taxa,
)
from microbelink.models.ensemble.forecast.drivers import Driver
from microbelink.models.ensemble.forecast.forecaster import Forecaster
from microbelink.models.ensemble.forecast.weights import SignatureWeights

#: A sentence names this many diseases or taxa, and this many studies for each.
_MAX_NAMES, _MAX_STUDIES = 3, 2
#: A driver that grades signatures by similarity is described by this many of the nearest.
_NEAREST_COUNT = 20


class PairEvidence:
    """The evidence for the disease `row` and the microbe `column`, at the disease's site."""

    def __init__(self, forecaster: Forecaster, row: int, column: int) -> None:
        self._forecaster, self._corpus, self._column = forecaster, forecaster.corpus, column
        queries = forecaster.build_default_queries(np.array([row]))
        self._weights = SignatureWeights(self._corpus, queries)
        site = forecaster.data.disease_sites[row]
        self._site_prefix = f"{site} " if site else ""

    def find_reports(self, driver: Driver) -> pd.DataFrame:
        """Return the `disease`, `microbe`, `body_site`, `study` and `direction` of each report.

        The nearest taxa come first, and then the signatures with the greatest weight.
        """
        corpus, signatures = self._corpus, self._corpus.signatures
        selected = self._select_signatures(driver)
        [taxa] = select_taxa(self._forecaster, driver, np.array([self._column]))
        taxon_indices, indices = corpus.taxa.reported[taxa][:, selected].sorted_indices().nonzero()
        columns, indices = taxa[taxon_indices], selected[indices]
        table = corpus.data.get_pair_names(signatures.disease_indices[indices], columns)
        table["body_site"] = signatures.sites[indices]
        table["study"] = signatures.studies[indices]
        votes = signatures.raised + 2 * signatures.lowered
        codes = votes[indices, columns] if len(table) else np.empty(0)
        directions = pd.Index(["", RAISED, LOWERED, BOTH], dtype="str")
        return table.assign(direction=directions[np.asarray(codes, np.intp)])

    def describe_report(self, driver: Driver) -> str:
        """Say which of the driver's studies report the microbe or its relatives."""
        reports, studies = self.find_reports(driver), self._format_studies(driver)
        if not len(selected := self._select_signatures(driver)):
            return f"There are no {studies}."
        if driver.taxa == "rank":
            rank = self._corpus.entities.rank_names[self._column] or "not known"
            all_reports = self.find_reports(driver._replace(taxa="all"))
            return (
                f"Its rank is {rank}, like that of {len(reports):,} of the "
                f"{format_count(len(all_reports), 'report')} in {studies}."
            )
        named = reports.loc[reports["study"] != "", "study"]
        total = _count_studies(self._corpus.signatures, selected)
        count = f"{named.nunique():,} of {total:,} {studies}"
        if driver.taxa == "itself":
            return f"Reported in {count}{_format_citations(reports, driver)}."
        subject = "Relatives" if driver.taxa == "relatives" else "Similar microbes"
        return f"{subject} are reported in {count}{_format_citations(reports, driver)}."

    def describe_direction(self, driver: Driver) -> str:
        """Say in which of the driver's studies the microbe or its relatives are raised."""
        reports, studies = self.find_reports(driver), self._format_studies(driver)
        subject = {"itself": "it", "relatives": "its relatives", "rank": "taxa of its rank"}[
            driver.taxa
        ]
        clauses = [
            f"{len(group):,} {direction}{_format_citations(group, driver)}"
            for direction in (RAISED, LOWERED)
            if len(group := reports[reports["direction"] == direction])
        ]
        return f"Reports of {subject} in {studies}. {'. '.join(clauses) or 'None has a direction'}."

    def _format_studies(self, driver: Driver) -> str:
        return driver.studies.format(site=self._site_prefix)

    def _select_signatures(self, driver: Driver) -> IntArray:
        return select_signatures(driver, driver.get_weights(self._weights)[:, 0])


def select_signatures(driver: Driver, weights: Float32Array) -> IntArray:
    """Return the signatures to cite, by decreasing weight, given the driver's for one query."""
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]
    if not driver.is_graded:
        return order
    return order[weights[order] >= MIN_RELATIVE_WEIGHT * weights.max()][:_NEAREST_COUNT]


def select_taxa(forecaster: Forecaster, driver: Driver, columns: IntArray) -> list[IntArray]:
    """Return, for each of `columns`, the taxa whose reports the driver counts, nearest first."""
    ranks = forecaster.corpus.entities.rank_names
    match driver.taxa:
        case "itself":
            return list(columns[:, None])
        case "rank":
            return [np.flatnonzero(ranks == rank) for rank in ranks[columns]]
        case "all":
            return [np.arange(len(ranks))] * len(columns)
    table = find_related_taxa(forecaster, columns)
    table = table[table["relation"].eq(GIVEN_RELATION) == (driver.taxa == "neighbors")]
    table = table.drop_duplicates(["index", "column"]).sort_values("index", kind="stable")
    starts = np.searchsorted(table["index"], np.arange(1, len(columns)))
    return np.split(table["column"].to_numpy(np.intp), starts)


def _count_studies(signatures: StudySignatures, indices: IntArray) -> int:
    codes = np.unique(signatures.study_codes[indices])
    return int(np.count_nonzero(codes >= 0))


def _format_citations(reports: pd.DataFrame, driver: Driver) -> str:
    """Return ": " and the nearest taxa or diseases, or else the commonest, with their studies."""
    if driver.taxa == "rank":
        return ""
    key = "disease" if driver.taxa == "itself" else "microbe"
    citations, names = [], reports[key].unique().tolist()
    if key == "disease" and not driver.is_graded:
        names = (
            reports[key]
            .value_counts(sort=False)
            .sort_values(ascending=False, kind="stable")
            .index.tolist()
        )
    for name in names[:_MAX_NAMES]:
        studies = [study for study in reports.loc[reports[key] == name, "study"].unique() if study]
        cited = ", ".join(studies[:_MAX_STUDIES]) + (", …" if len(studies) > _MAX_STUDIES else "")
        citations.append(f"{name} ({cited})" if cited else name)
    if len(names) > _MAX_NAMES:
        citations.append(f"and {len(names) - _MAX_NAMES:,} more")
    return f": {'; '.join(citations)}" if citations else ""
