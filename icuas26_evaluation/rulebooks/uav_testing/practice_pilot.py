"""A small reactive pilot, for trying `generate --runner` with no simulator. It is no model of PX4.

    python -m icuas26_evaluation.rulebooks.uav_testing.practice_pilot TEST.yaml LOG.ulg

It sees only ahead, forgets within a second, and turns late. It steers for the free direction nearest to its goal.
"""

import argparse
import math
import struct
import sys
from collections import deque
from itertools import pairwise
from pathlib import Path

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError, report_error
from icuas26_evaluation.rulebooks.output import writing
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout
from icuas26_evaluation.rulebooks.uav_testing.ulog import TOPIC

STEP = 0.2
SPEED = 2.0
ALTITUDE = 10.0
CAMERA_RANGE = 8.0
LOOK_AHEAD = 6.0
BERTH = 2.2
MEMORY_SECONDS = 1.0
LAG_SECONDS = 0.8
TURN_RATE = math.radians(60)
MAX_SECONDS = 300.0
_RAYS = np.radians(np.linspace(-35, 35, 21))
_TURNS = np.radians(np.arange(-180, 180, 5))


def fly(layout: Layout, waypoints: Floats) -> tuple[Floats, Floats]:
    """Microseconds, and points with z up. Places in the plane are complex numbers here."""
    rings = [np.array(obstacle.footprint.exterior.coords) @ (1, 1j) for obstacle in layout]
    walls = np.array([wall for ring in rings for wall in pairwise(ring)]).reshape(-1, 2)
    goals = deque(waypoints[1:] @ (1, 1j))
    seen: deque[Floats] = deque(maxlen=round(MEMORY_SECONDS / STEP))
    position, velocity, heading = 0j, 0j, float(np.angle(goals[0]))
    track = [position]
    while goals and len(track) * STEP < MAX_SECONDS:
        seen.append(_look(walls, position, heading))
        turn = _steer(np.concatenate(seen) - position, goals[0] - position, heading)
        heading += min(max(turn, -TURN_RATE * STEP), TURN_RATE * STEP)
        wanted = SPEED * max(math.cos(turn), 0.2) * np.exp(1j * heading)
        velocity += (wanted - velocity) * STEP / LAG_SECONDS
        position += velocity * STEP
        track.append(position)
        if abs(goals[0] - position) < 1.0:
            goals.popleft()
    climb = np.linspace(0, ALTITUDE, round(ALTITUDE / STEP))
    places = np.concatenate([np.zeros(len(climb)), track, np.full(len(climb), position)])
    heights = np.concatenate([climb, np.full(len(track), ALTITUDE), climb[::-1]])
    return np.arange(len(places)) * float(round(STEP * 1e6)), np.column_stack([places.real, places.imag, heights])


def _look(walls: Floats, position: complex, heading: float) -> Floats:
    """Where the camera's rays meet a wall."""
    rays = np.exp(1j * (heading + _RAYS))
    starts, ends = ((walls[:, side] - position) / rays[:, None] for side in (0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = starts.real + (ends - starts).real * starts.imag / (starts - ends).imag
        ranges = np.where((starts.imag * ends.imag < 0) & (reach > 0), reach, np.inf).min(axis=1, initial=np.inf)
    return np.asarray(position + rays[ranges < CAMERA_RANGE] * ranges[ranges < CAMERA_RANGE])


def _steer(obstacles: Floats, goal: complex, heading: float) -> float:
    directions = np.exp(1j * (heading + _TURNS))
    ahead = obstacles / directions[:, None]
    gaps = np.abs(ahead - np.clip(ahead.real, 0, min(LOOK_AHEAD, abs(goal))))
    crowding = np.where(ahead.real > 0, BERTH - gaps, 0.0).max(axis=1, initial=0.0)
    return float(_TURNS[(10 * crowding + np.abs(np.angle(goal / directions)) + 0.9 * np.abs(_TURNS)).argmin()])


def encode_log(microseconds: Floats, points: Floats, topic: str = TOPIC) -> bytes:
    """The least ULog file that holds a flight."""

    def message(kind: bytes, body: bytes) -> bytes:
        return struct.pack("<H", len(body)) + kind + body

    parts = [
        b"ULog\x01\x12\x35\x01" + bytes(8),
        message(b"F", f"{topic}:uint64_t timestamp;float x;float y;float z;float heading;".encode()),
        message(b"A", bytes(3) + topic.encode()),
    ]
    for stamp, (x, y, z) in zip(microseconds, points, strict=True):
        parts.append(message(b"D", struct.pack("<HQ4f", 0, int(stamp), x, y, -z, 0.0)))
    return b"".join(parts)


def main() -> int:
    parser = argparse.ArgumentParser(description="Fly a test with the practice pilot.")
    parser.add_argument("test", type=Path)
    parser.add_argument("log", type=Path)
    arguments = parser.parse_args()
    try:
        case = read_case(arguments.test)
        mission = case.find_mission()
        if mission is None:
            raise InputError(f"{case.path}: its mission_file was not found")
        flight = fly(case.obstacles, read_mission(mission, case.home))
        with writing(arguments.log), arguments.log.open("xb") as file:
            file.write(encode_log(*flight))
    except InputError as error:
        return report_error(error)
    return 0


if __name__ == "__main__":
    sys.exit(main())
