"""The one validator of typed-in values: settings, options and fields of documents all pass here.

Each function takes text or a number, and raises ValueError with a message for the user.
"""

from collections.abc import Collection

from icuas26_evaluation.common.text import parse_number

_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_STRAY_QUOTES = "'\"\u2018\u2019\u201c\u201d"


def as_text(raw: object) -> str:
    """Any single value, as it was typed."""
    if isinstance(raw, (list, tuple, dict)):
        raise ValueError("must be a single value")
    return str(raw)


def as_choice(raw: object, choices: Collection[str]) -> str:
    """One of the lower-case `choices`, in any letter case."""
    if (word := _word(raw)) not in choices:
        raise ValueError(f"{str(raw)[:60]!r} is not one of {', '.join(choices)}")
    return word


def as_flag(raw: object) -> bool:
    """True or false, also spelt yes, no, on, off, 1 or 0."""
    if (word := _word(raw)) not in _TRUE + _FALSE:
        raise ValueError(f"{str(raw)[:60]!r} is not true or false")
    return word in _TRUE


def as_number(
    raw: object, low: float, high: float, unit: str = "", *, whole: bool = False
) -> float:
    """A number from `low` to `high`, perhaps with its unit. A whole one comes back as an int."""
    number = parse_number(_word(raw).removesuffix(unit.lower()))
    if not low <= number <= high:
        raise ValueError(f"{number:g} is outside {low:g} to {high:g} {unit}".rstrip())
    if whole and not number.is_integer():
        raise ValueError(f"{number:g} is not a whole number")
    return int(number) if whole else number


def _word(raw: object) -> str:
    return as_text(raw).strip().strip(_STRAY_QUOTES).lower()
