"""Stretches of time, in order and apart, and their arithmetic."""

from collections.abc import Iterable, Sequence
from itertools import chain

from icuas26_evaluation.record.measured import Span


class Switch:
    """Collects the stretches in which something was so. The last may still be open."""

    def __init__(self) -> None:
        self._edges: list[float] = []

    def set(self, time: float, *, on: bool) -> None:
        if on != bool(len(self._edges) % 2):
            self._edges.append(time)

    def until(self, end: float) -> tuple[Span, ...]:
        edges = [min(edge, end) for edge in [*self._edges, end]]
        return tuple(zip(edges[0::2], edges[1::2], strict=False))


def length(spans: Iterable[Span]) -> float:
    """The seconds in all."""
    return sum(end - start for start, end in spans)


def without(spans: Sequence[Span], *removed: Iterable[Span]) -> list[Span]:
    """What is left of `spans`. The removed ones may overlap."""
    holes = sorted(chain(*removed), reverse=True)
    left = []
    reached = 0.0
    for start, end in spans:
        reached = max(reached, start)
        while holes and holes[-1][0] < end:
            hole_start, hole_end = holes.pop()
            if hole_start > reached:
                left.append((reached, hole_start))
            reached = max(reached, hole_end)
        if reached < end:
            left.append((reached, end))
    return left
