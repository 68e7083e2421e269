"""Judging files for the command line: several side by side, with progress."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from icuas26_evaluation.batch import Cause, Failed, Job, report_share, run_batch
from icuas26_evaluation.batch.progress import showing_progress
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.judging.offline import JudgedFile, judge_file
from icuas26_evaluation.sources.request import Request

_TITLE = "Judging"


def judge_files(paths: Sequence[Path], request: Request) -> Iterator[tuple[Path, JudgedFile | InputError]]:
    """Judge each and write its files. In the order given; one that fails does not stop the rest."""
    if len(paths) == 1:
        yield paths[0], _judge_here(paths[0], request)
        return
    jobs = [
        Job(f"{number} {path.name}", partial(judge_file, path, each, write=True, show_progress=report_share))
        for number, (path, each) in enumerate(zip(paths, request.for_each(paths), strict=True), start=1)
    ]
    for result, path in zip(run_batch(jobs, title=_TITLE, in_order=True), paths, strict=True):
        if not isinstance(result, Failed) or result.cause is not Cause.REFUSED:
            sys.stderr.write(result.printed)
        if isinstance(result, Failed):
            yield path, InputError(result.message if str(path) in result.message else f"{path}: {result.message}")
        else:
            yield path, result.value


def _judge_here(path: Path, request: Request) -> JudgedFile:
    """Progress is shown from the first ticks on, so that its estimate leaves out compiling."""
    with ExitStack() as stack:
        started = cache(lambda: stack.enter_context(showing_progress(_TITLE, total=1, resumed=0)))

        def show(share: float) -> None:
            started().set_share(path.name, share)
            started().show()

        return judge_file(path, request, write=True, show_progress=show)
