"""Judging files for the command line: several side by side, with progress, or one in parts."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from itertools import pairwise
from math import inf
from pathlib import Path

from icuas26_evaluation.batch import Cause, Failed, Job, report_share, run_batch
from icuas26_evaluation.batch.progress import showing_progress
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.judging.offline import JudgedFile, judge_file
from icuas26_evaluation.jury.log_files import Log
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.sources.folders import requests_for
from icuas26_evaluation.sources.request import Request

_TITLE = "Judging"
_OF_THE_WHOLE_FILE = ("uav_names", "num_robots")


def judge_files(paths: Sequence[Path], request: Request) -> Iterator[JudgedFile | InputError]:
    """Judge each and write its files, in the order given. One that fails does not stop the rest."""
    if len(paths) == 1:
        yield _judge_here(paths[0], request).filed()
        return
    judge = partial(judge_file, write=True, show_progress=report_share)
    jobs = [
        Job(f"{number} {path.name}", partial(judge, path, own))
        for number, (path, own) in enumerate(
            zip(paths, requests_for(paths, request), strict=True), 1
        )
    ]
    for result, path in zip(run_batch(jobs, title=_TITLE, in_order=True), paths, strict=True):
        if not isinstance(result, Failed) or result.cause is not Cause.REFUSED:
            sys.stderr.write(result.printed)
        if not isinstance(result, Failed):
            yield result.value.filed()
        elif str(path) in result.message:
            yield InputError(result.message)
        else:
            yield InputError(f"{path}: {result.message}")


def judge_in_parts(log: Log, cuts: Sequence[float]) -> list[JudgedFile]:
    """The log's bag or table, cut at these seconds. The parts are not filed yet."""
    header = log.run.header
    if header.flight_file is None:
        raise InputError(f"{log.path}: only the log of a bag or a table can be split")
    source = Path(header.flight_file.path)
    if (source.parent / "metadata.yaml").is_file():
        source = source.parent
    kept = {
        name: value for name, value in header.settings.items() if name not in _OF_THE_WHOLE_FILE
    }
    settings = from_mapping(kept | {"results_dir": str(log.path.parent)}, log.path)
    windows = pairwise([0.0, *sorted(cuts), inf])
    requests = [Request(None, {}, settings, window=window) for window in windows]
    for request in requests:  # a part that cannot be judged must leave no other behind
        judge_file(source, request, write=False)
    return [_judge_here(source, request) for request in requests]


def _judge_here(path: Path, request: Request) -> JudgedFile:
    """Progress is shown from the first ticks on, so that its estimate leaves out compiling."""
    with ExitStack() as stack:
        started = cache(lambda: stack.enter_context(showing_progress(_TITLE, total=1, resumed=0)))

        def show(share: float) -> None:
            started().set_share(path.name, share)
            started().show()

        return judge_file(path, request, write=True, show_progress=show)
