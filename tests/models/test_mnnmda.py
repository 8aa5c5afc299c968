import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import draw_link_matrices, make_random_links, make_random_similarity, seeds

import microbelink as ml


@given(draw_link_matrices(), st.sampled_from([0.1, 1, 100]), st.sampled_from([0.1, 1, 100, 1000]))
@pytest.mark.filterwarnings("ignore::microbelink.core.exceptions.ConvergenceWarning")
def test_mnnmda_matches_plain_over_published_grid(links, alpha, beta):
    expected, iterations = plain.solve_mnnmda(links, alpha=alpha, beta=beta)
    model = ml.MNNMDA(alpha=alpha, beta=beta).fit(links)
    np.testing.assert_allclose(model.scores_, expected, atol=1e-9, rtol=0)
    assert model.report_.iterations == iterations


@given(draw_link_matrices(), seeds)
def test_mnnmda_matches_plain_with_partial_similarities(links, seed):
    diseases, microbes = (make_random_similarity(seed, size) for size in links.shape)
    microbes[::2], microbes[:, ::2] = 0, 0
    data = ml.load(links, disease_similarity=diseases, microbe_similarity=microbes)
    expected, _ = plain.solve_mnnmda(links, diseases, microbes)
    np.testing.assert_allclose(ml.MNNMDA().fit(data).scores_, expected, atol=1e-9, rtol=0)


def test_mnnmda_treats_underflowed_kernel_cells_as_unobserved():
    links = np.zeros((2, 900))
    links[:, 0] = 1
    assert (plain.build_network(links)[2:, 2:] == 0).any()
    np.testing.assert_allclose(
        ml.MNNMDA().fit(links).scores_, plain.solve_mnnmda(links)[0], atol=1e-9
    )


@pytest.mark.parametrize(
    ("fold", "key", "settings"),
    [
        ("hmdad", "mnnmda", {}),
        ("hmdad", "mnnmda_tight", {"alpha": 1, "beta": 1, "tol1": 2e-3, "tol2": 1e-5}),
        ("hmdad", "mnnmda_features", {}),
        ("disbiome", "mnnmda", {}),
    ],
)
def test_mnnmda_matches_reference_program(reference, real_data, fold, key, settings):
    stored = np.load(reference / f"{fold}_fold.npz")
    similarities = {
        f"{entity_type}_similarity": real_data / fold / f"{entity_type}_features.txt"
        for entity_type in (("disease", "microbe") if key == "mnnmda_features" else ())
    }
    model = ml.MNNMDA(**settings).fit(ml.load(stored["train"], **similarities))
    np.testing.assert_allclose(model.scores_, stored[key], atol=1e-9, rtol=0)


def test_mnnmda_warns_at_iteration_limit():
    with pytest.warns(ml.ConvergenceWarning, match="did not converge in 3 iterations"):
        model = ml.MNNMDA(stop="optimum", max_iterations=3).fit(make_random_links(0))
    assert not model.report_.converged
    assert len(model.report_.history) == 3
    assert model.report_.residuals["primal"] > model.tolerance
