"""Stands in for the link to PX4. It notes each call for `roslaunch`, and opens no socket."""

import asyncio  # noqa: F401 (Aerialist imports it from here)
import json
import os
from pathlib import Path
from types import SimpleNamespace

action = SimpleNamespace(ActionError=RuntimeError)


async def _ready():
    yield SimpleNamespace(is_connected=True, is_global_position_ok=True)


class System:
    core = SimpleNamespace(connection_state=_ready)
    telemetry = SimpleNamespace(health=_ready)

    def __init__(self, name=""):
        self._name = name

    def __getattr__(self, name):
        return System(name)

    async def __call__(self, *values, **_):
        with Path(os.environ["ROS_HOME"], "calls.txt").open("a") as calls:
            calls.write(json.dumps([self._name, *values]) + "\n")
        return SimpleNamespace(mission_items=values)
