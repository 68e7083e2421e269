"""The options with which commands take settings."""

import argparse
from pathlib import Path

from icuas26_evaluation.settings.layers import Given, from_assignments


def add_settings_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--competition", metavar="DIR", help="the package that holds worlds/ and config/")
    parser.add_argument("--world", metavar="NAME", help="the world's name, such as icuas26_1 or empty")
    parser.add_argument("--params", metavar="FILE", type=Path, help="a file like config/eval_params.yaml")
    parser.add_argument("--set", metavar="KEY=VALUE", action="append", default=[], help="one setting; may be repeated")


def given_settings(arguments: argparse.Namespace) -> list[Given]:
    """The explicit arguments: the last layer of settings. `--params` is not among them."""
    named = [
        Given("competition_dir", arguments.competition, "--competition"),
        Given("world", arguments.world, "--world"),
    ]
    return [each for each in named if each.raw is not None] + from_assignments(arguments.set)
