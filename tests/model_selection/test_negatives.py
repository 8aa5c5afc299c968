import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import make_random_links, seeds

import microbelink as ml
from microbelink.model_selection import negatives
from microbelink.model_selection.splits import SplitConfig


@given(seeds, st.sampled_from(["fold", "balanced", "degree"]))
def test_sampled_negatives_are_unknown_pairs(seed, kind):
    data = ml.load(make_random_links(seed, 15, 25, 0.3))
    config, sampled = SplitConfig(negatives=kind, seed=seed), []
    for split in config.iter_splits(data):
        pairs = negatives.sample_evaluation_pairs(split, config)
        rows, columns = np.divmod(pairs.negatives, len(split.columns))
        assert not data.matrix[split.rows[rows], split.columns[columns]].any()
        assert kind == "fold" or len(rows) == len(pairs.link_rows)
        if kind == "degree":
            degrees = split.train.degrees("microbe")[split.columns]
            np.testing.assert_allclose(
                degrees[columns], degrees[pairs.link_columns], rtol=2**0.5 - 1
            )
        sampled += zip(split.rows[rows], split.columns[columns], strict=True)
    assert kind != "fold" or len(sampled) == len(set(sampled))
