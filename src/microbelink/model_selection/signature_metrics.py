"""Metrics over the signatures of held-out studies: what a disease's next study reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.entities import Entities
from microbelink.core.forecast import Forecast, call_directions
from microbelink.core.signatures import StudySignatures
from microbelink.core.ties import estimate_tie_tolerance
from microbelink.core.typing import BoolArray, FloatArray, IntArray
from microbelink.model_selection.metrics import RankStatistics, count_greater
from microbelink.resolution.resolver import get_resolver_config

#: Other sites have too few studies for a candidate list. A requested site is tested as well.
_TESTED_SITES = ("gut", "oral", "vaginal", "airway")
_TESTED_RANKS = ("genus", "species")
#: `calibration` ignores the many candidates below this probability, which nobody would test.
_MIN_CALIBRATED_PROBABILITY = 0.05
_RELIABILITY_EDGES = {
    "probability": [0.01, 0.02, 0.05, 0.1, 0.2, 0.4],
    "probability_raised": [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8],
}


@dataclass(frozen=True)
class HeldOutSignatures:
    """The held-out signatures that report at least one of their candidates.

    A *query* is one disease at one site. Its signatures share their candidates and their scores.
    """

    #: The `study`, `disease` and `body_site` of each signature. The site is "" without sites.
    table: pd.DataFrame
    #: The query of each signature.
    query_indices: IntArray
    #: The disease index and the site of each query, and queries × microbes.
    disease_indices: IntArray
    sites: pd.Index[str]
    candidates: BoolArray
    #: A row for each reported candidate: its `signature`, `query` and `column`, and its `sign`,
    #: which is 1 for raised, -1 for lowered and otherwise 0.
    reports: pd.DataFrame

    @classmethod
    def from_evidence(cls, held_out: pd.DataFrame, train: Associations) -> Self | None:
        """Group `held_out`, laid out as `train.evidence`. Return None if nothing can be tested."""
        signatures = StudySignatures.from_evidence(held_out, train.shape)
        sites = signatures.sites if train.has("body_site") else pd.Index([""] * len(signatures))
        keys = signatures.disease_indices, signatures.site_codes * train.has("body_site")
        _, first, query_indices = np.unique(keys, axis=1, return_index=True, return_inverse=True)
        diseases, query_sites = signatures.disease_indices[first], sites[first]
        candidates = _mask_candidates(train, diseases, query_sites)
        indices, columns = signatures.reported.nonzero()
        is_tested = candidates[query_indices[indices], columns]
        if not (is_tested := is_tested & (signatures.study_codes[indices] >= 0)).any():
            return None
        indices, columns = indices[is_tested], columns[is_tested]
        kept, report_signatures = np.unique(indices, return_inverse=True)
        used, query_indices = np.unique(query_indices[kept], return_inverse=True)
        table = {
            "study": signatures.studies[kept],
            "disease": train.diseases[signatures.disease_indices[kept]],
            "body_site": sites[kept],
        }
        reports = {
            "signature": report_signatures,
            "query": query_indices[report_signatures],
            "column": columns,
            "sign": (signatures.raised - signatures.lowered)[indices, columns].astype(np.int8),
        }
        return cls(
            pd.DataFrame(table),
            query_indices,
            diseases[used],
            query_sites[used],
            candidates[used],
            pd.DataFrame(reports),
        )


@dataclass(frozen=True)
class SignatureMetrics:
    """One model's results on the held-out signatures of one fold."""

    #: The rows of `HeldOutSignatures.table`, with `candidates`, `reported` and `signature_ap`.
    table: pd.DataFrame
    #: The metrics of a forecast. Each is NaN where the model or the data cannot give it.
    forecast_metrics: dict[str, float]
    #: For each `quantity` and `bin`, the `count` of predictions and the `expected` and `observed`
    #: numbers of events.
    reliability: pd.DataFrame

    @classmethod
    def from_scores(cls, signatures: HeldOutSignatures, scores: FloatArray | Forecast) -> Self:
        """Evaluate a block of queries × microbes."""
        values = scores.probability if isinstance(scores, Forecast) else scores
        reports, candidate_counts = signatures.reports, signatures.candidates.sum(axis=1)
        table = signatures.table.assign(
            candidates=candidate_counts[signatures.query_indices],
            reported=np.bincount(reports["signature"]),
            signature_ap=_compute_average_precisions(signatures, values),
        )
        metrics, bins = dict.fromkeys(("direction_auroc", "calibration"), np.nan), []
        if isinstance(scores, Forecast):
            cells, signs = (reports["query"], reports["column"]), reports["sign"].to_numpy()
            predicted, at_reports = values[signatures.candidates], values[cells]
            # A query's forecast counts once for each of its signatures.
            repeats = np.repeat(np.bincount(signatures.query_indices), candidate_counts)
            if (is_likely := predicted >= _MIN_CALIBRATED_PROBABILITY).any():
                observed_count = np.sum(at_reports >= _MIN_CALIBRATED_PROBABILITY)
                metrics["calibration"] = observed_count / (predicted @ (repeats * is_likely))
            bins.append(_count_events("probability", predicted, repeats, at_reports))
            if scores.probability_raised is not None and signs.any():
                predicted, signs = scores.probability_raised[cells][signs != 0], signs[signs != 0]
                metrics |= _compute_direction_metrics(predicted, signs)
                repeats = np.ones(len(signs), np.intp)
                bins.append(
                    _count_events("probability_raised", predicted, repeats, predicted[signs > 0])
                )
        return cls(table, metrics, pd.concat(bins) if bins else pd.DataFrame())

    @property
    def terms(self) -> pd.Series[float]:
        """The average precision of each signature, indexed by disease."""
        return self.table.set_index("disease")["signature_ap"]


