"""`scripts/sync_json_from_txt.py`: apply hand corrections. Standard library only."""

import argparse
from pathlib import Path

from icuas26_evaluation.common.errors import InputError, prepare_console, report_error
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.jury.sync import Synced, sync
from icuas26_evaluation.record.summary_text import summary_text


def main() -> int:
    prepare_console()
    about = "Enter the edits of a text log as rulings, and update its JSON log, verdict and score."
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("logs", metavar="LOG.txt", nargs="+", type=Path)
    status = 0
    for path in parser.parse_args().logs:
        try:
            _show(sync(path))
        except InputError as error:  # noqa: PERF203
            status = report_error(error)
    return status


def _show(synced: Synced) -> None:
    print(summary_text(synced.run), *map(printable, synced.remarks), sep="\n")
    print(printable(f"{'Updated' if synced.changed else 'Nothing to change in'} {synced.path}"))
