"""A runner with no simulator: it writes the flight that `predict` forecasts as a PX4 log.

python -m icuas26_evaluation.rulebooks.uav_testing.practice_pilot TEST.yaml LOG.ulg
"""

import argparse
import struct
import sys
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError, report_error
from icuas26_evaluation.common.files import writing
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.forecasting.avoidance import STEP_SECONDS
from icuas26_evaluation.rulebooks.uav_testing.forecasting.forecast import (
    FLIGHT_HEIGHT,
    forecast_test,
    mission_to_fly,
)
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout
from icuas26_evaluation.rulebooks.uav_testing.ulog import TOPIC

_CLIMB_SECONDS = 20.0  # real logs spend about as long before the first leg, and after the last


def fly(layout: Layout, waypoints: Floats) -> tuple[Floats, Floats]:
    """Microseconds, and points with z up, from take-off to landing."""
    path = forecast_test(layout, waypoints).typical_path
    climb = np.linspace(0, FLIGHT_HEIGHT, round(_CLIMB_SECONDS / STEP_SECONDS))
    places = np.pad(path, ((len(climb), len(climb)), (0, 0)), mode="edge")
    heights = np.concatenate([climb, np.full(len(path), FLIGHT_HEIGHT), climb[::-1]])
    microseconds = np.round(np.arange(len(places)) * STEP_SECONDS * 1e6)
    return microseconds, np.column_stack([places, heights])


def encode_log(microseconds: Floats, points: Floats, topic: str = TOPIC) -> bytes:
    """The least ULog file that holds a flight."""

    def message(kind: bytes, body: bytes) -> bytes:
        return struct.pack("<H", len(body)) + kind + body

    parts = [
        b"ULog\x01\x12\x35\x01" + bytes(8),
        message(
            b"F", f"{topic}:uint64_t timestamp;float x;float y;float z;float heading;".encode()
        ),
        message(b"A", bytes(3) + topic.encode()),
    ]
    for stamp, (x, y, z) in zip(microseconds, points, strict=True):
        parts.append(message(b"D", struct.pack("<HQ4f", 0, int(stamp), x, y, -z, 0.0)))
    return b"".join(parts)


def main() -> int:
    """Flies TEST.yaml and writes LOG.ulg, which must not exist."""
    parser = argparse.ArgumentParser(description="Fly a test with the practice pilot.")
    parser.add_argument("test", type=Path)
    parser.add_argument("log", type=Path)
    arguments = parser.parse_args()
    try:
        case = read_case(arguments.test)
        flight = fly(case.obstacles, mission_to_fly(case))
        with writing(arguments.log), arguments.log.open("xb") as file:
            file.write(encode_log(*flight))
    except InputError as error:
        return report_error(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())
