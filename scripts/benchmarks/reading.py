"""Time reading every kind of file into ticks, and writing a recording. Judging is left out."""

import importlib
import statistics
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "test"))

import numpy as np

from icuas26_evaluation.judging.offline import judge_file
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.sources.opening import open_source
from icuas26_evaluation.sources.request import Request

bags: Any = importlib.import_module("support.bags")  # untyped, like all test code

SECONDS, ROUNDS = 600, 5
UAVS = Settings().uavs


def places() -> Iterator[tuple[float, dict[str, list[float]]]]:
    """The UAVs drift at random, each at a height of its own, and are seen at 10 Hz."""
    walks = np.random.RandomState(0).normal(0, 0.005, (SECONDS * 10, len(UAVS), 3)).cumsum(axis=0)
    walks[:, :, 2] += 2 + 2 * np.arange(len(UAVS))
    for step, positions in enumerate(walks.tolist()):
        yield step / 10, dict(zip(UAVS, positions, strict=True))


def simulated() -> Iterator[Any]:
    for now, where in places():
        yield from (bags.pose(now, uav, position) for uav, position in where.items())
        for moment in (now + reading / 50 for reading in range(5)):
            battery = bags.battery(moment, UAVS[0], 90 - moment / 10, stamp=moment)
            yield from (battery._replace(topic=f"/{uav}/battery_status") for uav in UAVS)


def motion_capture() -> Iterator[Any]:
    for now, where in places():
        links = [("world", uav, position) for uav, position in where.items()]
        both = bags.named_poses(now, where), bags.tf(now, *links)
        yield from (sent._replace(time=now + frame / 100) for frame in range(10) for sent in both)


def write_table(path: Path) -> Path:
    rows = (
        f"{now},{uav},{x:.4f},{y:.4f},{z:.4f},0,0,0,1,{90 - now / 10:.2f}\n"
        for now, where in places()
        for uav, (x, y, z) in where.items()
    )
    path.write_text("t,agent,x,y,z,qx,qy,qz,qw,battery\n" + "".join(rows))
    return path


def request(**settings: object) -> Request:
    settings = {"world": "empty", "mission_timeout": 86400} | settings
    return Request(None, {}, from_mapping(settings, "the benchmark"))


def read(path: Path) -> None:
    deque(open_source(path, request()).ticks, maxlen=0)


def cpu_time(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def show(title: str, times: list[float]) -> None:
    spread = f"{min(times):.2f} to {max(times):.2f} s"
    print(f"| {title} | {statistics.median(times):.2f} s | {spread} |", flush=True)


def main(folder: Path) -> None:
    print("| Work | CPU time | Range |\n|---|--:|--:|")
    messages = list(simulated())
    mcap = bags.write_bag(folder / "mcap", messages, "mcap")
    judge = partial(judge_file, mcap, write=True)
    recording = judge(request(results_dir=folder / "out")).paths["Recording"]
    files = {
        "an MCAP bag": mcap,
        "a db3 bag": bags.write_bag(folder / "db3", messages),
        "an MCAP bag of `/poses` and `/tf` at 100 Hz": bags.write_bag(
            folder / "mocap", motion_capture(), "mcap"
        ),
        "a table with orientations and batteries": write_table(folder / "table.csv"),
        "our recording": recording,
    }
    del messages
    for title, path in files.items():
        show(f"Reading {title}", [cpu_time(partial(read, path)) for _ in range(ROUNDS)])
    with_it = partial(judge, request(results_dir=folder / "out", record=True))
    without = partial(judge, request(results_dir=folder / "out", record=False))
    added = [cpu_time(with_it) - cpu_time(without) for _ in range(ROUNDS)]
    show("What `record` adds to judging", added)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
