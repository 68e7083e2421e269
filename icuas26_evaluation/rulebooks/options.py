"""Command-line options that both rulebooks have."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from icuas26_evaluation.inputs.text import parse_number


def number_between(low: float, high: float, *, whole: bool = False) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            number = parse_number(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None
        if not low <= number <= high or (whole and not number.is_integer()):
            raise ArgumentTypeError(f"must be a {'whole ' if whole else ''}number from {low:g} to {high:g}")
        return int(number) if whole else number

    return parse


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_pictures(parser: ArgumentParser) -> None:
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="write an SVG picture of each flight here")
