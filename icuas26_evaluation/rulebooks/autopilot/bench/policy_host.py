"""The script in which a policy runs: `python policy_host.py SOCKET`, in the policy's folder.

An empty request means reset, and any other is an observation. Each gets one reply, in JSON.
"""

import importlib
import json
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

DEPTH_SHAPE = (128, 128, 1)
ACTION_SHAPE = (5,)
_PIXELS = int(np.prod(DEPTH_SHAPE))


class _Host:
    def start(self, _: bytes) -> dict[str, Any]:
        self._agent = importlib.import_module("drone_agent").DroneFlightController()
        return {}

    def answer(self, request: bytes) -> dict[str, Any]:
        if not request:
            self._agent.reset()
            return {}
        values = np.frombuffer(request, dtype=np.float32)  # read-only, as in Swarm's container
        depth, state = values[:_PIXELS], values[_PIXELS:]
        action = np.array(self._agent.act({"depth": depth.reshape(DEPTH_SHAPE), "state": state}), dtype=np.float32)
        return {"shape": action.shape, "action": action.tolist() if action.shape == ACTION_SHAPE else None}


def _reply(work: Callable[[bytes], dict[str, Any]], request: bytes, folder: str) -> bytes:
    try:
        reply = work(request)
    except Exception as error:  # noqa: BLE001 (the policy can raise anything)
        traceback.print_exc()
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(folder)]
        place = f" at line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
        reply = {"error": f"{type(error).__name__}{place}: {str(error)[:300]}"}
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
    sys.path[:] = [each for each in sys.path if each != str(Path(__file__).resolve().parent)]
    main()
