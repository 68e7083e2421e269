"""What `check` and `predict` are given."""

from argparse import Namespace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission


def tests_and_mission(arguments: Namespace) -> tuple[list[Path], Path | None]:
    """The mission may stand among the tests."""
    plans = [path for path in arguments.tests if path.suffix.lower() == ".plan"]
    tests = [path for path in arguments.tests if path not in plans]
    plans += [arguments.mission] if arguments.mission else []
    if len(plans) > 1:
        raise InputError(f"{plans[1]}: give one mission, not {len(plans)}")
    if not tests:
        raise InputError(f"{plans[0]}: is a mission; also give the tests")
    if not plans:
        return tests, None

    read_mission(plans[0])  # a bad one is one message, not one for each test
    return tests, plans[0]
