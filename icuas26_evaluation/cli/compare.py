"""`icuas26-eval compare`: folders of runs to means, paired differences, CSV files and plots."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path

from icuas26_evaluation.cli.options import add_json, add_scoring
from icuas26_evaluation.common.errors import InputError, warn
from icuas26_evaluation.common.text import printable


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folders",
        nargs="+",
        metavar="DIR",
        type=Path,
        help="runs of bench, Gazebo or hardware, with subfolders",
    )
    add(
        "--out",
        metavar="DIR",
        type=Path,
        help="for the CSV files and plots (default: comparison in the first DIR)",
    )
    add(
        "--baseline",
        metavar="NAME",
        help="what the others are measured against (default: relay, or else the first)",
    )
    add(
        "--by",
        choices=("team", "folder"),
        default="team",
        help="what is compared (default: teams and algorithms)",
    )
    for option, metavar, meaning in (
        ("--metric", "MODULE:FUNCTION", "a metric of your own, worked out from a run's arrays"),
        ("--label", "NAME=TEXT", "what the tables and plots call a contender"),
    ):
        add(
            option, metavar=metavar, action="append", default=[], help=f"{meaning}; may be repeated"
        )
    add_scoring(parser)
    add_json(parser)


def run(arguments: Namespace) -> int:
    for folder in arguments.folders:
        if not os.path.isdir(folder):  # noqa: PTH112 - never raises
            raise InputError(f"{folder}: not a folder")

    from icuas26_evaluation.practice.compare.comparison import compare
    from icuas26_evaluation.practice.compare.gathering import gather
    from icuas26_evaluation.practice.compare.latex import write_latex
    from icuas26_evaluation.practice.compare.metrics import load_metrics
    from icuas26_evaluation.practice.compare.plots import write_plots
    from icuas26_evaluation.practice.compare.tables import comparison_json, write_tables
    from icuas26_evaluation.practice.compare.terminal_form import comparison_lines

    with redirect_stdout(sys.stderr):  # what a user's metric prints would spoil the JSON
        own, by_folder = load_metrics(arguments.metric), arguments.by == "folder"
        gathered = gather(
            arguments.folders, arguments.scoring, own, arguments.label, by_folder=by_folder
        )
    comparison = compare(gathered, arguments.baseline)
    out = arguments.out or arguments.folders[0] / "comparison"
    tables = write_tables(out, comparison)
    plots, not_drawn = write_plots(out, comparison)
    files = [*tables, write_latex(out, comparison), *plots]
    if arguments.json:
        print(comparison_json(comparison, files), flush=True)
    else:
        print(*comparison_lines(comparison), sep="\n")
        print(printable(f"In {out}: {', '.join(path.name for path in files)}"), flush=True)
    warn(*comparison.warnings, *not_drawn)
    return 0
