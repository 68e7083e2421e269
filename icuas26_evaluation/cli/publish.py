"""`icuas26-eval publish`: a results folder to a site that holds no secret."""

import argparse
from pathlib import Path

from icuas26_evaluation.cli.options import add_results_folder, add_scoring
from icuas26_evaluation.common.errors import InputError, warn
from icuas26_evaluation.common.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results_folder(parser)
    add = parser.add_argument
    add("--out", metavar="SITE", type=Path, required=True, help="a folder for the site alone")
    add("--open", action="store_true", help="show all scores, and link to every team")
    add_scoring(parser)


def run(arguments: argparse.Namespace) -> int:
    from icuas26_evaluation.ranking.standings import rank_folder
    from icuas26_evaluation.report.site.publishing import publish

    standings = rank_folder(arguments.folder, arguments.scoring)
    if not standings.overall or (standings.what_ifs and not standings.scenarios):
        raise InputError(f"{arguments.folder}: holds only what-ifs, which are not published")
    published = publish(standings, arguments.out, is_open=arguments.open)
    warn(*standings.problems, *published.warnings)
    lines = [f"Published {published.reports} report(s) of {len(published.team_pages)} team(s)."]
    if standings.provisional:
        lines.append("The site says that the standings are provisional: `rank` says why.")
    if not arguments.open:
        lines.append("Give each team its own link, or its folder, and no other:")
        lines += [f"  {team}: {page}" for team, page in published.team_pages.items()]
    print(*map(printable, [*lines, f"Site: {published.index}"]), sep="\n")
    return 0
