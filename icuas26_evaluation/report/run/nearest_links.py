"""Why a node that is cut off has no link, where its call shows only links between others.

A call holds the links that have just broken. A node that was cut off earlier has none of those.
"""

from collections.abc import Iterator

import numpy as np

from icuas26_evaluation.edges.links import LINK_CAUSES, LinkState, pairs
from icuas26_evaluation.edges.samples import AGV, BASE
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import LinkFinding
from icuas26_evaluation.report.run.replay_frames import ReplayFrames, is_hidden

_MOST_NODES = 3


class NearestLinks:
    """Read from the replay that the page shows, so they tell no more than it does."""

    def __init__(self, replay: ReplayFrames | None, uavs: tuple[str, ...], reach: float) -> None:
        self._replay, self._names, self._range = replay, (*uavs, AGV, BASE), reach
        self._pairs = np.column_stack(pairs(len(self._names)))

    def missing_from(self, event: Event) -> Iterator[tuple[str, LinkFinding]]:
        """The nodes that a C2 names and has no link of, the AGV first, each with its shortest."""
        findings = event.evidence.findings
        if not (self._replay and findings and event.kind is Kind.DISCONNECTED):
            return
        shown = {end for link in findings if isinstance(link, LinkFinding) for end in link.link}
        missing = [name for name in self._names if name in event.agents and name not in shown]
        for name in sorted(missing, key=lambda name: name != AGV)[:_MOST_NODES]:
            if link := self._shortest(self._replay, name, event.timestamp):
                yield name, link

    def _shortest(self, replay: ReplayFrames, name: str, time: float) -> LinkFinding | None:
        frames, names = replay.frames, self._names
        frame = int(np.searchsorted(frames.times, time + 0.005)) - 1
        anchors = frames.positions[frame] + frames.anchor_offsets[frame]
        anchors[[is_hidden(replay.hidden, (node,), time) for node in names]] = np.nan
        own = np.flatnonzero((self._pairs == names.index(name)).any(axis=1))
        lengths = np.linalg.norm(np.diff(anchors[self._pairs[own]], axis=1), axis=2)[:, 0]
        if np.isnan(lengths).all():
            return None
        pair = own[np.nanargmin(lengths)]
        cause = LINK_CAUSES.get(LinkState(frames.links[frame, pair]))
        source, target = self._pairs[pair]
        link = LinkFinding(time, link=(names[source], names[target]), cause=cause)
        length = round(float(np.nanmin(lengths)), 4)
        return link.measuring("link length", length, self._range, "m") if cause else None
