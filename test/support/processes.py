"""Programs that run beside a test, with their output at hand."""

import multiprocessing
import os
import runpy
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from multiprocessing import forkserver
from unittest.mock import patch

from support.forks import fork

PATIENCE = 90.0
_ONLY_THE_FIRST_SAYS = "Compiling the geometry"
_OURS = (
    "edge_evaluator_node",
    "eval_node",
    "hardware_safety_node",
    "icuas26-eval",
    "pilot_node",
    "practice_node",
)

# A fork server of our own, since the shared one must hold nothing of the package.
_SERVER = forkserver.ForkServer()
_SERVER.set_forkserver_preload(["support.preloaded_nodes"])


class Process:
    """Our console scripts are forked. Use `fresh` where an interpreter's start or exit matters."""

    def __init__(self, command, environment, cwd, *, fresh=False):
        self.lines = []
        reading, writing = multiprocessing.Pipe(duplex=False)
        with reading, writing:
            if command[0] in _OURS and not fresh and "LD_PRELOAD" not in environment:
                with patch.object(
                    forkserver, "connect_to_new_process", _SERVER.connect_to_new_process
                ):
                    child = fork(_run_script, (command, writing), cwd, environment)
                self._status = lambda: child.exitcode
            else:
                output = writing.fileno()
                child = subprocess.Popen(
                    command, env=environment, cwd=cwd, stdout=output, stderr=output
                )
                self._status = child.poll
            self._reader = threading.Thread(
                target=self._read, args=(os.dup(reading.fileno()),), daemon=True
            )
        self.pid = child.pid
        self._reader.start()

    def _read(self, descriptor):
        with os.fdopen(descriptor) as output:
            self.lines.extend(line for line in output if not line.startswith(_ONLY_THE_FIRST_SAYS))

    @property
    def output(self):
        return "".join(self.lines)

    @property
    def running(self):
        return self._status() is None

    def send(self, number):
        if self.running:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def wait(self):
        deadline = time.monotonic() + PATIENCE
        while self.running or self._reader.is_alive():
            assert time.monotonic() < deadline, self.output
            time.sleep(0.01)
        return self._status()

    def stop(self, number=signal.SIGINT):
        self.send(number)
        return self.wait()


def _run_script(command, output):
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output.fileno(), stream.fileno())
    # New objects, since the old ones believe that they can seek.
    sys.stdout, sys.stderr = (os.fdopen(number, "w", closefd=False) for number in (1, 2))
    sys.argv[:] = command
    runpy.run_path(shutil.which(command[0]), run_name="__main__")
