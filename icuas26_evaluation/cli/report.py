"""`icuas26-eval report`: JSON logs to HTML reports."""

import argparse
import os
from pathlib import Path

from icuas26_evaluation.cli.options import add_reveal
from icuas26_evaluation.common.errors import InputError, report_error, warn
from icuas26_evaluation.common.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "logs",
        metavar="LOG.json",
        nargs="+",
        type=Path,
        help="JSON logs, each with its recording beside it",
    )
    add("--out", metavar="PATH", help="a folder, or one report's file (default: beside the log)")
    add_reveal(parser)


def run(arguments: argparse.Namespace) -> int:
    from icuas26_evaluation.report.writing import write_report

    status = 0
    for log, out in zip(arguments.logs, _outputs(arguments.logs, arguments.out), strict=True):
        try:
            written = write_report(log, out, reveal=arguments.reveal)
        except InputError as error:
            status = report_error(printable(error))
            continue
        warn(*(f"{log}: {warning}" for warning in written.warnings))
        print(printable(f"Report: {written.path}"), flush=True)
    if arguments.reveal and not status:
        print("The jury's copy shows where the markers and pads are. Do not pass it on.")
    return status


def _outputs(logs: list[Path], out: str | None) -> list[Path | None]:
    if not out:
        return [None for _ in logs]
    is_folder = out.endswith(os.sep) or os.path.isdir(out)  # noqa: PTH112 - never raises
    paths: list[Path | None] = [
        Path(out, f"{log.stem}.html") if is_folder else Path(out) for log in logs
    ]
    if len(set(paths)) < len(paths):
        uses = "takes the report of one log, or is a folder for logs with different names"
        raise InputError(f"{out}: --out {uses}")
    return paths
