"""`uav-testing judge`."""

from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.rulebooks.output import counted, save_picture, strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.commands.check import check_case
from icuas26_evaluation.rulebooks.uav_testing.drawing import draw_run
from icuas26_evaluation.rulebooks.uav_testing.judging import Approach, judge_log, score_test
from icuas26_evaluation.rulebooks.uav_testing.rules import EDITIONS
from icuas26_evaluation.rulebooks.uav_testing.validity import BrokenRule


@dataclass(frozen=True)
class _ClosestPoint:
    time: float
    position: list[float]
    obstacle: int

    def __str__(self) -> str:
        x, y, z = self.position
        return f"obstacle {self.obstacle} at {self.time:.1f} s, ({x:.1f}, {y:.1f}, {z:.1f})"


@dataclass(frozen=True)
class _LogReport:
    log: str
    min_distance: float
    verdict: str
    points: int
    minutes: float
    closest: _ClosestPoint
    notes: list[str]
    picture: str | None


@dataclass(frozen=True)
class _TestReport:
    test: str
    aerialist: str
    obstacles: int
    valid: bool
    violations: list[BrokenRule]
    runs: list[_LogReport]
    mean_points: float
    mean_minutes: float
    score: float


def run(arguments: Namespace) -> int:
    """Scores one test from the logs of its runs."""
    if arguments.test.suffix.lower() == ".ulg":
        raise InputError(f"{arguments.test}: is a log; give the test first, then its logs")
    case = read_case(arguments.test)
    layout = case.require_obstacles()
    validity = check_case(case, EDITIONS[arguments.year], arguments.mission)
    approaches = [judge_log(layout, log, arguments.aerialist) for log in arguments.logs]

    runs = []
    for log, approach in zip(arguments.logs, approaches, strict=True):
        picture = None
        if arguments.pictures:
            svg = draw_run(f"{log.name} in {case.path.name}", layout, approach)
            picture = str(save_picture(arguments.pictures, log.stem, svg))
        runs.append(_log_report(log, approach, picture))

    report = _TestReport(
        test=str(case.path),
        aerialist=arguments.aerialist,
        obstacles=len(layout),
        valid=validity.valid,
        violations=validity.violations,
        runs=runs,
        mean_points=fmean(each.points for each in runs),
        mean_minutes=fmean(each.minutes for each in runs),
        score=score_test(layout, approaches),
    )
    print(strict_json(asdict(report, dict_factory=_without_absent)) if arguments.json else _text(report))
    return 0


def _log_report(log: Path, approach: Approach, picture: str | None) -> _LogReport:
    return _LogReport(
        log=str(log),
        min_distance=approach.min_distance,
        verdict=approach.verdict,
        points=approach.points,
        minutes=approach.trajectory.minutes,
        closest=_ClosestPoint(approach.time, approach.position.tolist(), approach.obstacle),
        notes=list(approach.trajectory.notes),
        picture=picture,
    )


def _without_absent(fields: list[tuple[str, object]]) -> dict[str, object]:
    return {name: value for name, value in fields if value is not None}


def _text(report: _TestReport) -> str:
    header = "log", "least distance", "verdict", "points", "minutes", "closest"
    rows, remarks = [], []
    for each in report.runs:
        figures = f"{each.min_distance:.3f} m", each.verdict, each.points, f"{each.minutes:.2f}"
        rows.append((each.log, *figures, str(each.closest)))
        remarks += [f"note: {each.log}: {note}" for note in each.notes]
        remarks += [f"picture: {each.picture}"] if each.picture else []
    if not report.valid:
        remarks.append("The test is INVALID, so in a suite it scores 0:")
        remarks += [f"  {violation}" for violation in report.violations]

    terms = f"10 x {report.mean_points:.3g} points / ({report.obstacles}^2 x {report.mean_minutes:.3f} min)"
    basis = f"{counted(report.obstacles, 'obstacle')}, Aerialist {report.aerialist}"
    return "\n".join([table_text(header, rows), f"test score {report.score:.3f} = {terms}; {basis}", *remarks])
