"""The files of the UAV Testing Competition."""

import json
import math

import numpy as np

from icuas26_evaluation.rulebooks.uav_testing.practice_pilot import encode_log


class Files:
    """Writes tests, logs and missions under one folder."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def test(self, *boxes, name="test.yaml", head=""):
        """Each box is l, w, h, x, y, z, r."""
        entry = "  - size: {{l: {}, w: {}, h: {}}}\n    position: {{x: {}, y: {}, z: {}, r: {}}}\n"
        return self.write(
            name,
            f"{head}simulation:\n  obstacles:\n" + "".join(entry.format(*box) for box in boxes),
        )

    def log(self, name="run.ulg", corners=((0, 0, 0), (0, 0, 10), (0, 50, 10)), seconds=60):
        """Straight from corner to corner at 10 Hz, away from the estimator's origin."""
        shares = np.linspace(0, 1, seconds * 10 + 1)
        points = np.array(
            [
                np.interp(shares, np.linspace(0, 1, len(corners)), axis)
                for axis in np.array(corners).T
            ]
        ).T
        points[-1, 2] = points[0, 2]  # it lands
        return self.write(
            name, encode_log(7e6 + np.arange(len(shares)) * 1e5, points + np.array([3, -4, 5]))
        )

    def plan(self, *waypoints, name="mission.plan", home=(60.0, 20.0), more=()):
        def item(x, y):
            place = (
                home[0] + math.degrees(x / 6371e3),
                home[1] + math.degrees(y / 6371e3 / math.cos(math.radians(home[0]))),
            )
            return {
                "type": "SimpleItem",
                "command": 16,
                "frame": 3,
                "params": [0, 0, 0, None, *place, 10],
            }

        items = [
            {"type": "SimpleItem", "command": 530},
            *(item(*point) for point in waypoints),
            *more,
        ]
        return self.write(
            name, json.dumps({"mission": {"plannedHomePosition": [*home, 0], "items": items}})
        )
