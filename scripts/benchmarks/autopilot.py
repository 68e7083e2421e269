"""Time `icuas26-eval autopilot` on many flights and on crowded scenes, start-up included."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from icuas26_evaluation.common.arrays import Floats

HEADER = "t,x,y,z,roll,pitch,yaw,vx,vy,vz,pad_x,pad_y,pad_z"
ROUNDS = 3
DISTINCT_FLIGHTS = 110  # the others link to these, since writing takes longer than judging
# Flights, then the obstacles in each scene, their shape, and how far from the path they may stand.
CASES = [
    (110, 3, "box", 3.0),
    (1100, 3, "box", 3.0),
    (1, 2000, "box", 3.0),
    (1, 20_000, "box", 3.0),
    (1, 20_000, "cylinder", 30.0),
]


def flight_rows(random: np.random.RandomState) -> Floats:
    """15 to 45 s along x, swaying, then a landing."""
    times = np.arange(random.randint(750, 2250)) / 50
    left = np.maximum(times[-1] - 1 - times, 0)
    sway = np.sin(np.outer(left, random.uniform(0.5, 2, 3)))
    path = np.column_stack([-1.5 * left, 0.1 * sway[:, 0], 1.0125 + np.minimum(left, 2)])
    pads = np.broadcast_to((0.0, 0.0, 1.0), path.shape)
    velocities = np.gradient(path, times, axis=0)
    return np.asarray(np.column_stack([times, path, 0.2 * sway, velocities, pads]))


def obstacle(
    random: np.random.RandomState, start: float, shape: str, reach: float
) -> dict[str, Any]:
    """Beside the path, never on it."""
    centre = [random.uniform(start, 0), random.choice([-1, 1]) * random.uniform(0.8, reach), 3]
    if shape == "box":
        return {
            "shape": shape,
            "centre": centre,
            "size": [0.5, 0.5, 6],
            "yaw_rad": random.uniform(0, 3),
        }
    return {"shape": shape, "centre": centre, "radius": 0.2, "height": 6}


def write_flights(
    folder: Path, flights: int, obstacles: int, shape: str, reach: float
) -> list[Path]:
    random = np.random.RandomState(0)
    paths = [folder / f"{number}.csv" for number in range(flights)]
    for number, path in enumerate(paths):
        if number >= DISTINCT_FLIGHTS:
            original = paths[number % DISTINCT_FLIGHTS]
            for suffix in (".csv", ".json"):
                path.with_suffix(suffix).hardlink_to(original.with_suffix(suffix))
            continue
        rows = flight_rows(random)
        np.savetxt(path, rows, "%.5f", ",", header=HEADER, comments="")
        task = {
            "environment": "city",
            "start": rows[0, 1:4].tolist(),
            "goal": [0, 0, 1],
            "search_radius": 6,
        }
        around = [obstacle(random, rows[0, 1], shape, reach) for _ in range(obstacles)]
        path.with_suffix(".json").write_text(json.dumps(task | {"obstacles": around}))
    return paths


def cpu_seconds(paths: list[Path]) -> float:
    before = sum(os.times()[2:4])
    command: list[Any] = [sys.executable, "-m", "icuas26_evaluation", "autopilot", *paths, "--json"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    assert printed.count(b'"LANDED"') == len(paths)
    return sum(os.times()[2:4]) - before


def main() -> None:
    print("| Flights | Obstacles in each | CPU time | Range |\n|--:|---|--:|--:|")
    for flights, obstacles, shape, reach in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            paths = write_flights(Path(scratch), flights, obstacles, shape, reach)
            cpu_seconds(paths[:10])  # the first use compiles the geometry
            times = [cpu_seconds(paths) for _ in range(ROUNDS)]
        scene = f"{obstacles:,} of shape `{shape}`, within {reach:g} m"
        spread = f"{min(times):.1f} to {max(times):.1f} s"
        print(f"| {flights:,} | {scene} | {statistics.median(times):.1f} s | {spread} |")


if __name__ == "__main__":
    main()
