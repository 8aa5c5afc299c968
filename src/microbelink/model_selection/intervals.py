"""95% confidence intervals for a model's paired difference from a baseline."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit


def compute_paired_interval(
    differences: Sequence[pd.Series[float]], fold_count: int
) -> tuple[float, float, float]:
    """Return the mean difference and its lower and upper bounds.

    `differences` has one series of metric terms, indexed by disease, for each fold of each repeat.
    """
    means = np.array([terms.mean() for terms in differences])
    if fold_count > 1:
        # Nadeau and Bengio's correction for overlapping training sets.
        sample_size = len(means)
        variance = float(means.var(ddof=1)) * (1 / sample_size + 1 / (fold_count - 1))
    else:
        # With one test set, use the cluster-robust variance with diseases as clusters.
        terms = pd.concat(differences)
        sums = (terms - terms.mean()).groupby(level=0).sum().to_numpy()
        sample_size = len(sums)
        variance = float(sums @ sums) * sample_size / max(sample_size - 1, 1) / len(terms) ** 2
    mean = float(means.mean())
    margin = float(stdtrit(sample_size - 1, 0.975) * np.sqrt(variance)) if sample_size > 1 else 1.0
    return mean, max(mean - margin, -1), min(mean + margin, 1)
