"""A job that goes wrong loses itself, no other job, and leaves no process."""

import ctypes
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest

from icuas26_evaluation.batch import Cause, Done, pool, progress, report_share, run_batch
from icuas26_evaluation.common.errors import InputError
from support import jobs
from support.jobs import is_gone, job, noted, until
from support.paths import REPO

ENVIRONMENT = os.environ | {"PYTHONPATH": f"{REPO}:{REPO / 'test'}", "TERM": "xterm"}
IMPORTS = "from icuas26_evaluation.batch import *; from support.jobs import *\n"

pytestmark = pytest.mark.slow


def results_of(*batch, **options):
    return list(run_batch(batch, title="Trying", in_order=True, **options))


def test_values_come_in_order_from_warm_workers():
    results = results_of(
        *(job(str(number), jobs.square, number) for number in range(50)), workers=2
    )
    assert results == [Done(str(number), number * number) for number in range(50)]
    processes = {
        result.value for result in results_of(*(job(key, os.getpid) for key in "abcdef"), workers=2)
    }
    assert len(processes) <= 2
    assert all(map(is_gone, processes))


def test_jobs_run_side_by_side_and_come_as_they_end(tmp_path):
    batch = [
        job("slow", jobs.square_once_there, tmp_path / "gate", 3, tmp_path / "calls"),
        job("quick", int),
    ]
    results = run_batch(batch, title="Trying", workers=2)
    assert next(results).key == "quick"
    (tmp_path / "gate").touch()
    assert list(results) == [Done("slow", 9)]


@pytest.mark.parametrize(
    ("fault", "cause", "message", "printed"),
    [
        (jobs.refuse, Cause.REFUSED, "map.bt: cut short", ""),
        (jobs.divide, Cause.RAISED, "ZeroDivisionError: division by zero", "in divide"),
        (partial(sys.exit, 3), Cause.RAISED, "SystemExit: 3", ""),
        (jobs.unpicklable, Cause.RAISED, "local object", ""),
        (partial(os._exit, 0), Cause.DIED, "its process exited with status 0", ""),
        (
            partial(ctypes.string_at, 0),
            Cause.DIED,
            "its process was killed by SIGSEGV",
            "in string_at",
        ),
        (jobs.kill_own_group, Cause.DIED, "its process was killed by SIGKILL", ""),
    ],
    ids=["refuses", "raises", "sys.exit", "unpicklable", "os._exit", "crashes", "kills its group"],
)
def test_a_fault_loses_one_job(tmp_path, fault, cause, message, printed):
    faulty = job("faulty", jobs.leave_a_daemon, tmp_path / "processes", fault)
    before, failed, after = results_of(
        job("before", int, 1), faulty, job("after", int, 2), workers=1
    )
    assert (before, failed.cause, after) == (Done("before", 1), cause, Done("after", 2))
    assert message in failed.message
    assert bool(failed.error_type) == (cause is Cause.RAISED)
    assert failed.signal == signal.Signals.__members__.get(message.split()[-1])
    assert printed in failed.printed
    assert [is_gone(process) for process in noted(tmp_path / "processes")] == [True, True]


@pytest.mark.parametrize(
    ("hang", "printed"), [(jobs.hang_in_c, "in hang_in_c"), (jobs.suspend, "")]
)
def test_a_hung_job_is_stopped_at_its_limit(monkeypatch, hang, printed):
    monkeypatch.setattr(pool, "_GRACE_SECONDS", 10.0 if printed else 0.0)
    (failed,) = results_of(job("hung", hang), time_limit=2)
    assert (failed.cause, failed.message) == (Cause.TIMED_OUT, "stopped at the time limit of 2 s")
    assert printed in failed.printed


def test_a_worker_killed_between_jobs_costs_no_job():
    results = run_batch(
        [job(str(number), os.getpid) for number in range(6)], title="Trying", workers=1
    )
    first = [next(results) for _ in range(4)]
    os.kill(first[0].value, signal.SIGKILL)
    until(lambda: is_gone(first[0].value))
    assert {type(result) for result in results} == {Done}


