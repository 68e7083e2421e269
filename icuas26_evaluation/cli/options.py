"""Options that several commands have."""

import argparse
from collections.abc import Callable
from pathlib import Path

from icuas26_evaluation.common.values import as_number
from icuas26_evaluation.settings.layers import RawSetting, from_assignments


def add_settings_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--competition", metavar="DIR", help="the package that holds worlds/ and config/")
    parser.add_argument("--world", metavar="NAME", help="the world's name, such as icuas26_1 or empty")
    parser.add_argument("--params", metavar="FILE", type=Path, help="a file like config/eval_params.yaml")
    parser.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="one setting; may be repeated")


def given_settings(arguments: argparse.Namespace) -> list[RawSetting]:
    """The explicit arguments: the last layer of settings. `--params` is not among them."""
    named = [
        RawSetting("competition_dir", arguments.competition, "--competition"),
        RawSetting("world", arguments.world, "--world"),
    ]
    return [each for each in named if each.raw is not None] + from_assignments(arguments.set)


def number_between(low: float, high: float, *, whole: bool = False) -> Callable[[str], float]:
    """The `type` of an option that takes a number."""

    def parse(text: str) -> float:
        try:
            return as_number(text, low, high, whole=whole)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse


def add_scoring(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scoring", metavar="FILE", default="", help="the weights (default: config/scoring.yaml)")


def add_reveal(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reveal", action="store_true", help="write the jury's copy, which shows markers and pads")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_workers(parser: argparse.ArgumentParser) -> None:
    whole = number_between(1, 1024, whole=True)
    parser.add_argument("--workers", type=whole, metavar="N", help="jobs at a time (default: one for each core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run the jobs on this Dask cluster")


def add_pictures(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="write an SVG picture of each flight here")
