"""`uav-testing check`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from icuas26_evaluation.common.errors import BAD_INPUT, InputError, report_error
from icuas26_evaluation.common.text import counted
from icuas26_evaluation.rulebooks.output import strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import Case, read_case
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.rules import EDITIONS, SAFE_DISTANCE, Edition
from icuas26_evaluation.rulebooks.uav_testing.validity import Validity, check_layout


def run(arguments: Namespace) -> int:
    """Checks every test, and goes on after one that cannot be read."""
    tests, mission = tests_and_mission(arguments)
    edition = EDITIONS[arguments.year]
    checked, errors = [], []
    for path in tests:
        try:
            case = read_case(path)
            checked.append((case, check_case(case, edition, mission)))
        except InputError as error:  # noqa: PERF203
            report_error(error)
            errors.append(str(error))

    if arguments.json:
        reports = [_json(case, validity) for case, validity in checked]
        print(strict_json({"year": edition.name, "tests": reports, "errors": errors}))
    elif checked:
        print("\n".join(_text(case, validity) for case, validity in checked))
        if len(tests) > 1:
            valid = sum(validity.valid for _, validity in checked)
            unread = f"; {len(errors)} could not be read" if errors else ""
            print(f"{valid} of {len(tests)} tests are valid{unread}")
    return BAD_INPUT if errors else 0


def tests_and_mission(arguments: Namespace) -> tuple[list[Path], Path | None]:
    """The mission may stand among the tests."""
    plans = [path for path in arguments.tests if path.suffix.lower() == ".plan"]
    tests = [path for path in arguments.tests if path not in plans]
    plans += [arguments.mission] if arguments.mission else []
    if len(plans) > 1:
        raise InputError(f"{plans[1]}: give one mission, not {len(plans)}")
    if not tests:
        raise InputError(f"{plans[0]}: is a mission; also give the tests")
    if plans:
        read_mission(plans[0])  # a bad one is one message, not one for each test
    return tests, plans[0] if plans else None


def check_case(case: Case, edition: Edition, mission: Path | None = None) -> Validity:
    """Against the given mission, or else the test's own if that can be found."""
    if mission := mission or case.find_mission():
        return check_layout(case.obstacles, edition, read_mission(mission, case.home))
    validity = check_layout(case.obstacles, edition)
    name = case.mission_file
    cause = f"{name} was not found" if name else "the test names no mission"
    validity.notes.append(f"the path was not checked: {cause}; give --mission")
    return validity


def _json(case: Case, validity: Validity) -> object:
    path = None
    if route := validity.route:
        path = {
            "exists": route.length is not None,
            "length": route.length,
            "direct": route.direct_length,
        }
    return {
        "test": str(case.path),
        "obstacles": len(case.obstacles),
        "valid": validity.valid,
        "violations": list(map(asdict, validity.violations)),
        "path": path,
        "notes": validity.notes,
    }


def _text(case: Case, validity: Validity) -> str:
    verdict = "valid" if validity.valid else "INVALID"
    lines = [f"{case.path}: {verdict}, {counted(len(case.obstacles), 'obstacle')}"]
    lines += [f"  {violation}" for violation in validity.violations]
    if (route := validity.route) and route.length is not None:
        lengths = f"{route.length:.1f} m, against {route.direct_length:.1f} m with no obstacles"
        lines.append(f"  a path exists that keeps {SAFE_DISTANCE} m clear: {lengths}")
    return "\n".join(lines + [f"  note: {note}" for note in validity.notes])
