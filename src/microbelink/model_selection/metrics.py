"""Ranks of held-out links, and the metrics computed from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from microbelink.core.exceptions import InputError
from microbelink.core.ties import estimate_tie_tolerance
from microbelink.core.typing import FloatArray, IntArray
from microbelink.model_selection.negatives import EvaluationPairs


@dataclass(frozen=True)
class RankStatistics:
    """The confusion counts at the score of each link. Ties count as in scikit-learn."""

    negative_count: float
    #: For each link, the false positive rate without and with the negatives that tie with it.
    min_fpr: FloatArray
    max_fpr: FloatArray
    #: For each link, the number of links with a greater or equal score, including itself.
    true_positives: FloatArray

    @classmethod
    def from_scores(cls, links: FloatArray, negatives: FloatArray, tolerance: float = 0.0) -> Self:
        """Rank the scores in `links` against those in `negatives`."""
        min_fpr, max_fpr = count_greater(negatives, links, tolerance) / len(negatives)
        return cls(len(negatives), min_fpr, max_fpr, count_greater(links, links, tolerance)[1])

    @classmethod
    def from_labels(cls, labels: ArrayLike, scores: ArrayLike) -> Self:
        """Rank the `scores` whose label is true against the others."""
        is_link, values = np.asarray(labels, dtype=bool), np.asarray(scores, dtype=np.float64)
        if is_link.all() or not is_link.any():
            raise InputError("`labels` must contain both links and negatives.")
        return cls.from_scores(values[is_link], values[~is_link])

    @classmethod
    def pool_splits(cls, parts: Sequence[Self]) -> Self:
        """Pool links that different fits ranked, ordering them by false positive rate."""
        if len(parts) == 1:
            return parts[0]
        min_fpr, max_fpr = np.hstack([(part.min_fpr, part.max_fpr) for part in parts])
        ranks = np.argsort(np.argsort(max_fpr, kind="stable")).astype(np.float64) + 1
        return cls(float(np.mean([part.negative_count for part in parts])), min_fpr, max_fpr, ranks)

    @property
    def specificities(self) -> FloatArray:
        """The fraction of the negatives below each link. The mean is the AUROC."""
        return 1 - (self.min_fpr + self.max_fpr) / 2

    @property
    def precisions(self) -> FloatArray:
        """The precision at each link's score. The mean is the average precision."""
        return self.true_positives / (self.true_positives + self.max_fpr * self.negative_count)

    @property
    def auroc(self) -> float:
        return float(self.specificities.mean())

    def compute_roc_curve(self, false_positive_rates: FloatArray) -> FloatArray:
        """Return the true positive rates, interpolated linearly across ties."""
        fpr = false_positive_rates[:, None]
        fractions = (fpr - self.min_fpr) / np.maximum(self.max_fpr - self.min_fpr, 1e-300)
        return np.asarray(np.where(fpr >= self.max_fpr, 1, fractions.clip(0, 1)).mean(axis=1))

    def compute_precision_curve(self, recalls: FloatArray) -> FloatArray:
        """Return the precision at the first threshold that reaches each recall."""
        order = np.argsort(self.true_positives)
        indices = np.searchsorted(self.true_positives[order], recalls * len(order) - 1e-9)
        return self.precisions[order[indices]]


@dataclass(frozen=True)
class SplitMetrics:
    """The ranks of a split's links: among the negatives, and among their diseases' candidates."""

    rank_statistics: RankStatistics
    #: For each link: its disease index, and how many of that disease's candidates have a greater
    #: score, have a greater or equal score, and exist.
    disease_indices: IntArray
    greater_counts: FloatArray
    greater_equal_counts: FloatArray
    candidate_counts: IntArray

    @classmethod
    def from_scores(cls, scores: FloatArray, pairs: EvaluationPairs, rows: IntArray) -> Self:
        """Rank the links in a split's block of `scores`, whose disease indices are `rows`."""
        tolerance = estimate_tie_tolerance(scores)
        links = scores[pairs.link_rows, pairs.link_columns]
        statistics = RankStatistics.from_scores(links, scores.ravel()[pairs.negatives], tolerance)
        counts = np.empty((2, len(links)))
        for start, stop in pairwise(
            np.flatnonzero(np.diff(pairs.link_rows, prepend=-1, append=-1))
        ):
            row = pairs.link_rows[start]
            candidates = scores[row][pairs.candidates[row]]
            counts[:, start:stop] = count_greater(candidates, links[start:stop], tolerance)
        candidate_counts = pairs.candidates.sum(axis=1)[pairs.link_rows]
        return cls(statistics, rows[pairs.link_rows], counts[0], counts[1], candidate_counts)

    @classmethod
    def pool_splits(cls, parts: Sequence[Self]) -> Self:
        """Pool the splits of one fold."""
        statistics, *arrays = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(RankStatistics.pool_splits(statistics), *map(np.concatenate, arrays))

    def compute_terms(self, cutoffs: Sequence[int]) -> dict[str, pd.Series[float]]:
        """Return, for each metric, the terms whose mean is that metric, indexed by disease."""
        terms = {
            "auroc": pd.Series(self.rank_statistics.specificities, self.disease_indices),
            "aupr": pd.Series(self.rank_statistics.precisions, self.disease_indices),
        }
        diseases, groups = np.unique(self.disease_indices, return_inverse=True)
        tie_counts = self.greater_equal_counts - self.greater_counts
        for k in cutoffs:
            # The probability that a link is in the top k if ties are broken at random.
            hits = ((k - self.greater_counts) / tie_counts).clip(0, 1)
            recalls = np.bincount(groups, hits) / np.bincount(groups)
            precisions = np.bincount(groups, hits / np.minimum(k, self.candidate_counts))
            terms[f"recall_at_{k}"] = pd.Series(recalls, diseases)
            terms[f"precision_at_{k}"] = pd.Series(precisions, diseases)
        return terms


def count_greater(scores: FloatArray, thresholds: FloatArray, tolerance: float) -> FloatArray:
    """Count the `scores` that are > (row 0) and ≥ (row 1) each threshold, within `tolerance`."""
    ascending = np.sort(scores)
    less_equal = np.searchsorted(ascending, thresholds + tolerance, side="right")
    less = np.searchsorted(ascending, thresholds - tolerance, side="left")
    return len(scores) - np.array([less_equal, less], dtype=np.float64)
