"""`uav-testing judge`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.common.text import counted
from icuas26_evaluation.rulebooks.output import save_picture, strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.commands.check import check_case
from icuas26_evaluation.rulebooks.uav_testing.drawing import draw_run
from icuas26_evaluation.rulebooks.uav_testing.judging import (
    ClosestApproach,
    judge_log,
    mean_minutes,
    mean_points,
    score_test,
)
from icuas26_evaluation.rulebooks.uav_testing.rules import EDITIONS
from icuas26_evaluation.rulebooks.uav_testing.validity import Validity

_HEADER = "log", "least distance", "verdict", "points", "minutes", "closest"


@dataclass(frozen=True)
class _JudgedLog:
    path: Path
    approach: ClosestApproach
    picture: Path | None


def run(arguments: Namespace) -> int:
    """Scores one test from the logs of its runs."""
    if arguments.test.suffix.lower() == ".ulg":
        raise InputError(f"{arguments.test}: is a log; give the test first, then its logs")
    case = read_case(arguments.test)
    layout = case.require_obstacles()
    validity = check_case(case, EDITIONS[arguments.year], arguments.mission)
    approaches = [judge_log(layout, log, arguments.aerialist) for log in arguments.logs]

    logs = []
    for log, approach in zip(arguments.logs, approaches, strict=True):
        picture = None
        if arguments.pictures:
            svg = draw_run(f"{log.name} in {case.path.name}", layout, approach)
            picture = save_picture(arguments.pictures, log.stem, svg)
        logs.append(_JudgedLog(log, approach, picture))

    score = score_test(layout, approaches)
    if arguments.json:
        values = {
            "test": str(case.path),
            "aerialist": arguments.aerialist,
            "obstacles": len(layout),
            "valid": validity.valid,
            "violations": list(map(asdict, validity.violations)),
            "runs": list(map(_json, logs)),
            "mean_points": mean_points(approaches),
            "mean_minutes": mean_minutes(approaches),
            "score": score,
        }
        print(strict_json(values))
    else:
        divisor = f"{len(layout)}^2 x {mean_minutes(approaches):.3f} min"
        terms = f"10 x {mean_points(approaches):.3g} points / ({divisor})"
        basis = f"{counted(len(layout), 'obstacle')}, Aerialist {arguments.aerialist}"
        print(table_text(_HEADER, map(_row, logs)))
        print(f"test score {score:.3f} = {terms}; {basis}", *_remarks(logs, validity), sep="\n")
    return 0


def _json(log: _JudgedLog) -> object:
    run = log.approach
    values = {
        "log": str(log.path),
        "min_distance": run.min_distance,
        "verdict": run.verdict,
        "points": run.points,
        "minutes": run.trajectory.minutes,
        "closest": {"time": run.time, "position": run.position.tolist(), "obstacle": run.obstacle},
        "notes": run.trajectory.notes,
    }
    return values | {"picture": str(log.picture)} if log.picture else values


def _row(log: _JudgedLog) -> tuple[object, ...]:
    run = log.approach
    x, y, z = run.position
    closest = f"obstacle {run.obstacle} at {run.time:.1f} s, ({x:.1f}, {y:.1f}, {z:.1f})"
    minutes = f"{run.trajectory.minutes:.2f}"
    return log.path, f"{run.min_distance:.3f} m", run.verdict, run.points, minutes, closest


def _remarks(logs: list[_JudgedLog], validity: Validity) -> Iterator[str]:
    for log in logs:
        yield from (f"note: {log.path}: {note}" for note in log.approach.trajectory.notes)
        if log.picture:
            yield f"picture: {log.picture}"
    if not validity.valid:
        yield "The test is INVALID, so in a suite it scores 0:"
        yield from (f"  {violation}" for violation in validity.violations)
