"""Reading a text log that a person has edited."""

import re
from collections.abc import Callable
from string import Formatter
from typing import Any

from icuas26_evaluation.common.text import parse_number
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import Evidence

_LONGEST_LINE = 8000
_LATEST_TIME = 1e9
_LOOKALIKES = str.maketrans(dict.fromkeys('\u2018\u2019\u201c\u201d\u201e\u201a`\u00b4"', "'") | {"\u2212": "-"})
_NUMBER = r"[-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?"
_STAMPED = re.compile(rf"(?:\[\w\d\] ?)?({_NUMBER}) ?s? ?(?:: ?| )(\D.*)", re.IGNORECASE)
_NAME = r"\w+"


class Names:
    """The run's agents, found under any letter case and with or without the underscore."""

    def __init__(self, uavs: tuple[str, ...]) -> None:
        self._uavs = uavs
        self._spellings = {name.lower().replace("_", ""): name for name in uavs}
        self._by_number = {int(found[0]): name for name in uavs if (found := re.search(r"\d+$", name))}

    def uav(self, typed: str) -> str:
        if not self._uavs or typed in self._uavs:
            return typed
        name = (
            self._by_number.get(int(typed))
            if typed.isdecimal()
            else self._spellings.get(typed.lower().replace("_", ""))
        )
        if name is None:
            raise ValueError(f"this run has no UAV {typed}; it has {', '.join(self._uavs)}")
        return name

    def node(self, typed: str) -> str:
        return {"agv": "AGV", "base": "base"}.get(typed.lower()) or self.uav(typed)

    def number(self, typed: str) -> int:
        found = re.search(r"\d+$", self.uav(typed))
        if not found:
            raise ValueError(f"{typed} is no UAV's number")
        return int(found[0])


def _words(text: str) -> list[str]:
    words = [word for word in re.findall(_NAME, text) if word.lower() != "and"]
    if not words:
        raise ValueError("it names no UAV")
    return words


def _position(text: str) -> list[float]:
    """With decimal commas, the coordinates are told apart by a space or a semicolon."""
    inner = text.strip("[]() ")
    for separator in (",", "; ?|, "):
        if len(parts := re.split(separator, inner)) == 3:
            return [_decimal(part) for part in parts]
    raise ValueError(f"{text} is not three coordinates")


def _decimal(text: str) -> float:
    return parse_number(text, comma_is_decimal=True)


_Field = tuple[str, Callable[[str, Names], Any]]
_LIST = r"[\[(][^\[\]()]*[\])]"
_REAL: _Field = (_NUMBER, lambda text, _: _decimal(text))
_WHOLE: _Field = (r"-?\d{1,20}", lambda text, _: int(text))
_UAV: _Field = (_NAME, lambda text, names: names.uav(text))
_FIELDS: dict[str, _Field] = {
    "agents": (rf"{_LIST}|'?{_NAME}'?", lambda text, names: [names.uav(word) for word in _words(text)]),
    "names": (r"[\w,'\[\] ]+?", lambda text, names: [names.node(word) for word in _words(text)]),
    "agent": (_NAME, lambda text, names: names.node(text)),
    "uav": _UAV,
    "other": _UAV,
    "position": (_LIST, lambda text, _: _position(text)),
    "platform_marker_id": (r"-?\d{1,20}|unknown", lambda text, _: None if text.isalpha() else int(text)),
    "aruco_id": _WHOLE,
    "count": _WHOLE,
    **dict.fromkeys(("distance", "seconds", "minutes", "speed"), _REAL),
}


def _pattern(kind: Kind) -> re.Pattern[str]:
    """The template with spaces and punctuation optional, for a line whose runs of spaces are already single."""
    pieces: list[str] = []
    seen: set[str] = set()
    for literal, name, _, _ in Formatter().parse(kind.template):
        tokens = re.findall(r"_+|[^\W_]+|\S", literal)
        pieces += ["_*" if token[0] == "_" else re.escape(token) + "?" * (token in ".,") for token in tokens]
        if name:
            pieces.append(f"(?P={name})" if name in seen else f"(?P<{name}>{_FIELDS[name][0]})")
            seen.add(name)
    return re.compile(" ?".join(pieces) + "[ .]*", re.IGNORECASE)


_PATTERNS = [(kind, _pattern(kind)) for kind in Kind]


def parse_line(line: str, names: Names) -> Event:
    """Raises ValueError with the reason for a line that is no event."""
    if len(line) > _LONGEST_LINE:
        raise ValueError(f"it is longer than {_LONGEST_LINE} characters")
    stamped = _STAMPED.fullmatch(" ".join(line.translate(_LOOKALIKES).split()))
    if not stamped:
        raise ValueError("expected seconds, a colon and a message, like `23.84: Network has reconnected.`")
    timestamp = parse_number(stamped[1])
    if not 0 <= timestamp < _LATEST_TIME:
        raise ValueError(f"{stamped[1]} is no time in the run")
    for kind, pattern in _PATTERNS:
        if match := pattern.fullmatch(stamped[2]):
            fields = {name: _FIELDS[name][1](text, names) for name, text in match.groupdict().items()}
            if kind is Kind.LOW_BATTERY:
                fields["agents"] = [names.number(name) for name in fields["agents"]]
            if fields.get("distance", 0) < 0:
                raise ValueError("a distance cannot be negative")
            return kind.event(timestamp, Evidence(), **fields)
    raise ValueError("this is none of the referee's messages")
