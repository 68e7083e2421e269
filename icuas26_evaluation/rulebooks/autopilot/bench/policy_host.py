"""The script in which a policy runs: `python policy_host.py SOCKET`, in the policy's folder.

An empty request means reset, and any other is an observation. Each gets one PolicyReply, as JSON.
"""

import importlib
import json
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np

DEPTH_SHAPE = (128, 128, 1)
ACTION_SHAPE = (5,)
_PIXELS = int(np.prod(DEPTH_SHAPE))


class PolicyReply(NamedTuple):
    """The shape of what act() returned, its values if that shape is right, or an exception."""

    shape: Sequence[int] = ()
    action: Sequence[float] = ()
    error: str = ""


class _Host:
    def start(self, _: bytes) -> PolicyReply:
        self._agent = importlib.import_module("drone_agent").DroneFlightController()
        return PolicyReply()

    def answer(self, request: bytes) -> PolicyReply:
        if not request:
            self._agent.reset()
            return PolicyReply()
        values = np.frombuffer(request, dtype=np.float32)  # read-only, as in Swarm's container
        observation = {"depth": values[:_PIXELS].reshape(DEPTH_SHAPE), "state": values[_PIXELS:]}
        action = np.array(self._agent.act(observation), dtype=np.float32)
        return PolicyReply(action.shape, action.tolist() if action.shape == ACTION_SHAPE else ())


def _reply(work: Callable[[bytes], PolicyReply], request: bytes, folder: str) -> bytes:
    try:
        reply = work(request)
    except Exception as error:  # noqa: BLE001 (the policy can raise anything)
        traceback.print_exc()
        stack = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in stack if frame.filename.startswith(folder)]
        place = f" at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
        reply = PolicyReply(error=f"{type(error).__name__}{place}: {str(error)[:300]}")
    return json.dumps(reply).encode()


def main() -> None:
    """Serves until the other end closes."""
    connection, host, folder = Connection(int(sys.argv.pop())), _Host(), str(Path.cwd())
    sys.path.insert(0, folder)
    with suppress(EOFError, ConnectionError):
        connection.send_bytes(_reply(host.start, b"", folder))
        while True:
            connection.send_bytes(_reply(host.answer, connection.recv_bytes(), folder))


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if entry != str(Path(__file__).resolve().parent)]
    main()
