"""`icuas26-eval rank`: a folder of logs to a leaderboard in the terminal, as CSV and as a page."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from icuas26_evaluation.cli.options import add_json, add_reveal, add_scoring

if TYPE_CHECKING:
    from icuas26_evaluation.ranking.tables import Entry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="searched for JSON logs, with its subfolders")
    parser.add_argument("--out", metavar="DIR", type=Path, help="where leaderboard.csv and .html go (default: DIR)")
    add_reveal(parser)
    add_scoring(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from icuas26_evaluation.common.text import printable
    from icuas26_evaluation.ranking.csv_file import write_csv
    from icuas26_evaluation.ranking.json_form import standings_json
    from icuas26_evaluation.ranking.standings import rank_folder
    from icuas26_evaluation.ranking.terminal_form import show_standings
    from icuas26_evaluation.report.site.leaderboard import write_leaderboard

    standings, out = rank_folder(arguments.folder, arguments.scoring), arguments.out or arguments.folder
    csv, page = out / "leaderboard.csv", out / "leaderboard.html"
    write_csv(csv, standings)
    write_leaderboard(page, standings, {})  # first, as `rank | head` ends at the table
    if arguments.json:
        print(standings_json(standings), flush=True)
    else:
        show_standings(standings, arguments.folder)
        print(printable(f"CSV: {csv}"), printable(f"Page: {page}"), sep="\n", flush=True)
    for problem in standings.problems:
        print(printable(f"warning: {problem}"), file=sys.stderr)
    failures = _write_reports(
        [entry for table in standings.tables for entry in table.entries], page, reveal=arguments.reveal
    )
    if failures:
        write_leaderboard(page, standings, failures)
    for failure in failures.values():
        print(printable(f"warning: {failure}"), file=sys.stderr)
    return 0


def _write_reports(entries: "list[Entry]", page: Path, *, reveal: bool) -> dict[Path, str]:
    """Gives why a log has no report."""
    from icuas26_evaluation.report.writing import ReportOrder, Written, write_reports

    orders = [ReportOrder(each.path, each.run, each.path.with_suffix(".html"), reveal, page) for each in entries]
    failures = {}
    for order, result in zip(orders, write_reports(orders), strict=True):
        if not isinstance(result, Written):
            stem = order.log.with_suffix("")
            failures[order.log] = f"No report: {result.message.replace(str(stem), stem.name)}"
    return failures
