"""`icuas26-eval uav-testing`. Its libraries are an extra, so only `run` imports them."""

import importlib
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from icuas26_evaluation.cli.options import add_json, add_pictures, number_between
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.uav_testing import rules

_EXTRA = ("pyulog", "shapely")


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    check, judge, suite, predict, generate = (
        actions.add_parser(name, help=summary, description=summary)
        for name, summary in (
            ("check", "name each rule that a test breaks"),
            ("judge", "score a test from the PX4 logs of its runs"),
            ("suite", "score and rank test generators"),
            ("predict", "forecast how close PX4-Avoidance comes in each test"),
            ("generate", "search for tests across a mission's path"),
        )
    )
    judge.add_argument("test", type=Path, metavar="TEST.yaml", help="an Aerialist test file")
    judge.add_argument(
        "logs", nargs="+", type=Path, metavar="LOG.ulg", help="one PX4 log for each run"
    )
    _add_suite(suite)
    _add_generate(generate)
    for action in (check, predict):
        action.add_argument(
            "tests", nargs="+", type=Path, metavar="TEST.yaml", help="Aerialist test files"
        )
    for action in (check, judge, predict):
        action.add_argument(
            "--mission", type=Path, metavar="MISSION.plan", help="default: the test's mission_file"
        )
    for action in (check, judge):
        action.add_argument(
            "--year",
            choices=rules.EDITIONS,
            default=str(rules.LATEST.name),
            help="whose rules (default: %(default)s)",
        )
    for action in (judge, suite, generate):
        action.add_argument(
            "--aerialist",
            choices=rules.AERIALIST_VERSIONS,
            default=rules.AERIALIST_VERSIONS[0],
            help="whose distance: later versions subtract 0.125 m and give an overflight 0 "
            "(default: %(default)s)",
        )
    add_pictures(judge)
    for action in actions.choices.values():
        add_json(action)


def run(arguments: Namespace) -> int:
    if missing := [library for library in _EXTRA if find_spec(library) is None]:
        advice = 'in a clone of this package, run: pip install ".[rulebooks]"'
        raise InputError(f"uav-testing needs {' and '.join(missing)}; {advice}")
    command = importlib.import_module(
        f"icuas26_evaluation.rulebooks.uav_testing.commands.{arguments.action}"
    )
    return int(command.run(arguments))


def _add_suite(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folders", nargs="+", type=Path, metavar="DIR", help="each generator's tests and logs"
    )
    parser.add_argument(
        "--year", choices=rules.EDITIONS, help="one scheme (default: 2024 and 2025)"
    )
    parser.add_argument(
        "--similar-below",
        type=number_between(0, 1e6),
        default=rules.DEFAULT_SIMILAR_BELOW,
        metavar="DTW",
        help="2024 and spec: the DTW distance below which two tests are similar "
        "(default: %(default)g, unofficial)",
    )


def _add_generate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    runs = number_between(1, 2000, whole=True)
    add("mission", type=Path, metavar="CASE_STUDY.yaml", help="a case study, or a mission's .plan")
    add(
        "runs",
        nargs="?",
        type=runs,
        metavar="BUDGET",
        help="the most runs; with no --runner, Aerialist flies them",
    )
    add(
        "--out",
        type=Path,
        default=Path("generated_tests"),
        metavar="DIR",
        help="default: %(default)s, or _run2...",
    )

    simulator = parser.add_mutually_exclusive_group().add_argument
    simulator(
        "--runner",
        metavar="COMMAND",
        help="flies one test: gets TEST.yaml and LOG.ulg, and writes the log",
    )
    simulator(
        "--aerialist-python", metavar="PYTHON", help="fly with the Aerialist that this Python has"
    )
    add(
        "--budget",
        type=runs,
        metavar="N",
        help=f"the most runs of the runner (default: {rules.DEFAULT_BUDGET})",
    )
    add(
        "--timeout",
        type=number_between(0.1, 86400),
        default=900,
        metavar="S",
        help="for one run (default: 900)",
    )

    add(
        "--count",
        type=number_between(1, 200, whole=True),
        default=rules.TESTS_JUDGED,
        metavar="N",
        help="the most tests (default: %(default)s)",
    )
    add(
        "--seed",
        type=number_between(0, 1e9, whole=True),
        default=0,
        metavar="N",
        help="the same seed gives the same search (default: 0)",
    )
