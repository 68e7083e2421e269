"""`icuas26-eval judge`: recordings and bags to logs, several at a time."""

import argparse
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from icuas26_evaluation.cli.options import add_settings_options, given_settings
from icuas26_evaluation.errors import InputError, report_error
from icuas26_evaluation.judging.offline import Outcome, judge_file
from icuas26_evaluation.record.summary_text import printable, summary_text
from icuas26_evaluation.settings.layers import Given
from icuas26_evaluation.sources.request import DEFAULT_OUT, Request

_MOST_WORKERS = 8
_BETWEEN_PROGRESS_LINES = 5.0
_shared: dict[str, Any] = {}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recordings", metavar="RECORDING", nargs="+", type=Path, help="our .mcap, a rosbag2 or a CSV")
    add_settings_options(parser)
    parser.add_argument("--out", metavar="DIR", help=f"where the logs go (default: {DEFAULT_OUT})")


def run(arguments: argparse.Namespace) -> int:
    out = [Given("results_dir", arguments.out, "--out")] if arguments.out else []
    request = Request(arguments.params, dict(os.environ), [*given_settings(arguments), *out]).checked()
    paths: list[Path] = arguments.recordings
    status = 0
    with _progress_bars(paths) as show:
        results = _alone(paths[0], request, show) if len(paths) == 1 else _in_parallel(paths, request, show)
        for number, (path, result) in enumerate(results, start=1):
            if isinstance(result, InputError):
                status = report_error(result)
            elif len(paths) == 1:
                print(*result.run.events, "", summary_text(result.run, result.paths), *result.remarks, sep="\n")
            else:
                print(
                    printable(f"[{number}/{len(paths)}] {path}"),
                    summary_text(result.run, result.paths),
                    *result.remarks,
                    "",
                    sep="\n",
                    flush=True,
                )
    return status


Show = Callable[[int, float], None]
Results = Iterator[tuple[Path, Outcome | InputError]]


def _alone(path: Path, request: Request, show: Show) -> Results:
    outcome = judge_file(path, request, write=True, show_progress=partial(show, 0))
    show(0, 1.0)
    yield path, outcome


def _in_parallel(paths: list[Path], request: Request, show: Show) -> Results:
    context = multiprocessing.get_context("spawn")  # a fork would copy the progress bars' thread and its locks
    shares = context.RawArray("d", len(paths))
    workers = min(len(paths), os.cpu_count() or 1, _MOST_WORKERS)
    pool = ProcessPoolExecutor(workers, context, initializer=_share, initargs=(shares,))
    try:
        requests = request.for_each(paths)
        futures = [pool.submit(_work, index, path, requests[index]) for index, path in enumerate(paths)]
        for index, (path, future) in enumerate(zip(paths, futures, strict=True)):
            while not wait([future], timeout=0.2).done:
                for each, share in enumerate(shares[:]):
                    show(each, share)
            shares[index] = 1.0
            try:
                yield path, future.result()
            except InputError as error:
                yield path, error if str(path) in str(error) else InputError(f"{path}: {error}")
            except BrokenProcessPool:
                yield path, InputError(f"{path}: not judged, because a worker was killed; judge it alone")
    finally:
        pool.shutdown(cancel_futures=True)


def _share(shares: Any) -> None:
    _shared["progress"] = shares


def _work(index: int, path: Path, request: Request) -> Outcome:
    return judge_file(path, request, write=True, show_progress=partial(_shared["progress"].__setitem__, index))


class _ProgressLines:
    """Where there is no terminal for bars, a line now and then."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self._shown_at = [time.monotonic()] * len(paths)

    def __call__(self, index: int, share: float) -> None:
        if 0 < share < 1 and time.monotonic() - self._shown_at[index] >= _BETWEEN_PROGRESS_LINES:
            self._shown_at[index] = time.monotonic()
            print(printable(f"{self._paths[index]}: {share:.0%} judged"), flush=True)


@contextmanager
def _progress_bars(paths: list[Path]) -> Iterator[Show]:
    if not (sys.stderr.isatty() and sys.stdout.isatty()):
        yield _ProgressLines(paths)
        return
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(transient=True) as bars:
        tasks = [bars.add_task(escape(printable(path.name)), total=1.0, visible=len(paths) == 1) for path in paths]
        yield lambda index, share: bars.update(tasks[index], completed=share, visible=0 < share < 1)
