"""Time MNNMDA and BMCMDA against their plain NumPy versions, on a training fold."""

import time
from functools import cache

import numpy as np
import plain
import simulate
from scipy.linalg import lapack
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits
from timing import (
    make_training_fold,
    measure_best_time,
    measure_best_times,
    print_header,
    print_row,
    report_failure,
)

import microbelink as ml
from microbelink.similarity.duplicates import find_duplicate_profiles

DATASETS = ("hmdad-paper", "disbiome-paper", "combined-paper")
#: Plain ADMM is stopped after this multiple of microbelink's time.
TIMEOUT_RATIO = 25


@cache
def load_training_fold(name: str) -> ml.Associations:
    return make_training_fold(ml.load(name))


@cache
def measure_plain_seconds(name: str) -> float:
    links = load_training_fold(name).matrix.toarray()
    return measure_best_time(lambda: plain.solve_mnnmda(links), budget=2)[0]


def compare_mnnmda(job: str, train: ml.Associations) -> None:
    inputs = train.matrix.toarray(), train.disease_axis.similarity, train.microbe_axis.similarity
    (baseline_seconds, expected), (seconds, scores) = measure_best_times(
        lambda: plain.solve_mnnmda(*inputs)[0], lambda: ml.MNNMDA().fit(train).scores_.to_numpy()
    )
    print_row(
        job, baseline_seconds, seconds, f"scores differ by {np.abs(scores - expected).max():.0e}"
    )


def time_mnnmda(name: str) -> None:
    compare_mnnmda(f"`mnnmda`, {name}", load_training_fold(name))


def time_one_thread(name: str) -> None:
    """Time both on one thread: the baseline's SVDs scale better than a small eigenproblem."""
    with threadpool_limits(1):
        compare_mnnmda(f"`mnnmda`, {name}, both on one thread", load_training_fold(name))


def time_eigendecomposition(name: str) -> None:
    """Time the lower bound of the exact solver: the eigenproblem of the distinct rows."""
    train = load_training_fold(name)
    diseases, microbes = (
        find_duplicate_profiles(train, entity_type) for entity_type in ("disease", "microbe")
    )
    indices = np.r_[diseases.first, microbes.first + train.shape[0]]
    scale = np.sqrt(np.r_[diseases.counts, microbes.counts])
    w = plain.build_network(train.matrix.toarray())[np.ix_(indices, indices)] * np.outer(
        scale, scale
    )
    reduce_seconds, packed = measure_best_time(
        lambda: lapack.dsytrd(w.T, lower=1, lwork=16 * len(w)), budget=0.5
    )
    solve_seconds, _ = measure_best_time(lambda: lapack.dstevd(*packed[1:3]), budget=0.5)
    check = f"dsytrd {reduce_seconds:.2g} s, dstevd {solve_seconds:.2g} s"
    job = f"LAPACK alone on its {len(w)} distinct rows"
    print_row(job, measure_plain_seconds(name), reduce_seconds + solve_seconds, check)


def time_with_similarities(name: str) -> None:
    compare_mnnmda(
        f"`mnnmda`, {name}, full similarities", simulate.add_similarities(load_training_fold(name))
    )


def time_optimum(name: str) -> None:
    """Time plain ADMM until H is within 1e-4 of our objective, excluding that check."""
    train = load_training_fold(name)
    seconds, model = measure_best_time(lambda: ml.MNNMDA(stop="optimum").fit(train), budget=1)
    w = plain.build_network(train.matrix.toarray())
    for beta in (100.0, 1.0):
        x, y, elapsed, iterations, excess = w, w, 0.0, 0, np.inf
        while excess > 1e-4 and elapsed < TIMEOUT_RATIO * seconds:
            started = time.perf_counter()
            h, x, y = plain.run_admm_step(w, x, y, 1.0, beta)
            elapsed, iterations = elapsed + time.perf_counter() - started, iterations + 1
            objective = np.abs(np.linalg.eigvalsh(h)).sum() + ((h - w)[w != 0] ** 2).sum() / 2
            excess = objective / model.report_.objective - 1
        outcome = "reached our objective" if excess <= 1e-4 else f"timed out {excess:.0e} above it"
        check = f"plain ADMM {outcome} after {iterations} iterations; "
        check += f"ours took {model.report_.iterations}"
        print_row(f"`mnnmda` to the optimum, {name}, plain β = {beta:g}", elapsed, seconds, check)


def time_bmcmda(name: str) -> None:
    train = load_training_fold(name)
    links = train.matrix.toarray()
    (baseline_seconds, expected), (seconds, scores) = measure_best_times(
        lambda: plain.solve_bmcmda(links), lambda: ml.BMCMDA().fit(train).scores_.to_numpy()
    )
    truth = ml.load(name).matrix.toarray()[links == 0]
    baseline_auroc, auroc = (
        roc_auc_score(truth, values[links == 0]) for values in (expected, scores)
    )
    print_row(
        f"`bmcmda`, {name}",
        baseline_seconds,
        seconds,
        f"held-out AUROC {baseline_auroc:.4f} and {auroc:.4f}",
    )


def main() -> None:
    print_header()
    jobs = {
        time_mnnmda: DATASETS,
        time_one_thread: DATASETS[1:2],
        time_eigendecomposition: DATASETS[1:2],
        time_with_similarities: DATASETS[1:],
        time_optimum: DATASETS[:1],
        time_bmcmda: DATASETS,
    }
    for benchmark, names in jobs.items():
        for name in names:
            with report_failure(f"{benchmark.__name__}, {name}"):
                benchmark(name)
