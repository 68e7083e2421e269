"""The one error that users see."""

import sys

BAD_INPUT = 2


class InputError(Exception):
    """Something that the user supplied cannot be used. The message names the file and the cause."""


def report_error(error: InputError) -> int:
    """Print the error as one message and return the exit status that goes with it."""
    print(f"error: {error}", file=sys.stderr, flush=True)
    return BAD_INPUT
