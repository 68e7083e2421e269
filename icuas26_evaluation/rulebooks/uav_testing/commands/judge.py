"""`uav-testing judge`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.rulebooks.output import counted, save_picture, strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.commands.check import check_case
from icuas26_evaluation.rulebooks.uav_testing.drawing import draw_run
from icuas26_evaluation.rulebooks.uav_testing.judging import Approach, judge_log, score_test
from icuas26_evaluation.rulebooks.uav_testing.rules import EDITIONS
from icuas26_evaluation.terminal import table_text


def run(arguments: Namespace) -> int:
    if arguments.test.suffix.lower() == ".ulg":
        raise InputError(f"{arguments.test}: is a log; give the test first, then its logs")
    case = read_case(arguments.test)
    if not case.obstacles:
        raise InputError(f"{case.path}: has no obstacles under simulation, so there is no distance to measure")
    validity = check_case(case, EDITIONS[arguments.year], arguments.mission)
    runs = [judge_log(case.obstacles, log, arguments.aerialist) for log in arguments.logs]
    described = [_describe(log, run) for log, run in zip(arguments.logs, runs, strict=True)]
    if arguments.pictures:
        for log, run, description in zip(arguments.logs, runs, described, strict=True):
            svg = draw_run(f"{log.name} in {case.path.name}", case.obstacles, run)
            description["picture"] = str(save_picture(arguments.pictures, log.stem, svg))
    report = {
        "test": str(case.path),
        "aerialist": arguments.aerialist,
        "obstacles": len(case.obstacles),
        "valid": validity.valid,
        "violations": [asdict(violation) for violation in validity.violations],
        "runs": described,
        "mean_points": fmean(run.points for run in runs),
        "mean_minutes": fmean(run.trajectory.minutes for run in runs),
        "score": score_test(case.obstacles, runs),
    }
    print(strict_json(report) if arguments.json else _text(report))
    return 0


def _describe(log: Path, run: Approach) -> dict[str, Any]:
    return {
        "log": str(log),
        "min_distance": run.min_distance,
        "verdict": run.verdict,
        "points": run.points,
        "minutes": run.trajectory.minutes,
        "closest": {"time": run.time, "position": run.position.tolist(), "obstacle": run.obstacle},
        "notes": list(run.trajectory.notes),
    }


def _text(report: dict[str, Any]) -> str:
    header = "log", "least distance", "verdict", "points", "minutes", "closest"
    rows, remarks = [], []
    for run in report["runs"]:
        where = "obstacle {obstacle} at {time:.1f} s, ({position[0]:.1f}, {position[1]:.1f}, {position[2]:.1f})"
        figures = f"{run['min_distance']:.3f} m", run["verdict"], run["points"], f"{run['minutes']:.2f}"
        rows.append((run["log"], *figures, where.format(**run["closest"])))
        remarks += [f"note: {run['log']}: {note}" for note in run["notes"]]
        remarks += [f"picture: {run['picture']}"] if "picture" in run else []
    if not report["valid"]:
        remarks.append("The test is INVALID, so in a suite it scores 0:")
        remarks += [f"  {violation['rule']}: {violation['message']}" for violation in report["violations"]]
    terms = f"10 x {report['mean_points']:.3g} points / ({report['obstacles']}^2 x {report['mean_minutes']:.3f} min)"
    basis = f"{counted(report['obstacles'], 'obstacle')}, Aerialist {report['aerialist']}"
    return "\n".join([table_text(header, rows), f"test score {report['score']:.3f} = {terms}; {basis}", *remarks])
