"""`icuas26-eval rank`: a folder of logs to a leaderboard in the terminal, as CSV and as a page."""

import argparse
import sys
from pathlib import Path

from rich.console import Console
from rich.progress import track
from rich.text import Text

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.ranking.csv_file import write_csv
from icuas26_evaluation.ranking.log_folder import read_folder
from icuas26_evaluation.ranking.standings import Entry, Table, rank
from icuas26_evaluation.record.summary_text import printable
from icuas26_evaluation.report.leaderboard import write_leaderboard
from icuas26_evaluation.report.run_report import write_report
from icuas26_evaluation.terminal import styled, table_text

_MOST_NAMED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="searched for JSON logs, with its subfolders")
    parser.add_argument("--out", metavar="DIR", type=Path, help="where leaderboard.csv and .html go (default: DIR)")


def run(arguments: argparse.Namespace) -> int:
    folder, out = read_folder(arguments.folder), arguments.out or arguments.folder
    if not folder.runs:
        lines = [f"{arguments.folder}: holds no JSON log to rank", *folder.left_out[:_MOST_NAMED]]
        raise InputError("\n  ".join(map(printable, lines)))
    tables = rank(folder.runs)
    console = Console(highlight=False)
    runs = [entry.run for table in tables for standing in table.standings for entry in standing.entries]
    problems = [f"Not ranked: {each}" for each in folder.left_out]
    problems += [f"{each.name}: {each.warning}" for each in runs if each.warning]
    write_csv(out / "leaderboard.csv", tables)
    reports = {}
    for each in track(runs, "Writing reports", console=console, transient=True) if console.is_terminal else runs:
        try:
            reports[each.path] = write_report(each.path, keep_current=True).path
        except InputError as error:  # noqa: PERF203
            problems.append(f"No report: {str(error).replace(str(each.path.parent / each.path.stem), each.path.stem)}")
    write_leaderboard(out / "leaderboard.html", tables, problems, reports)
    for number, table in enumerate(tables, start=1):
        _show(console, table, f" {number} of {len(tables)}" if len(tables) > 1 else "")
    for problem in problems:
        print(printable(f"warning: {problem}"), file=sys.stderr)
    print(printable(f"CSV: {out / 'leaderboard.csv'}"), printable(f"Page: {out / 'leaderboard.html'}"), sep="\n")
    return 0


def _show(console: Console, table: Table, which: str) -> None:
    console.print(styled(f"Unofficial leaderboard{which}: {table.world}", "bold"), soft_wrap=True)
    if table.differences:
        console.print(styled(f"Not comparable with the others. Here, {'; '.join(table.differences)}"), soft_wrap=True)
    console.print(styled(table.rule), soft_wrap=True)
    rows: list[tuple[object, ...]] = []
    for standing in table.standings:
        team = standing.rank or "-", "-" if standing.average is None else f"{standing.average:.2f}", standing.team
        lacking = f"{standing.counted} of {table.averaged} valid runs" if standing.counted < table.averaged else ""
        rows.append((*(styled(each, "bold") for each in team), "", lacking))
        rows += [("", "", styled(e.run.name, "dim"), f"{e.run.score:.2f}", _status(e)) for e in standing.entries]
    header = "Rank", "Average", "Team and logs", "Score", "Status"
    print("", table_text(header, rows, right=("Rank", "Average", "Score")), "", sep="\n")
    for note in table.notes:
        console.print(styled(f"Note: {note}"), soft_wrap=True)
    if table.notes:
        console.print()


def _status(entry: Entry) -> Text:
    status = "counts" if entry.counted else f"VOID: {entry.reasons}" if entry.reasons else entry.run.status
    return styled("; ".join([status, *entry.marks]), "green" if entry.counted else "red" if entry.reasons else "")
