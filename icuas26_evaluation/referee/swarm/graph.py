"""The graph of working links."""

from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np
from scipy.linalg.lapack import dsbev, dsyev

from icuas26_evaluation.common.arrays import Bools, Ints
from icuas26_evaluation.edges.links import Links, LinkState, pairs

_REMEMBERED_BYTES = 2**18
_FEW_NODES = 32
_VALID, _UNKNOWN = int(LinkState.VALID), int(LinkState.UNKNOWN)  # numpy is slow with an enum


@dataclass
class Network:
    """What follows from one set of links. Nodes are numbers; only those that were heard count."""

    linked: Bools
    """A flag for each pair."""
    components: list[list[int]]
    sole_relays: list[int]
    """The nodes that every route between the last two nodes passes through."""
    pairs: Ints
    """Shape (pairs, 2): the nodes of each."""

    @cached_property
    def fiedler(self) -> float:
        """The Laplacian's second eigenvalue, rounded so that it is the same on every machine."""
        if len(self.components) != 1 or len(nodes := self.components[0]) < 2:
            return 0.0
        links = np.array(nodes).searchsorted(self.pairs[self.linked])
        sources, targets = links.T
        laplacian = np.zeros((len(nodes), len(nodes)), order="F")
        if len(nodes) <= _FEW_NODES:
            # In band form, since the dense solver wakes BLAS's threads at ten times the cost.
            laplacian[targets - sources, sources], laplacian[0] = -1.0, np.bincount(links.ravel())
            values = dsbev(laplacian, compute_v=0, lower=1)[0]
        else:
            laplacian[targets, sources] = -1.0
            np.fill_diagonal(laplacian, np.bincount(links.ravel()))
            values = dsyev(laplacian, compute_v=0, lower=1)[0]
        return abs(round(float(values[1]), 4))


class LinkGraph:
    """Follows the links from tick to tick, and remembers the networks, since they recur."""

    def __init__(self, nodes: int) -> None:
        self._pairs = np.column_stack(pairs(nodes))
        self._nodes_of = self._pairs.tolist()
        self._ends = nodes - 1, nodes - 2
        self._graph = nx.Graph()
        self._linked: Bools = np.zeros(len(self._pairs), dtype=bool)
        self._heard = b""
        self._known: dict[bytes, Network] = {}
        self._states = b""
        self.latest = self.network(self._linked, np.zeros(nodes, dtype=bool))

    def follow(self, links: Links) -> Network:
        """The network of a tick's links, which becomes `latest`."""
        states = links.status.tobytes()
        if states != self._states or _UNKNOWN in states:  # if none is unknown, all were heard
            self._states, self.latest = states, self.network(links.status == _VALID, links.heard)
        return self.latest

    def network(self, linked: Bools, heard: Bools) -> Network:
        """Of the pairs that are `linked`, among the nodes that were `heard`."""
        key = linked.tobytes() + heard.tobytes()
        if key not in self._known:
            if len(self._known) * len(key) > _REMEMBERED_BYTES:
                self._known.clear()
            self._update(linked, heard)
            components = sorted(map(sorted, nx.connected_components(self._graph)))
            relays = self._sole_relays(components)
            self._known[key] = Network(linked, components, relays, self._pairs)
        return self._known[key]

    def _update(self, linked: Bools, heard: Bools) -> None:
        for pair in (linked != self._linked).nonzero()[0].tolist():
            change = self._graph.add_edge if linked[pair] else self._graph.remove_edge
            change(*self._nodes_of[pair])
        if heard.tobytes() != self._heard:
            self._graph.remove_nodes_from(np.flatnonzero(~heard).tolist())
            self._graph.add_nodes_from(np.flatnonzero(heard).tolist())
        self._linked, self._heard = linked, heard.tobytes()

    def _sole_relays(self, components: list[list[int]]) -> list[int]:
        graph, (source, target) = self._graph, self._ends
        if graph.has_edge(source, target):
            return []
        joined = any(source in nodes and target in nodes for nodes in components)
        # Two common neighbours are two routes that share no relay.
        if not joined or len({*graph.neighbors(source)} & {*graph.neighbors(target)}) > 1:
            return []
        relays = []
        for node in nx.bidirectional_shortest_path(graph, source, target)[1:-1]:
            links = [(node, other) for other in graph[node]]
            graph.remove_edges_from(links)
            if not nx.has_path(graph, source, target):
                relays.append(node)
            graph.add_edges_from(links)
        return relays
