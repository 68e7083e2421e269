"""Time `icuas26-eval judge` on five-UAV bags of 10 and 100 minutes, start-up included."""

import importlib
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "test"))

from arenas import REAL_DATA, REPO, arenas, wander

from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

bags: Any = importlib.import_module("support.bags")  # untyped, like all test code

ROUNDS_BY_MINUTES = {10: 3, 100: 1}
STEP = 0.05
"""Metres between poses: 0.5 m/s at 10 Hz."""
# The UAVs wander with no regard for their links, and neither timeout may end the run.
SETTINGS = ("mission_timeout=86400", "disconnection_timeout=86400", "charging_area=[-1,-1,1,1]")
# A child's peak memory starts from its parent's, so a small process stands in between.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def messages(world: World, seconds: int) -> Iterator[Any]:
    uavs = Settings().uavs
    paths = [wander(world, seed, STEP) for seed in range(len(uavs) + 1)]
    for step in range(seconds * 10):
        time = step / 10
        yield bags.agv(time, (*next(paths[-1])[:2], 0.5))
        yield from (bags.pose(time, uav, next(path)) for uav, path in zip(uavs, paths, strict=False))
        for moment in (time + reading / 50 for reading in range(5)):
            yield from (bags.battery(moment, uav, 90 - 60 * moment / seconds, stamp=1 + moment) for uav in uavs)


def judge(bag: Path, world: str, seconds: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    competition = REAL_DATA / "competition" if REAL_DATA.is_dir() else REPO
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "icuas26_evaluation", "judge", str(bag), "--out", out]
        command += ["--competition", str(competition), "--world", world, *(f"--set={each}" for each in SETTINGS)]
        usage = subprocess.check_output([sys.executable, "-c", METER, *command], cwd=REPO)
        (log,) = Path(out).glob("*.json")
        judged = json.loads(log.read_text())["summary"]["measured_until"]
    if judged < seconds - 1:
        raise RuntimeError(f"only {judged} s of {seconds} s were judged")
    cpu, megabytes = map(float, usage.split())
    return cpu, megabytes


def rows(world: World, storage: str, folder: Path) -> Iterator[str]:
    times = []
    for minutes, rounds in ROUNDS_BY_MINUTES.items():
        seconds = minutes * 60
        bag = bags.write_bag(folder / "bag", messages(world, seconds), storage)
        # The median also drops a first run that had to compile the kernels.
        cpu, megabytes = map(
            statistics.median, zip(*(judge(bag, world.name, seconds) for _ in range(rounds)), strict=True)
        )
        shutil.rmtree(bag)
        times.append(cpu)
        cells = f"{cpu:.1f} s | {seconds / cpu:.0f} | {cpu / times[0]:.1f} | {megabytes:.0f} MB"
        yield f"| `{world.name}` | {storage} | {minutes} min | {cells} |"


def main() -> None:
    print("| World | Bag | Length | CPU time | Times real time | Against 10 min | Peak memory |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for arena in arenas("icuas26_1", "city_1"):
            for storage in ("db3", "mcap"):
                for row in rows(arena.world, storage, Path(folder)):
                    print(row, flush=True)


if __name__ == "__main__":
    main()
