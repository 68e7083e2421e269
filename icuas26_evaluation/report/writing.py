"""Reports as files: one, or many on all cores."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.batch import Cause, Done, Failed, Job, run_batch
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import starts_with, write_own_file
from icuas26_evaluation.jury.merging import with_rulings_of
from icuas26_evaluation.jury.nearby import ruled_siblings
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report import pages

OPENING = pages.opening("report")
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


@dataclass(frozen=True)
class Written:
    """A report on disk, and what was amiss with its files."""

    path: Path
    warnings: list[str]


def write_report(log: Path, out: Path | None = None, *, reveal: bool = False) -> Written:
    """The report of a JSON log: beside it, unless `out` names the file. Rulings made on its later judgings apply."""
    if log.suffix.lower() in (".txt", ".mcap", ".html"):
        raise InputError(f"{log}: give the JSON log, {log.with_suffix('.json').name}")
    run, out = load_run(log), out or log.with_suffix(".html")
    siblings = ruled_siblings(run, [log.parent])
    run = with_rulings_of(run, [each for path, each in siblings.items() if not path.samefile(log)])
    return _write(ReportOrder(log, run, out, reveal, _leaderboard_above(out)), keep_current=False)


def write_reports(orders: Sequence[ReportOrder]) -> list[Written | Failed]:
    """In the order given. A report that was made from the very same run and files is left alone."""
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
    from icuas26_evaluation.report.run.page import report_page  # numpy, which only a worker needs

    link = pages.link(order.out, order.leaderboard) if order.leaderboard else None
    try:
        head = OPENING + f"<!-- from {_fingerprint(order, link)} -->\n".encode()
        if keep_current and starts_with(order.out, head):
            return Written(order.out, [])
        page = report_page(order.log, order.run, reveal=order.reveal, leaderboard_link=link)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    write_own_file(order.out, head + page.html, OPENING)
    return Written(order.out, page.warnings)


def _fingerprint(order: ReportOrder, link: str | None) -> str:
    from icuas26_evaluation.report.run.footage import recording_beside, sha256_of

    digests = []
    for file in (order.log.with_suffix(".txt"), recording_beside(order.log, order.run)):
        try:
            digests.append(sha256_of(file, file.stat().st_size) if file and file.is_file() else "none")
        except InputError:  # noqa: PERF203
            digests.append("unreadable")
    return hashlib.sha256(
        repr((__version__, order.run, order.log.name, order.reveal, link, digests)).encode()
    ).hexdigest()


def _leaderboard_above(report: Path) -> Path | None:
    """The page that `rank` wrote in the report's folder or just above it."""
    candidates = [folder / "leaderboard.html" for folder in list(report.absolute().parents)[:_FOLDERS_SEARCHED]]
    try:
        return next((each for each in candidates if starts_with(each, pages.opening("leaderboard"))), None)
    except OSError:
        return None
