"""Warm workers on one machine, watched from the threads of an executor."""

import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from icuas26_evaluation.batch.jobs import Cause, Done, Failed, ShareListener
from icuas26_evaluation.batch.worker import SCRATCH, Order

Reply = Done[bytes] | Failed
"""The value is still pickled."""

_KEEPER = Path(__file__).with_name("keeper.py")
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.worker import main; main()"
# The jobs already fill the cores.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_REPEATABLE = {"PYTHONHASHSEED": "0"}
_SIGNALS = {128 + each: each.name for each in signal.Signals}
_KEPT_OUTPUT = 1 << 16
_MOST_OUTPUT_ON_DISK = 1 << 24
_BETWEEN_LOOKS = 0.2
_GRACE_SECONDS = 10.0


class Pool:
    """Starts a worker for each thread that calls `run` at the same time."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(self, order: Order, on_share: ShareListener, abandoned: Callable[[], bool] = lambda: False) -> Reply:
        """Carry out one order. The job is killed once the pool closes or `abandoned()` is true."""
        with self._lock:
            warm = self._idle.pop() if self._idle else None
        worker = warm or _Worker()
        reply = worker.run(order, on_share, lambda: self._closed or abandoned())

        # A job that broke off may have left the worker in any state.
        sound = isinstance(reply, Done) or reply.cause is Cause.REFUSED
        with self._lock:
            if sound and not self._closed:
                self._idle.append(worker)
                return reply
        worker.close()
        if warm and not warm.took_order:  # it had ended while idle, which is not this job's fault
            return self.run(order, on_share, abandoned)
        return reply

    def close(self) -> None:
        """End the idle workers now. The busy ones end within a moment."""
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()


class _Worker:
    """Our end of a worker process and its keeper."""

    def __init__(self) -> None:
        self._output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (close() closes it)
        self._scratch = tempfile.TemporaryDirectory(prefix="icuas26_worker_", ignore_cleanup_errors=True)
        self._keeper = subprocess.Popen(
            [sys.executable, _KEEPER, sys.executable, "-u", "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=_ONE_THREAD | _REPEATABLE | dict(os.environ) | {SCRATCH: self._scratch.name},
        )
        assert self._keeper.stdin
        assert self._keeper.stdout
        self._orders, self._replies = self._keeper.stdin, self._keeper.stdout
        self._talker = ThreadPoolExecutor(1, initializer=_survive_closed_pipes)
        self.took_order = False

    def run(self, order: Order, on_share: ShareListener, abandoned: Callable[[], bool]) -> Reply:
        deadline = time.monotonic() + (order.time_limit or math.inf)
        exchange = self._talker.submit(self._exchange, order, on_share)
        while not wait([exchange], _BETWEEN_LOOKS).done:
            # The worker keeps the limit itself, unless the job has suspended it.
            if abandoned() or time.monotonic() > deadline + _GRACE_SECONDS:
                self._hang_up()
            if self._output.tell() > _MOST_OUTPUT_ON_DISK:
                self._output.write(self._take_output())

        answer = exchange.result()
        if answer is None:
            answer = self._explain_silence(order, late=time.monotonic() >= deadline)
        printed = self._take_output().decode(errors="replace")
        if isinstance(answer, Failed):
            return replace(answer, printed=printed)
        return Done(order.key, answer, printed)

    def close(self) -> None:
        self._hang_up()
        self._keeper.wait()
        self._talker.shutdown()
        self._replies.close()
        self._output.close()
        self._scratch.cleanup()

    def _exchange(self, order: Order, on_share: ShareListener) -> bytes | Failed | None:
        self.took_order = False
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            pickle.dump(order, self._orders)
            self._orders.flush()
            self.took_order = pickle.load(self._replies) is None
            while isinstance(reply := pickle.load(self._replies), float):
                on_share(order.key, reply)
            assert isinstance(reply, (bytes, Failed))
            return reply
        return None

    def _explain_silence(self, order: Order, late: bool) -> Failed:
        self._hang_up()
        status = self._keeper.wait()
        if late:
            return Failed(order.key, Cause.TIMED_OUT, f"stopped at the time limit of {order.time_limit:g} s")
        ending = f"was killed by {_SIGNALS[status]}" if status in _SIGNALS else f"exited with status {status}"
        return Failed(order.key, Cause.DIED, f"its process {ending}")

    def _hang_up(self) -> None:
        self._orders.raw.close()  # type: ignore[attr-defined]  # without a flush, which could block

    def _take_output(self) -> bytes:
        """The worker shares the file's position with us."""
        self._output.seek(max(self._output.tell() - _KEPT_OUTPUT, 0))
        tail = self._output.read(_KEPT_OUTPUT)
        self._output.seek(0)
        self._output.truncate()
        return tail


def _survive_closed_pipes() -> None:
    """The commands let SIGPIPE end them, but a dead worker must not."""
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
