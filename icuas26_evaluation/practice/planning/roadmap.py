"""Where a UAV can fly, as a graph at one height, and the shortest paths through it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csgraph, csr_matrix
from scipy.spatial import KDTree

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.geometry.points import as_points
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.practice.planning.field import DistanceField
from icuas26_evaluation.world.model import Rectangle

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

WALL_MARGIN = 0.5
"""The map does not show the pads' shelves, which stand out by 0.3 m."""
_HIGHEST = 3.5
_LEAST_CLEARANCE, _GOOD_CLEARANCE = 0.6, 0.8
_MOST_NODES = 1600
_FINEST_SPACING = 0.3
_OPEN_REACH = 20.0
_TRIES_ACROSS_A_CELL = 5


@dataclass(frozen=True)
class ShortestPaths:
    """The cheapest ways from one node to all."""

    costs: Floats
    previous: Ints

    def to(self, node: int) -> list[int]:
        """The nodes on the way, from the start on."""
        nodes = [node]
        while (node := int(self.previous[node])) >= 0:
            nodes.append(node)
        return nodes[::-1]


class Roadmap:
    """Each cell of a grid has one node, which is moved away from walls, and so into doorways.

    Edges join near nodes and keep `WALL_MARGIN` from walls. Only nodes that can be reached from the
    base are kept. A world with no bounds gets 20 m on each side of the base.
    """

    def __init__(self, briefing: Briefing) -> None:
        self.field = DistanceField(briefing.map, high=_HIGHEST + WALL_MARGIN)
        floor = self.field.floor
        self.top = min(floor + _HIGHEST, (briefing.ceiling or math.inf) - 0.3)
        """Paths are safe up to this height."""
        self.height = min(floor + min(max(briefing.comm_range / 4, 0.8), 1.6), self.top)
        """That of the nodes."""
        x, y = briefing.base.centre
        unbounded = Rectangle(x - _OPEN_REACH, y - _OPEN_REACH, x + _OPEN_REACH, y + _OPEN_REACH)
        self.area = briefing.bounds or unbounded
        size = (self.area.x_max - self.area.x_min) * (self.area.y_max - self.area.y_min)
        self.spacing = max(math.sqrt(size / _MOST_NODES), _FINEST_SPACING)

        self.nodes = self._grid()
        """Shape (n, 3)."""
        graph = self._join_neighbours()
        parts = csgraph.connected_components(graph)[1]
        kept = parts == parts[self.nearest((x, y, 0))]
        self.nodes, self._graph = self.nodes[kept], graph[kept][:, kept]
        self._lengths, self._tree = self._graph.data.copy(), KDTree(self.nodes[:, :2])
        self.from_base = self.paths_from((x, y, 0))

    def nearest(self, point: "ArrayLike") -> int:
        """The node that is nearest in the plane."""
        return int(self.squared_distances(point).argmin())

    def squared_distances(self, point: "ArrayLike") -> Floats:
        """In the plane, to each node."""
        x, y = np.asarray(point)[:2]
        squared: Floats = (self.nodes[:, 0] - x) ** 2 + (self.nodes[:, 1] - y) ** 2
        return squared

    def ways_home(self, points: "ArrayLike") -> Floats:
        """For (n, 3) points, the metres to fly from each to the base."""
        metres: Floats = self.from_base.costs[self._tree.query(as_points(points)[:, :2])[1]]
        return metres

    def paths_from(self, start: "ArrayLike", weights: "Floats | None" = None) -> ShortestPaths:
        """With `weights`, a metre towards a node costs that node's weight."""
        graph = self._graph
        graph.data = self._lengths if weights is None else self._lengths * weights[graph.indices]
        found = csgraph.dijkstra(graph, indices=self.nearest(start), return_predecessors=True)
        return ShortestPaths(*found)

    def path(self, start: "ArrayLike", goal: "ArrayLike") -> Floats:
        """The (n, 3) waypoints from the node nearest to `start` to the one nearest to `goal`.

        So the path to a goal that cannot be reached ends as near to it as a UAV can get.
        """
        if not all(np.shape(end) == (3,) and np.isfinite(end).all() for end in (start, goal)):
            raise ValueError(f"a path's ends need three finite numbers, not {start!r} and {goal!r}")
        waypoints: Floats = self.nodes[self.paths_from(start).to(self.nearest(goal))]
        return waypoints

    def _grid(self) -> Floats:
        area, step = self.area, self.spacing
        inset = min(WALL_MARGIN, (area.x_max - area.x_min) / 4, (area.y_max - area.y_min) / 4)
        low = np.array([area.x_min + inset, area.y_min + inset, self.height])
        high = np.array([area.x_max - inset, area.y_max - inset, self.height])
        centres = _lattice(*map(np.arange, low, high + 1e-9, [step] * 3))
        across = np.linspace(-0.4, 0.4, _TRIES_ACROSS_A_CELL) * step
        shifts = _lattice(across, across, np.zeros(1))
        shifts = shifts[np.linalg.norm(shifts, axis=1).argsort(kind="stable")]
        tries = (centres[:, None] + shifts).clip(low, high)
        room = self.field.nearest(tries.reshape(-1, 3))[0].reshape(len(tries), -1)
        best = np.arange(len(tries)), room.clip(max=_GOOD_CLEARANCE).argmax(axis=1)
        nodes: Floats = tries[best][room[best] >= min(_LEAST_CLEARANCE, room[best].max())]
        return nodes

    def _join_neighbours(self) -> csr_matrix:
        pairs = KDTree(self.nodes).query_pairs(1.9 * self.spacing, output_type="ndarray")
        starts, ends = self.nodes[pairs.T]
        margins = self.field.sight(starts, ends, WALL_MARGIN).margins
        one, other = pairs[margins >= WALL_MARGIN].T
        lengths = np.linalg.norm(self.nodes[one] - self.nodes[other], axis=1)
        graph = csr_matrix((lengths, (one, other)), shape=(len(self.nodes),) * 2)
        return graph + graph.T


def _lattice(*axes: Floats) -> Floats:
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
