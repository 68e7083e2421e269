"""The graph of working links."""

import networkx as nx
import numpy as np
from scipy.linalg import eigh

from icuas26_evaluation.arrays import Bools
from icuas26_evaluation.edges.links import pairs


class LinkGraph:
    """Follows the links from tick to tick. Nodes are numbers, and only those that were heard are in it."""

    def __init__(self, nodes: int) -> None:
        self._pairs = np.column_stack(pairs(nodes))
        self.linked: Bools = np.zeros(len(self._pairs), dtype=bool)
        """A flag for each pair."""
        self.components: list[list[int]] = []
        self._graph = nx.Graph()
        self._heard = b""

    def update(self, linked: Bools, heard: Bools) -> bool:
        """Take the new state, and say whether it differs from the last."""
        if heard.tobytes() == self._heard and linked.tobytes() == self.linked.tobytes():
            return False
        self._graph.remove_edges_from(self._pairs[self.linked & ~linked].tolist())
        self._graph.remove_nodes_from(np.flatnonzero(~heard).tolist())
        self._graph.add_nodes_from(np.flatnonzero(heard).tolist())
        self._graph.add_edges_from(self._pairs[linked & ~self.linked].tolist())
        self.linked, self._heard = linked, heard.tobytes()
        self.components = sorted(map(sorted, nx.connected_components(self._graph)))
        return True

    def sole_relays(self, source: int, target: int) -> list[int]:
        """The nodes that every route between two nodes passes through."""
        if not any(source in each and target in each for each in self.components):
            return []
        route = nx.shortest_path(self._graph, source, target)[1:-1]
        return [node for node in route if not nx.has_path(nx.restricted_view(self._graph, [node], []), source, target)]

    def fiedler(self) -> float:
        """The Laplacian's second eigenvalue, rounded so that it is the same on every machine."""
        if len(self.components) != 1 or len(nodes := self.components[0]) < 2:
            return 0.0
        sources, targets = np.searchsorted(nodes, self._pairs[self.linked]).T
        laplacian = np.zeros((len(nodes), len(nodes)))
        laplacian[sources, targets] = laplacian[targets, sources] = -1.0
        np.fill_diagonal(laplacian, -laplacian.sum(axis=1))
        return abs(round(float(eigh(laplacian, eigvals_only=True, check_finite=False)[1]), 4))
