"""`icuas26-eval report`: JSON logs to HTML reports."""

import argparse
import os
import sys
from pathlib import Path

from icuas26_evaluation.cli.options import add_reveal
from icuas26_evaluation.common.errors import InputError, report_error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", metavar="LOG.json", nargs="+", type=Path, help="its recording is looked for beside it")
    parser.add_argument("--out", metavar="PATH", help="a folder, or one report's file (default: beside the log)")
    add_reveal(parser)


def run(arguments: argparse.Namespace) -> int:
    from icuas26_evaluation.common.text import printable
    from icuas26_evaluation.report.writing import write_report

    out = Path(arguments.out) if arguments.out else None
    is_folder = bool(out) and (arguments.out.endswith(os.sep) or os.path.isdir(arguments.out))  # noqa: PTH112
    names = {path.stem if is_folder else "" for path in arguments.logs}
    if out and len(names) < len(arguments.logs):
        raise InputError(f"{out}: --out takes the report of one log, or is a folder for logs with different names")
    status = 0
    for path in arguments.logs:
        try:
            written = write_report(
                path, out / f"{path.stem}.html" if out and is_folder else out, reveal=arguments.reveal
            )
        except InputError as error:
            status = report_error(InputError(printable(error)))
            continue
        for warning in written.warnings:
            print(printable(f"warning: {path}: {warning}"), file=sys.stderr)
        print(printable(f"Report: {written.path}"), flush=True)
    if arguments.reveal and not status:
        print("The jury's copy shows where the markers and pads are. Do not pass it on.")
    return status
