"""Bytes, text and numbers from users' files."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from icuas26_evaluation.errors import InputError

MEGABYTE = 1 << 20
_LONGEST_NAME = 200
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's contents, refused when longer than `limit` bytes."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # 0 for a pipe
            data = file.read((size or limit) + 1) if size <= limit else b""
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if max(size, len(data)) > limit:
        raise InputError(f"{path}: larger than the limit of {limit / MEGABYTE:g} MB")
    return data


def decode(data: bytes, source: object) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{source}: not UTF-8 text (it holds zero bytes); save it as UTF-8")
    return text


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), path)


def parse_number(text: str, *, comma_is_decimal: bool = False) -> float:
    """A finite number as people type it. Raises ValueError with a message for the user.

    `1,500` could be two different numbers, so it is refused unless the caller knows that commas are decimal.
    """
    typed = text.strip().replace("\N{MINUS SIGN}", "-")
    if not comma_is_decimal and _THOUSANDS_OR_DECIMAL.fullmatch(typed):
        raise ValueError(f"{typed!r} is ambiguous; write {typed.replace(',', '')} or {typed.replace(',', '.')}")
    try:
        number = float(typed.replace(",", "."))
    except ValueError:
        raise ValueError(f"{typed[:60]!r} is not a number") from None
    if not math.isfinite(number):
        raise ValueError(f"{typed[:60]!r} is not a finite number")
    return number


def shortlist(names: Sequence[str], limit: int = 8) -> str:
    """The first few names, for a message, and how many more there are."""
    shown = ", ".join(name[:_LONGEST_NAME] for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
