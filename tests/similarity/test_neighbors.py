import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import make_random_similarity, seeds

from microbelink.similarity.neighbors import blend_with_neighbors


@given(seeds, st.integers(1, 9), st.integers(1, 12))
def test_blend_with_neighbors_is_stochastic_and_order_invariant(seed, size, count):
    rng = np.random.default_rng(seed)
    similarity, linked = make_random_similarity(seed, size).round(1), rng.random(size) < 0.7
    mix = blend_with_neighbors(similarity, linked, count, 0.5).toarray()
    np.testing.assert_allclose(mix.sum(axis=1), 1)
    assert mix.min() >= 0
    assert not (mix - np.diag(np.diag(mix)))[:, ~linked].any()
    order = rng.permutation(size)
    permuted = blend_with_neighbors(similarity[order][:, order], linked[order], count, 0.5)
    np.testing.assert_allclose(permuted.toarray(), mix[order][:, order])
