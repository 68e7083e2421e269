"""CPU time and peak memory of whole commands, as cells of a table."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from arenas import REPO

EVAL = (sys.executable, "-m", "icuas26_evaluation")
ROUNDS = 3
# A child's peak memory starts from its parent's, so a small process stands in between.
_METER = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
assert done.returncode == int(sys.argv[1]), done.stderr
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Cost:
    """CPU seconds, with those of worker processes, and the megabytes of the largest process."""

    seconds: float
    megabytes: float | None = None


def command_cost(*words: object, status: int = 0) -> Cost:
    """From start to exit."""
    command = [sys.executable, "-c", _METER, str(status), *map(str, words)]
    return Cost(*map(float, subprocess.check_output(command, cwd=REPO).split()))


def call_cost(work: Callable[[], object]) -> Cost:
    """In this process."""
    started = time.process_time()
    work()
    return Cost(time.process_time() - started)


def cell(measure: Callable[[], Cost], rounds: int = ROUNDS) -> str:
    """The median, the range and the memory."""
    costs = [measure() for _ in range(rounds)]
    seconds, megabytes = sorted(cost.seconds for cost in costs), costs[-1].megabytes
    middle = statistics.median(seconds)
    digits = 3 if middle < 0.1 else 2 if middle < 1 else 1
    spread = f" ({seconds[0]:.{digits}f} to {seconds[-1]:.{digits}f})" if rounds > 1 else ""
    return f"{middle:.{digits}f} s{spread}" + (f", {megabytes:.0f} MB" if megabytes else "")


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(titles: Sequence[str]) -> None:
    print_row(titles)
    print("|---" * len(titles) + "|")
