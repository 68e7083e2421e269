"""Child processes that leave nothing running behind them.

Every child leads a process group of its own, which is killed when the child ends. `run_to_end`
runs one command in that way. A `ChildServer` stays alive and answers requests. Between it and us
stands a keeper, which is this file run as a script. The keeper also kills the descendants that
have left the group, and it does so even if we are killed.
"""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import IO

_OUTPUT_TAIL_BYTES = 1 << 16
_MAX_OUTPUT_BYTES = 1 << 24
_PR_SET_CHILD_SUBREAPER = 36


def run_to_end(command: Sequence[str], output: IO[bytes], timeout: float, grace: float) -> int:
    """Return the command's exit status, or raise subprocess.TimeoutExpired.

    It has no input and no terminal. However it ends, its process group gets SIGTERM, and SIGKILL
    at most `grace` seconds later.
    """
    child = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
    )
    try:
        return child.wait(timeout)
    finally:
        _end_group(child, grace)


def output_tail(output: IO[bytes]) -> bytes:
    """The last 64 kB of a file that a child writes to. The file's position does not move."""
    start = max(os.fstat(output.fileno()).st_size - _OUTPUT_TAIL_BYTES, 0)
    return os.pread(output.fileno(), _OUTPUT_TAIL_BYTES, start)


class ChildServer:
    """A Python process that exchanges messages with us.

    Its last argument is the file descriptor of its end of a `multiprocessing` connection.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (close() closes it)
        self._connection, child_end = Pipe()
        with child_end:
            command = [sys.executable, "-u", *arguments, str(child_end.fileno())]
            self._keeper = subprocess.Popen(
                [sys.executable, __file__, *command],
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[child_end.fileno()],
                cwd=cwd,
                env=env,
            )
        # Our commands let SIGPIPE end them, but a write to a dead child must not.
        self._sender = ThreadPoolExecutor(
            1, initializer=signal.pthread_sigmask, initargs=(signal.SIG_BLOCK, {signal.SIGPIPE})
        )

    @property
    def running(self) -> bool:
        return self._keeper.poll() is None

    def send(self, message: bytes) -> None:
        """Never blocks or fails. If the child has ended, `receive` says so."""
        self._sender.submit(self._connection.send_bytes, message)

    def receive(self, timeout: float) -> bytes | None:
        """The next message, or None if none came in time. Raises EOFError if the child ended."""
        if self._output.tell() > _MAX_OUTPUT_BYTES:
            self._output.write(self.take_output())
        try:
            return self._connection.recv_bytes() if self._connection.poll(timeout) else None
        except OSError as error:
            raise EOFError from error

    def output(self) -> bytes:
        """The end of what the child has printed since `take_output`."""
        return output_tail(self._output)

    def take_output(self) -> bytes:
        """Return `output()`, and empty it."""
        tail = self.output()
        self._output.seek(0)  # the child shares this position
        self._output.truncate()
        return tail

    def stop(self) -> int:
        """End the child and its descendants. Returns its status, with a signal as 128 + number."""
        assert self._keeper.stdin
        self._keeper.stdin.close()
        return self._keeper.wait()

    def close(self) -> None:
        """Stop the child and discard its output."""
        self.stop()
        self._sender.shutdown()
        self._connection.close()
        self._output.close()


def _end_group(child: subprocess.Popen[bytes], grace: float) -> None:
    try:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait(grace)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def _keep(command: Sequence[str]) -> None:
    """Run the command until it ends or our input closes, then kill every descendant."""
    import psutil

    if sys.platform == "linux":  # orphans become our children, so that none is missed
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # Ctrl+C is for our parent, and the child's signals are for the child.
    # These are groups and not sessions, since a new session would escape `nice`.
    os.setpgrp()
    child = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        close_fds=False,
        preexec_fn=os.setpgrp,  # noqa: PLW1509 (there is no other thread yet)
    )

    def kill_at_end_of_input() -> None:
        os.read(0, 1)
        child.kill()

    threading.Thread(target=kill_at_end_of_input).start()
    status = child.wait()
    _end_group(child, grace=0)
    while descendants := psutil.Process().children(recursive=True):
        for descendant in descendants:
            with suppress(psutil.Error):
                descendant.kill()
        ended, _ = psutil.wait_procs(descendants, timeout=5)
        if not ended:
            break  # those that are left belong to another user
    os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    _keep(sys.argv[1:])
