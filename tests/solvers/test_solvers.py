import array_api_strict
import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from support import make_random_links, make_random_similarity, seeds

import microbelink as ml
from microbelink.solvers.admm import BoundedCompletion
from microbelink.solvers.closed_form import solve_in_closed_form
from microbelink.solvers.nuclear_ball import project_nuclear_ball
from microbelink.solvers.probit import ProbitLoss
from microbelink.solvers.shrinkage import shrink_symmetric
from microbelink.solvers.spg import minimize_spg

sizes = st.integers(1, 80)


@given(seeds, sizes, st.sampled_from([1e-3, 1.0, 8.0, 1e3]), st.sampled_from([0.0, 15.0]))
def test_shrink_symmetric_matches_svd(seed, size, threshold, shift):
    half = np.random.default_rng(seed).normal(size=(size, size))
    matrix = half + half.T + shift * np.eye(size)
    u, s, vt = np.linalg.svd(matrix)
    shrunk_values = np.maximum(s - threshold, 0)
    for library in (np, array_api_strict):
        shrunk, norm = shrink_symmetric(library.asarray(matrix.copy()), threshold)
        np.testing.assert_allclose(np.from_dlpack(shrunk), (u * shrunk_values) @ vt, atol=1e-11)
        assert norm == pytest.approx(shrunk_values.sum())


@given(seeds, sizes, sizes, st.sampled_from([0.1, 20.0, 1e4]))
def test_project_nuclear_ball_matches_svd(seed, rows, columns, radius):
    matrix = np.random.default_rng(seed).normal(size=(rows, columns))
    projected = project_nuclear_ball(matrix, radius)
    np.testing.assert_allclose(projected, plain.project_nuclear_ball(matrix, radius), atol=1e-9)
    assert np.linalg.norm(projected, "nuc") <= radius + 1e-8


@given(seeds, st.sampled_from([0.1, 3.0, 300.0]))
def test_probit_loss_is_accurate_in_both_tails(seed, scale):
    rng = np.random.default_rng(seed)
    labels, point = rng.integers(-1, 2, (6, 7)).astype(float), scale * rng.normal(size=(6, 7))
    loss, gradient = ProbitLoss(labels, 0.2)(point)
    expected_loss, expected_gradient = plain.compute_probit_loss(point, labels, 0.2)
    assert loss == pytest.approx(expected_loss)
    np.testing.assert_allclose(gradient, expected_gradient, rtol=1e-7, atol=1e-15)


@pytest.fixture
def cp():
    return pytest.importorskip("cvxpy", reason="cvxpy has no build for Python 3.15")


@pytest.mark.parametrize(("seed", "alpha"), [(0, 1.0), (1, 10.0), (2, 0.5)])
def test_admm_optimum_matches_cvxpy(cp, seed, alpha):
    links = make_random_links(seed, 5, 9, 0.25)
    w = plain.build_network(links)
    h = cp.Variable(w.shape)
    objective = cp.normNuc(h) + alpha / 2 * cp.sum_squares(cp.multiply(w != 0, h - w))
    optimum = cp.Problem(cp.Minimize(objective), [h >= 0, h <= 1]).solve(cp.SCS, eps=1e-9)

    model = ml.MNNMDA(alpha=alpha, stop="optimum", tolerance=1e-8).fit(links)
    assert model.report_.objective == pytest.approx(optimum, rel=1e-6)
    # The minimiser need not be unique, so check that the scores are part of one.
    pinned = [h >= 0, h <= 1, cp.abs(h[:5, 5:] - model.scores_.to_numpy()) <= 1e-6]
    assert cp.Problem(cp.Minimize(objective), pinned).solve(cp.CLARABEL) == pytest.approx(optimum)


def compute_log_cdf_tangents(points):
    slopes = np.exp(norm.logpdf(points) - norm.logcdf(points))
    return slopes, norm.logcdf(points) - slopes * points


@pytest.mark.parametrize("seed", [0, 1])
def test_spg_optimum_matches_cvxpy(cp, seed):
    labels = np.random.default_rng(seed).choice([-1.0, 0.0, 1.0], (4, 5), p=[0.5, 0.2, 0.3])
    model = ml.BMCMDA(sigma=0.5, rank_ratio=0.1, stop="optimum")
    latent, report = model.complete(labels)

    # cvxpy's log Φ is only approximate, so it gets the envelope of many exact tangents.
    slopes, offsets = compute_log_cdf_tangents(np.linspace(-1, 4, 600))
    x, observed = cp.Variable(labels.shape), np.nonzero(labels)
    margins = cp.multiply(labels[observed] / 0.5, x[observed])
    loss = -cp.sum(cp.min(cp.outer(margins, slopes) + offsets[None, :], axis=1))
    radius = np.sqrt(0.1 * 4 * 20)
    optimum = cp.Problem(cp.Minimize(loss), [cp.normNuc(x) <= radius]).solve(cp.CLARABEL)

    assert report.converged
    assert optimum > 1
    assert report.objective == pytest.approx(optimum, abs=2e-4)
    np.testing.assert_allclose(latent, x.value, atol=1e-2)


def test_spg_backtracks_after_overshoot():
    def compute_steep_loss(point):
        return 500 * float((point**2).sum()), 1000 * point

    point, report = minimize_spg(
        compute_steep_loss, lambda point: point, np.ones((2, 2)), 1e-10, 100
    )
    assert report.converged
    assert report.history[1] < report.history[0]
    np.testing.assert_allclose(point, 0, atol=1e-9)


@given(seeds, st.sampled_from([0.1, 1, 100]), st.sampled_from([100, 300]), st.booleans())
def test_closed_form_matches_iterations(seed, alpha, beta, has_similarity):
    rng = np.random.default_rng(seed)
    near_one = np.maximum(make_random_similarity(seed, 12), 0.995) if has_similarity else None
    links = make_random_links(seed, 12, 90, 0.04)
    w = plain.build_network(links, near_one)
    counts = rng.integers(1, 4, len(w)).astype(float)
    solver = BoundedCompletion(w.copy(), counts, alpha, beta)
    expected = solver.run_published(0.1, 0.02, 299, lambda: None)

    scores, report = solve_in_closed_form(w, counts, 12, alpha, beta, 0.1, 0.02)
    np.testing.assert_allclose(scores, solver.get_block(slice(12), slice(12, None)), atol=1e-12)
    assert report.iterations == expected.iterations
    assert report.history == pytest.approx(expected.history)
    assert report.residuals == pytest.approx(expected.residuals)


@given(seeds, st.sampled_from([3, 30, 100]), st.floats(1e-4, 0.05), st.floats(1e-3, 1.1))
def test_closed_form_applies_only_to_two_iteration_runs(seed, beta, tol1, tol2):
    links = make_random_links(seed, 8, 40, 0.05)
    w = plain.build_network(links)
    if solve_in_closed_form(w, np.ones(len(w)), 8, 1, beta, tol1, tol2) is None:
        np.testing.assert_array_equal(w, plain.build_network(links))
    else:
        assert plain.solve_mnnmda(links, beta=beta, tol1=tol1, tol2=tol2)[1] == 2
