"""Execution of independent calls on a Dask cluster.

This uses Dask's client directly. joblib's Dask backend blocks indefinitely once a task or the
scheduler is lost, and runs everything locally while the cluster has only one thread.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from typing import Any

from microbelink.core.exceptions import InputError

CONNECT_TIMEOUT_SECONDS, WORKER_TIMEOUT_SECONDS = 10.0, 60.0
_PENDING_PER_THREAD = 4


def run_on_cluster[T](calls: Iterable[Callable[[], T]], scheduler: str) -> Generator[T]:
    """Yield each call's result in order. A call holds its data, so Dask can rerun it."""
    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError as error:
        fix = 'In microbelink\'s source directory, run: pip install ".[cluster]"'
        raise InputError(f"`scheduler` needs Dask, which is not installed. {fix}") from error
    try:
        client: Any = Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        fix = "Set `scheduler` to its address, such as tcp://node1:8786."
        raise InputError(f"No Dask scheduler responds at {scheduler}. {fix}") from error

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}), client:
        pending: deque[Any] = deque()
        try:
            _wait_for_worker(client, scheduler)
            for call in calls:
                pending.append(client.submit(call, pure=False))
                # The thread count is read each time, because workers may join during the run.
                if len(pending) > _PENDING_PER_THREAD * sum(client.nthreads().values()):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except KilledWorker as error:
            raise InputError(
                f"One task terminated every worker that ran it at {scheduler}, most likely for "
                "lack of memory. Give the workers more memory, or choose a smaller model."
            ) from error
        except Exception as error:
            # Dask raises many exception types for a lost connection, so test the client's status.
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError(f"Lost the Dask scheduler at {scheduler}. Restart it.") from error


def _wait_for_worker(client: Any, scheduler: str) -> None:
    try:
        # Unlike `wait_for_workers`, a task makes an adaptive cluster start a worker.
        client.submit(int, pure=False).result(timeout=WORKER_TIMEOUT_SECONDS)
    except TimeoutError as error:
        raise InputError(
            f"The Dask scheduler at {scheduler} had no free worker for {WORKER_TIMEOUT_SECONDS:g} "
            f"seconds. Start one with: dask worker {scheduler} --nthreads 1"
        ) from error
