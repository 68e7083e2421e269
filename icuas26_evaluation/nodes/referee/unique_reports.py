"""One stream of reports from several subscriptions to the same topic."""

import struct
from collections import OrderedDict
from math import nan
from typing import NamedTuple

from icuas26_evaluation.edges.samples import Report
from icuas26_evaluation.sources.ros import wire

MAX_REMEMBERED = 50_000


class Stamped(NamedTuple):
    """A raw message."""

    stamp: int
    """The publisher's nanoseconds, which tell a second copy from a message that was sent again."""
    data: bytes


class UniqueReports:
    """Drops the copies, and keeps each id's newest report last.

    A slow subscription may deliver an older report that a faster, lossy one missed. That report is
    dropped if the copy of a newer one comes with it. Otherwise it is passed on, and the newer one
    is passed on again when its copy comes.
    """

    def __init__(self) -> None:
        self._seen: OrderedDict[Stamped, None] = OrderedDict()
        self._last_stamps: OrderedDict[int, int] = OrderedDict()
        """By marker id: the stamp of the report that was passed on last."""

    def among(self, copies: list[Stamped]) -> tuple[Report, ...]:
        """The reports to pass on, oldest first."""
        messages = dict.fromkeys(copies)
        kept: list[tuple[int, Report]] = []
        superseded: set[int] = set()
        for message in reversed(sorted(messages, key=lambda message: message.stamp)):  # noqa: C413
            report = _report_of(message.data)
            last_stamp = self._last_stamps.get(report.marker_id, message.stamp)
            if message in self._seen and last_stamp >= message.stamp:
                superseded.add(report.marker_id)
            elif report.marker_id not in superseded:
                kept.append((message.stamp, report))
        kept.reverse()
        self._seen.update(messages)
        self._last_stamps.update((report.marker_id, stamp) for stamp, report in kept)
        for memory in (self._seen, self._last_stamps):
            while len(memory) > MAX_REMEMBERED:
                memory.popitem(last=False)
        return tuple(report for _, report in kept)


def _report_of(data: bytes) -> Report:
    try:
        return Report(*wire.target_info(data))
    except struct.error:
        return Report(-1, (nan, nan, nan))
