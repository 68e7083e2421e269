"""One stream of reports from several subscriptions to the same topic."""

import struct
from collections import OrderedDict
from math import nan
from typing import Any

from icuas26_evaluation.edges.samples import Report
from icuas26_evaluation.sources.ros import wire

_REMEMBERED = 50_000


class UniqueReports:
    """Drops the copies, and keeps the publisher's last word on each id last when a slower subscription catches up."""

    def __init__(self) -> None:
        self._seen: OrderedDict[tuple[int, bytes], None] = OrderedDict()
        self._last_stamps: OrderedDict[int, int] = OrderedDict()

    def among(self, copies: list[tuple[int, bytes]]) -> tuple[Report, ...]:
        """`copies` are messages with their publisher's time stamps."""
        kept: list[tuple[int, Report]] = []
        superseded: set[int] = set()
        for stamp, data in sorted(dict.fromkeys(copies), key=lambda copy: copy[0])[::-1]:
            report = _report_of(data)
            if (stamp, data) in self._seen and self._last_stamps.get(report.marker_id, stamp) >= stamp:
                superseded.add(report.marker_id)
            elif report.marker_id not in superseded:
                kept.append((stamp, report))
        kept.reverse()
        _remember(self._seen, dict.fromkeys(copies))
        _remember(self._last_stamps, {report.marker_id: stamp for stamp, report in kept})
        return tuple(report for _, report in kept)


def _report_of(data: bytes) -> Report:
    try:
        return Report(*wire.target_info(data))
    except struct.error:
        return Report(-1, (nan, nan, nan))


def _remember(memory: OrderedDict[Any, Any], news: dict[Any, Any]) -> None:
    memory.update(news)
    while len(memory) > _REMEMBERED:
        memory.popitem(last=False)
