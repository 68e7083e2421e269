"""The leaderboard page."""

import os
from pathlib import Path
from urllib.parse import quote

from icuas26_evaluation.ranking.standings import Table
from icuas26_evaluation.report import pages
from icuas26_evaluation.results.overwriting import write_own_file

_OPENING = pages.opening("leaderboard")


def write_leaderboard(path: Path, tables: list[Table], problems: list[str], reports: dict[Path, Path]) -> None:
    """`reports` maps logs to their reports. The links are relative, so the folder can be moved or published."""
    links = {
        log: quote(os.fsencode(os.path.relpath(report.resolve(), path.parent.resolve())))
        for log, report in reports.items()
    }
    page = pages.render("leaderboard.html", tables=tables, problems=problems, links=links)
    write_own_file(path, _OPENING + page, _OPENING)
