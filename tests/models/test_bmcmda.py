import numpy as np
import plain
from scipy.stats import norm, spearmanr
from sklearn.metrics import roc_auc_score
from support import make_random_links
from threadpoolctl import threadpool_limits

import microbelink as ml


def test_bmcmda_matches_plain_ranking():
    links = make_random_links(0, 25, 60)
    scores = ml.BMCMDA().fit(links).scores_.to_numpy()
    assert spearmanr(scores[links == 0], plain.solve_bmcmda(links)[links == 0]).statistic > 0.999


def test_bmcmda_recovers_planted_blocks():
    rng = np.random.default_rng(0)
    truth = np.kron(np.eye(3), np.ones((10, 20)))
    links = truth * (rng.random(truth.shape) < 0.6)
    scores = ml.BMCMDA().fit(links).scores_.to_numpy()
    assert roc_auc_score(truth[links == 0], scores[links == 0]) > 0.9


def test_bmcmda_observes_and_excludes_confirmed_negatives(monkeypatch):
    labels = make_random_links(1, 8, 12)
    labels[1, labels[1] == 0] = -1
    fit_labels, solve = [], ml.BMCMDA._solve
    monkeypatch.setattr(
        ml.BMCMDA,
        "_solve",
        lambda self, y, *rest: fit_labels.append(y) or solve(self, y, *rest),
    )
    model = ml.BMCMDA().fit(labels)
    unobserved_counts = (np.array(fit_labels) == 0).sum(axis=0)
    np.testing.assert_array_equal(unobserved_counts, labels == 0)
    assert model.predict(disease="disease 2").empty


def test_bmcmda_reports_uncalibrated_probability():
    model = ml.BMCMDA(sigma=0.5).fit(make_random_links(2))
    ranked = model.predict()
    np.testing.assert_allclose(ranked["uncalibrated_probability"], norm.cdf(ranked["score"] / 0.5))
    np.testing.assert_allclose(model.uncalibrated_probabilities_, norm.cdf(model.scores_ / 0.5))


def test_bmcmda_depends_on_seed_but_not_thread_count():
    links = make_random_links(3)
    with threadpool_limits(1):
        serial = ml.BMCMDA().fit(links).scores_
    with threadpool_limits(2):
        assert ml.BMCMDA().fit(links).scores_.equals(serial)
    assert not ml.BMCMDA(seed=1).fit(links).scores_.equals(serial)


def test_bmcmda_notes_iteration_limit():
    assert (
        "reached its limit of 2 iterations" in ml.BMCMDA(max_iterations=2).fit("example").notes_[0]
    )


def test_bmcmda_scores_unseen_entities_from_similarity():
    truth = np.kron(np.eye(3), np.ones((8, 12)))
    links = truth * (np.random.default_rng(0).random(truth.shape) < 0.7)
    new_rows, new_columns = np.arange(24) % 4 == 0, np.arange(36) % 4 == 0
    links[new_rows], links[:, new_columns] = 0, 0
    data = ml.load(
        links,
        disease_similarity=0.1 + 0.7 * (truth @ truth.T > 0),
        microbe_similarity=0.1 + 0.7 * (truth.T @ truth > 0),
    )
    with_similarity, without_similarity = (
        ml.BMCMDA().fit(source).scores_.to_numpy() for source in (data, links)
    )
    for block in ((new_rows, ~new_columns), (~new_rows, new_columns), (new_rows, new_columns)):
        cells = np.ix_(*block)
        assert roc_auc_score(truth[cells].ravel(), with_similarity[cells].ravel()) > 0.95
        assert roc_auc_score(truth[cells].ravel(), without_similarity[cells].ravel()) < 0.75


def test_bmcmda_ignores_uninformative_similarity():
    links = make_random_links(5)
    data = ml.load(links, disease_similarity=np.eye(12), microbe_similarity=np.zeros((30, 30)))
    np.testing.assert_array_equal(ml.BMCMDA().fit(data).scores_, ml.BMCMDA().fit(links).scores_)


def test_bmcmda_limits_concurrency_by_max_gb(monkeypatch):
    monkeypatch.setattr("microbelink.models.bmcmda.get_worker_count", lambda: 9)
    data, model = ml.load(make_random_links(6)), ml.BMCMDA()
    assert model._get_worker_count(data) == model.groups
    assert (
        model.set_params(max_gb=model._estimate_memory(data, 2.5) / 1e9)._get_worker_count(data)
        == 2
    )
