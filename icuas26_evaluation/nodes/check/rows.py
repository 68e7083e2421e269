"""The rows of the tables that `icuas26-eval check` prints, and the problems among them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple


class CheckRow(NamedTuple):
    subject: str
    details: tuple[str, ...]
    problem: str = ""
    """What is wrong and what to do about it; empty when all is well."""


def print_rows(columns: Sequence[str], rows: Sequence[CheckRow]) -> None:
    # Imported late, since the live nodes print no table and rich would take 3 MB of each.
    from icuas26_evaluation.common.terminal import styled, table_text

    ok, problem = styled("ok", "green"), styled("PROBLEM", "bold red")
    cells = [(row.subject, *row.details, problem if row.problem else ok) for row in rows]
    print(table_text((*columns, "State"), cells), end="\n\n")


def subjects_by_problem(rows: Sequence[CheckRow]) -> dict[str, list[str]]:
    """A problem that several rows share is listed once."""
    subjects = defaultdict(list)
    for row in rows:
        if row.problem:
            subjects[row.problem].append(row.subject)
    return subjects