def build_reliability_table(folds: Sequence[SignatureMetrics]) -> pd.DataFrame:
    """Return the mean predicted and the observed frequency in each bin, pooled over `folds`."""
    if (bins := pd.concat([fold.reliability for fold in folds])).empty:
        return bins
    sums = bins.groupby(["quantity", "bin"]).sum()
    means = sums[["expected", "observed"]].div(sums["count"], axis=0).assign(count=sums["count"])
    return means.rename(columns={"expected": "predicted"}).reset_index().drop(columns="bin")


def _mask_candidates(train: Associations, diseases: IntArray, sites: pd.Index[str]) -> BoolArray:
    """Return queries × microbes: those reported at the site, but not for the disease there."""
    candidates = np.zeros((len(diseases), train.shape[1]), dtype=bool)
    training_sites = train.signatures.sites[train.signatures.record_signatures]
    is_tested_taxon = _mask_tested_taxa(train.microbe_axis)
    for site in {*_TESTED_SITES, *train.sites} if train.has("body_site") else {""}:
        rows, columns = (indices[training_sites == site] for indices in train.evidence_indices)
        is_selected = (sites == site) & np.isin(diseases, rows)
        labeled = build_indicator(rows, columns, train.shape) + train.negatives
        is_unknown = labeled[diseases[is_selected]].toarray() == 0
        is_reported_at_site = np.bincount(columns, minlength=train.shape[1]) > 0
        candidates[is_selected] = is_unknown & is_reported_at_site & is_tested_taxon
    return candidates


def _mask_tested_taxa(axis: Entities) -> BoolArray:
    """Mark the genera and species; every taxon if the data is rolled up or has no taxonomy."""
    if get_resolver_config(axis).taxon_rank or not axis.has_ids:
        return np.ones(len(axis), dtype=bool)
    return np.array([taxon.rank in _TESTED_RANKS for taxon in axis.identities])


def _compute_average_precisions(signatures: HeldOutSignatures, scores: FloatArray) -> FloatArray:
    """Return the mean precision at the scores of each signature's reports."""
    reports = signatures.reports
    columns, list_lengths = reports["column"].to_numpy(), np.empty(len(reports))
    indices_by_query = reports.groupby("query").indices
    for query, (row, mask) in enumerate(zip(scores, signatures.candidates, strict=True)):
        candidates, indices = row[mask], indices_by_query[query]
        tolerance = estimate_tie_tolerance(candidates)
        list_lengths[indices] = count_greater(candidates, row[columns[indices]], tolerance)[1]
    true_positives = pd.Series(list_lengths).groupby(reports["signature"]).rank(method="max")
    precisions = true_positives / list_lengths
    return np.asarray(precisions.groupby(reports["signature"]).mean(), dtype=np.float64)


def _compute_direction_metrics(probabilities: FloatArray, signs: IntArray) -> dict[str, float]:
    calls = call_directions(probabilities)
    metrics = {"direction_coverage": float(np.mean(calls != 0))}
    if calls.any():
        metrics["direction_accuracy"] = float(np.mean((calls == signs)[calls != 0]))
    if np.ptp(signs):
        metrics["direction_auroc"] = RankStatistics.from_labels(signs > 0, probabilities).auroc
    return metrics


def _count_events(
    quantity: str, predicted: FloatArray, repeats: IntArray, at_events: FloatArray
) -> pd.DataFrame:
    """Bin the predictions, each made `repeats` times, and those whose event occurred."""
    edges = _RELIABILITY_EDGES[quantity]
    bins, bin_count = np.digitize(predicted, edges), len(edges) + 1
    table = pd.DataFrame(
        {
            "count": np.bincount(bins, repeats, bin_count).astype(np.int64),
            "expected": np.bincount(bins, repeats * predicted, bin_count),
            "observed": np.bincount(np.digitize(at_events, edges), minlength=bin_count),
        }
    )
    return table[table["count"] > 0].reset_index(names="bin").assign(quantity=quantity)
