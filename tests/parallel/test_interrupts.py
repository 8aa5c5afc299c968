"""Cleanup after SIGINT, SIGTERM and killed workers."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import joblib
import psutil
import pytest
from workloads import get_blas_thread_count, list_blocked_pids, terminate_process, wait_until

import microbelink as ml
from microbelink.io.atomic import write_directory_atomically, write_file_atomically
from microbelink.parallel.processes import run_tasks
from microbelink.parallel.threads import map_in_threads


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("send_signal", "signal_number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)],
    ids=["^C", "kill"],
)
def test_signal_leaves_no_worker_file_or_traceback(tmp_path, send_signal, signal_number):
    (results := tmp_path / "results").mkdir()
    model = "--model", "workloads:BlockingModel", "--set", f"directory={tmp_path}"
    arguments = "evaluate", "example", *model, "--jobs", "2", "-o", results / "result.tsv"
    with subprocess.Popen(
        [sys.executable, "-m", "microbelink", *arguments],
        cwd=Path(__file__).parents[1],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background ignores SIGINT, and the child would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            wait_until(lambda: command.poll() is not None or len(list_blocked_pids(tmp_path)) == 2)
            children = psutil.Process(command.pid).children(recursive=True)
            assert {child.pid for child in children} >= set(list_blocked_pids(tmp_path))
            send_signal(command.pid, signal_number)
            stderr = command.communicate(timeout=60)[1]
            wait_until(lambda: not any(map(is_alive, children)), 20)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)
    assert command.returncode == 128 + signal_number
    assert "Traceback" not in stderr
    assert "Warning" not in stderr
    assert not list(results.iterdir())


def test_write_file_atomically_keeps_old_file_when_interrupted(tmp_path):
    def write_partial_file(destination):
        with write_file_atomically(destination) as temporary_path:
            temporary_path.write_text("half a row")
            raise KeyboardInterrupt

    (path := tmp_path / "result.tsv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_partial_file(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_write_directory_atomically_leaves_no_partial_directory(tmp_path):
    def write_directory(name, callback):
        with write_directory_atomically(tmp_path / "out") as temporary_path:
            (temporary_path / name).touch()
            callback()

    with pytest.raises(KeyboardInterrupt):
        write_directory("first", lambda: signal.default_int_handler(signal.SIGINT, None))
    assert not list(tmp_path.iterdir())
    with pytest.raises(ml.InputError, match="not an empty"):
        write_directory("slower", lambda: write_directory("quicker", lambda: None))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["out", "quicker"]


def test_map_in_threads_cancels_tasks_on_interrupt():
    started, uncancelled = threading.Barrier(2), []

    def run_task(task, step):
        started.wait(60)
        if task == 0:
            raise KeyboardInterrupt
        with suppress(AssertionError):
            wait_until(step, 10)
        uncancelled.append(task)

    with (
        pytest.raises(KeyboardInterrupt),
        map_in_threads(run_task, [0, 1], lambda: None, 2) as results,
    ):
        list(results)
    assert not uncancelled
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("solve")]


def test_run_tasks_recovers_after_killed_worker():
    with pytest.raises(ml.InputError, match="fewer `jobs`"):
        run_tasks(terminate_process, range(4), "", jobs=2)
    assert run_tasks(abs, [-1, -2], "", jobs=2) == [1, 2]


def test_run_tasks_divides_blas_threads(monkeypatch):
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(variable, raising=False)
    assert max(run_tasks(get_blas_thread_count, range(4), "", jobs=2)) <= max(
        joblib.cpu_count() // 2, 1
    )
