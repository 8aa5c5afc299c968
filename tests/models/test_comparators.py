import numpy as np
import pandas as pd
import plain
import pytest
from hypothesis import given
from support import draw_link_matrices, make_random_links, make_random_similarity, seeds

import microbelink as ml


def normalize_rows(matrix):
    sums = matrix.sum(axis=1, keepdims=True)
    return matrix / np.where(sums > 0, sums, 1)


def compute_katz_scores(a, d, m):
    return 0.01 * a + 1e-4 * (a @ m + d @ a)


def compute_least_squares_scores(a, d, m):
    def compute_smoother(k):
        laplacian = np.eye(len(k)) - k / np.sqrt(np.outer(k.sum(0), k.sum(0)))
        return np.linalg.inv(np.eye(len(k)) + 0.1 * laplacian)

    return 0.9 * compute_smoother(d) @ a + 0.1 * a @ compute_smoother(m)


def compute_walk_scores(a, d, m):
    stay_d, stay_m = (np.where(x.any(axis=1), 0.1, 1)[:, None] for x in (a, a.T))
    start = np.diag([0.7 / len(d)] * len(d) + [0.3 / len(m)] * len(m))
    total = 0
    for weight, b in ((0.8, a * (a @ m)), (0.2, a * (d @ a))):
        top = [stay_d * normalize_rows(d), 0.9 * normalize_rows(b.T).T]
        t, p = np.block([top, [0.9 * normalize_rows(b).T, stay_m * normalize_rows(m)]]), start
        for _ in range(10):
            p = 0.3 * t @ p + 0.7 * start
        total += weight * p[: len(d), len(d) :]
    return total


KERNEL_METHODS = {
    ml.KATZHMDA: compute_katz_scores,
    ml.LRLSHMDA: compute_least_squares_scores,
    ml.NTSHMDA: compute_walk_scores,
}


@pytest.mark.parametrize("model", KERNEL_METHODS)
@given(draw_link_matrices(), seeds)
def test_kernel_models_match_formulas(model, links, seed):
    similarity = make_random_similarity(seed, len(links)) if seed % 2 else None
    w, n = plain.build_network(links, similarity), len(links)
    expected = KERNEL_METHODS[model](links, w[:n, :n], w[n:, n:])
    scores = model().fit(ml.load(links, disease_similarity=similarity)).scores_
    np.testing.assert_allclose(scores, expected, atol=1e-13)


@pytest.mark.parametrize("model", KERNEL_METHODS)
def test_kernel_models_match_reference_programs(reference, model):
    stored = np.load(reference / "hmdad_fold.npz")
    np.testing.assert_allclose(
        model().fit(stored["train"]).scores_, stored[model.name], rtol=1e-9, atol=1e-13
    )


@given(draw_link_matrices())
def test_ease_matches_row_regressions(links):
    scores = ml.EASE(penalty=2).fit(links).scores_.to_numpy()
    for row in range(len(links)):
        others = np.delete(links, row, axis=0)
        weights = np.linalg.solve(others @ others.T + 2 * np.eye(len(others)), others @ links[row])
        np.testing.assert_allclose(scores[row], weights @ others, atol=1e-10)


@pytest.mark.parametrize("shape", [(9, 20), (20, 9)])
def test_svd_matches_truncated_reconstruction(shape):
    links = make_random_links(0, *shape, 0.3)
    u, s, vt = np.linalg.svd(links)
    np.testing.assert_allclose(
        ml.SVD(rank=3).fit(links).scores_, u[:, :3] * s[:3] @ vt[:3], atol=1e-10
    )


@given(draw_link_matrices())
def test_rknnmda_sums_votes_of_both_axes(links):
    def count_votes(a):
        distances = np.abs(a[:, None] - a).sum(axis=2) + 1e6 * np.eye(len(a))
        nearest = np.argsort(distances, kind="stable")[:, : min(3, len(a) - 1)]
        return (a[nearest] * 0.5 ** np.arange(1, nearest.shape[1] + 1)[:, None]).sum(axis=1)

    expected = count_votes(links) + count_votes(links.T).T
    np.testing.assert_allclose(ml.RKNNMDA(neighbours=3).fit(links).scores_, expected)


def test_rknnmda_reorders_neighbors_by_profile():
    links = np.array([[1, 1, 1, 0, 0], [1, 1, 1, 1, 0], [0, 0, 1, 0, 1]])
    misleading = np.array([[1, 0.01, 1], [0.01, 1, 0.5], [1, 0.5, 1]])
    with_similarity = ml.RKNNMDA().fit(ml.load(links, disease_similarity=misleading)).scores_
    pd.testing.assert_series_equal(with_similarity.iloc[0], ml.RKNNMDA().fit(links).scores_.iloc[0])


def test_site_popularity_counts_only_disease_sites():
    rows = [
        ("X", "a", "gut"),
        ("Y", "b", "gut"),
        ("Y", "b", "oral"),
        ("Z", "c", "oral"),
        ("W", "c", None),
    ]
    table = pd.DataFrame(rows, columns=["disease", "microbe", "body_site"])
    scores, overall_scores = (
        model().fit(table).scores_ / 1.5 for model in (ml.SitePopularity, ml.Popularity)
    )
    assert scores.loc["X"].tolist() == [1.5, 1.5, 0.5]
    assert scores.loc["Y"].tolist() == [1.5, 1.5, 1.5]
    assert scores.loc["W"].tolist() == overall_scores.loc["W"].tolist() == [1.5, 1.5, 2.5]


def test_predict_raises_when_memory_estimate_exceeds_max_gb(run):
    message = run(
        "predict", "example", "--model", "mnnmda", "--set", "max_gb=0.0001", status=2
    ).stderr
    assert all(part in message for part in ("would need about", "--model ease", "max_gb=1"))
    run("predict", "example", "--model", "mnnmda", "--set", "max_gb=1")
