"""The parts of the replay that move: one frame a tick, or fewer where that would be too large."""

from math import ceil
from typing import Any

import numpy as np

from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.report.pages import packed

MOST_POSITIONS = 130_000
MOST_LINKS = 8_000_000
_GRAIN = 1 / 1024  # metres; a power of two leaves zero bits, which compress


class Frames:
    def __init__(self, nodes: int, expected_ticks: float) -> None:
        most = min(MOST_POSITIONS // nodes, MOST_LINKS // (nodes * (nodes - 1) // 2))
        self._stride = max(ceil(expected_ticks / most), 1)
        self._spare_for_events = most
        self._seen = 0
        self._kept: list[tuple[Any, ...]] = []
        self._skipped: Situation | None = None

    def add(self, situation: Situation, *, has_events: bool) -> None:
        due = self._seen % self._stride == 0
        self._seen += 1
        self._skipped = situation
        if due or (has_events and self._spare_for_events):
            self._spare_for_events -= not due
            self._keep(situation)

    def finish(self) -> dict[str, Any]:
        if self._skipped:
            self._keep(self._skipped)
        times, positions, lifts, links = zip(*self._kept, strict=True)
        return {
            "stride": self._stride,
            "times": times,
            "positions": _metres(positions),
            "lifts": _metres(lifts),
            "links": packed(b"".join(links)),
        }

    def _keep(self, situation: Situation) -> None:
        lifts = situation.links.anchors - situation.positions
        self._kept.append(
            (round(situation.time or 0.0, 2), situation.positions, lifts, situation.links.status.tobytes())
        )
        self._skipped = None


def _metres(rows: tuple[Any, ...]) -> str:
    return packed((np.round(np.array(rows) / _GRAIN) * _GRAIN).astype("<f4").tobytes())
