"""How near the network came to splitting, for all frames at once.

The weakest link of a frame is the longest link of the minimum spanning tree of its working links.
If the range were any shorter than that link, the network would split.
"""

from collections.abc import Iterator

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.edges.links import LinkState, pairs
from icuas26_evaluation.record.evidence import LinkFinding
from icuas26_evaluation.sources.recording.frames import Frames

_BETWEEN_EPISODES = 2.0


class WeakestLink:
    """The lengths of a run's links. `names` are those of the frames' nodes."""

    def __init__(self, frames: Frames, names: tuple[str, ...], comm_range: float) -> None:
        self._frames, self._names, self._range = frames, names, comm_range
        self._anchors = frames.positions + frames.anchor_offsets
        sources, targets = pairs(len(names))
        self._pair = np.zeros((len(names), len(names)), dtype=np.int64)
        self._pair[sources, targets] = self._pair[targets, sources] = np.arange(len(sources))

    def held(self, longer_than: float) -> Iterator[LinkFinding]:
        """The peak of each episode in which the network needed a link this long, and had it."""
        lengths, ends = self._longest_needed()
        times, strained = self._frames.times, np.flatnonzero(lengths >= longer_than)
        starts = np.flatnonzero(np.diff(times[strained]) > _BETWEEN_EPISODES) + 1
        for episode in filter(len, np.split(strained, starts)):
            peak = episode[lengths[episode].argmax()]
            if np.isfinite(length := round(float(lengths[peak]), 4)):
                source, target = (self._names[node] for node in sorted(ends[peak]))
                finding = LinkFinding(round(float(times[peak]), 2), link=(source, target))
                yield finding.measuring("link length", length, self._range, "m")

    def greatest_length(self, link: tuple[str, str], start: float, end: float) -> float:
        """Of one link between two times, while only its length broke it; 0 if it never did."""
        if not set(link) <= set(self._names):
            return 0.0
        source, target = map(self._names.index, link)
        during = slice(*np.searchsorted(self._frames.times, [start - 0.005, end - 0.005]))
        offsets = self._anchors[during, source] - self._anchors[during, target]
        too_long = self._frames.links[during, self._pair[source, target]] == LinkState.OUT_OF_RANGE
        return float(np.linalg.norm(offsets[too_long], axis=1).max(initial=0.0))

    def _longest_needed(self) -> tuple[Floats, Ints]:
        """The length and the ends of each frame's weakest link. Infinite for a split network.

        This is Prim's algorithm from the base, with a step for each node and none for each frame.
        """
        count, nodes, _ = self._anchors.shape
        rows, newest = np.arange(count), np.full(count, nodes - 1)
        outside = ~np.isnan(self._anchors[:, :, 0])
        reach, via = np.full((count, nodes), np.inf), np.zeros((count, nodes), dtype=np.int64)
        longest, ends = np.zeros(count), np.zeros((count, 2), dtype=np.int64)
        for _ in range(nodes - 1):
            outside[rows, newest] = False
            offsets = self._anchors - self._anchors[rows, newest, None]
            lengths = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))
            works = self._frames.links[rows[:, None], self._pair[newest]] == LinkState.VALID
            closer = works & (lengths < reach)
            reach, via = np.where(closer, lengths, reach), np.where(closer, newest[:, None], via)
            reach[~outside] = np.inf
            newest = reach.argmin(axis=1)
            longer = outside.any(axis=1) & (reach[rows, newest] > longest)
            longest[longer] = reach[rows, newest][longer]
            ends[longer] = np.column_stack([newest, via[rows, newest]])[longer]
        return longest, ends
