"""`uav-testing check`."""

from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path

from icuas26_evaluation.common.errors import InputError, report_error
from icuas26_evaluation.rulebooks.output import counted, strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import Case, read_case
from icuas26_evaluation.rulebooks.uav_testing.commands.arguments import tests_and_mission
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.rules import EDITIONS, SAFE_DISTANCE, Edition
from icuas26_evaluation.rulebooks.uav_testing.validity import BrokenRule, Validity, check_layout


@dataclass(frozen=True)
class _PathReport:
    exists: bool
    length: float | None
    direct: float


@dataclass(frozen=True)
class _CheckReport:
    test: str
    obstacles: int
    valid: bool
    violations: list[BrokenRule]
    path: _PathReport | None
    notes: list[str]


def run(arguments: Namespace) -> int:
    """Checks every test, and goes on after one that cannot be read."""
    tests, mission = tests_and_mission(arguments)
    status, reports, errors = 0, [], []
    for path in tests:
        try:
            reports.append(_report(read_case(path), EDITIONS[arguments.year], mission))
        except InputError as error:  # noqa: PERF203
            status = report_error(error)
            errors.append(str(error))

    if arguments.json:
        print(strict_json({"year": arguments.year, "tests": list(map(asdict, reports)), "errors": errors}))
    elif reports:
        print("\n".join(map(_text, reports)))
        if len(tests) > 1:
            unread = f"; {len(errors)} could not be read" if errors else ""
            print(f"{sum(report.valid for report in reports)} of {len(tests)} tests are valid{unread}")
    return status


def check_case(case: Case, edition: Edition, mission: Path | None = None) -> Validity:
    """Against the given mission, or else the test's own if that can be found."""
    mission = mission or case.find_mission()
    return check_layout(case.obstacles, edition, read_mission(mission, case.home) if mission else None)


def _report(case: Case, edition: Edition, mission: Path | None) -> _CheckReport:
    validity = check_case(case, edition, mission)
    path, notes = None, validity.notes
    if route := validity.route:
        path = _PathReport(route.length is not None, route.length, route.direct_length)
    else:
        missing = f"{case.mission_file} was not found" if case.mission_file else "the test names no mission"
        notes = [*notes, f"the path was not checked: {missing}; give --mission"]
    return _CheckReport(str(case.path), len(case.obstacles), validity.valid, validity.violations, path, notes)


def _text(report: _CheckReport) -> str:
    verdict = "valid" if report.valid else "INVALID"
    lines = [f"{report.test}: {verdict}, {counted(report.obstacles, 'obstacle')}"]
    lines += [f"  {violation}" for violation in report.violations]
    if (path := report.path) and path.exists:
        lengths = f"{path.length:.1f} m, against {path.direct:.1f} m with no obstacles"
        lines.append(f"  a path exists that keeps {SAFE_DISTANCE} m clear: {lengths}")
    return "\n".join(lines + [f"  note: {note}" for note in report.notes])
