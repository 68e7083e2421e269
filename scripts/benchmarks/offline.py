"""Time every command and call that takes one run, on five UAVs for 1, 10 and 100 minutes."""

import importlib
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from math import cos, sin
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "test"))

from arenas import COMPETITION, REPO, arenas, wander
from meter import EVAL, Cost, call_cost, cell, command_cost, print_heading, print_row

from icuas26_evaluation import judge, load_run
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

bags: Any = importlib.import_module("support.bags")  # untyped, like all test code

MINUTES = (1, 10, 100)
STEP = 0.05
"""Metres between poses: 0.5 m/s at 10 Hz."""
SPACING, CIRCLE_RADIUS = 0.3, 0.8
# The UAVs wander with no regard for their links, and neither timeout may end the run.
SETTINGS = ("mission_timeout=86400", "disconnection_timeout=86400", "charging_area=[-1,-1,1,1]")


def wandering(world: World, uav: int) -> Iterator[list[float]]:
    return wander(world, uav, STEP)


def in_formation(world: World, uav: int) -> Iterator[list[float]]:
    """Up to five UAVs in a cross, which circles in an open place, always close to touching."""
    assert world.voxels
    x, y, z = max(islice(wandering(world, 0), 0, 5000, 20), key=world.voxels.clearance)
    if uav:
        x, y = x + SPACING * (0, 1, 0, -1)[uav % 4], y + SPACING * (1, 0, -1, 0)[uav % 4]
    for angle in count(0.0, STEP / CIRCLE_RADIUS):
        yield [x + CIRCLE_RADIUS * cos(angle), y + CIRCLE_RADIUS * sin(angle), z]


def messages(
    world: World, seconds: int, path_of: Callable[[World, int], Iterator[list[float]]] = wandering
) -> Iterator[Any]:
    uavs = Settings().uavs
    paths = [*(path_of(world, uav) for uav in range(len(uavs))), wandering(world, len(uavs))]
    for step in range(seconds * 10):
        time = step / 10
        yield bags.agv(time, (*next(paths[-1])[:2], 0.5))
        yield from (
            bags.pose(time, uav, next(path)) for uav, path in zip(uavs, paths, strict=False)
        )
        for moment in (time + reading / 50 for reading in range(5)):
            level = 90 - 60 * moment / seconds
            yield from (bags.battery(moment, uav, level, stamp=1 + moment) for uav in uavs)


def write_table(path: Path, world: World, seconds: int) -> Path:
    paths = {uav: wander(world, seed, STEP) for seed, uav in enumerate(Settings().uavs)}
    rows = (
        "{},{},{:.4f},{:.4f},{:.4f},{:.3f}\n".format(
            step / 10, uav, *next(poses), 90 - 6 * step / seconds
        )
        for step in range(seconds * 10)
        for uav, poses in paths.items()
    )
    path.write_text("t,agent,x,y,z,battery\n" + "".join(rows))
    return path


def judged(flight: Path, out: Path, seconds: int, world: str = "") -> Cost:
    """A recording needs no `world`."""
    shutil.rmtree(out, ignore_errors=True)
    words = []
    if world:
        words = [f"--competition={COMPETITION}", f"--world={world}"]
        words += [f"--set={setting}" for setting in SETTINGS]
    cost = command_cost(*EVAL, "judge", flight, "--out", out, *words)
    if (until := load_run(next(out.glob("*.json"))).summary.measured_until) < seconds - 1:
        raise RuntimeError(f"only {until} s of {seconds} s were judged")
    return cost


def column(worlds: list[World], seconds: int, folder: Path) -> Iterator[tuple[str, str]]:
    world, out, again = worlds[0], folder / "out", folder / "again"
    flights = [
        ("a table", world, write_table(folder / "table.csv", world, seconds)),
        ("a db3 bag", world, bags.write_bag(folder / "db3", messages(world, seconds), "db3")),
    ]
    formation = bags.write_bag(folder / "close", messages(world, seconds, in_formation), "mcap")
    flights.append((f"an MCAP bag of a formation {SPACING} m apart", world, formation))
    for where in reversed(worlds):
        bag = bags.write_bag(folder / where.name, messages(where, seconds), "mcap")
        flights.append(("an MCAP bag", where, bag))
    for kind, where, flight in flights:
        yield (
            f"`judge` {kind}, `{where.name}`",
            cell(partial(judged, flight, out, seconds, where.name)),
        )

    (log,) = out.glob("*.json")
    recording = log.with_suffix(".mcap")
    yield "`judge` its recording", cell(partial(judged, recording, again, seconds))
    yield "`judge()` its recording", cell(partial(call_cost, partial(judge, recording)))
    yield "`load_run()`", cell(partial(call_cost, partial(load_run, log)))
    yield "`report`", cell(partial(command_cost, *EVAL, "report", log))
    yield (
        "`rule`",
        cell(partial(command_cost, *EVAL, "rule", log, "--deduct", 1, "--reason", "Timing")),
    )
    sync = sys.executable, "scripts/sync_json_from_txt.py", log.with_suffix(".txt")
    yield "`sync_json_from_txt.py`", cell(partial(command_cost, *sync))


def main() -> None:
    worlds = [arena.world for arena in arenas("icuas26_1", "city_1")]
    judge(next(REPO.glob("test/samples/format_2/*.mcap")))  # imports, and loads the kernels
    columns = []
    for minutes in MINUTES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(dict(column(worlds, minutes * 60, Path(folder))))
    print_heading(["Work", *(f"{minutes} min" for minutes in MINUTES)])
    for title in columns[0]:
        print_row([title, *(cells[title] for cells in columns)])


if __name__ == "__main__":
    main()
