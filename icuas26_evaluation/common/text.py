"""Numbers as people type them, and users' text as we show it."""

import math
import re
from collections.abc import Sequence

_LONGEST_NAME = 200
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def parse_number(text: str, *, comma_is_decimal: bool = False) -> float:
    """A finite number as people type it. Raises ValueError with a message for the user.

    `1,500` could be two numbers, so it is refused unless the caller knows that commas are decimal.
    """
    typed = text.strip().replace("\N{MINUS SIGN}", "-")
    if not comma_is_decimal and _THOUSANDS_OR_DECIMAL.fullmatch(typed):
        raise ValueError(
            f"{typed!r} is ambiguous; write {typed.replace(',', '')} or {typed.replace(',', '.')}"
        )
    try:
        number = float(typed.replace(",", "."))
    except ValueError:
        raise ValueError(f"{typed[:60]!r} is not a number") from None
    if not math.isfinite(number):
        raise ValueError(f"{typed[:60]!r} is not a finite number")
    return number


def counted(count: int, noun: str) -> str:
    """Such as "1 run", "2 runs" or "2 boxes"."""
    return f"{count} {noun}" + ("" if count == 1 else "es" if noun.endswith("x") else "s")


def shortlist(names: Sequence[str], limit: int = 8) -> str:
    """The first few names, for a message, and how many more there are."""
    shown = ", ".join(name[:_LONGEST_NAME] for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def printable(text: object) -> str:
    """Users' text with control characters spelt out, so that it cannot steer a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))