def test_what_a_job_prints_is_its_own_and_is_bounded(capfd):
    quiet, loud, silent = results_of(
        job("a", jobs.chatter), job("b", jobs.chatter, 40), job("c", int), workers=1
    )
    assert (quiet.value, quiet.printed) == ("", "from print\nfrom C \ufffd\nfrom a child\n")
    assert loud.printed.endswith(quiet.printed)
    assert len(loud.printed) <= 1 << 16
    assert (silent.printed, capfd.readouterr().out) == ("", "")


def test_values_and_arguments_larger_than_a_pipe():
    data = os.urandom(5 << 20)
    assert results_of(job("big", bytes, data))[0].value == data


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill -9"])
def test_a_stopped_batch_leaves_no_process(tmp_path, number):
    script = (
        IMPORTS
        + "list(run_batch([job('a', leave_a_daemon, 'processes', hang_in_c)], title='Trying'))"
    )
    options = {
        "cwd": tmp_path,
        "env": ENVIRONMENT,
        "stderr": subprocess.DEVNULL,
        "start_new_session": True,
    }
    with subprocess.Popen([sys.executable, "-c", script], **options) as batch:
        until(lambda: noted(tmp_path / "processes"))
        os.killpg(batch.pid, number)
        assert batch.wait(jobs.PATIENCE) == -number
    until(lambda: all(map(is_gone, noted(tmp_path / "processes"))))


def test_without_a_terminal_progress_is_a_line_on_standard_error(tmp_path, capsys, monkeypatch):
    printed = []
    show = progress.ProgressLines.show

    def show_and_read(lines):
        show(lines)
        printed.append(capsys.readouterr())
        if printed[-1].err.startswith("Trying: 1 of 2, 1 failed (75%), about 0:"):
            (tmp_path / "gate").touch()

    monkeypatch.setattr(progress, "_LINE_INTERVAL", 0.0)
    monkeypatch.setattr(progress.ProgressLines, "show", show_and_read)
    waiting = job("b", jobs.square_once_there, tmp_path / "gate", 3, tmp_path / "calls")
    assert results_of(job("a", jobs.refuse), waiting, workers=1)[1] == Done("b", 9)
    assert {output.out for output in printed} == {""}


def test_on_a_terminal_there_are_bars_and_standard_output_stays_clean(tmp_path):
    script = "batch = [job('[b]\\a', square_once_there, 'gate', 3, 'calls')]\n"
    script += "for result in run_batch(batch, title='Trying'):"
    screen, terminal = pty.openpty()
    options = {"cwd": tmp_path, "env": ENVIRONMENT, "stdout": subprocess.PIPE, "stderr": terminal}
    shown = b""
    with subprocess.Popen(
        [sys.executable, "-c", f"{IMPORTS}{script} print(result.value)"], **options
    ) as batch:
        os.close(terminal)
        with suppress(OSError):
            while True:
                shown += os.read(screen, 4096)
                if rb"[b]\x07" in shown:
                    (tmp_path / "gate").touch()
        assert batch.stdout.read() == b"9\n"
    os.close(screen)
    assert b"Trying: 0 of 1" in shown
    assert b"50%" in shown


def test_nothing_to_do_and_bad_arguments():
    assert results_of() == []
    assert report_share(0.5) is None
    with pytest.raises(ValueError, match="same key"):
        results_of(job("a", int), job("a", int))
    for limit in (0, float("nan"), float("inf")):
        with pytest.raises(InputError, match="time limit"):
            results_of(job("a", int), time_limit=limit)


def test_importing_it_loads_nothing_heavy():
    script = "import sys, icuas26_evaluation.batch\n"
    script += "print({'numpy', 'rich', 'distributed'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=ENVIRONMENT, text=True)
        == "set()\n"
    )
