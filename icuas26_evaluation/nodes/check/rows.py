"""One row of a pre-flight table."""

from typing import NamedTuple


class CheckRow(NamedTuple):
    subject: str
    details: tuple[str, ...]
    problem: str = ""
    """What is wrong and what to do about it; empty when all is well."""
