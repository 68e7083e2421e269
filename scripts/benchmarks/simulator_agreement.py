"""How often the verdict agrees with what happened in Gazebo. Usage: simulator_agreement.py [DATA]"""

import csv
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from icuas26_evaluation import Run
from icuas26_evaluation.edges.samples import BATTERY, POSE, Batch, Sample, Tick, sample, sample_array
from icuas26_evaluation.judging.referee import OfflineReferee
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.results.header import run_header
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles, find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import World

SURE_FALL = 4.0
"""A drop that hits the ground faster than this, in m/s, must be void. Between 3 and 4 either verdict is fair."""


@dataclass(frozen=True)
class Truth:
    """What the simulator's own state and contacts say of a flight."""

    flight: str
    outcome: str
    real_time_factor: float
    impact: float

    @property
    def group(self) -> str:
        return (
            f"{self.outcome}, under 4 m/s" if self.outcome == "dropped" and self.impact <= SURE_FALL else self.outcome
        )


def truths(data: Path) -> list[Truth]:
    with (data / "gazebo" / "truth.csv").open() as file:
        return [
            Truth(row["flight"], row["truth"], float(row["rtf"]), float(row["hardest_floor_or_pad_impact_mps"] or 0))
            for row in csv.DictReader(file)
        ]


def judge_flight(data: Path, truth: Truth, *, stamped: bool = True) -> Run:
    """As the live referee would hear it: poses on wall time, and batteries that carry the simulator's."""
    with (data / "gazebo" / f"{truth.flight}.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    settings = Settings(world="icuas26_1", num_robots=len({row[1] for row in rows}))
    samples: list[Sample] = []
    for time, name, *pose in rows:
        agent, (x, y, z, qx, qy, qz, qw) = settings.uavs.index(name), map(float, pose)
        samples.append(sample(float(time), POSE, agent, (x, y, z), (qx, qy, qz, qw)))
        stamp = stamped * (1 + float(time) * truth.real_time_factor)
        samples.append(sample(float(time), BATTERY, agent, (90.0, stamp, 0.0)))
    files, world = _world(data)
    header = run_header(settings, files, world, Scoring(), Origin(truth.flight, truth.flight, "2026-01-01T00:00:00"))
    referee = OfflineReferee(header, settings, files, world, write=False)
    for tick in _ticks(sorted(samples), settings.eval_rate):
        referee.step(tick)
    return referee.finish()


@cache
def _world(data: Path) -> tuple[WorldFiles, World]:
    settings = Settings(world="icuas26_1", competition_dir=str(data / "competition"))
    files = find_world_files(settings)
    return files, load_world(files, settings)


def _ticks(samples: list[Sample], rate: float) -> Iterator[Tick]:
    table = sample_array(samples)
    numbers = np.ceil(table[:, 0] * rate - 1e-7)
    for number in range(int(numbers[-1]) + 1):
        yield Tick(number / rate, Batch(number / rate, table[numbers == number], fresh=number == 0))


def main(data: Path) -> None:
    counts: dict[str, Counter[str]] = {}
    for truth in truths(data):
        verdict = judge_flight(data, truth).verdict
        result = f"{verdict.status}, with a touch" if verdict.valid and verdict.touches else verdict.status
        counts.setdefault(truth.group, Counter())[result] += 1
    columns = ("void", "valid, with a touch", "valid", "review", "no_start")
    print("| What happened | Flights |", " | ".join(columns), "|")
    for group, results in sorted(counts.items()):
        print(f"| {group} | {results.total()} |", " | ".join(str(results[each]) for each in columns), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[3] / "shared" / "data")
