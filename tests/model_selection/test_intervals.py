import numpy as np
import pandas as pd

from microbelink.model_selection.intervals import compute_paired_interval


def test_interval_covers_zero_only_under_null():
    rng = np.random.default_rng(0)

    def is_zero_covered(shift, folds):
        differences = [
            pd.Series(rng.normal(shift, size=60), np.arange(60) // 3) for _ in range(folds)
        ]
        _, low, high = compute_paired_interval([terms / 10 for terms in differences], folds)
        return low <= 0 <= high

    for folds in (1, 5):
        assert np.mean([is_zero_covered(0, folds) for _ in range(200)]) > 0.9
        assert np.mean([is_zero_covered(1, folds) for _ in range(50)]) < 0.1
