"""`icuas26-eval rank`: a results folder to a leaderboard in the terminal, as CSV and as a page."""

import argparse
from pathlib import Path

from icuas26_evaluation.cli.options import add_json, add_results_folder, add_reveal, add_scoring
from icuas26_evaluation.common.errors import warn
from icuas26_evaluation.common.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results_folder(parser)
    where = "where leaderboard.csv and .html go (default: DIR)"
    parser.add_argument("--out", metavar="DIR", type=Path, help=where)
    add_reveal(parser)
    add_scoring(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from icuas26_evaluation.ranking.exports import standings_json, write_csv
    from icuas26_evaluation.ranking.standings import rank_folder
    from icuas26_evaluation.ranking.terminal_form import show_standings
    from icuas26_evaluation.report.site.leaderboard import write_leaderboard, write_linked_reports

    standings = rank_folder(arguments.folder, arguments.scoring)
    out = arguments.out or arguments.folder
    csv, page = out / "leaderboard.csv", out / "leaderboard.html"
    write_csv(csv, standings)
    write_leaderboard(page, standings, {})  # first, as `rank | head` ends at the table
    if arguments.json:
        print(standings_json(standings), flush=True)
    else:
        show_standings(standings, arguments.folder)
        print(printable(f"CSV: {csv}"), printable(f"Page: {page}"), sep="\n", flush=True)
    warn(*standings.problems)
    if failures := write_linked_reports(standings, page, reveal=arguments.reveal):
        write_leaderboard(page, standings, failures)
        warn(*failures.values())
    return 0
