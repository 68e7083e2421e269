"""Time line of sight and a tick's geometry against baseline.cpp. Needs g++ and liboctomap-dev.

The baseline is built with -O2. It casts a ray for each pair, samples points round each UAV and
finds the components. Our tick does the same, but with exact distances to the mesh along each UAV's
path, and with networkx for the components and the sole relays. Neither includes ROS or logging.
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
from arenas import Arena, arenas, wander

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.links import LinkFinder, LinkState, pairs
from icuas26_evaluation.edges.proximity import Call, Proximity
from icuas26_evaluation.referee.swarm.graph import LinkGraph
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.model import World

ROUNDS = 5
PAIRS_A_ROUND = 100_000
FEWEST_TICKS = 25
LOWEST_FLIGHT = 0.5
STRETCH = 0.2
"""Metres flown in a tick, at 1 m/s."""

Timing = tuple[float, int]
"""CPU seconds, and the number of obstructed pairs."""


def open_air(world: World, ticks: int, nodes: int, random: np.random.RandomState) -> Floats:
    """Positions spread evenly over the space that a UAV can be in, none of them used twice."""
    assert world.voxels
    low, high = np.array(world.voxels.extent)
    low[2] = max(LOWEST_FLIGHT, world.voxels.floor_top + 0.01)
    points = random.uniform(low, high, (3 * ticks * nodes, 3))
    free = Proximity(world, Settings()).check(points, points).call != Call.COLLISION
    free &= ~world.voxels.blocked(points, points)
    positions: Floats = points[free][: ticks * nodes].reshape(ticks, nodes, 3)
    return positions


def in_flight(world: World, ticks: int, nodes: int, random: np.random.RandomState) -> Floats:
    """Nodes that wander among the obstacles, so that links come and go as in a run."""
    paths = [
        list(islice(wander(world, seed, STRETCH), ticks))
        for seed in random.randint(2**31, size=nodes)
    ]
    return np.ascontiguousarray(np.swapaxes(paths, 0, 1))


def time_sight(world: World, positions: Floats) -> Timing:
    assert world.voxels
    segments = [(tick[pairs(len(tick))[0]], tick[pairs(len(tick))[1]]) for tick in positions]
    world.voxels.blocked(positions[0, 0], positions[0, 0])
    began = time.process_time()
    answers = [world.voxels.blocked(starts, ends) for starts, ends in segments]
    return time.process_time() - began, int(np.sum(answers))


def time_tick(world: World, positions: Floats) -> Timing:
    nodes = positions.shape[1]
    settings = Settings(num_robots=nodes - 2)
    finder, proximity = LinkFinder(world, settings), Proximity(world, settings)
    heading = np.random.RandomState(0).normal(size=positions.shape)
    before = positions - STRETCH * heading / np.linalg.norm(heading, axis=2, keepdims=True)
    ticks = list(zip(positions, before[:, :-2], positions[:, :-2], strict=True))
    statuses, graph = [], LinkGraph(nodes)
    began = time.process_time()
    for everyone, starts, ends in ticks:
        links = finder.find(everyone)
        proximity.check(starts, ends)
        graph.follow(links)
        statuses.append(links.status)
    return time.process_time() - began, int(np.sum(np.array(statuses) == LinkState.OBSTRUCTED))


def build_baseline(folder: Path) -> Path:
    program, source = folder / "baseline", Path(__file__).with_name("baseline.cpp")
    subprocess.run(
        ["g++", "-O2", "-DNDEBUG", source, "-o", program, "-loctomap", "-loctomath"], check=True
    )
    return program


def time_baseline(program: Path, mode: str, arena: Arena, positions: Floats) -> Timing:
    file = program.with_name("positions")
    positions.tofile(file)
    words = (program, mode, arena.map_path, file, positions.shape[1], Settings().comm_range)
    seconds, obstructed, *_ = subprocess.check_output([*map(str, words)], text=True).split()
    return float(seconds), int(obstructed)


def compare(
    program: Path, arena: Arena, mode: str, nodes: int, ours: Callable[[World, Floats], Timing]
) -> str:
    """The cells of a row: the median of rounds, in which both sides get the same new positions."""
    random, pair_count = np.random.RandomState(nodes), len(pairs(nodes)[0])
    ticks = max(PAIRS_A_ROUND // pair_count, FEWEST_TICKS)
    rounds = []
    for _ in range(ROUNDS):
        positions = (open_air if mode == "sight" else in_flight)(arena.world, ticks, nodes, random)
        rounds.append(
            (*time_baseline(program, mode, arena, positions), *ours(arena.world, positions))
        )
    theirs, their_cuts, our, our_cuts = (
        statistics.median(column) for column in zip(*rounds, strict=True)
    )
    unit, scale = (
        ("ns a pair", 1e9 / pair_count / ticks) if mode == "sight" else ("µs", 1e6 / ticks)
    )
    cuts = f"{their_cuts / ticks / pair_count:.1%}, {our_cuts / ticks / pair_count:.1%}"
    return f"{theirs * scale:,.0f} {unit} | {our * scale:,.0f} {unit} | {theirs / our:.1f} | {cuts}"


def main() -> None:
    print("| World | Work | C++ | Ours | Times as fast | Obstructed: C++, ours |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        program = build_baseline(Path(folder))
        for arena in arenas("icuas26_1", "city_1"):
            name = arena.world.name
            cells = compare(program, arena, "sight", 50, time_sight)
            print(f"| `{name}` | Line of sight | {cells} |", flush=True)
            for nodes in (7, 50, 200):
                cells = compare(program, arena, "tick", nodes, time_tick)
                print(f"| `{name}` | Whole tick, {nodes} nodes | {cells} |", flush=True)


if __name__ == "__main__":
    main()
