"""Options that several commands have."""

import argparse
from collections.abc import Callable
from pathlib import Path

from icuas26_evaluation.common.values import as_number
from icuas26_evaluation.settings.layers import RawSetting, from_assignments


def add_settings_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--competition", metavar="DIR", help="the package that holds worlds/ and config/")
    add("--world", metavar="NAME", help="the world's name, such as icuas26_1 or empty")
    add(
        "--params",
        metavar="FILE",
        type=Path,
        help="settings from a file like config/eval_params.yaml",
    )
    add(
        "--set", metavar="KEY=VALUE", action="append", default=[], help="a setting; may be repeated"
    )


def given_settings(arguments: argparse.Namespace) -> list[RawSetting]:
    """The explicit arguments: the last layer of settings. `--params` is not among them."""
    named = [
        RawSetting("competition_dir", arguments.competition, "--competition"),
        RawSetting("world", arguments.world, "--world"),
    ]
    given = [setting for setting in named if setting.raw is not None]
    return given + from_assignments(arguments.set)


def number_between(low: float, high: float, *, whole: bool = False) -> Callable[[str], float]:
    """The `type` of an option that takes a number."""

    def parse(text: str) -> float:
        try:
            return as_number(text, low, high, whole=whole)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse


def add_results_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", type=Path, help="the results folder, with its subfolders"
    )


def add_scoring(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scoring", metavar="FILE", default="", help="a file like config/scoring.yaml"
    )


def add_reveal(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reveal", action="store_true", help="write the jury's copy, which shows markers and pads"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_workers(parser: argparse.ArgumentParser) -> None:
    add, whole = parser.add_argument, number_between(1, 1024, whole=True)
    add("--workers", type=whole, metavar="N", help="jobs at a time (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run the jobs on this Dask cluster")


def add_pictures(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pictures", type=Path, metavar="DIR", help="write an SVG picture of each flight here"
    )
