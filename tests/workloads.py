"""Models and tasks that the tests' worker processes import."""

import os
import time
from pathlib import Path

import microbelink as ml


class BlockingModel:
    """Writes its process ID to `directory`, then blocks until a file named `go` exists there."""

    def __init__(self, directory="."):
        self.directory = directory

    def fit(self, data):
        Path(self.directory, f"{os.getpid()}.pid").touch()
        wait_until(Path(self.directory, "go").exists)
        self.model = ml.EASE().fit(data)

    def score(self, diseases, microbes):
        return self.model.score(diseases, microbes)


def list_blocked_pids(directory):
    return [int(path.stem) for path in Path(directory).glob("*.pid")]


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition is still false after {timeout} s"
        time.sleep(0.02)


def get_process_id(_):
    return os.getpid()


def terminate_process(_):
    os._exit(1)


def get_blas_thread_count(_):
    from threadpoolctl import threadpool_info

    return max(
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    )
