"""The same batches on real Dask workers."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from icuas26_evaluation.batch import Cause, Done, executors, progress, run_batch
from icuas26_evaluation.common.errors import InputError
from support import jobs
from support.cluster import dask_cluster
from support.jobs import is_gone, job, noted, until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def results_on(address, *batch, **options):
    return list(run_batch(batch, title="Trying", scheduler=address, in_order=True, **options))


def test_values_and_failures_travel_back(cluster, tmp_path):
    data = os.urandom(3 << 20)
    batch = [
        job("file", bytes, data),
        job("folder", os.getcwd),
        job("prints", jobs.chatter),
        job("refuses", jobs.refuse),
        job("raises", jobs.divide),
        job("dies", jobs.leave_a_daemon, tmp_path / "processes", jobs.kill_own_group),
        job("process", os.getpid),
    ]
    file, folder, prints, *failures, process = results_on(cluster.address, *batch)
    assert (file.value == data, "worker" in folder.value, "from a child" in prints.printed) == (
        True,
        True,
        True,
    )
    assert [failure.cause for failure in failures] == [Cause.REFUSED, Cause.RAISED, Cause.DIED]
    assert (
        results_on(cluster.address, job("hangs", jobs.hang_in_c), time_limit=0.5)[0].cause
        == Cause.TIMED_OUT
    )
    assert all(map(is_gone, [process.value, *noted(tmp_path / "processes")]))
    assert [worker.poll() for worker in cluster.workers] == [None, None]


def test_a_batch_that_is_given_up_stops_its_jobs(cluster, tmp_path):
    batch = [
        job("hangs", jobs.leave_a_daemon, tmp_path / "processes", jobs.hang_in_c),
        job("quick", int),
    ]
    with closing(run_batch(batch, title="Trying", scheduler=cluster.address)) as results:
        assert next(results) == Done("quick", 0)
        until(lambda: noted(tmp_path / "processes"))
    until(lambda: all(map(is_gone, noted(tmp_path / "processes"))))


def test_workers_of_another_version_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(executors, "digest_of_our_code", lambda: "another")
    with pytest.raises(InputError, match="has another version of icuas26_evaluation"):
        results_on(cluster.address, job("a", int))


def test_a_killed_worker_costs_no_job_and_a_killed_scheduler_is_an_error(tmp_path, monkeypatch):
    shares = {}
    monkeypatch.setattr(
        progress.ProgressLines, "set_share", lambda _, key, share: shares.update({key: share})
    )
    gate, calls = tmp_path / "gate", tmp_path / "calls"
    batch = [job(str(number), jobs.square_once_there, gate, number, calls) for number in range(6)]
    with ThreadPoolExecutor(1) as caller, dask_cluster(tmp_path) as cluster:
        results = caller.submit(results_on, cluster.address, *batch)
        until(lambda: list(shares.values()) == [0.5, 0.5])
        process, its_worker = noted(calls)[:2]
        next(worker for worker in cluster.workers if worker.pid == its_worker).kill()
        until(lambda: is_gone(process))
        gate.touch()
        assert results.result() == [Done(str(number), number * number) for number in range(6)]

        gate.unlink()
        calls.unlink()
        results = caller.submit(results_on, cluster.address, *batch)
        until(lambda: noted(calls))
        cluster.scheduler.kill()
        with pytest.raises(InputError, match="the connection was lost"):
            results.result(jobs.PATIENCE)
        until(lambda: is_gone(noted(calls)[0]))


def test_no_scheduler_there(monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (
            f"tcp://127.0.0.1:{closed.getsockname()[1]}",
            "nonsense://127.0.0.1",
            "127.0.0.1:port",
            "",
        ):
            with pytest.raises(InputError, match=f"^--scheduler {address}: "):
                results_on(address, job("a", int))


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[cluster\]"):
        results_on("tcp://127.0.0.1:1", job("a", int))
