import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import (
    average_precision_score,
    precision_recall_curve,
    roc_auc_score,
    roc_curve,
)
from support import seeds

from microbelink.model_selection import negatives
from microbelink.model_selection.metrics import RankStatistics, SplitMetrics


@given(seeds, st.sampled_from([1, 3, 1000]))
def test_rank_statistics_match_scikit_learn_with_ties(seed, levels):
    rng = np.random.default_rng(seed)
    labels, scores = np.r_[True, False, rng.random(60) < 0.3], rng.integers(0, levels, 62)
    statistics = RankStatistics.from_labels(labels, scores)
    assert statistics.auroc == pytest.approx(roc_auc_score(labels, scores))
    assert statistics.precisions.mean() == pytest.approx(average_precision_score(labels, scores))

    points = np.linspace(0.0013, 0.9971, 17)
    false_rates, true_rates, _ = roc_curve(labels, scores)
    np.testing.assert_allclose(
        statistics.compute_roc_curve(points), np.interp(points, false_rates, true_rates)
    )
    precision, recall, _ = precision_recall_curve(labels, scores)
    first = [precision[recall >= level][-1] for level in points]
    np.testing.assert_allclose(statistics.compute_precision_curve(points), first)


def test_recall_and_precision_at_k_use_expected_value_of_ties():
    scores = np.array([[9.0, 5, 0.3, 0.1 + 0.2, 0.3, 0.3, 0], [9, 8, 7, 6, 5, 4, 3]])
    candidates = np.ones(scores.shape, dtype=bool)
    candidates[0, 0] = False
    rows, columns = np.array([0, 0, 1]), np.array([1, 2, 6])
    unknown = candidates.copy()
    unknown[rows, columns] = False
    pairs = negatives.EvaluationPairs(candidates, rows, columns, unknown.ravel())
    terms = SplitMetrics.from_scores(scores, pairs, np.arange(2)).compute_terms([3])
    assert terms["recall_at_3"].tolist() == [(1 + 2 / 4) / 2, 0]
    assert terms["precision_at_3"].tolist() == pytest.approx([(1 + 2 / 4) / 3, 0])
