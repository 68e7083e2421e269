"""The limit on one step. Its signal kills, so neither a loop in C nor a bare `except` gets past it."""

import faulthandler
import signal
import sys
from functools import cache

ALARM = "SIGALRM"


def set_alarm(seconds: float) -> float:
    """0 turns it off. Gives the seconds that the one before had left. Windows has no alarm."""
    return 0.0 if sys.platform == "win32" else signal.setitimer(signal.ITIMER_REAL, seconds)[0]


@cache
def prepare_alarm() -> None:
    """It prints where the algorithm is, and waits while numba compiles: our kernels are no fault of the algorithm's."""
    from numba.core import event

    left: list[float] = []

    class Pause(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            left.append(set_alarm(0))

        def on_end(self, _: object) -> None:
            set_alarm(left.pop())

    event.register("numba:compiler_lock", Pause())
    if sys.platform != "win32":
        faulthandler.register(signal.SIGALRM, chain=True)
