"""The process that jobs run in.

It receives one SerializedJob at a time. It answers with None when it begins the job, with a float
whenever the job reports its share, and at last with a Reply.
"""

import faulthandler
import os
import pickle
import sys
import tempfile
import threading
import time
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection

from icuas26_evaluation.batch.jobs import Cause, Done, Failed
from icuas26_evaluation.common.errors import InputError

Reply = Done[bytes] | Failed
"""The value is still pickled."""

SCRATCH = "ICUAS26_SCRATCH"
"""The variable that names the worker's own folder."""
_MAX_IDLE_SECONDS = 120.0
"""Then a worker ends itself, since on a cluster nobody tells it that its batch was killed."""
_SHARE_INTERVAL = 0.1


@dataclass(frozen=True)
class SerializedJob:
    """A job whose work stays pickled, so that only the worker imports what it needs."""

    key: str
    work: bytes
    time_limit: float | None


class _Replies:
    """Sends to the batch from any thread of the worker, and from no process that a job forks."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._shared_at = 0.0

    def send(self, reply: Reply | float | None) -> None:
        if os.getpid() != self._process:  # the job forked, and both processes returned
            os._exit(0)
        with self._lock:
            self._connection.send(reply)

    def send_share(self, share: float) -> None:
        if time.monotonic() - self._shared_at >= _SHARE_INTERVAL and os.getpid() == self._process:
            self._shared_at = time.monotonic()
            self.send(min(1.0, max(0.0, float(share))))


_replies: list[_Replies] = []


def report_share(share: float) -> None:
    """Say how much of the running job is done, from 0 to 1. Outside a job this does nothing."""
    for replies in _replies:
        replies.send_share(share)


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    """A temporary folder that is removed even if the job is killed."""
    return tempfile.TemporaryDirectory(dir=os.environ.get(SCRATCH))


def main() -> None:
    """Run one job after another."""
    connection = Connection(int(sys.argv.pop()))
    os.set_inheritable(connection.fileno(), False)
    replies = _Replies(connection)
    _replies.append(replies)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    faulthandler.enable()

    while True:
        _exit_after(_MAX_IDLE_SECONDS)
        job = connection.recv()
        _exit_after(job.time_limit)
        replies.send(None)
        reply = _run_job(job)
        _exit_after(None)
        replies.send(reply)


def _exit_after(seconds: float | None) -> None:
    """This timer works while C code holds the interpreter, and prints where each thread is."""
    faulthandler.cancel_dump_traceback_later()
    if seconds is not None:
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)


def _run_job(job: SerializedJob) -> Reply:
    try:
        work = pickle.loads(job.work)
        return Done(job.key, pickle.dumps(work()))
    except InputError as error:
        return Failed(job.key, Cause.REFUSED, str(error))
    except BaseException as error:  # noqa: BLE001 (sys.exit too)
        traceback.print_exc()
        name = type(error).__name__
        message = f"{name}: {error}".removesuffix(": ")
        return Failed(job.key, Cause.RAISED, message, error_type=name)
