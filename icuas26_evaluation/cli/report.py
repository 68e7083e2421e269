"""`icuas26-eval report`: JSON logs to HTML reports."""

import argparse
import sys
from pathlib import Path

from icuas26_evaluation.errors import InputError, report_error
from icuas26_evaluation.report.run_report import write_report
from icuas26_evaluation.runs.summary_text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", metavar="LOG.json", nargs="+", type=Path, help="its recording is looked for beside it")
    parser.add_argument("--out", metavar="FILE", type=Path, help="where one log's report goes (default: LOG.html)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.out and len(arguments.logs) > 1:
        raise InputError(f"{arguments.out}: --out takes the report of one log, and {len(arguments.logs)} were given")
    status = 0
    for path in arguments.logs:
        try:
            written = write_report(path, arguments.out)
        except InputError as error:
            status = report_error(InputError(printable(error)))
            continue
        for warning in written.warnings:
            print(printable(f"warning: {path}: {warning}"), file=sys.stderr)
        print(printable(f"Report: {written.path}"), flush=True)
    return status
