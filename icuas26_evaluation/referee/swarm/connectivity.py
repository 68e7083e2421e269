"""C1 to C4: who is cut off, why, and for how long."""

from collections import Counter
from collections.abc import Iterable
from math import nan

import numpy as np

from icuas26_evaluation.common.arrays import Bools
from icuas26_evaluation.edges.links import Links, LinkState, pairs
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence, Finding
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.swarm.graph import LinkGraph
from icuas26_evaluation.settings import Settings

_CAUSES = {LinkState.OUT_OF_RANGE: "range", LinkState.OBSTRUCTED: "obstacle", LinkState.UNKNOWN: "silence"}
_MOST_LINKS_SHOWN = 8


class Connectivity:
    """The last of the nodes is the base, and the one before it is the AGV."""

    def __init__(self, names: tuple[str, ...], settings: Settings, queue: EventQueue) -> None:
        self.fiedler = nan
        self.sole_relays: list[int] = []
        self.cut_off: tuple[str, ...] = ()
        """The nodes that cannot reach the base."""
        self.outage: float | None = None
        """For how long the network has been split."""
        self._isolated: tuple[str, ...] = ()
        self._names = names
        self._range = settings.comm_range
        self._timeout = settings.disconnection_timeout
        self._queue = queue
        self._graph = LinkGraph(len(names))
        self._network = self._graph.network(np.zeros(len(pairs(len(names))[0]), bool), np.zeros(len(names), bool))
        self._states = b""

    @property
    def timed_out(self) -> bool:
        return self.outage is not None and self.outage >= self._timeout - 1e-6

    def judge(self, time: float, watched: float, links: Links) -> None:
        if self.outage is not None:
            self.outage += watched
        heard = links.heard
        if (states := links.status.tobytes() + heard.tobytes()) == self._states:
            return
        before, self._states = self._network, states
        self._network = network = self._graph.network(links.status == LinkState.VALID.value, heard)
        self.fiedler, self.sole_relays = network.fiedler, network.sole_relays
        if len(network.components) == 1 and not self.cut_off:
            return

        base = len(self._names) - 1
        cut_off = self._named(node for each in network.components if base not in each for node in each)
        isolated = self._named(each[0] for each in network.components if len(each) == 1) if cut_off else ()
        if (cut_off, isolated) == (self.cut_off, self._isolated):
            return
        self.cut_off, self._isolated = cut_off, isolated
        if cut_off:
            self.outage = self.outage or 0.0
            self._log_split(time, links, before.linked)
        else:
            findings = self._findings(time, links, self._across(before.components) & network.linked)
            self._queue.add(Kind.RECONNECTED, Evidence(findings, fiedler=self.fiedler, outage=self.outage))
            self.outage = None

    def log_timeout(self, time: float) -> None:
        finding = Finding(time).measuring("outage", self.outage or 0.0, self._timeout, "s")
        self._queue.add(Kind.OUTAGE_TIMEOUT, Evidence((finding,), cut_off=self.cut_off), seconds=self._timeout)

    def _log_split(self, time: float, links: Links, linked_before: Bools) -> None:
        across = self._across(self._network.components)
        broken = across & linked_before
        # With no link that has just broken, the shortest of the missing ones show why there is none.
        findings = self._findings(time, links, broken if broken.any() else across)
        evidence = Evidence(
            findings,
            cause=Counter(finding.cause for finding in findings).most_common(1)[0][0],
            cut_off=self.cut_off,
            components=tuple(map(self._named, self._network.components)),
            fiedler=self.fiedler,
        )
        self._queue.add(Kind.DISCONNECTED if self._isolated else Kind.BIFURCATION, evidence, names=self._isolated)

    def _across(self, components: list[list[int]]) -> Bools:
        """For each pair, whether its nodes are in different components."""
        labels = np.zeros(len(self._names), dtype=np.int64)
        for label, nodes in enumerate(components, start=1):
            labels[nodes] = label
        sources, targets = (labels[side] for side in pairs(len(self._names)))
        across: Bools = (sources != targets) & (sources * targets > 0)
        return across

    def _findings(self, time: float, links: Links, chosen: Bools) -> tuple[Finding, ...]:
        candidates = np.flatnonzero(chosen)
        shortest = candidates[np.argsort(links.length[candidates], kind="stable")[:_MOST_LINKS_SHOWN]]
        return tuple(link_finding(time, links, pair, self._names, self._range) for pair in shortest.tolist())

    def _named(self, nodes: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._names[node] for node in sorted(nodes))


def link_finding(time: float, links: Links, pair: int, names: tuple[str, ...], comm_range: float) -> Finding:
    """One link's length and state, placed at its middle or where an obstacle cuts it."""
    source, target = (side[pair] for side in pairs(len(names)))
    state, start, end = LinkState(links.status[pair]), links.anchors[source], links.anchors[target]
    share = links.blocked_at[pair] if state is LinkState.OBSTRUCTED else 0.5
    finding = Finding(
        time,
        position=tuple((start + share * (end - start)).tolist()),
        link=(names[source], names[target]),
        ends=(tuple(start.tolist()), tuple(end.tolist())),
        cause=_CAUSES.get(state),
    )
    return finding.measuring("link length", float(links.length[pair]), comm_range, "m")
