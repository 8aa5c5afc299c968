"""Tests against a Dask cluster of local processes, on the loopback interface."""

import logging
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest
from distributed import LocalCluster
from support import make_study_table
from workloads import (
    BlockingModel,
    get_process_id,
    list_blocked_pids,
    terminate_process,
    wait_until,
)

import microbelink as ml
from microbelink.parallel import dask as dask_backend
from microbelink.parallel.processes import run_tasks

start_cluster = partial(
    LocalCluster,
    threads_per_worker=1,
    host="127.0.0.1",
    dashboard_address="127.0.0.1:0",
    silence_logs=logging.CRITICAL,
)


def test_cluster_results_unchanged_by_killed_worker(tmp_path):
    evaluate = partial(
        ml.evaluate, make_study_table(0), [BlockingModel(tmp_path), "mnnmda"], repeats=3
    )
    tune = partial(ml.tune, make_study_table(0), "ease", grid={"penalty": [1, 100]}, folds=2)
    with start_cluster(n_workers=2) as cluster, ThreadPoolExecutor(1) as thread:
        future = thread.submit(evaluate, scheduler=cluster.scheduler_address)
        wait_until(lambda: future.done() or len(list_blocked_pids(tmp_path)) == 2)
        assert os.getpid() not in list_blocked_pids(tmp_path)
        os.kill(list_blocked_pids(tmp_path)[0], signal.SIGKILL)
        (tmp_path / "go").touch()
        evaluated, tuned = future.result(120), tune(scheduler=cluster.scheduler_address)
    for remote, local in ((evaluated, evaluate()), (tuned, tune())):
        tables = (result.folds.drop(columns="seconds") for result in (remote, local))
        pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_cluster_with_one_worker_reports_fatal_task():
    with start_cluster(n_workers=1, scheduler_kwargs={"allowed_failures": 0}) as cluster:
        run_remotely = partial(run_tasks, description="", scheduler=cluster.scheduler_address)
        assert os.getpid() not in run_remotely(get_process_id, range(9))
        with pytest.raises(ZeroDivisionError):
            run_remotely(partial(divmod, 1), [0])
        with pytest.raises(ml.InputError, match="lack of memory"):
            run_remotely(terminate_process, range(9))


def test_cluster_reports_missing_worker_and_lost_scheduler(monkeypatch):
    monkeypatch.setattr(dask_backend, "CONNECT_TIMEOUT_SECONDS", 2)
    with start_cluster(n_workers=0) as cluster, ThreadPoolExecutor(1) as thread:
        run_remotely = partial(run_tasks, abs, [1], "", scheduler=cluster.scheduler_address)
        with monkeypatch.context() as patch:
            patch.setattr(dask_backend, "WORKER_TIMEOUT_SECONDS", 0.1)
            with pytest.raises(ml.InputError, match="no free worker"):
                run_remotely()
        wait_until(lambda: not cluster.scheduler.tasks)
        future = thread.submit(run_remotely)
        wait_until(lambda: cluster.scheduler.tasks)
        cluster.close()
        with pytest.raises(ml.InputError, match="Lost the Dask scheduler"):
            future.result(120)


def test_cluster_reports_missing_scheduler_or_dask(run, monkeypatch):
    monkeypatch.setattr(dask_backend, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        command = (
            "evaluate",
            "example",
            "--scheduler",
            f"127.0.0.1:{unused_socket.getsockname()[1]}",
        )
        assert "No Dask scheduler responds" in run(*command, status=2).stderr
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert '".[cluster]"' in run(*command, status=2).stderr
