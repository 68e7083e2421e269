"""One parameter's description, and how typed text becomes its value."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from icuas26_evaluation.common.values import as_choice, as_flag, as_number, as_text

ValueKind = Literal["text", "choice", "flag", "integer", "number", "rectangle", "names"]
MAX_COORDINATE = 1e5


@dataclass(frozen=True)
class Parameter:
    kind: ValueKind
    default: Any
    description: str
    unit: str = ""
    low: float = 0.0
    high: float = 0.0
    choices: tuple[str, ...] = ()
    decides: bool = True
    """Whether the value can change a call, so that runs that differ in it are not comparable."""

    def parse(self, raw: object) -> Any:
        """The value of text, a number or a list. Raises ValueError with a message for the user."""
        if self.default is None and raw in (None, ""):
            return None
        if self.kind == "rectangle":
            return _rectangle(raw)
        if self.kind == "names":
            return tuple(_items(raw))
        if self.kind == "text":
            return as_text(raw)
        if self.kind == "choice":
            return as_choice(raw, self.choices)
        if self.kind == "flag":
            return as_flag(raw)
        return as_number(raw, self.low, self.high, self.unit, whole=self.kind == "integer")


def _items(raw: object) -> list[str]:
    if isinstance(raw, (list, tuple)):
        return [item for part in raw for item in _items(part)]
    return [item for item in re.split(r"""[\s,;\[\]()'"]+""", str(raw)) if item]


def _rectangle(raw: object) -> tuple[float, float, float, float]:
    items = _items(list(raw.values()) if isinstance(raw, dict) else raw)
    if len(items) != 4:
        raise ValueError("must be two opposite corners, [x1, y1, x2, y2], with decimal points")
    x1, y1, x2, y2 = (as_number(item, -MAX_COORDINATE, MAX_COORDINATE, "m") for item in items)
    if x1 == x2 or y1 == y2:
        raise ValueError("the corners [x1, y1, x2, y2] enclose no area")
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
