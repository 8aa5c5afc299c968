"""Every model on real data, on shapes that nothing was tuned to, and at ten times the size."""

import warnings
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import simulate
from timing import (
    COMMAND,
    get_peak_megabytes,
    make_training_fold,
    measure_best_time,
    measure_command,
    measure_usage,
    print_cells,
    print_header,
    print_row,
    report_failure,
    run_in_fresh_process,
)

import microbelink as ml
from microbelink.model_selection.metrics import RankStatistics
from microbelink.models.choices import MODELS
from microbelink.models.registry import make_model

NETWORKS = ("gatmda", "kgnmda")
OTHERS = tuple(name for name in MODELS if name not in NETWORKS)
SHAPES = ("combined-paper", "tall", "dense", "distinct", "similar")
#: What `_estimate_memory` leaves out: BLAS's buffers, a block of scores, and the lists.
ALLOWANCE_MB = 150

_directory = TemporaryDirectory()


@cache
def write_shape(shape: str) -> str:
    return simulate.write_records(shape, Path(_directory.name, f"{shape}.tsv"))


@cache
def load_shape(shape: str) -> ml.Associations:
    if shape == "similar":
        return simulate.add_similarities(load_shape("combined-paper"))
    return ml.load(write_shape(shape) if shape in simulate.SHAPES else shape)


def _measure_model(name: str, settings: dict, associations: ml.Associations) -> tuple[float, ...]:
    """Seconds to fit and list 20 for each disease; then the added, whole and estimated MB."""
    model = make_model(name, settings)
    warnings.simplefilter("ignore", ml.ConvergenceWarning)
    used = measure_usage(lambda: model.fit(associations).predict(top=20))
    # A model that runs solves concurrently takes the worker count.
    worker_counts = (
        (model._get_worker_count(associations),) if hasattr(model, "_get_worker_count") else ()
    )
    return *used, get_peak_megabytes(), model._estimate_memory(associations, *worker_counts) / 1e6


def _format_excess(added: float, estimate: float) -> str:
    return f" (OVER its estimate, {estimate:,.0f})" if added > estimate + ALLOWANCE_MB else ""


def time_shapes(models: tuple[str, ...] = OTHERS, shapes: tuple[str, ...] = SHAPES) -> None:
    print_header("Model: seconds / added peak MB", *shapes)
    for name in models:
        with report_failure(name):
            runs = [
                run_in_fresh_process(_measure_model, name, {}, load_shape(shape))
                for shape in shapes
            ]
            cells = (
                f"{s:.2g} / {added:,.0f}{_format_excess(added, estimated_mb)}"
                for s, added, _, estimated_mb in runs
            )
            print_cells(f"`{name}`", *cells)


def time_networks() -> None:
    time_shapes(NETWORKS, ("disbiome-paper",))


def _print_tenfold(runs: list[tuple[str, dict]]) -> None:
    print_header("Model, on tenfold", "Time, s", "Peak, MB", "Added by the model", "Its estimate")
    for name, settings in runs:
        job = f"`{name}`" + "".join(f", {key}={value}" for key, value in settings.items())
        with report_failure(job):
            seconds, added, peak, estimated_mb = run_in_fresh_process(
                _measure_model, name, settings, load_shape("tenfold")
            )
            estimate = f"{estimated_mb:,.0f}{_format_excess(added, estimated_mb)}"
            print_cells(job, f"{seconds:.3g}", f"{peak:,.0f}", f"{added:,.0f}", estimate)


def time_tenfold() -> None:
    """The ensemble is left to `time_growth`. BMCMDA reaches its peak in its first iterations."""
    short = {"bmcmda": {"max_iterations": 2}}
    _print_tenfold([(name, short.get(name, {})) for name in OTHERS if name != "ensemble"])


def time_slow() -> None:
    time_shapes(NETWORKS)
    solve = {"stop": "optimum", "max_iterations": 2}
    runs = [("ensemble", {}), ("bmcmda", {}), ("bmcmda", solve), ("mnnmda", solve)]
    _print_tenfold([*runs, ("gatmda", {}), ("kgnmda", {"epochs": 1})])


def time_growth() -> None:
    print_header("`predict`", "combined-paper, s", "tenfold, s", "Times as long", "Peak, MB")
    for name in ("ease", "ensemble"):
        with report_failure(name):
            small, large = (
                measure_command(COMMAND, "predict", source, "--model", name, budget=2)
                for source in ("combined-paper", write_shape("tenfold"))
            )
            times = (f"{value:.3g}" for value in (small[0], large[0], large[0] / small[0]))
            print_cells(f"`{name}`", *times, f"{large.megabytes:,.0f}")


def time_large() -> None:
    print_header("`predict --top 20`, 5,000 × 25,000 with 500,000 links", "Time, s", "Peak, MB")
    for name in ("ease", "ensemble"):
        with report_failure(name):
            arguments = "predict", write_shape("large"), "--model", name, "--top", 20
            print_cells(f"`{name}`", measure_command(COMMAND, *arguments))


def compare_devices(
    device: str = "cuda", shape: str = "tenfold", models: tuple[str, ...] = ("mnnmda", "bmcmda")
) -> None:
    try:
        ml.MNNMDA(device=device).fit("example")  # Starting the device is not timed.
    except ml.InputError as error:
        print(f"\nNot measured. {error}")
        return
    associations = load_shape(shape)
    train = make_training_fold(associations)
    is_unknown = train.matrix.toarray() == 0
    truth = associations.matrix.toarray()[is_unknown] > 0

    def compute_scores(name: str, device: str) -> np.ndarray:
        return make_model(name, {"device": device}).fit(train).scores_.to_numpy()

    print_header()
    for name in models:
        (cpu_seconds, expected), (gpu_seconds, scores) = (
            measure_best_time(partial(compute_scores, name, each), budget=10)
            for each in ("cpu", device)
        )
        aurocs = (
            RankStatistics.from_labels(truth, values[is_unknown]).auroc
            for values in (expected, scores)
        )
        check = "held-out AUROC {:.4f} and {:.4f}; ".format(*aurocs)
        check += f"scores differ by {np.abs(scores - expected).max():.0e}"
        print_row(f"`{name}`, {shape}", cpu_seconds, gpu_seconds, check)
