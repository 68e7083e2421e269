import json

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


@pytest.fixture
def rows():
    """Level at z = 2 from x = 0 to 10 in 5 s, down until 6 s, then at rest on the pad from 6.02 s to 7 s."""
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
        np.savetxt(path, table, "%.6f", ",", header=",".join(HEADER.split(",")[: table.shape[1]]), comments="")
        path.with_suffix(".json").write_text(json.dumps(SCENE | scene))
        return path

    return write


@pytest.fixture
def judge(cli, save):
    return lambda table, **scene: cli.json("autopilot", save(table, **scene))
