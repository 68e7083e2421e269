"""Reading a text log that a person has edited.

A line is matched against the messages of `Kind`, with letter case, spaces and punctuation free.
"""

import re
from collections.abc import Callable
from string import Formatter
from typing import NamedTuple

from icuas26_evaluation.common.codec import LARGEST_NUMBER
from icuas26_evaluation.common.text import parse_number
from icuas26_evaluation.record.events import FORMER_TEMPLATES, Event, Kind
from icuas26_evaluation.record.evidence import Evidence

_LONGEST_LINE = 8000
_LATEST_TIME = 1e9
_QUOTES = '\u2018\u2019\u201c\u201d\u201e\u201a`\u00b4"'
_LOOKALIKES = str.maketrans(dict.fromkeys(_QUOTES, "'") | {"\N{MINUS SIGN}": "-"})
_REAL = r"[-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?"
_INTEGER = r"-?\d{1,20}"
_NAME = r"\w+"
_LIST = r"[\[(][^\[\]()]*[\])]"
_STAMPED = re.compile(rf"(?:\[\w\d\] ?)?({_REAL}) ?s? ?(?:: ?| )(\D.*)", re.IGNORECASE)


class Names:
    """The run's agents, found under any letter case and with or without the underscore."""

    def __init__(self, uavs: tuple[str, ...]) -> None:
        self._uavs = uavs
        self._spellings: dict[str | int, str] = {_folded(name): name for name in uavs}
        self._spellings |= {int(end[0]): name for name in uavs if (end := re.search(r"\d+$", name))}

    def uav(self, typed: str) -> str:
        if not self._uavs or typed in self._uavs:
            return typed
        name = self._spellings.get(int(typed) if typed.isdecimal() else _folded(typed))
        if name is None:
            raise ValueError(f"this run has no UAV {typed}; it has {', '.join(self._uavs)}")
        return name

    def node(self, typed: str) -> str:
        return {"agv": "AGV", "base": "base"}.get(typed.lower()) or self.uav(typed)

    def number(self, typed: str) -> int | str:
        name = self.uav(typed)
        return _integer(digits[0]) if (digits := re.search(r"\d+$", name)) else name


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


def _words(text: str) -> list[str]:
    words = [word for word in re.findall(_NAME, text) if word.lower() != "and"]
    if not words:
        raise ValueError("it names no UAV")
    return words


def _position(text: str) -> list[float]:
    """With decimal commas, the coordinates are told apart by a space or a semicolon."""
    for separator in (",", "; ?|, "):
        if len(parts := re.split(separator, text.strip("[]() "))) == 3:
            return [_real(part) for part in parts]
    raise ValueError(f"{text} is not three coordinates")


def _real(text: str) -> float:
    number = parse_number(text, comma_is_decimal=True)
    if abs(number) >= LARGEST_NUMBER:  # the JSON log would not open again
        raise ValueError(f"{text[:60]} is too large a number")
    return number


def _integer(text: str) -> int:
    _real(text)
    return int(text)


class _Placeholder(NamedTuple):
    """What a person may type in a placeholder's place, and how that becomes its value."""

    pattern: str
    read: Callable[[str, Names], object]


def _placeholder(kind: Kind, name: str, format_spec: str) -> _Placeholder:
    """Its format tells a number, and a few names tell agents. Any other is plain text."""
    if format_spec.endswith("d"):
        return _Placeholder(_INTEGER, lambda text, _: _integer(text))
    if format_spec:
        return _Placeholder(_REAL, lambda text, _: _real(text))
    listed = Names.number if kind is Kind.LOW_BATTERY else Names.uav
    by_name = {
        "uav": _Placeholder(_NAME, lambda text, names: names.uav(text)),
        "other": _Placeholder(_NAME, lambda text, names: names.uav(text)),
        "agent": _Placeholder(_NAME, lambda text, names: names.node(text)),
        "agents": _Placeholder(
            rf"{_LIST}|'?{_NAME}'?",
            lambda text, names: [listed(names, word) for word in _words(text)],
        ),
        "names": _Placeholder(
            r"[\w,'\[\] ]+?", lambda text, names: [names.node(word) for word in _words(text)]
        ),
        "position": _Placeholder(_LIST, lambda text, _: _position(text)),
        "platform_marker_id": _Placeholder(
            f"{_INTEGER}|unknown", lambda text, _: None if text.isalpha() else _integer(text)
        ),
    }
    return by_name.get(name, _Placeholder(".+?", lambda text, _: text))


class _MessageReader:
    """Reads the messages of one template, from a line whose runs of spaces are single."""

    def __init__(self, kind: Kind, template: str) -> None:
        self._kind, self._template = kind, template
        self._placeholders: dict[str, _Placeholder] = {}
        pieces: list[str] = []
        for literal, name, format_spec, _ in Formatter().parse(template):
            pieces += map(_token_pattern, re.findall(r"_+|[^\W_]+|\S", literal))
            if name in self._placeholders:
                pieces.append(f"(?P={name})")
            elif name:
                self._placeholders[name] = _placeholder(kind, name, format_spec or "")
                pieces.append(f"(?P<{name}>{self._placeholders[name].pattern})")
        self.pattern = re.compile(" ?".join(pieces) + "[ .]*", re.IGNORECASE)

    def event(self, timestamp: float, match: re.Match[str], names: Names) -> Event:
        values = {name: how.read(match[name], names) for name, how in self._placeholders.items()}
        if isinstance(distance := values.get("distance"), float) and distance < 0:
            raise ValueError("a distance cannot be negative")
        return self._kind.event(timestamp, Evidence(), self._template, **values)


def _token_pattern(token: str) -> str:
    if token.startswith("_"):
        return "_*"
    return re.escape(token) + ("?" if token in ".," else "")


_READERS = [_MessageReader(kind, kind.template) for kind in Kind]
_READERS += [_MessageReader(kind, template) for kind, template in FORMER_TEMPLATES.items()]


def parse_line(line: str, names: Names) -> Event:
    """Raises ValueError with the reason for a line that is no event."""
    if len(line) > _LONGEST_LINE:
        raise ValueError(f"it is longer than {_LONGEST_LINE} characters")
    stamped = _STAMPED.fullmatch(" ".join(line.translate(_LOOKALIKES).split()))
    if not stamped:
        example = "23.84: Network has reconnected."
        raise ValueError(f"expected seconds, a colon and a message, like `{example}`")
    timestamp = parse_number(stamped[1])
    if not 0 <= timestamp < _LATEST_TIME:
        raise ValueError(f"{stamped[1]} is no time in the run")
    for reader in _READERS:
        if match := reader.pattern.fullmatch(stamped[2]):
            return reader.event(timestamp, match, names)
    raise ValueError("this is none of the referee's messages")
