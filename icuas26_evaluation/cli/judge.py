"""`icuas26-eval judge`: recordings, bags and tables to logs."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from icuas26_evaluation.cli.options import add_settings_options, given_settings
from icuas26_evaluation.common.errors import BAD_INPUT, InputError, report_error
from icuas26_evaluation.settings.layers import RawSetting
from icuas26_evaluation.sources.request import DEFAULT_OUT, Request

if TYPE_CHECKING:
    from icuas26_evaluation.judging.offline import JudgedFile

NOT_VALID = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, kinds = parser.add_argument, "a recording, a bag, a table of poses, or a folder of them"
    add("recordings", metavar="FILE", nargs="+", type=Path, help=kinds)
    add_settings_options(parser)
    add("--out", metavar="DIR", help=f"where the logs go (default: {DEFAULT_OUT})")
    add("--json", action="store_true", help="print the JSON log, or a list of them for several")
    add("--require-valid", action="store_true", help="exit with 1 if any verdict is not valid")


def run(arguments: argparse.Namespace) -> int:
    out = [RawSetting("results_dir", arguments.out, "--out")] if arguments.out else []
    settings = [*given_settings(arguments), *out]
    request = Request(arguments.params, dict(os.environ), settings).checked()

    from icuas26_evaluation.judging.many import judge_files
    from icuas26_evaluation.record.json_log import run_json
    from icuas26_evaluation.sources.folders import flights_in

    paths = [flight for path in arguments.recordings for flight in flights_in(path)]
    is_list = len(paths) > 1 or paths != arguments.recordings
    status, logs = 0, []
    for number, result in enumerate(judge_files(paths, request), start=1):
        if isinstance(result, InputError):
            status = report_error(result)
            continue
        if arguments.require_valid and not result.run.verdict.valid:
            status = max(status, NOT_VALID)
        if arguments.json:
            logs.append(run_json(result.run).rstrip())
            sys.stderr.writelines(f"{remark}\n" for remark in result.remarks)
        else:
            _show(result, f"[{number}/{len(paths)}] {result.source}" if is_list else "")

    if arguments.json and (is_list or status != BAD_INPUT):
        print("[" + ",\n".join(logs) + "]" if is_list else logs[0])
    return status


def _show(outcome: "JudgedFile", heading: str) -> None:
    """One run of several has a heading in place of its events."""
    from icuas26_evaluation.common.text import printable
    from icuas26_evaluation.record.summary_text import summary_text

    summary = [summary_text(outcome.run, outcome.paths), *outcome.remarks]
    if heading:
        print(printable(heading), *summary, "", sep="\n", flush=True)
    else:
        print(*outcome.run.events, "", *summary, sep="\n", flush=True)
