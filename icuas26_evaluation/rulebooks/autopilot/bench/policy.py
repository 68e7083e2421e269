"""A policy in a process of its own, under Swarm's time limits. The process is no sandbox."""

import json
import math
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import numpy as np

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.autopilot.bench import policy_host
from icuas26_evaluation.rulebooks.autopilot.scoring import Ending

# In seconds on Swarm's reference machine. Past its budget an action is dropped; at its cap nobody waits for it.
START_LIMIT, RESET_LIMIT = 60.0, 5.0
FIRST_BUDGET, FIRST_CAP = 2.0, 3.0
BUDGET, CAP = 0.6, 2.0
CAP_MARGIN = 0.05
MAX_STRIKES, MAX_CAP_HITS = 15, 3
STATE_SIZE, ALTITUDE = 141, 137  # the goal's offset follows the altitude
_MOST_PRINTED = 64_000  # bytes, from the end

Observation = Mapping[str, Any]


class PolicyError(Exception):
    """The policy did something that ends its flight."""

    def __init__(self, ending: Ending, message: str) -> None:
        super().__init__(message)
        self.ending = ending


@dataclass
class Strikes:
    """The steps of one flight that got no action in time."""

    count: int = 0
    cap_hits: int = 0
    first: str = ""  # its cause
    raised: str = ""  # the first exception of act()


class PolicyProcess:
    """Stays alive from flight to flight, as in Swarm's validator, and starts again after a fault."""

    def __init__(self, folder: Path, speed_factor: float) -> None:
        """`speed_factor` stretches every time limit but that of the start."""
        self._folder, self._factor = folder, speed_factor
        self._process: subprocess.Popen[bytes] | None = None
        self._output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as we do)
        self._busy = False  # with a request that has had no reply yet
        self._steps = 0
        self.strikes = Strikes()

    def reset(self) -> None:
        """Begins a flight."""
        self._steps, self.strikes = 0, Strikes()
        self._output.seek(0)  # the process shares this offset
        self._output.truncate()
        if self._process is None or self._busy or self._process.poll() is not None:
            self._start()
        self._send(b"")
        self._expect("reset()", RESET_LIMIT * self._factor)

    def act(self, observation: Observation) -> list[float]:
        """The policy's action, or zeros for a strike."""
        budget, cap = (BUDGET, CAP) if self._steps else (FIRST_BUDGET, FIRST_CAP)
        self._steps += 1
        began = time.monotonic()
        reply = self._ask(observation, began + cap * self._factor + CAP_MARGIN)
        took = time.monotonic() - began
        if reply is None:
            self.strikes.cap_hits += 1
            return self._strike(f"act() gave no answer within {cap * self._factor:g} s")
        if "error" in reply:
            self.strikes.raised = self.strikes.raised or reply["error"]
            return self._strike(f"act() raised {reply['error']}")
        if took > budget * self._factor:
            return self._strike(f"act() took {took:.2f} s, of {budget * self._factor:g} s allowed")
        if reply["action"] is None:
            shapes = f"{tuple(reply['shape'])}, not {policy_host.ACTION_SHAPE}"
            raise PolicyError(Ending.WRONG_SHAPE, f"act() returned the shape {shapes}")
        if not all(map(math.isfinite, reply["action"])):
            raise PolicyError(Ending.NOT_FINITE, f"act() returned {reply['action']}, which is not finite")
        return list(reply["action"])

    def printed(self) -> bytes:
        """The end of what the policy wrote during this flight."""
        size = os.fstat(self._output.fileno()).st_size
        return os.pread(self._output.fileno(), _MOST_PRINTED, max(size - _MOST_PRINTED, 0))

    def stop(self) -> None:
        """Ends the process and what it started. The next flight starts another."""
        if self._process is not None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._connection.close()
            self._process = None

    def close(self) -> None:
        """Stops for good."""
        self.stop()
        self._output.close()

    def _start(self) -> None:
        self.stop()
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", policy_host.__file__, str(theirs.fileno())],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
                preexec_fn=os.setpgrp,  # noqa: PLW1509 (so that stop() ends its children too)
            )
        self._busy = True
        self._expect("loading drone_agent.DroneFlightController", START_LIMIT)

    def _ask(self, observation: Observation, deadline: float) -> dict[str, Any] | None:
        """The reply to an earlier step, if one is still due, is waited for first and dropped."""
        if self._busy and self._receive(deadline) is None:
            return None
        self._send(b"".join(np.asarray(observation[key], np.float32).tobytes() for key in ("depth", "state")))
        return self._receive(deadline)

    def _expect(self, what: str, limit: float) -> None:
        reply = self._receive(time.monotonic() + limit)
        if reply is None or "error" in reply:
            cause = f"raised {reply['error']}" if reply else f"took more than {limit:g} s"
            raise PolicyError(Ending.ERROR, f"{what} {cause}")

    def _send(self, request: bytes) -> None:
        self._busy = True
        with suppress(ConnectionError):  # the reply's absence tells of it
            self._connection.send_bytes(request)

    def _receive(self, deadline: float) -> dict[str, Any] | None:
        try:
            if not select.select([self._connection], [], [], max(deadline - time.monotonic(), 0))[0]:
                return None
            reply: dict[str, Any] = json.loads(self._connection.recv_bytes())
        except (EOFError, ConnectionError):
            lines = self.printed().decode(errors="replace").strip().splitlines()
            last_words = f" after printing: {lines[-1][:300]}" if lines else ""
            raise PolicyError(Ending.ERROR, f"the policy's process ended{last_words}") from None
        self._busy = False
        return reply

    def _strike(self, cause: str) -> list[float]:
        strikes = self.strikes
        strikes.count += 1
        strikes.first = strikes.first or f"at step {self._steps}, {cause}"
        if strikes.cap_hits >= MAX_CAP_HITS:
            raise PolicyError(Ending.STRIKES, f"{MAX_CAP_HITS} steps reached the hard cap")
        if strikes.count >= MAX_STRIKES:
            raise PolicyError(Ending.STRIKES, f"{MAX_STRIKES} strikes end a flight")
        return [0.0] * policy_host.ACTION_SHAPE[0]


def check_policy(folder: Path, name: Path, speed_factor: float) -> None:
    """Raises InputError unless the policy loads, resets and answers one observation of empty air."""
    state = np.zeros(STATE_SIZE)
    state[2], state[ALTITUDE:] = 2.0, (0.1, 20.0, 10.0, -1.0)
    with closing(PolicyProcess(folder, speed_factor)) as policy:
        try:
            policy.reset()
            policy.act({"depth": np.ones(policy_host.DEPTH_SHAPE), "state": state})
        except PolicyError as error:
            raise InputError(f"{name}: {error}") from None
        if policy.strikes.raised:
            raise InputError(f"{name}: act() raised {policy.strikes.raised}")
