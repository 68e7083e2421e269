"""The parent of one worker. When its input closes or the worker ends, it kills every descendant.

It is a process of its own because neither a killed batch nor a hung worker can tidy up.
"""

import ctypes
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_CHUNK = 1 << 20


def main() -> None:
    """The arguments are the worker's command. It writes straight to our standard output."""
    if sys.platform == "linux":  # orphans become our children, so that none is missed
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # Ctrl+C is for the batch, and a job's signals are for the job. A new session would escape `nice`.
    leave_group = getattr(os, "setpgrp", None)
    if leave_group:
        leave_group()
    worker = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, preexec_fn=leave_group)  # noqa: PLW1509
    threading.Thread(target=_pass_input_on, args=(worker,)).start()
    status = worker.wait()

    while descendants := psutil.Process().children(recursive=True):
        for each in descendants:
            with suppress(psutil.Error):
                each.kill()
        if not psutil.wait_procs(descendants, timeout=5)[0]:
            break  # those that are left belong to another user
    os._exit(status if status >= 0 else 128 - status)  # a signal, as a shell reports it


def _pass_input_on(worker: "subprocess.Popen[bytes]") -> None:
    assert worker.stdin
    writer = ThreadPoolExecutor(1)  # a worker that does not read must not hide the end of the input
    while data := os.read(0, _CHUNK):
        writer.submit(_write, worker.stdin, data)
    worker.kill()


def _write(stream: IO[bytes], data: bytes) -> None:
    stream.write(data)
    stream.flush()


if __name__ == "__main__":
    main()
