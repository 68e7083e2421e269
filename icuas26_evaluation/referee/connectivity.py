"""C1 to C4: who is cut off, why, and for how long."""

from collections import Counter
from dataclasses import dataclass
from math import nan

import numpy as np

from icuas26_evaluation.arrays import Bools
from icuas26_evaluation.edges.links import OBSTRUCTED, OUT_OF_RANGE, VALID, Links, pairs
from icuas26_evaluation.record import events
from icuas26_evaluation.referee.docket import Docket, Finding, measure
from icuas26_evaluation.referee.graph import Graph, members
from icuas26_evaluation.settings import Settings

_CAUSES = {OUT_OF_RANGE: "range", OBSTRUCTED: "obstacle"}
_MOST_LINKS_SHOWN = 8


@dataclass(frozen=True)
class _Network:
    """One state of the graph. The last node is the base, and the one before it is the AGV."""

    linked: Bools
    heard: int
    components: list[int]
    fiedler: float
    sole_relays: list[int]

    @classmethod
    def of(cls, linked: Bools, heard: int, nodes: int) -> "_Network":
        graph = Graph(linked, nodes)
        components = graph.components(heard)
        fiedler = graph.fiedler(heard) if len(components) == 1 else 0.0
        return cls(linked, heard, components, fiedler, graph.sole_relays(nodes - 1, nodes - 2))

    @property
    def cut_off(self) -> int:
        return self.heard ^ max(self.components)  # the base is the highest bit

    @property
    def isolated(self) -> int:
        return sum(mask for mask in self.components if mask.bit_count() == 1) if self.cut_off else 0


class Connectivity:
    def __init__(self, names: tuple[str, ...], settings: Settings, docket: Docket) -> None:
        self._names = names
        self._range = settings.comm_range
        self._timeout = settings.disconnection_timeout
        self._docket = docket
        self._network: _Network | None = None
        self._outage: float | None = None

    @property
    def fiedler(self) -> float:
        return self._network.fiedler if self._network else nan

    @property
    def sole_relays(self) -> list[int]:
        return self._network.sole_relays if self._network else []

    @property
    def timed_out(self) -> bool:
        return self._outage is not None and self._outage >= self._timeout - 1e-6

    def judge(self, time: float, watched: float, links: Links, heard: int) -> None:
        if self._outage is not None:
            self._outage += watched
        before, linked = self._network, links.status == VALID
        if before and before.heard == heard and before.linked.tobytes() == linked.tobytes():
            return
        now = self._network = _Network.of(linked, heard, len(self._names))
        if (now.cut_off, now.isolated) == ((before.cut_off, before.isolated) if before else (0, 0)):
            return
        if now.cut_off:
            self._outage = self._outage or 0.0
            self._log_split(time, links, before, now)
        elif before:
            findings = self._findings(time, links, self._across(before) & linked)
            self._docket.add(events.RECONNECTED, findings, {"fiedler": now.fiedler, "outage": self._outage})
            self._outage = None

    def log_timeout(self, time: float) -> None:
        finding = {"time": time} | measure("outage", self._outage or 0.0, self._timeout, "s")
        cut_off = self._named(self._network.cut_off if self._network else 0)
        self._docket.add(events.OUTAGE_TIMEOUT, [finding], {"cut_off": cut_off}, seconds=self._timeout)

    def _log_split(self, time: float, links: Links, before: _Network | None, now: _Network) -> None:
        across = self._across(now)
        broken = across & before.linked if before else np.zeros_like(across)
        # With no link that has just broken, the shortest of the missing ones show why there is none.
        findings = self._findings(time, links, broken if broken.any() else across)
        context = {
            "cause": Counter(finding["cause"] for finding in findings).most_common(1)[0][0],
            "cut_off": self._named(now.cut_off),
            "components": [self._named(mask) for mask in now.components],
            "fiedler": now.fiedler,
        }
        kind = events.DISCONNECTED if now.isolated else events.BIFURCATION
        self._docket.add(kind, findings, context, names=self._named(now.isolated))

    def _across(self, network: _Network) -> Bools:
        """For each pair, whether its nodes are in different components."""
        labels = np.zeros(len(self._names), dtype=np.int64)
        for label, mask in enumerate(network.components, start=1):
            labels[list(members(mask))] = label
        sources, targets = (labels[side] for side in pairs(len(self._names)))
        across: Bools = (sources != targets) & (sources * targets > 0)
        return across

    def _findings(self, time: float, links: Links, chosen: Bools) -> list[Finding]:
        sources, targets = pairs(len(self._names))
        candidates = np.flatnonzero(chosen)
        findings = []
        for pair in candidates[np.argsort(links.length[candidates], kind="stable")[:_MOST_LINKS_SHOWN]].tolist():
            status, start, end = int(links.status[pair]), links.anchors[sources[pair]], links.anchors[targets[pair]]
            share = links.blocked_at[pair] if status == OBSTRUCTED else 0.5
            finding = {"link": [self._names[sources[pair]], self._names[targets[pair]]], "time": time}
            finding |= {"position": (start + share * (end - start)).tolist(), "ends": [start.tolist(), end.tolist()]}
            if status != VALID:
                finding["cause"] = _CAUSES.get(status, "silence")
            findings.append(finding | measure("link length", float(links.length[pair]), self._range, "m"))
        return findings

    def _named(self, mask: int) -> list[str]:
        return [self._names[node] for node in members(mask)]
