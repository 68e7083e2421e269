"""The organiser's leaderboard page, and the reports that it links to."""

from collections.abc import Mapping
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import reading, starts_with, write_own_file, writing
from icuas26_evaluation.ranking.standings import Standings
from icuas26_evaluation.ranking.tables import RankedStatus
from icuas26_evaluation.ranking.terminal_form import HOW_TO_RULE, remark_on
from icuas26_evaluation.report import pages
from icuas26_evaluation.report.run.verdict_words import figures
from icuas26_evaluation.report.writing import (
    FINGERPRINT,
    OPENING,
    ReportOrder,
    Written,
    write_reports,
)

_OPENING = pages.opening("leaderboard")
_WITHDRAWN = b"""<!-- from nothing -->
<meta charset="utf-8"><title>Report withdrawn</title>
<p>This report of release 1.0.0 showed where the markers are. Run icuas26-eval report on its log.
"""


def write_leaderboard(path: Path, standings: Standings, unreported: Mapping[Path, str]) -> None:
    """A run links to the report beside its log, unless `unreported` says why it has none."""
    links = {
        entry.name: pages.link(path, entry.path.with_suffix(".html"))
        for table in standings.tables
        for entry in table.entries
        if entry.path not in unreported and entry.status is not RankedStatus.LOST
    }
    page = pages.render(
        "leaderboard.html",
        standings=standings,
        problems=[*standings.problems, *unreported.values()],
        links=links,
        names=standings.run_names,
        figures=figures,
        how=HOW_TO_RULE,
        remark_on=remark_on,
    )
    write_own_file(path, _OPENING + page, _OPENING)


def write_linked_reports(standings: Standings, page: Path, *, reveal: bool) -> dict[Path, str]:
    """Also renews the reports of logs that do not count. Gives why a log has no report."""
    files = set(standings.results.files)
    by_log = {
        log.path: ReportOrder(log.path, log.run, log.path.with_suffix(".html"), reveal, page)
        for log in standings.results.logs
        if log.path.with_suffix(".html") in files
    }
    by_log |= {
        entry.path: ReportOrder(
            entry.path, entry.run, entry.path.with_suffix(".html"), reveal, page, entry.marks
        )
        for table in standings.tables
        for entry in table.entries
        if entry.status is not RankedStatus.LOST
    }
    orders, failures = list(by_log.values()), {}
    for order, result in zip(orders, write_reports(orders), strict=True):
        if not isinstance(result, Written):
            stem = order.log.with_suffix("")
            failures[order.log] = f"No report: {result.message.replace(str(stem), stem.name)}"
    for path in sorted(path for path in files if path.suffix == ".html"):
        try:
            _withdraw_if_revealing(path)
        except InputError as error:  # noqa: PERF203
            failures[path] = str(error)
    return failures


def _withdraw_if_revealing(path: Path) -> None:
    """A report of 1.0.0 that could not be made anew. It may be all that is left, so it is kept."""
    with reading(path):
        is_old = starts_with(path, OPENING) and not starts_with(path, OPENING + FINGERPRINT)
    if is_old:
        with writing(path):
            path.rename(path.with_suffix(".html.secret"))
            path.write_bytes(OPENING + _WITHDRAWN)
