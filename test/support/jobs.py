"""Jobs for the batch runner's tests. Workers import this module."""

import os
import re
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil

from icuas26_evaluation.batch import Job, report_share
from icuas26_evaluation.common.errors import InputError

PATIENCE = 90.0


def job(key, function, *arguments):
    return Job(key, partial(function, *arguments))


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def note(path, text):
    with Path(path).open("a") as file:
        print(text, file=file)


def noted(path):
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def square(number, calls=None):
    if calls:
        note(calls, number)
    return number * number


def square_once_there(gate, number, calls):
    """Notes its process and its Dask worker's, then waits for the gate."""
    note(calls, f"{os.getpid()} {psutil.Process().parent().ppid()}")
    until(lambda: report_share(0.5) or Path(gate).exists())
    return number * number


def refuse():
    raise InputError("map.bt: cut short")


def divide():
    return 1 / 0


def hang_in_c():
    re.match(r"(a+)+$", "a" * 80 + "b")


def suspend():
    os.kill(os.getpid(), signal.SIGSTOP)


def kill_own_group():
    os.killpg(0, signal.SIGKILL)


def unpicklable():
    return lambda: None


def chatter(megabytes=0):
    for _ in range(megabytes):
        print("x" * (1 << 20))
    print("from print")
    os.write(2, b"from C \xff\n")
    subprocess.run(["echo", "from a child"], check=True)
    return sys.stdin.read()


def leave_a_daemon(processes, then):
    """The daemon has a session of its own, no environment and no parent."""
    script = 'sleep 600 & echo $! $PPID >>"$0"'
    subprocess.run(["sh", "-c", script, processes], start_new_session=True, env={}, check=True)
    return then()
