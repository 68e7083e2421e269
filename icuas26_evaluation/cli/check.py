"""`icuas26-eval check`: the settings, files and topics of a run, before it starts."""

import argparse
import os

from icuas26_evaluation.cli.options import add_settings_options, given_settings
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings.layers import resolve

MIN_LISTEN, MAX_LISTEN = 1.0, 600.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings_options(parser)
    parser.add_argument(
        "--listen",
        metavar="SECONDS",
        type=float,
        default=6.0,
        help="how long to listen to the topics (default: 6)",
    )
    parser.add_argument(
        "--files-only", action="store_true", help="leave the topics out, as without ROS"
    )


def run(arguments: argparse.Namespace) -> int:
    if not MIN_LISTEN <= arguments.listen <= MAX_LISTEN:
        limits = f"{MIN_LISTEN:g} to {MAX_LISTEN:g} seconds"
        raise InputError(f"--listen: {arguments.listen:g} is outside {limits}")
    explicit = given_settings(arguments)
    resolved = resolve(arguments.params, os.environ, explicit)

    from icuas26_evaluation.nodes.check.checklist import print_checks

    return print_checks(resolved, explicit, None if arguments.files_only else arguments.listen)
