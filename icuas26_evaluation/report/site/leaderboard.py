"""The organiser's leaderboard page."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from icuas26_evaluation.common.files import write_own_file
from icuas26_evaluation.ranking.standings import Standings
from icuas26_evaluation.ranking.terminal_form import HOW_TO_RULE
from icuas26_evaluation.report import pages

_OPENING = pages.opening("leaderboard")


def write_leaderboard(path: Path, standings: Standings, unreported: Mapping[Path, str]) -> None:
    """A run links to the report beside its log, unless `unreported` says why it has none.

    The links are relative, so the folder can be moved.
    """
    here = path.parent.resolve()
    links = {
        entry.name: quote(os.fsencode(os.path.relpath(entry.path.with_suffix(".html").resolve(), here)))
        for table in standings.tables
        for entry in table.entries
        if entry.path not in unreported
    }
    problems = [*standings.problems, *unreported.values()]
    page = pages.render("leaderboard.html", standings=standings, problems=problems, links=links, how=HOW_TO_RULE)
    write_own_file(path, _OPENING + page, _OPENING)
