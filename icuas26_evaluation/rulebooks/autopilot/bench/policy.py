"""A policy in a process of its own, under Swarm's time limits. The process is no sandbox.

Each step has a budget and a longer cap. An action that comes after the budget is dropped, and at
the cap we stop waiting for it. Both count as a strike, as does an exception, and the drone then
gets zeros. Too many strikes, or too many steps that reach the cap, end the flight.
"""

import json
import math
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.processes import ChildServer
from icuas26_evaluation.rulebooks.autopilot.bench import policy_host
from icuas26_evaluation.rulebooks.autopilot.bench.policy_host import PolicyReply
from icuas26_evaluation.rulebooks.autopilot.scoring import EpisodeEnd

# In seconds on Swarm's reference machine.
START_LIMIT, RESET_LIMIT = 60.0, 5.0
FIRST_BUDGET, FIRST_CAP = 2.0, 3.0
BUDGET, CAP = 0.6, 2.0
CAP_MARGIN = 0.05
MAX_STRIKES, MAX_CAP_HITS = 15, 3
STATE_SIZE, ALTITUDE = 141, 137  # the goal's offset follows the altitude


class PolicyError(Exception):
    """The policy did something that ends its flight."""

    def __init__(self, ending: EpisodeEnd, message: str) -> None:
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
    """Lives from flight to flight, as in Swarm's validator, and restarts after a fault."""

    def __init__(self, folder: Path, speed_factor: float) -> None:
        """`speed_factor` stretches every time limit but that of the start."""
        self._folder, self._factor = folder, speed_factor
        self._child: ChildServer | None = None
        self._busy = False  # with a request that has had no reply yet
        self._steps = 0
        self.strikes = Strikes()

    def reset(self) -> None:
        """Begins a flight."""
        self._steps, self.strikes = 0, Strikes()
        if self._child and self._child.running and not self._busy:
            self._child.take_output()
        else:
            self.close()
            self._child = ChildServer([policy_host.__file__], cwd=self._folder)
            self._busy = True
            self._expect("loading drone_agent.DroneFlightController", START_LIMIT)
        self._send(b"")
        self._expect("reset()", RESET_LIMIT * self._factor)

    def act(self, observation: Mapping[str, Floats]) -> list[float]:
        """The policy's action, or zeros for a strike."""
        budget, cap = (BUDGET, CAP) if self._steps else (FIRST_BUDGET, FIRST_CAP)
        self._steps += 1
        began = time.monotonic()
        reply = self._ask(observation, began + cap * self._factor + CAP_MARGIN)
        took = time.monotonic() - began
        if reply is None:
            self.strikes.cap_hits += 1
            return self._strike(f"act() gave no answer within {cap * self._factor:g} s")
        if reply.error:
            self.strikes.raised = self.strikes.raised or reply.error
            return self._strike(f"act() raised {reply.error}")
        if took > budget * self._factor:
            return self._strike(f"act() took {took:.2f} s, of {budget * self._factor:g} s allowed")
        if not reply.action:
            shapes = f"{tuple(reply.shape)}, not {policy_host.ACTION_SHAPE}"
            raise PolicyError(EpisodeEnd.WRONG_SHAPE, f"act() returned the shape {shapes}")
        if not all(map(math.isfinite, reply.action)):
            raise PolicyError(
                EpisodeEnd.NOT_FINITE, f"act() returned {reply.action}, which is not finite"
            )
        return list(reply.action)

    def printed(self) -> bytes:
        """The end of what the policy wrote during this flight."""
        return self._child.output() if self._child else b""

    def stop(self) -> None:
        """Ends the process and what it started, but keeps what it printed."""
        if self._child:
            self._child.stop()

    def close(self) -> None:
        if self._child:
            self._child.close()

    def _ask(self, observation: Mapping[str, Floats], deadline: float) -> PolicyReply | None:
        """The reply to an earlier step, if one is still due, is waited for first and dropped."""
        if self._busy and self._receive(deadline) is None:
            return None
        arrays = observation["depth"], observation["state"]
        self._send(b"".join(np.asarray(array, np.float32).tobytes() for array in arrays))
        return self._receive(deadline)

    def _expect(self, what: str, limit: float) -> None:
        reply = self._receive(time.monotonic() + limit)
        if reply is None or reply.error:
            cause = f"raised {reply.error}" if reply else f"took more than {limit:g} s"
            raise PolicyError(EpisodeEnd.ERROR, f"{what} {cause}")

    def _send(self, request: bytes) -> None:
        assert self._child
        self._busy = True
        self._child.send(request)

    def _receive(self, deadline: float) -> PolicyReply | None:
        assert self._child
        try:
            message = self._child.receive(max(deadline - time.monotonic(), 0))
        except EOFError:
            lines = self.printed().decode(errors="replace").strip().splitlines()
            last_line = f" after printing: {lines[-1][:300]}" if lines else ""
            raise PolicyError(EpisodeEnd.ERROR, f"the policy's process ended{last_line}") from None
        self._busy = message is None
        return None if message is None else PolicyReply(*json.loads(message))

    def _strike(self, cause: str) -> list[float]:
        strikes = self.strikes
        strikes.count += 1
        strikes.first = strikes.first or f"at step {self._steps}, {cause}"
        if strikes.cap_hits >= MAX_CAP_HITS:
            raise PolicyError(EpisodeEnd.STRIKES, f"{MAX_CAP_HITS} steps reached the hard cap")
        if strikes.count >= MAX_STRIKES:
            raise PolicyError(EpisodeEnd.STRIKES, f"{MAX_STRIKES} strikes end a flight")
        return [0.0] * policy_host.ACTION_SHAPE[0]


def check_policy(folder: Path, name: Path, speed_factor: float) -> None:
    """Raises InputError unless the policy loads, resets and answers one observation."""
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
