"""Standard output as in any Unix command. Standard library only."""

import signal
import sys


def prepare_console() -> None:
    """End quietly at a closed pipe, and spell out what the terminal cannot show."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
