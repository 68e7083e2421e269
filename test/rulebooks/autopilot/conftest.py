import json
import textwrap

import numpy as np
import pytest

HEADER = "t,x,y,z,roll,pitch,yaw,vx,vy,vz,pad_x,pad_y,pad_z"
SCENE = {
    "environment": "city",
    "start": [0, 0, 2],
    "goal": [10, 0, 1],
    "search_radius": 5,
    "moving_platform": False,
    "horizon": 60,
    "obstacles": [],
}
AGENT = """import os, time
import numpy as np

class DroneFlightController:
    def reset(self):
        self.step = 0
        {reset}

    def act(self, observation):
        self.step += 1
        depth, state = observation["depth"], observation["state"]
{act}
"""


@pytest.fixture
def rows():
    """Level at z = 2 from x = 0 to 10 in 5 s, down until 6 s, and on the pad until 7 s."""
    table = np.zeros((351, 13))
    table[:, 0] = np.arange(351) / 50
    table[:, 1] = np.minimum(2 * table[:, 0], 10)
    table[:, 3] = np.interp(table[:, 0], [5, 6, 6.02], [2, 1.03, 1.0125])
    table[:, 10:] = SCENE["goal"]
    return table


@pytest.fixture
def save(tmp_path):
    def write(table, stem="flight", **scene):
        path = tmp_path / f"{stem}.csv"
        np.savetxt(
            path,
            table,
            "%.6f",
            ",",
            header=",".join(HEADER.split(",")[: table.shape[1]]),
            comments="",
        )
        path.with_suffix(".json").write_text(json.dumps(SCENE | scene))
        return path

    return write


@pytest.fixture
def judge(cli, save):
    return lambda table, **scene: cli.json("autopilot", save(table, **scene))


@pytest.fixture
def write_policy(tmp_path):
    """A policy's folder, from the body of its act(). `self.step` counts from 1."""

    def write(act, reset="pass", name="policy"):
        (tmp_path / name).mkdir(exist_ok=True)
        body = textwrap.indent(textwrap.dedent(act), " " * 8)
        (tmp_path / name / "drone_agent.py").write_text(AGENT.format(act=body, reset=reset))
        return tmp_path / name

    return write
