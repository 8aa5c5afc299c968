"""Aggregation of split results into the tables and notes of an evaluation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count
from microbelink.core.notes import Note
from microbelink.evaluation.fitting import SplitResult
from microbelink.model_selection.intervals import compute_paired_interval
from microbelink.model_selection.metrics import RankStatistics, SplitMetrics
from microbelink.model_selection.signature_metrics import SignatureMetrics, build_reliability_table

BASELINE = "popularity"
#: Each baseline, with the evidence column without which it adds nothing to `BASELINE`.
BASELINE_COLUMNS = {BASELINE: None, "site-popularity": "body_site", "study-frequency": "study"}
_CURVE_POINTS = np.linspace(0, 1, 101)
_CURVES = {"roc": RankStatistics.compute_roc_curve, "pr": RankStatistics.compute_precision_curve}
#: The names in `summary` of a metric's difference from the baseline and of its bounds.
_GAIN_COLUMNS = {
    "aupr": ["aupr_gain", "gain_low", "gain_high"],
    "signature_ap": ["signature_gain", "signature_low", "signature_high"],
}


class EvaluationSummary:
    """The metrics of each model in each fold that has links and negatives.

    Each metric is compared with `baseline`, or else with the baseline that is best by that metric.
    """

    def __init__(
        self,
        results: Sequence[SplitResult],
        cutoffs: Sequence[int] = (20,),
        baseline: str | None = None,
    ) -> None:
        self._results = results
        self._folds: dict[tuple[int, int], list[SplitResult]] = defaultdict(list)
        for result in sorted(results, key=lambda result: (result.repeat, result.fold)):
            if result.metrics:
                self._folds[result.repeat, result.fold].append(result)
        if not (folds := list(self._folds.values())):
            raise InputError("No fold has negatives of the requested kind. Use `negatives='all'`.")
        self._metrics = {
            label: [SplitMetrics.pool_splits([r.metrics[label] for r in fold]) for fold in folds]
            for label in folds[0][0].metrics
        }
        self._terms = {
            label: [fold.compute_terms(cutoffs) for fold in metrics]
            for label, metrics in self._metrics.items()
        }
        self._baseline = baseline
        #: By model, then by index in `_folds`. A fold may have no signature to test.
        self._signatures: dict[str, dict[int, SignatureMetrics]] = defaultdict(dict)
        for index, fold in enumerate(folds):
            for label, metrics in fold[0].signatures.items():
                self._signatures[label][index] = metrics
        #: Held-out links, summed over folds and repeats.
        self.tested_count = sum(len(terms["auroc"]) for terms in next(iter(self._terms.values())))
        self.left_out_count = sum(result.left_out for result in results)

    def build_fold_table(self) -> pd.DataFrame:
        """Return one row for each model and fold."""
        return pd.DataFrame(
            {
                "model": label,
                "repeat": repeat + 1,
                "fold": fold + 1,
                **{name: terms.mean() for name, terms in self._terms[label][index].items()},
                "links": len(metrics[index].disease_indices),
                "negatives": round(metrics[index].rank_statistics.negative_count),
                "seconds": sum(result.seconds[label] for result in results),
                **results[0].best_params.get(label, {}),
                **_get_signature_columns(results[0].signatures.get(label)),
            }
            for label, metrics in self._metrics.items()
            for index, ((repeat, fold), results) in enumerate(self._folds.items())
        )

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the `summary`, `differences`, `folds` and `curves` tables.

        If signatures were tested, `signatures` follows, and `reliability` if a model forecasts.
        """
        folds, differences = self.build_fold_table(), self._build_difference_table()
        by_model, names = folds.groupby("model", sort=False), list(self._terms[BASELINE][0])
        deviations = by_model[names[:3]].std(ddof=int(len(self._folds) > 1)).add_suffix("_sd")
        columns = [by_model[names].mean(), deviations, _get_gains(differences, "aupr")]
        columns.append(by_model[["seconds"]].sum())
        if self._signatures:
            columns += [by_model[["signature_ap"]].mean(), _get_gains(differences, "signature_ap")]
            columns.append(by_model[["direction_auroc", "calibration"]].mean())
        return {
            "summary": pd.concat(columns, axis=1).reset_index(),
            "differences": differences,
            "folds": folds,
            "curves": pd.concat(self._iter_mean_curves(), ignore_index=True),
            **self._build_signature_tables(),
        }

    @cached_property
    def baselines(self) -> dict[str, str]:
        """The model that each metric is compared with."""
        labels = [self._baseline] if self._baseline else BASELINE_COLUMNS
        return {
            metric: max(
                (label for label in labels if label in terms),
                # Rounding lets the simpler baseline win a tie.
                key=lambda label: round(np.mean([fold.mean() for fold in terms[label]]), 12),
            )
            for metric, terms in self._terms_by_metric.items()
        }

    def iter_notes(self) -> Iterator[str]:
        """Yield the link counts, notes on uninformative metrics, and the models' warnings."""
        tested, left_out = self.tested_count, self.left_out_count
        folds = format_count(len(self._folds), "fold")
        note = f"Tested {format_count(tested, 'held-out link')} in {folds}."
        if left_out:
            note += (
                f" Another {left_out:,} ({left_out / (tested + left_out):.0%}) are left out: their "
                "disease or microbe has no training link, which would leak the label."
            )
        yield note
        if self._signatures:
            count = sum(len(fold.table) for fold in self._signatures[BASELINE].values())
            yield Note(
                f"signature_ap is the mean over {format_count(count, 'held-out signature')}.",
                page_text="",
            )
        compared = {key: self.baselines[key] for key in _GAIN_COLUMNS if key in self.baselines}
        if self._baseline or len(self._terms.keys() & BASELINE_COLUMNS.keys()) > 1:
            text = " and ".join(f"{label} for {metric}" for metric, label in compared.items())
            kind = "" if self._baseline else "the strongest baseline: "
            yield Note(f"Gains are over {kind}{text}.", page_text="")
        for label, metrics in self._metrics.items():
            statistics = (fold.rank_statistics for fold in metrics)
            if all((fold.max_fpr - fold.min_fpr == 1).all() for fold in statistics):
                yield f"{label} gives all test pairs the same score, so it is at chance level."
        if np.median(np.hstack([fold.candidate_counts for fold in self._metrics[BASELINE]])) <= 20:
            yield "Most lists have at most 20 candidates, so recall at 20 is trivial. Set `k`."
        yield from (warning for result in self._results for warning in result.warnings)

    @cached_property
    def _terms_by_metric(self) -> dict[str, dict[str, list[pd.Series[float]]]]:
        """The terms of each fold, by metric and model."""
        terms = {
            metric: {
                label: [fold[metric] for fold in folds] for label, folds in self._terms.items()
            }
            for metric in self._terms[BASELINE][0]
        }
        for label, signatures in self._signatures.items():
            terms.setdefault("signature_ap", {})[label] = [s.terms for s in signatures.values()]
        return terms

    def _build_difference_table(self) -> pd.DataFrame:
        """Return each model's paired difference from the baseline in each metric."""
        fold_numbers, rows = [fold for _, fold in self._folds], []
        for label, (metric, terms) in product(self._terms, self._terms_by_metric.items()):
            baseline = self.baselines[metric]
            pairs = zip(terms[label], terms[baseline], strict=True)
            differences = [fold - other.to_numpy() for fold, other in pairs]
            tested = (
                self._signatures[label] if metric == "signature_ap" else range(len(self._folds))
            )
            fold_count = len({fold_numbers[index] for index in tested})
            rows.append(
                (label, metric, *compute_paired_interval(differences, fold_count), baseline)
            )
        return pd.DataFrame(
            rows, columns=["model", "metric", "difference", "low", "high", "baseline"]
        )

    def _build_signature_tables(self) -> dict[str, pd.DataFrame]:
        if not self._signatures:
            return {}
        numbers = [(repeat + 1, fold + 1) for repeat, fold in self._folds]
        signatures = {
            (label, *numbers[index]): metrics.table
            for label, folds in self._signatures.items()
            for index, metrics in folds.items()
        }
        curves = {
            label: table
            for label, folds in self._signatures.items()
            if len(table := build_reliability_table(list(folds.values())))
        }
        tables = {"signatures": _stack_tables(signatures, ["model", "repeat", "fold"])}
        return tables | ({"reliability": _stack_tables(curves, ["model"])} if curves else {})

    def _iter_mean_curves(self) -> Iterator[pd.DataFrame]:
        """Yield mean ROC (x false, y true positive rate) and PR (x recall, y precision) curves."""
        for label, metrics in self._metrics.items():
            for name, compute in _CURVES.items():
                y = np.mean([compute(fold.rank_statistics, _CURVE_POINTS) for fold in metrics], 0)
                yield pd.DataFrame({"model": label, "curve": name, "x": _CURVE_POINTS, "y": y})


def _get_signature_columns(metrics: SignatureMetrics | None) -> dict[str, float]:
    if metrics is None:
        return {}
    columns = {"signatures": len(metrics.table), "signature_ap": metrics.terms.mean()}
    return columns | metrics.forecast_metrics


def _get_gains(differences: pd.DataFrame, metric: str) -> pd.DataFrame:
    gains = differences[differences["metric"] == metric].set_index("model")
    names = dict(zip(["difference", "low", "high"], _GAIN_COLUMNS[metric], strict=True))
    return gains.filter(list(names)).rename(columns=names)


def _stack_tables(tables: dict[Any, pd.DataFrame], key_columns: list[str]) -> pd.DataFrame:
    """Concatenate `tables`, with their keys as the first columns."""
    stacked: pd.DataFrame = pd.concat(tables, names=key_columns)
    return stacked.reset_index(key_columns).reset_index(drop=True)
