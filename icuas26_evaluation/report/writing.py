"""Reports as files: one, or many on all cores."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.batch import Cause, Done, Failed, Job, run_batch
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import reading, sha256_of, starts_with, write_own_file
from icuas26_evaluation.jury.log_files import Log
from icuas26_evaluation.jury.results_folder import ruled_run
from icuas26_evaluation.ranking.marks import Mark
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report import pages

OPENING = pages.opening("report")
FINGERPRINT = b"<!-- from "
"""What follows the opening in every report since release 2.0.0."""
_FOLDERS_SEARCHED = 3
_WORTH_WORKERS = 8
"""Fewer reports are written sooner than workers start."""


@dataclass(frozen=True)
class ReportOrder:
    """One report to write. `run` is what `log` holds, or a ranking's view of it."""

    log: Path
    run: Run
    out: Path
    reveal: bool = False
    """Make the jury's copy, which shows the secrets."""
    leaderboard: Path | None = None
    """The page to link back to."""
    marks: Sequence[Mark] = ()
    """What that page says of the run."""


@dataclass(frozen=True)
class Written:
    """A report on disk, and what was amiss with its files."""

    path: Path
    warnings: list[str]


def write_report(log: Path, out: Path | None = None, *, reveal: bool = False) -> Written:
    """The report of a JSON log, with its flight's rulings. It goes beside it, or to `out`."""
    if log.suffix.lower() in (".txt", ".mcap", ".html"):
        raise InputError(f"{log}: give the JSON log, {log.with_suffix('.json').name}")
    run, out = ruled_run(Log(log, load_run(log))), out or log.with_suffix(".html")
    return _write(ReportOrder(log, run, out, reveal, _leaderboard_above(out)), keep_current=False)


def write_reports(orders: Sequence[ReportOrder]) -> list[Written | Failed]:
    """In the order given. A report that was made from the same run and files is left alone."""
    if len(orders) < _WORTH_WORKERS:
        return list(map(_write_here, orders))
    jobs = [Job(str(order.out), partial(_write, order, keep_current=True)) for order in orders]
    results = run_batch(jobs, title="Reports", in_order=True)
    return [result.value if isinstance(result, Done) else result for result in results]


def _write_here(order: ReportOrder) -> Written | Failed:
    try:
        return _write(order, keep_current=True)
    except InputError as error:
        return Failed(str(order.out), Cause.REFUSED, str(error))


def _write(order: ReportOrder, *, keep_current: bool) -> Written:
    from icuas26_evaluation.report.run.page import report_page  # only a worker needs numpy

    link = pages.link(order.out, order.leaderboard) if order.leaderboard else None
    with reading(order.log):
        head = OPENING + FINGERPRINT + f"{_fingerprint(order, link)} -->\n".encode()
        if keep_current and starts_with(order.out, head):
            return Written(order.out, [])
        html, warnings = report_page(
            order.log, order.run, order.marks, reveal=order.reveal, leaderboard_link=link
        )
    write_own_file(order.out, head + html, OPENING)
    return Written(order.out, warnings)


def _fingerprint(order: ReportOrder, link: str | None) -> str:
    from icuas26_evaluation.report.run.replay_frames import recording_beside

    digests = []
    for file in (order.log.with_suffix(".txt"), recording_beside(order.log, order.run)):
        try:
            digests.append(sha256_of(file) if file and file.is_file() else "none")
        except InputError:  # noqa: PERF203
            digests.append("unreadable")
    inputs = __version__, order.run, order.log.name, order.reveal, order.marks, link, digests
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def _leaderboard_above(report: Path) -> Path | None:
    """The page that `rank` wrote in the report's folder or just above it."""
    for folder in report.absolute().parents[:_FOLDERS_SEARCHED]:
        with suppress(OSError):
            if starts_with(folder / "leaderboard.html", pages.opening("leaderboard")):
                return folder / "leaderboard.html"
    return None
