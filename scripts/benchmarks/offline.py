"""Time every command and call that takes one run, on five UAVs for 1, 10 and 100 minutes."""

import importlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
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
# The UAVs wander with no regard for their links, and neither timeout may end the run.
SETTINGS = ("mission_timeout=86400", "disconnection_timeout=86400", "charging_area=[-1,-1,1,1]")


def messages(world: World, seconds: int) -> Iterator[Any]:
    uavs = Settings().uavs
    paths = [wander(world, seed, STEP) for seed in range(len(uavs) + 1)]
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
