"""`uav-testing check`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from icuas26_evaluation.errors import InputError, report_error
from icuas26_evaluation.rulebooks.output import counted, strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import Case, read_case
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.rules import EDITIONS, SAFE_DISTANCE, Edition
from icuas26_evaluation.rulebooks.uav_testing.validity import Validity, check_layout


def run(arguments: Namespace) -> int:
    plans = [path for path in arguments.tests if path.suffix.lower() == ".plan"]
    tests = [path for path in arguments.tests if path not in plans]
    plans += [arguments.mission] if arguments.mission else []
    if len(plans) > 1:
        raise InputError(f"{plans[1]}: give one mission, not {len(plans)}")
    if not tests:
        raise InputError(f"{plans[0]}: is a mission; also give the tests to check against it")
    if plans:
        read_mission(plans[0])  # a bad one is one message, not one for each test
    status, reports, errors = 0, [], []
    for path in tests:
        try:
            reports.append(_report(read_case(path), EDITIONS[arguments.year], plans[0] if plans else None))
        except InputError as error:  # noqa: PERF203
            status = report_error(error)
            errors.append(str(error))
    if arguments.json:
        print(strict_json({"year": arguments.year, "tests": reports, "errors": errors}))
    elif reports:
        print("\n".join(map(_text, reports)))
        if len(tests) > 1:
            unread = f"; {len(errors)} could not be read" if errors else ""
            print(f"{sum(report['valid'] for report in reports)} of {len(tests)} tests are valid{unread}")
    return status


def check_case(case: Case, edition: Edition, mission: Path | None = None) -> Validity:
    """Against the given mission, or else the test's own if that can be found."""
    mission = mission or case.find_mission()
    return check_layout(case.obstacles, edition, read_mission(mission, case.home) if mission else None)


def _report(case: Case, edition: Edition, mission: Path | None) -> dict[str, Any]:
    validity = check_case(case, edition, mission)
    route = validity.route
    missing = f"{case.mission_file} was not found" if case.mission_file else "the test names no mission"
    return {
        "test": str(case.path),
        "obstacles": len(case.obstacles),
        "valid": validity.valid,
        "violations": [asdict(violation) for violation in validity.violations],
        "path": route and {"exists": route.length is not None, "length": route.length, "direct": route.direct_length},
        "notes": validity.notes + ([] if route else [f"the path was not checked: {missing}; give --mission"]),
    }


def _text(report: dict[str, Any]) -> str:
    verdict = "valid" if report["valid"] else "INVALID"
    lines = [f"{report['test']}: {verdict}, {counted(report['obstacles'], 'obstacle')}"]
    lines += [f"  {violation['rule']}: {violation['message']}" for violation in report["violations"]]
    if (path := report["path"]) and path["exists"]:
        lengths = f"{path['length']:.1f} m, against {path['direct']:.1f} m with no obstacles"
        lines.append(f"  a path exists that keeps {SAFE_DISTANCE} m clear: {lengths}")
    return "\n".join(lines + [f"  note: {note}" for note in report["notes"]])
