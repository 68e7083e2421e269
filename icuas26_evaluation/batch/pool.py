"""Worker processes on one machine, which are kept from job to job."""

import math
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from icuas26_evaluation.batch.jobs import Cause, Done, Failed, ShareListener
from icuas26_evaluation.batch.worker import SCRATCH, Reply, SerializedJob
from icuas26_evaluation.common.processes import ChildServer

_START = f"import sys; sys.path[:] = sys.argv[1:-1]; from {__package__}.worker import main; main()"
# The jobs already fill the cores.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_REPEATABLE = {"PYTHONHASHSEED": "0"}
_SIGNALS = {128 + number: number for number in signal.Signals}
_POLL_INTERVAL = 0.2
_GRACE_SECONDS = 10.0


class Pool:
    """Starts a worker for each thread that calls `run` at the same time."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(
        self,
        job: SerializedJob,
        on_share: ShareListener,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> Reply:
        """Run one job. It is killed once the pool closes or `abandoned()` is true."""
        with self._lock:
            reused = self._idle.pop() if self._idle else None
        worker = reused or _Worker()
        reply = worker.run(job, on_share, lambda: self._closed or abandoned())

        # A job that broke off may have left the worker in any state.
        reusable = isinstance(reply, Done) or reply.cause is Cause.REFUSED
        with self._lock:
            if reusable and not self._closed:
                self._idle.append(worker)
                return reply
        worker.close()
        if reused and not reused.began_job:  # it ended while idle, which is not this job's fault
            return self.run(job, on_share, abandoned)
        return reply

    def close(self) -> None:
        """End the idle workers now. The busy ones end within a moment."""
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()


class _Worker:
    """Our end of a process that runs `worker.main`."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(
            prefix="icuas26_worker_", ignore_cleanup_errors=True
        )
        environment = _ONE_THREAD | _REPEATABLE | dict(os.environ) | {SCRATCH: self._scratch.name}
        self._child = ChildServer(["-c", _START, *sys.path], env=environment)
        self.began_job = False

    def run(
        self, job: SerializedJob, on_share: ShareListener, abandoned: Callable[[], bool]
    ) -> Reply:
        deadline = time.monotonic() + (job.time_limit or math.inf)
        self.began_job = False
        self._child.send(pickle.dumps(job))
        with suppress(EOFError):
            # The worker keeps the time limit itself, unless the job has suspended it.
            while not abandoned() and time.monotonic() <= deadline + _GRACE_SECONDS:
                if data := self._child.receive(_POLL_INTERVAL):
                    self.began_job = True
                    message: Reply | float | None = pickle.loads(data)
                    if isinstance(message, (Done, Failed)):
                        return replace(message, printed=self._printed())
                    if message is not None:
                        on_share(job.key, message)
        return self._stop(job, late=time.monotonic() >= deadline)

    def close(self) -> None:
        self._child.close()
        self._scratch.cleanup()

    def _stop(self, job: SerializedJob, late: bool) -> Failed:
        """End a worker that gave no reply, and say why it gave none."""
        status = self._child.stop()
        failed = partial(Failed, job.key, printed=self._printed())
        if late:
            return failed(Cause.TIMED_OUT, f"stopped at the time limit of {job.time_limit:g} s")
        if killer := _SIGNALS.get(status):
            return failed(Cause.DIED, f"its process was killed by {killer.name}", signal=killer)
        return failed(Cause.DIED, f"its process exited with status {status}")

    def _printed(self) -> str:
        return self._child.take_output().decode(errors="replace")
