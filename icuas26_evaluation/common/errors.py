"""The one error that users see, and how commands talk to the console."""

import signal
import sys

from icuas26_evaluation.common.text import printable

BAD_INPUT = 2


class InputError(Exception):
    """Something that the user supplied cannot be used. The message names the file and the cause."""


def report_error(error: InputError | str) -> int:
    """Print the error as one message and return the exit status that goes with it."""
    print(f"error: {error}", file=sys.stderr, flush=True)
    return BAD_INPUT


def warn(*warnings: str) -> None:
    """Print each on a line of its own. They may hold users' text."""
    for warning in warnings:
        print(printable(f"warning: {warning}"), file=sys.stderr)


def prepare_console() -> None:
    """End quietly at a closed pipe, and spell out what the terminal cannot show."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
