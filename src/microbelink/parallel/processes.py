"""Execution of independent tasks: serially, in joblib worker processes, or on a Dask cluster."""

import signal
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial
from numbers import Integral

from microbelink.core.exceptions import InputError
from microbelink.core.progress import track_progress
from microbelink.parallel.dask import run_on_cluster


def run_tasks[Task, T](
    function: Callable[[Task], T],
    tasks: Iterable[Task],
    description: str,
    total: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> list[T]:
    """Return `function(task)` for each task, in order. Local workers divide the BLAS threads."""
    if not isinstance(jobs, Integral) or (jobs < 1 and jobs != -1):
        raise InputError(f"`jobs` must be at least 1, or -1 for every core; not {jobs!r}.")
    calls = (partial(function, task) for task in tasks)
    if scheduler is not None:
        stream = run_on_cluster(calls, scheduler)
    else:
        stream = (call() for call in calls) if jobs == 1 else _run_in_processes(calls, jobs)
    results: list[T] = []
    with track_progress(description, total) as advance, closing(stream):
        for result in stream:
            results.append(result)
            advance()
    return results


def _run_in_processes[T](calls: Iterable[Callable[[], T]], jobs: int) -> Generator[T]:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    # Ctrl-C signals every process. The workers ignore it, so that only the parent handles it.
    ignore_interrupt = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    pool = Parallel(jobs, return_as="generator", initializer=ignore_interrupt)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
            yield from pool(delayed(call)() for call in calls)
    except TerminatedWorkerError as error:
        raise InputError(
            "A worker process was killed, most likely for lack of memory: each holds one fit. "
            f"Use fewer `jobs` than {jobs if jobs > 0 else 'one per core'}."
        ) from error
