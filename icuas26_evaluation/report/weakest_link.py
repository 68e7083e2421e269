"""The moments at which the network hung on a link that was about as long as the range."""

import networkx as nx
import numpy as np

from icuas26_evaluation.edges.links import LinkState, pairs
from icuas26_evaluation.record.codec import rounded
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.connectivity import link_finding
from icuas26_evaluation.referee.graph import LinkGraph
from icuas26_evaluation.referee.situation import Situation

MARGIN = 0.1
_BETWEEN_EPISODES = 2.0


class WeakestLink:
    """A link is always at its range when it breaks, so what counts is how long it became before it shortened again."""

    def __init__(self, nodes: int, comm_range: float) -> None:
        self._short_links = LinkGraph(nodes)
        self._range = comm_range
        self._peaks: list[Finding] = []
        self._strained_at = -np.inf

    def add(self, situation: Situation) -> None:
        pair, time = self._longest_needed(situation), situation.time or 0.0
        if pair is None:
            return
        length = float(situation.links.length[pair])
        finding = link_finding(round(time, 2), situation.links, pair, situation.names, self._range)
        if time - self._strained_at > _BETWEEN_EPISODES:
            self._peaks.append(finding)
        elif length > (self._peaks[-1].measured or 0.0):
            self._peaks[-1] = finding
        self._strained_at = time

    def close_calls(self) -> list[Finding]:
        return [rounded(peak) for peak in self._peaks if (peak.measured or 0.0) <= (1 + MARGIN) * self._range]

    def _longest_needed(self, situation: Situation) -> int | None:
        """The pair that sets the least range for a whole network. None if that is well within range, or infinite."""
        links = situation.links
        in_sight = (links.status == LinkState.VALID) | (links.status == LinkState.OUT_OF_RANGE)
        short = in_sight & (links.length < (1 - MARGIN) * self._range)
        long = np.flatnonzero(in_sight & ~short)
        if not len(long):
            return None
        components = self._short_links.network(short, links.heard).components
        if len(components) == 1:
            return None
        joined = nx.utils.UnionFind()
        for nodes in components:
            joined.union(*nodes)
        sources, targets = pairs(len(situation.names))
        for pair in long[np.argsort(links.length[long], kind="stable")].tolist():
            joined.union(int(sources[pair]), int(targets[pair]))
            if len(list(joined.to_sets())) == 1:
                return int(pair)
        return None
