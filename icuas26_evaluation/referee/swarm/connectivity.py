"""C1 to C4: who is cut off, why, and for how long.

The network is whole when its valid links join every node that was heard. A split is C2 if some
node has no link at all, and C1 if not. It is logged again whenever those who are cut off change.
C3 ends the outage, and C4 ends the run if the outage lasts for `disconnection_timeout`.
"""

from collections import Counter
from collections.abc import Iterable
from math import nan

import numpy as np

from icuas26_evaluation.common.arrays import Bools
from icuas26_evaluation.edges.links import LINK_CAUSES, Links, LinkState, pairs
from icuas26_evaluation.edges.track import ROUNDING
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence, Finding, LinkFinding
from icuas26_evaluation.record.measured import Span
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.swarm.graph import LinkGraph
from icuas26_evaluation.settings import Settings

_MOST_LINKS_SHOWN = 8


class ConnectivityRule:
    """The last of the nodes is the base, and the one before it is the AGV."""

    def __init__(self, names: tuple[str, ...], settings: Settings, queue: EventQueue) -> None:
        self.fiedler = nan
        self.sole_relays: list[int] = []
        self.cut_off: tuple[str, ...] = ()
        """The nodes that cannot reach the base."""
        self._outage: float | None = None
        """For how long the network has been split."""
        self._isolated: tuple[str, ...] = ()
        self._names = names
        self._range = settings.comm_range
        self._timeout = settings.disconnection_timeout
        self._queue = queue
        self._graph = LinkGraph(len(names))

    @property
    def outage_left(self) -> float | None:
        """Seconds until C4, while the network is split."""
        return None if self._outage is None else max(self._timeout - self._outage, 0.0)

    def judge(self, time: float, watched: float, links: Links) -> None:
        if self._outage is not None:
            self._outage += watched
        before = self._graph.latest
        if (network := self._graph.follow(links)) is before:
            return
        self.fiedler, self.sole_relays = network.fiedler, network.sole_relays
        if len(network.components) == 1 and not self.cut_off:
            return

        base, parts = len(self._names) - 1, network.components
        cut_off = self._named(node for part in parts if base not in part for node in part)
        isolated = self._named(part[0] for part in parts if len(part) == 1) if cut_off else ()
        if (cut_off, isolated) == (self.cut_off, self._isolated):
            return
        self.cut_off, self._isolated = cut_off, isolated
        if cut_off:
            self._outage = self._outage or 0.0
            self._log_split(time, links, before.linked)
        else:
            findings = self._findings(time, links, self._across(before.components) & network.linked)
            evidence = Evidence(findings, fiedler=self.fiedler, outage=self._outage)
            self._queue.add(Kind.RECONNECTED, evidence)
            self._outage = None

    def judge_timeout(self, time: float) -> bool:
        """Whether C4 ends the run."""
        if self._outage is None or self._outage < self._timeout - ROUNDING:
            return False
        finding = Finding(time).measuring("outage", self._outage, self._timeout, "s")
        evidence = Evidence((finding,), cut_off=self.cut_off)
        self._queue.add_ending(Kind.OUTAGE_TIMEOUT, evidence, seconds=self._timeout)
        return True

    def _log_split(self, time: float, links: Links, linked_before: Bools) -> None:
        across = self._across(self._graph.latest.components)
        broken = across & linked_before
        # If no link has just broken, the shortest of the missing ones show why there is none.
        findings = self._findings(time, links, broken if broken.any() else across)
        evidence = Evidence(
            findings,
            cause=Counter(finding.cause for finding in findings).most_common(1)[0][0],
            cut_off=self.cut_off,
            components=tuple(map(self._named, self._graph.latest.components)),
            fiedler=self.fiedler,
        )
        kind = Kind.DISCONNECTED if self._isolated else Kind.BIFURCATION
        self._queue.add(kind, evidence, names=self._isolated)

    def _across(self, components: list[list[int]]) -> Bools:
        """For each pair, whether its nodes are in different components."""
        labels = np.zeros(len(self._names), dtype=np.int64)
        for label, nodes in enumerate(components, start=1):
            labels[nodes] = label
        sources, targets = (labels[side] for side in pairs(len(self._names)))
        across: Bools = (sources != targets) & (sources * targets > 0)
        return across

    def _findings(self, time: float, links: Links, chosen: Bools) -> tuple[LinkFinding, ...]:
        """Of the shortest few among the chosen pairs."""
        candidates = np.flatnonzero(chosen)
        shortest = candidates[np.argsort(links.length[candidates], kind="stable")]
        return tuple(self._finding(time, links, pair) for pair in shortest[:_MOST_LINKS_SHOWN])

    def _finding(self, time: float, links: Links, pair: int) -> LinkFinding:
        source, target = (side[pair] for side in pairs(len(self._names)))
        start, end = links.anchors[source], links.anchors[target]
        state = LinkState(links.status[pair])
        share = links.blocked_at[pair] if state is LinkState.OBSTRUCTED else 0.5
        return LinkFinding(
            time,
            position=tuple((start + share * (end - start)).tolist()),
            link=(self._names[source], self._names[target]),
            ends=(tuple(start.tolist()), tuple(end.tolist())),
            cause=LINK_CAUSES.get(state),
        ).measuring("link length", float(links.length[pair]), self._range, "m")

    def _named(self, nodes: Iterable[int]) -> tuple[str, ...]:
        return tuple(self._names[node] for node in sorted(nodes))


class RelayTime:
    """For how long a UAV was the only relay between the base and the AGV."""

    def __init__(self) -> None:
        self.total = 0.0
        self.longest: Span | None = None
        self._since: float | None = None

    def note(self, time: float, watched: float, *, is_sole_relay: bool) -> None:
        if self._since is not None and watched:
            self.total += watched
            if self.longest is None or time - self._since > self.longest[1] - self.longest[0]:
                self.longest = self._since, time
        if not is_sole_relay:
            self._since = None
        elif self._since is None:
            self._since = time
