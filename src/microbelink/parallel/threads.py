"""A thread pool for independent solves, which scales better than BLAS on small matrices."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from threadpoolctl import ThreadpoolController

from microbelink.core.progress import track_progress


def get_worker_count() -> int:
    """Return the BLAS thread count, plus one for load balancing if it exceeds 1."""
    blas = ThreadpoolController().select(user_api="blas")
    threads = min((library.num_threads for library in blas.lib_controllers), default=1)
    return int(threads + 1 if threads > 1 else 1)


@contextmanager
def map_in_threads[Task, Result](
    function: Callable[[Task, Callable[[], None]], Result],
    tasks: Iterable[Task],
    advance: Callable[[], None],
    worker_count: int,
) -> Iterator[Iterator[Result]]:
    """Yield the results in order. Each uses one BLAS thread, so none depends on the core count.

    `function` calls its second argument after each step. That call raises `CancelledError` once the
    `with` block has exited.
    """
    cancelled = Event()

    def report_step() -> None:
        if cancelled.is_set():
            raise CancelledError
        advance()

    pool = ThreadPoolExecutor(worker_count, "solve")
    with ThreadpoolController().limit(limits=1, user_api="blas"):
        try:
            yield pool.map(lambda task: function(task, report_step), tasks)
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def run_in_threads[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], title: str, max_workers: int
) -> list[Result]:
    """Return `function(task)` for each task, in order, with a progress bar named `title`."""

    def run_task(task: Task, report_step: Callable[[], None]) -> Result:
        result = function(task)
        report_step()
        return result

    worker_count = max(min(get_worker_count(), max_workers, len(tasks)), 1)
    with (
        track_progress(title, len(tasks)) as advance,
        map_in_threads(run_task, tasks, advance, worker_count) as results,
    ):
        return list(results)
