"""The worlds that the benchmarks run on: the real ones where they are present, else our own."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.files import find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import World

REPO = Path(__file__).resolve().parents[2]
REAL_DATA = REPO.parent / "shared" / "data"
REAL_WORLDS = {
    "icuas26_1": "competition",
    "city_1": "competition",
    "city_1_small": "competition",
    "world_simple": "finals",
}
COMPETITION = REAL_DATA / "competition" if REAL_DATA.is_dir() else REPO
SAFE_DISTANCE = 0.25


class Arena(NamedTuple):
    world: World
    map_path: str


def arenas(*real_names: str) -> Iterator[Arena]:
    packages = {name: REAL_DATA / REAL_WORLDS[name] for name in real_names}
    if not REAL_DATA.is_dir():
        print(f"{REAL_DATA} is absent, so this runs on the worlds in worlds/.", file=sys.stderr)
        packages = {meshes.parent.name: REPO for meshes in sorted(REPO.glob("worlds/*/meshes"))}
    for name, package in packages.items():
        # The cities have no charging file, and no benchmark here depends on where the base is.
        settings = Settings(
            world=name, competition_dir=str(package), charging_area=(-1.0, -1.0, 1.0, 1.0)
        )
        files = find_world_files(settings)
        yield Arena(load_world(files, settings), files.files["map"].path)


def wander(world: World, seed: int, step: float) -> Iterator[list[float]]:
    """Straight legs among the obstacles, never the same twice, as poses `step` metres apart."""
    assert world.bounds
    assert world.voxels
    random, area = np.random.RandomState(seed), world.bounds
    low, high = (area.x_min + 1, area.y_min + 1, 1.0), (area.x_max - 1, area.y_max - 1, 4.0)
    here: Floats | None = None
    while True:
        start = random.uniform(low, high) if here is None else here
        end = np.clip(start + random.uniform(-3, 3, 3), low, high)
        leg = np.linspace(start, end, int(np.linalg.norm(end - start) / step) + 2)
        if world.voxels.clearance(leg).min() > SAFE_DISTANCE:
            here = end
            yield from leg[1:].tolist()
