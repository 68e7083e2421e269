"""The graph of working links. Sets of nodes are bit masks, which keeps a tick in microseconds."""

from collections.abc import Iterator
from functools import lru_cache
from math import isnan

import numpy as np

from icuas26_evaluation.arrays import Bools, Floats, Ints


@lru_cache(maxsize=8)
def _pair_of(nodes: int) -> Ints:
    """For each two nodes, their place in the list of pairs. The diagonal is arbitrary: a loop joins nothing."""
    table = np.zeros((nodes, nodes), dtype=np.intp)
    table[np.triu_indices(nodes, 1)] = np.arange(nodes * (nodes - 1) // 2)
    table += table.T.copy()
    return table


def heard_nodes(positions: Floats) -> int:
    return sum(1 << node for node, x in enumerate(positions[:, 0].tolist()) if not isnan(x))


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Graph:
    __slots__ = ("_adjacency", "_bits", "_everyone", "_nodes")

    def __init__(self, linked: Bools, nodes: int) -> None:
        """`linked` has a flag for each pair, in the order of `np.triu_indices(nodes, 1)`."""
        self._adjacency = linked[_pair_of(nodes)]
        self._bits = int.from_bytes(np.packbits(self._adjacency, None, "little").tobytes(), "little")
        self._nodes = nodes
        self._everyone = (1 << nodes) - 1

    def components(self, among: int | None = None) -> list[int]:
        left = self._everyone if among is None else among
        found = []
        while left:
            found.append(self._reach(left & -left, left))
            left ^= found[-1]
        return found

    def sole_relays(self, source: int, target: int) -> list[int]:
        """The nodes that every route between two connected nodes passes through."""
        component = self._reach(1 << source, self._everyone)
        if not component >> target & 1 or self._adjacency[source, target]:
            return []
        between = members(component ^ 1 << source ^ 1 << target)
        return [node for node in between if not self._reach(1 << source, component ^ 1 << node) >> target & 1]

    def fiedler(self, among: int) -> float:
        """The Laplacian's second eigenvalue, rounded so that it is the same on every machine."""
        nodes = list(members(among))
        if len(nodes) < 2:
            return 0.0
        adjacency = self._adjacency[np.ix_(nodes, nodes)].astype(np.float64)
        return abs(round(float(np.linalg.eigvalsh(np.diag(adjacency.sum(axis=1)) - adjacency)[1]), 4))

    def _reach(self, start: int, among: int) -> int:
        bits, nodes = self._bits, self._nodes
        reached = frontier = start
        while frontier and reached != among:
            node = frontier.bit_length() - 1
            new = bits >> node * nodes & (among ^ reached)
            reached |= new
            frontier = (frontier ^ 1 << node) | new
        return reached
