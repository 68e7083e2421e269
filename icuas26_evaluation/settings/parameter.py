"""One parameter's description, and how typed text becomes its value."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from icuas26_evaluation.inputs.text import parse_number

Kind = Literal["text", "choice", "flag", "integer", "number", "rectangle", "names"]
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_STRAY_QUOTES = "'\"\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}\u201c\u201d"
MAX_COORDINATE = 1e5


@dataclass(frozen=True)
class Parameter:
    kind: Kind
    default: Any
    description: str
    unit: str = ""
    low: float = 0.0
    high: float = 0.0
    choices: tuple[str, ...] = ()
    decides: bool = True
    """Whether the value can change a call. Runs that differ in such a value are not comparable."""

    def parse(self, raw: object) -> Any:
        """The typed value of text, a number or a list. Raises ValueError with a message for the user."""
        if self.default is None and raw in (None, ""):
            return None
        if self.kind == "rectangle":
            return _rectangle(raw)
        if self.kind == "names":
            return tuple(_items(raw))
        if isinstance(raw, (list, tuple, dict)):
            raise ValueError("must be a single value")
        if self.kind == "text":
            return str(raw)
        word = str(raw).strip().strip(_STRAY_QUOTES).lower()
        if self.kind == "choice":
            if word not in self.choices:
                raise ValueError(f"{raw!r} is not one of {', '.join(self.choices)}")
            return word
        if self.kind == "flag":
            if word not in _FLAGS:
                raise ValueError(f"{raw!r} is not true or false")
            return _FLAGS[word]
        return self._number(word)

    def _number(self, word: str) -> float:
        number = parse_number(word.removesuffix(self.unit.lower()))
        if not self.low <= number <= self.high:
            raise ValueError(f"{number:g} is outside {self.low:g} to {self.high:g} {self.unit}".rstrip())
        if self.kind == "integer" and not number.is_integer():
            raise ValueError(f"{number:g} is not a whole number")
        return int(number) if self.kind == "integer" else number


def _items(raw: object) -> list[str]:
    if isinstance(raw, (list, tuple)):
        return [item for part in raw for item in _items(part)]
    return [item for item in re.split(r"""[\s,;\[\]()'"]+""", str(raw)) if item]


def _rectangle(raw: object) -> tuple[float, float, float, float]:
    items = _items(list(raw.values()) if isinstance(raw, dict) else raw)
    if len(items) != 4:
        raise ValueError("must be two opposite corners, [x1, y1, x2, y2], with decimal points")
    x1, y1, x2, y2 = corners = [parse_number(item) for item in items]
    if max(map(abs, corners)) > MAX_COORDINATE:
        raise ValueError(f"a corner is farther out than {MAX_COORDINATE:g} m")
    if x1 == x2 or y1 == y2:
        raise ValueError("the corners [x1, y1, x2, y2] enclose no area")
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
