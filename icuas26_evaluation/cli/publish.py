"""`icuas26-eval publish`: a folder of logs to a site that holds no secret."""

import argparse
import sys
from pathlib import Path

from icuas26_evaluation.cli.options import add_scoring
from icuas26_evaluation.common.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="searched for JSON logs, with its subfolders")
    parser.add_argument("--out", metavar="SITE", type=Path, required=True, help="a folder for the site alone")
    add_scoring(parser)


def run(arguments: argparse.Namespace) -> int:
    from icuas26_evaluation.common.text import printable
    from icuas26_evaluation.ranking.standings import rank_folder
    from icuas26_evaluation.report.site.publishing import publish
    from icuas26_evaluation.report.wording import counted

    standings = rank_folder(arguments.folder, arguments.scoring)
    if not standings.scenarios:
        raise InputError(f"{arguments.folder}: holds only what-ifs, which are not published")
    published = publish(standings, arguments.out)
    for warning in (*standings.problems, *published.warnings):
        print(printable(f"warning: {warning}"), file=sys.stderr)
    print(f"Published {counted(published.reports, 'report')} of {counted(published.teams, 'team')}.")
    if standings.provisional:
        print(
            f"The site says that the standings are provisional: `rank` lists {len(standings.questions)} for the jury."
        )
    print(printable(f"Site: {published.index}"))
    return 0
