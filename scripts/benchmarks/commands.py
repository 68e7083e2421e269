"""Time start-up, and the commands and calls with no benchmark of their own, at three sizes."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from arenas import REAL_DATA, REPO
from meter import EVAL, Cost, call_cost, cell, command_cost, print_heading, print_row
from ranking import fill

from icuas26_evaluation import VoxelMap
from icuas26_evaluation.cli.main import COMMANDS
from icuas26_evaluation.practice.playing import play

UAV_TESTING = REAL_DATA / "uav_testing"
MISSION = UAV_TESTING / "px4_results/mission2.plan"
Case = tuple[str, tuple[int | str, ...], Callable[..., Cost]]
"""A title, the sizes, and what measures one size in an empty folder."""


def start_up(scratch: Path) -> None:
    print_heading(["Start-up", "CPU time"])
    for title, word, status in (("`--help`", "--help", 0), ("A bad argument", "--nonsense", 2)):
        works = [partial(command_cost, *EVAL, name, word, status=status) for name in COMMANDS]
        slowest = max(works, key=lambda work: work().seconds)
        print_row([f"{title}, for the slowest command", cell(slowest)])
    sample = next(REPO.glob("test/samples/format_2/*.mcap"))
    empty_cache = "env", f"NUMBA_CACHE_DIR={scratch / 'kernels'}"
    judge = partial(command_cost, *empty_cache, *EVAL, "judge", sample, "--out", scratch)
    print_row(["`judge` a run of 15 s: the first use, which compiles", cell(judge, rounds=1)])
    print_row(["The same, from then on", cell(judge)])


def generate_world(side: int, folder: Path) -> Cost:
    return command_cost(
        sys.executable, "scripts/generate_world.py", "--seed", 5, "--size", side, "--out", folder
    )


def publish(log: Path, runs: int, folder: Path) -> Cost:
    fill(folder, log, runs)
    return command_cost(*EVAL, "publish", folder, "--out", folder / "site")


def query(arena: VoxelMap, is_sight: bool, count: int, _: Path) -> Cost:
    starts, ends = np.random.RandomState(0).uniform((-10, -10, 0.5), (10, 10, 4), (2, count, 3))
    return call_cost(
        partial(arena.blocked, starts, ends) if is_sight else partial(arena.clearance, starts)
    )


def check(world: str, folder: Path) -> Cost:
    words = "--competition", REAL_DATA / "competition", "--set", "charging_area=[-1,-1,1,1]"
    return command_cost(
        *EVAL, "check", "--files-only", "--world", world, "--set", f"results_dir={folder}", *words
    )


def copied_tests(count: int, folder: Path) -> list[Path]:
    originals = islice(cycle(sorted(UAV_TESTING.glob("tests/participant/fbk_m2*"))), count)
    return [
        Path(shutil.copy(test, folder / f"test_{number}.yaml"))
        for number, test in enumerate(originals)
    ]


def on_tests(action: str, count: int, folder: Path) -> Cost:
    return command_cost(
        *EVAL, "uav-testing", action, *copied_tests(count, folder), "--mission", MISSION
    )


def judge_logs(count: int, folder: Path) -> Cost:
    logs = islice(cycle(UAV_TESTING.glob("logs/*.ulg")), count)
    return command_cost(*EVAL, "uav-testing", "judge", *copied_tests(1, folder), *logs)


def suite(count: int, folder: Path) -> Cost:
    for test, log in zip(copied_tests(count, folder), cycle(UAV_TESTING.glob("logs/*.ulg"))):
        test.with_suffix(".ulg").symlink_to(log)
    return command_cost(*EVAL, "uav-testing", "suite", folder)


def generate(count: int, folder: Path) -> Cost:
    return command_cost(
        *EVAL, "uav-testing", "generate", MISSION, "--count", count, "--out", folder / "tests"
    )


def cases(scratch: Path) -> Iterator[Case]:
    log = play(
        "relay", "pillars_1", out=scratch, comm_range=6, agv_speed=0.08, mission_timeout=600
    ).paths["JSON log"]
    arena = VoxelMap.load(REPO / "worlds/pillars_1/meshes/pillars_1.bt")
    yield "`publish`, ten-minute runs", (4, 40, 400), partial(publish, log)
    yield "`generate_world.py`, metres a side", (16, 20, 64), generate_world
    queries = (10_000, 100_000, 1_000_000)
    yield "`VoxelMap.blocked()`, segments", queries, partial(query, arena, True)
    yield "`VoxelMap.clearance()`, points", queries, partial(query, arena, False)
    if REAL_DATA.is_dir():
        yield "`check --files-only`", ("empty", "icuas26_1", "city_1"), check
        yield "`uav-testing check`, tests", (1, 20, 200), partial(on_tests, "check")
        yield "`uav-testing predict`, tests", (1, 20, 200), partial(on_tests, "predict")
        yield "`uav-testing judge`, logs", (1, 3, 30), judge_logs
        yield "`uav-testing suite`, tests", (2, 20, 200), suite
        yield "`uav-testing generate`, tests", (2, 20, 200), generate


def in_new_folder(measure: Callable[..., Cost], size: int | str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return measure(size, Path(folder))


def main(scratch: Path) -> None:
    start_up(scratch)
    print()
    print_heading(["Work", "Sizes", "Small", "Usual", "Ten times"])
    for title, sizes, measure in cases(scratch):
        in_new_folder(measure, sizes[0])  # may compile
        cells = [cell(partial(in_new_folder, measure, size)) for size in sizes]
        labels = (f"`{size}`" if isinstance(size, str) else f"{size:,}" for size in sizes)
        print_row([title, "; ".join(labels), *cells])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
