"""A batch's progress on standard error: bars on a terminal, and elsewhere a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_LINE_INTERVAL = 5.0
_MAX_JOB_BARS = 8
_MIN_SHARE_FOR_ESTIMATE = 0.2
"""Of one job. Before that, the time is mostly start-up."""


class ProgressLines:
    """Counts the jobs and prints the count. Only `set_share` may be called from other threads."""

    def __init__(self, title: str, total: int, resumed: int) -> None:
        self._title, self._total, self._resumed = title, total, resumed
        self._finished: set[str] = set()
        self._failures = 0
        self._shares: dict[str, float] = {}
        self._started_at = self._shown_at = time.monotonic()

    def set_share(self, key: str, share: float) -> None:
        """Note how far a running job has come."""
        self._shares[key] = share

    def finish(self, key: str, failed: bool) -> None:
        """Count a job as over."""
        self._finished.add(key)
        self._failures += failed

    def show(self) -> None:
        """Call this often."""
        now = time.monotonic()
        if now - self._shown_at < _LINE_INTERVAL:
            return
        self._shown_at = now
        worked = len(self._finished) + sum(self._running().values())
        line = f"{self._count()} ({(self._resumed + worked) / self._total:.0%})"
        if worked >= _MIN_SHARE_FOR_ESTIMATE:
            left = (now - self._started_at) / worked * (self._total - self._resumed - worked)
            line += f", about {timedelta(seconds=round(left))} left"
        print(line, file=sys.stderr, flush=True)

    def _count(self) -> str:
        count = f"{self._title}: {self._resumed + len(self._finished)} of {self._total}"
        return f"{count}, {self._failures} failed" if self._failures else count

    def _running(self) -> dict[str, float]:
        for key in self._finished.intersection(list(self._shares)):
            del self._shares[key]
        return self._shares.copy()


class _ProgressBars(ProgressLines):
    """One bar for the batch, and one for each job that reports its share."""

    def __init__(self, title: str, total: int, resumed: int, bars: "Progress") -> None:
        super().__init__(title, total, resumed)
        self._bars = bars
        self._whole = bars.add_task(self._count(), total=total, completed=resumed)
        self._tasks: dict[str, TaskID] = {}

    def show(self) -> None:
        running = self._running()
        completed = self._resumed + len(self._finished) + sum(running.values())
        self._bars.update(self._whole, description=self._count(), completed=completed)
        for key in self._tasks.keys() - running.keys():
            self._bars.remove_task(self._tasks.pop(key))
        for key, share in list(running.items())[:_MAX_JOB_BARS]:
            if key not in self._tasks:
                label = repr(key)[1:-1]  # a file's name may hold control characters
                self._tasks[key] = self._bars.add_task(f"  {label}", total=1.0)
            self._bars.update(self._tasks[key], completed=share)


@contextmanager
def showing_progress(title: str, total: int, resumed: int) -> Iterator[ProgressLines]:
    """Meanwhile, what the caller prints to the terminal appears above the bars."""
    if resumed:
        print(f"{title}: {resumed} of {total} were done before", file=sys.stderr, flush=True)
    if not sys.stderr.isatty():
        yield ProgressLines(title, total, resumed)
        return

    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        speed_estimate_period=600,
        redirect_stdout=sys.stdout.isatty(),
    )
    with bars:
        yield _ProgressBars(title, total, resumed, bars)
