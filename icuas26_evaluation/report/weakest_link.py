"""The moments at which the network hung on a link that was about as long as the range."""

from bisect import bisect_left

import numpy as np

from icuas26_evaluation.arrays import Bools
from icuas26_evaluation.edges.links import OUT_OF_RANGE, VALID, pairs
from icuas26_evaluation.referee.docket import Finding, measure, tidy
from icuas26_evaluation.referee.graph import Graph, heard_nodes
from icuas26_evaluation.referee.scene import Scene

MARGIN = 0.1
_BETWEEN_EPISODES = 2.0


class WeakestLink:
    """A link is always at its range when it breaks, so what counts is how long it became before it shortened again."""

    def __init__(self, comm_range: float) -> None:
        self._range = comm_range
        self._peaks: list[Finding] = []
        self._strained_at = -np.inf

    def add(self, scene: Scene) -> None:
        pair, time = self._longest_needed(scene), scene.time or 0.0
        if pair is None:
            return
        ends = [int(side[pair]) for side in pairs(len(scene.names))]
        length, anchors = float(scene.links.length[pair]), scene.links.anchors[ends]
        finding = {"link": [scene.names[end] for end in ends], "time": round(time, 2), "ends": anchors.tolist()}
        finding |= {"position": anchors.mean(axis=0).tolist()} | measure("link length", length, self._range, "m")
        if length > self._range:
            finding["cause"] = "range"
        if time - self._strained_at > _BETWEEN_EPISODES:
            self._peaks.append(finding)
        elif length > self._peaks[-1]["measured"]:
            self._peaks[-1] = finding
        self._strained_at = time

    def close_calls(self) -> list[Finding]:
        return [tidy(peak) for peak in self._peaks if peak["measured"] <= (1 + MARGIN) * self._range]

    def _longest_needed(self, scene: Scene) -> int | None:
        """The pair that sets the least range for a whole network. None if that is well within range, or infinite."""
        links = scene.links
        in_sight = (links.status == VALID) | (links.status == OUT_OF_RANGE)
        short = in_sight & (links.length < (1 - MARGIN) * self._range)
        long = np.flatnonzero(in_sight & ~short)
        if not len(long):
            return None
        heard = heard_nodes(scene.positions)

        def is_whole(linked: Bools) -> bool:
            return len(Graph(linked, len(scene.names)).components(heard)) == 1

        if is_whole(short) or not is_whole(in_sight):
            return None
        by_length: list[int] = long[np.argsort(links.length[long], kind="stable")].tolist()
        first = bisect_left(by_length, True, key=lambda pair: is_whole(in_sight & (links.length <= links.length[pair])))
        return by_length[first]
