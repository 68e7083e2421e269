"""How often the verdict agrees with what happened in Gazebo.

Usage: simulator_agreement.py [DATA]
"""

import csv
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from arenas import REAL_DATA

from icuas26_evaluation import Run
from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.samples import (
    POSE,
    Batch,
    Column,
    Sample,
    Tick,
    battery_sample,
    pose_sample,
    sample_array,
)
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.referee import OfflineReferee
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles, find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import World

SURE_FALL = 4.0
"""A drop that hits the ground at over 3 m/s and under this shows as under 3 m/s between poses."""
CRASHES = ("flipped", "dropped", "landed_outside")


@dataclass(frozen=True)
class Fault:
    """What is done to a flight's samples. Times are in seconds and lengths in metres."""

    name: str = "None"
    delay: float = 0.0
    jitter: float = 0.0
    noise: float = 0.0
    lost_share: float = 0.0
    stamped: bool = True
    oriented: bool = True

    def applied(self, samples: Floats) -> Floats:
        chance, samples = np.random.default_rng(1), samples.copy()
        poses = samples[:, Column.KIND] == POSE
        samples[:, Column.ARRIVAL] += self.delay + chance.uniform(0, self.jitter, len(samples))
        samples[poses, Column.POSITION] += chance.normal(0, self.noise, (poses.sum(), 3))
        if not self.oriented:
            samples[poses, Column.ORIENTATION] = np.nan
        if not self.stamped:
            samples[~poses, Column.STAMP] = 0
        kept = samples[~poses | (chance.random(len(samples)) >= self.lost_share)]
        in_order: Floats = kept.take(np.argsort(kept[:, Column.ARRIVAL], kind="stable"), axis=0)
        return in_order


FAULTS = (
    Fault(),
    Fault("Ticks shifted by 0.13 s", delay=0.13),
    Fault("Arrivals late by up to 30 ms", jitter=0.03),
    Fault("One pose in 20 lost", lost_share=0.05),
    Fault("Noise of 2 mm", noise=0.002),
    Fault("No orientation", oriented=False),
    Fault("Wall time alone", stamped=False),
)


@dataclass(frozen=True)
class Truth:
    """What the simulator's own state and contacts say of a flight."""

    flight: Path
    outcome: str
    real_time_factor: float
    impact: float

    @property
    def group(self) -> str:
        if self.outcome == "dropped" and self.impact <= SURE_FALL:
            return f"{self.outcome}, under 4 m/s"
        return self.outcome


def truths(data: Path) -> Iterator[Truth]:
    for folder in (data / "gazebo", data / "gazebo_close"):
        with (folder / "truth.csv").open() as file:
            for row in csv.DictReader(file):
                impact = float(row["hardest_floor_or_pad_impact_mps"] or 0)
                yield Truth(
                    folder / f"{row['flight']}.csv", row["truth"], float(row["rtf"]), impact
                )


def judge_flight(data: Path, truth: Truth, fault: Fault = FAULTS[0]) -> Run:
    """As the live referee would hear it: poses on wall time, batteries on the simulator's."""
    with truth.flight.open() as file:
        rows = list(csv.reader(file))[1:]
    settings = Settings(world="icuas26_1", num_robots=len({row[1] for row in rows}))
    samples: list[Sample] = []
    for time, name, *pose in rows:
        agent, (x, y, z, qx, qy, qz, qw) = settings.uavs.index(name), map(float, pose)
        samples.append(pose_sample(float(time), agent, (x, y, z), orientation=(qx, qy, qz, qw)))
        stamp = float(time) * truth.real_time_factor
        samples.append(battery_sample(float(time), agent, 90.0, stamp=stamp))
    files, world = _world(data)
    origin = Origin(truth.flight.stem, truth.flight.stem, "2026-01-01T00:00:00")
    header = run_header(settings, files, world, Scoring(), origin)
    referee = OfflineReferee(header, settings, files, world, write=False)
    for tick in _ticks(fault.applied(sample_array(samples)), settings.eval_rate):
        referee.step(tick)
    return referee.finish()


@cache
def _world(data: Path) -> tuple[WorldFiles, World]:
    settings = Settings(world="icuas26_1", competition_dir=str(data / "competition"))
    files = find_world_files(settings)
    return files, load_world(files, settings)


def _ticks(table: Floats, rate: float) -> Iterator[Tick]:
    numbers = np.ceil(table[:, Column.ARRIVAL] * rate - 1e-7)
    for number in range(int(numbers[-1]) + 1):
        yield Tick(number / rate, Batch(number / rate, table[numbers == number], fresh=number == 0))


def errors(data: Path, fault: Fault) -> Counter[str]:
    """How often each kind of error is made."""
    found: Counter[str] = Counter()
    for truth in truths(data):
        verdict = judge_flight(data, truth, fault).verdict
        if truth.outcome in CRASHES:
            found["Crashes not void"] += verdict.status != "void"
        else:
            found["Others not valid"] += not verdict.valid
            found["Touches missed"] += truth.outcome != "clean" and not verdict.touches
            found["False touches"] += truth.outcome == "clean" and bool(verdict.touches)
    return found


def main(data: Path) -> None:
    counts: dict[str, Counter[str]] = {}
    for truth in truths(data):
        verdict = judge_flight(data, truth).verdict
        result = "valid, with a touch" if verdict.valid and verdict.touches else verdict.status
        counts.setdefault(truth.group, Counter())[result] += 1
    columns = ("void", "valid, with a touch", "valid", "review", "no_start")
    print("| What happened | Flights |", " | ".join(columns), "|")
    for group, results in sorted(counts.items()):
        cells = " | ".join(str(results[column]) for column in columns)
        print(f"| {group} | {results.total()} | {cells} |")
    kinds = ("Crashes not void", "Others not valid", "Touches missed", "False touches")
    print("\n| Fault |", " | ".join(kinds), "|")
    for fault in FAULTS:
        found = errors(data, fault)
        print(f"| {fault.name} |", " | ".join(str(found[kind]) for kind in kinds), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else REAL_DATA)
