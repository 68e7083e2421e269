"""Count three rules' false and missed crashes on seeded flights, against brute force."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, product

import brute_force
import numpy as np
from arenas import REAL_WORLDS, arenas

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.proximity import Call, Proximity
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.model import World

SETTINGS = Settings()
POSES = 11
"""One second at 10 Hz."""

Flights = Callable[[World, Floats, np.random.RandomState], Iterator[Floats]]


def past_walls(world: World, obstacles: Floats, random: np.random.RandomState) -> Iterator[Floats]:
    """Straight metres, roughly along a surface, whose middle is up to 0.5 m from it."""
    normals = np.cross(obstacles[:, 1] - obstacles[:, 0], obstacles[:, 2] - obstacles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    while True:
        chosen = random.choice(len(obstacles), p=areas / areas.sum())
        normal = normals[chosen] / areas[chosen]
        middle = random.dirichlet(np.ones(3)) @ obstacles[chosen] + random.uniform(0, 0.5) * normal
        heading = np.cross(normal, random.normal(size=3))
        heading = heading / np.linalg.norm(heading) + random.normal(0, 0.1) * normal
        poses = middle + np.linspace(-0.5, 0.5, POSES)[:, None] * heading
        if poses[:, 2].min() > 0:
            yield poses


def onto_pads(world: World, _: Floats, random: np.random.RandomState) -> Iterator[Floats]:
    """Half a metre in from any side, then down to the shelf, anywhere on the pad's square."""
    while True:
        pad = world.pads[random.randint(len(world.pads))]
        square, angle = pad.square, random.uniform(0, 2 * np.pi)
        x = random.uniform(square.x_min, square.x_max)
        y = random.uniform(square.y_min, square.y_max)
        above = np.array([x, y, pad.height + random.uniform(-0.1, 0.4)])
        shelf = np.array([x, y, pad.height - 0.125])
        outside = above + 0.5 * np.array([np.cos(angle), np.sin(angle), 0])
        approach = np.linspace(outside, above, POSES // 2, endpoint=False)
        yield np.vstack([approach, np.linspace(above, shelf, POSES - POSES // 2)])


def sampling_loop(world: World, poses: Floats) -> bool:
    """The original's check: at 5 Hz, look up a grid of points a voxel apart around the UAV."""
    assert world.voxels
    radius = SETTINGS.collision_radius
    steps = np.arange(-radius, radius + 1e-9, world.voxels.resolution)
    offsets = np.array(list(product(steps, repeat=3)))
    offsets = offsets[np.linalg.norm(offsets, axis=1) <= radius + 1e-9]
    ticks = poses[::2]
    points = (ticks[ticks[:, 2] > SETTINGS.height_sensitivity, None] + offsets).reshape(-1, 3)
    points = points[points[:, 2] > SETTINGS.min_obstacle_z]
    return bool(world.voxels.blocked(points, points).any())


def score(world: World, flights: Flights, count: int, seed: int) -> str:
    """The cells of a row. Flights that start inside a solid are drawn again."""
    assert world.mesh
    triangles = world.mesh.triangles
    obstacles = triangles[triangles[:, :, 2].max(axis=1) > SETTINGS.min_obstacle_z]
    exact_rules = [
        Proximity(world, Settings(collision_geometry=geometry)) for geometry in ("octomap", "mesh")
    ]
    drawn = flights(world, obstacles, np.random.RandomState(seed))
    crashes, ties, wrong = 0, 0, Counter[tuple[int, bool]]()
    starting_outside = (poses for poses in drawn if not brute_force.is_inside(poses[0], obstacles))
    for poses in islice(starting_outside, count):
        margin = brute_force.margin(poses, obstacles, world.pads, SETTINGS)
        if 0 < margin <= brute_force.SPACING:
            ties += 1
            continue
        # A little above the last pose, which may rest on a shelf.
        end = poses[-1] + (0, 0, brute_force.SPACING)
        crashed = margin <= 0 or brute_force.is_inside(end, obstacles)
        crashes += crashed
        calls = [
            (rule.check(poses[:-1], poses[1:]).call == Call.COLLISION).any() for rule in exact_rules
        ]
        calls.insert(0, sampling_loop(world, poses))
        wrong.update((rule, crashed) for rule, call in enumerate(calls) if call != crashed)
    errors = " | ".join(f"{wrong[rule, False]} / {wrong[rule, True]}" for rule in range(3))
    return f"{count - ties - crashes} | {crashes} | {ties} | {errors}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, default=1000, help="flights a row (default: 1000)")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| World | Flights | Clean | Crashes | Ties | Sampling loop | Voxel rule | Mesh rule |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for world, _ in arenas(*REAL_WORLDS):
        kinds: dict[str, Flights] = {"Past walls": past_walls}
        if world.pads:
            kinds["Onto pads"] = onto_pads
        for kind, flights in kinds.items():
            cells = score(world, flights, options.flights, options.seed)
            print(f"| `{world.name}` | {kind} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
