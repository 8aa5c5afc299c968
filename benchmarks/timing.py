"""Timers, memory measurement, a training fold and Markdown tables for the benchmarks."""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import microbelink as ml

COMMAND = str(Path(sys.executable).with_name("microbelink"))
#: No command may take longer.
TIMEOUT_SECONDS = 1800
#: The atlas without bugsigdb-2024, whose new studies are the test set.
EARLIER_DATASETS = ("hmdad", "disbiome", "peryton", "microphenodb", "bugsigdb-2022")
#: The jobs that failed so far.
failures: list[str] = []

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A process starts with its parent's peak memory, so a small one is started in between.
_MEASURE_SCRIPT = f"""
import resource, signal, subprocess, sys, time
limit = lambda: signal.alarm({TIMEOUT_SECONDS})  # `timeout` polls, which would blur short times.
started = time.perf_counter()
if subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, preexec_fn=limit).returncode:
    sys.exit(1)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} | {self.megabytes:,.0f}"


def measure_best_time[Result](
    function: Callable[[], Result], budget: float = 3.0
) -> tuple[float, Result]:
    """Return the shortest time of the runs that start within `budget`, and the last result."""
    time.sleep(0.3)  # Lets the BLAS threads of whatever ran before go to sleep.
    times: list[float] = []
    while True:
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
        if sum(times) > budget:
            return min(times), result


def measure_best_times[Result](
    *functions: Callable[[], Result], budget: float = 8.0
) -> list[tuple[float, Result]]:
    """Time `functions` in alternation, so that varying machine load affects all equally."""
    rounds, deadline = [], time.perf_counter() + budget
    while time.perf_counter() < deadline:
        rounds.append([measure_best_time(function, budget / 20) for function in functions])
    return [min(timings, key=lambda timing: timing[0]) for timings in zip(*rounds, strict=True)]


def measure_command(*arguments: object, budget: float = 0.0, **options: object) -> Usage:
    """Measure the fastest run that starts within `budget`. `options` go to `subprocess.run`."""
    runs: list[Usage] = []
    while sum(usage.seconds for usage in runs) <= budget:
        command = [sys.executable, "-S", "-c", _MEASURE_SCRIPT, *map(str, arguments)]
        process = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        if process.returncode:
            raise RuntimeError(process.stderr.strip()[-200:] or "it was killed")
        seconds, peak = map(float, process.stdout.split())
        runs.append(Usage(seconds, peak * _RSS_UNIT / 1e6))
    return min(runs)


def disable_cache() -> AbstractContextManager[object]:
    """Turn off the cache of computed values, for this process and its children."""
    return patch.dict(os.environ, MICROBELINK_CACHE_MB="0")


def get_peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT / 1e6


def measure_usage(function: Callable[[], object]) -> Usage:
    """Return the time of one call, and its increase of the process's peak memory."""
    with suppress(OSError):  # Linux can forget the peak that loading the data left.
        Path("/proc/self/clear_refs").write_text("5")
    before, started = get_peak_megabytes(), time.perf_counter()
    function()
    return Usage(time.perf_counter() - started, get_peak_megabytes() - before)


def run_in_fresh_process[Result](function: Callable[..., Result], *arguments: object) -> Result:
    """Call `function` in a new process that has imported NumPy, SciPy and pandas."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["microbelink.analysis.prediction", "scipy.linalg"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def make_training_fold(data: ml.Associations, seed: int = 0) -> ml.Associations:
    """Return `data` without a random fifth of its links."""
    rows, columns = data.matrix.nonzero()
    held_out = np.random.default_rng(seed).permutation(len(rows))[: len(rows) // 5]
    return data.drop_pairs(rows[held_out], columns[held_out])


def print_cells(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles: str) -> None:
    titles = titles or ("Job", "Baseline, s", "microbelink, s", "Ratio", "Check")
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")


def print_row(job: str, baseline: float, ours: float, check: str = "") -> None:
    print_cells(job, f"{baseline:.3g}", f"{ours:.3g}", f"{baseline / ours:.1f}", check)


@contextmanager
def report_failure(job: str) -> Iterator[None]:
    """Print an exception in the block as the row of `job`, and continue."""
    try:
        yield
    except Exception as error:
        failures.append(job)
        print_cells(job, f"FAILED: {type(error).__name__}: {' '.join(str(error).split())}")
