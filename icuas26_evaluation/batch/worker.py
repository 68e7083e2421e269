"""The process that jobs run in. Pickles come on standard input and leave on standard output."""

import faulthandler
import os
import pickle
import sys
import tempfile
import threading
import time
import traceback
from dataclasses import dataclass
from typing import BinaryIO

from icuas26_evaluation.batch.jobs import Cause, Failed
from icuas26_evaluation.common.errors import InputError

SCRATCH = "ICUAS26_SCRATCH"
"""The variable that names the worker's own folder."""
_MOST_IDLE_SECONDS = 120.0
"""Then a worker ends itself, since on a cluster nobody tells it that its batch was killed."""
_BETWEEN_SHARES = 0.1


@dataclass(frozen=True)
class Order:
    """A job as it travels. Its work stays pickled, so that only the worker imports what it needs."""

    key: str
    work: bytes
    time_limit: float | None


class _Replies:
    """The way back: None on taking an order, shares as floats, then the pickled value or a Failed."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._shared_at = 0.0

    def send(self, reply: float | bytes | Failed | None) -> None:
        if os.getpid() != self._process:  # the job forked, and both processes returned
            os._exit(0)
        with self._lock:
            pickle.dump(reply, self._stream)
            self._stream.flush()

    def send_share(self, share: float) -> None:
        if time.monotonic() - self._shared_at >= _BETWEEN_SHARES and os.getpid() == self._process:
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
    """Run one order after another."""
    orders = os.fdopen(os.dup(0), "rb")
    replies = _Replies(os.fdopen(os.dup(1), "wb"))
    _replies.append(replies)
    # From here on, nothing that a job reads or prints touches the two streams above.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    faulthandler.enable()

    while True:
        _exit_after(_MOST_IDLE_SECONDS)
        order = pickle.load(orders)
        _exit_after(order.time_limit)
        replies.send(None)
        reply = _carry_out(order)
        _exit_after(None)
        replies.send(reply)


def _exit_after(seconds: float | None) -> None:
    """This timer works while C code holds the interpreter, and prints where each thread is."""
    faulthandler.cancel_dump_traceback_later()
    if seconds is not None:
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)


def _carry_out(order: Order) -> bytes | Failed:
    try:
        work = pickle.loads(order.work)
        return pickle.dumps(work())
    except InputError as error:
        return Failed(order.key, Cause.REFUSED, str(error))
    except BaseException as error:  # noqa: BLE001 (sys.exit too)
        traceback.print_exc()
        return Failed(order.key, Cause.RAISED, f"{type(error).__name__}: {error}".removesuffix(": "))
