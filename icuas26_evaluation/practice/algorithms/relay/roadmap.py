"""Where a UAV can fly and what it can link to from there: a grid of nodes at one height."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph, csr_matrix
from scipy.spatial import KDTree

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.world.model import Rectangle

_OBSTACLE_HEIGHT = 3.5
"""What stands in this height above the floor is avoided at every height, and searched."""
WALL_MARGIN = 0.5
"""The map does not show the pads' shelves, which stand out by 0.3 m."""
_NODE_CLEARANCE = 0.6
_MOST_NODES = 1600
_FINEST_SPACING = 0.3
_OPEN_REACH = 20.0
_RANGE_USED = 0.96
_COST_OUT_OF_COVER = 6.0


@dataclass(frozen=True)
class ShortestPaths:
    """The cheapest ways from one UAV to every node."""

    costs: Floats
    previous: Ints

    def to(self, node: int) -> list[int]:
        """The nodes on the way, from the last back to the first."""
        nodes = [node]
        while (node := int(self.previous[node])) >= 0:
            nodes.append(node)
        return nodes


class Roadmap:
    """A grid of nodes that keep clear of walls, joined to their eight neighbours.

    Only nodes that can be reached from the base are kept.
    """

    def __init__(self, briefing: Briefing) -> None:
        self._map = briefing.map
        self.floor = max(briefing.map.floor_top, 0.0)
        self.top = min(self.floor + _OBSTACLE_HEIGHT, (briefing.ceiling or math.inf) - 0.3)
        self.height = min(self.floor + min(max(briefing.comm_range / 4, 0.8), 1.6), self.top)
        self._reach = _RANGE_USED * briefing.comm_range
        self._floor_plan = _floor_plan(briefing.map, self.floor)
        """The obstacles seen from above, as one layer of voxels round z = 0."""
        x, y = briefing.base.centre
        unbounded = Rectangle(x - _OPEN_REACH, y - _OPEN_REACH, x + _OPEN_REACH, y + _OPEN_REACH)
        self.area = briefing.bounds or unbounded
        width, depth = self.area.x_max - self.area.x_min, self.area.y_max - self.area.y_min
        self.inset = min(WALL_MARGIN, width / 4, depth / 4)
        """From the area's edge. A UAV overshoots by 0.3 m if its setpoints come 0.2 s late."""
        self.spacing = max(math.sqrt(width * depth / _MOST_NODES), _FINEST_SPACING)

        self.nodes = self._grid()
        graph = self._join_neighbours()
        parts = csgraph.connected_components(graph)[1]
        kept = parts == parts[self.nearest(np.array([x, y]))]
        self.nodes, self._graph = self.nodes[kept], graph[kept][:, kept]
        self._lengths = self._graph.data.copy()

        self.linked: Bools = np.array([self.cover(node) for node in self.nodes])
        """Which nodes link to which."""
        beyond_base = np.array([briefing.base.overshoot(x, y) for x, y, _ in self.nodes])
        self.over_base: Bools = beyond_base < 0.2
        self._from_base = csgraph.dijkstra(self._graph, indices=self.nearest(np.array([x, y])))

    def nearest_walls(self, points: Floats) -> tuple[Floats, Floats]:
        """In the plane, the distance from each point to the nearest wall, and where that is."""
        return self._floor_plan.nearest(points * (1, 1, 0), above_z=-math.inf)

    def nearest(self, point: Floats) -> int:
        """The node that is nearest in the plane."""
        return int(self.squared_distances(point).argmin())

    def squared_distances(self, point: Floats) -> Floats:
        """In the plane, to each node."""
        squared: Floats = (self.nodes[:, 0] - point[0]) ** 2 + (self.nodes[:, 1] - point[1]) ** 2
        return squared

    def way_home(self, point: Floats) -> float:
        """The metres to fly from here to the base."""
        return float(self._from_base[self.nearest(point)])

    def cover(self, point: Floats) -> Bools:
        """The nodes that link to the point, with some range to spare."""
        rise = self.height - point[2]
        covered: Bools = self.squared_distances(point) <= self._reach**2 - rise**2
        near = self.nodes[covered]
        covered[covered] = ~self._map.blocked(near, np.full(near.shape, point))
        return covered

    def paths_from(self, start: Floats, covered: Bools) -> ShortestPaths:
        """A metre costs more where the UAV would be cut off."""
        graph = self._graph
        graph.data = self._lengths * np.where(covered, 1.0, _COST_OUT_OF_COVER)[graph.indices]
        found = csgraph.dijkstra(graph, indices=self.nearest(start), return_predecessors=True)
        return ShortestPaths(*found)

    def _grid(self) -> Floats:
        area, inset, step = self.area, self.inset, self.spacing
        xs = np.arange(area.x_min + inset, area.x_max - inset + 1e-9, step)
        ys = np.arange(area.y_min + inset, area.y_max - inset + 1e-9, step)
        points = np.stack(np.meshgrid(xs, ys, [self.height]), axis=-1).reshape(-1, 3)
        clearance = self.nearest_walls(points)[0]
        nodes: Floats = points[clearance >= min(_NODE_CLEARANCE, clearance.max())]
        return nodes

    def _join_neighbours(self) -> csr_matrix:
        one, other = KDTree(self.nodes).query_pairs(1.5 * self.spacing, output_type="ndarray").T
        steps = self.nodes[other] - self.nodes[one]
        free = np.ones(len(one), dtype=bool)
        for share in np.linspace(0, 1, 3 + int(self.spacing / WALL_MARGIN * 2))[1:-1]:
            free &= self.nearest_walls(self.nodes[one] + share * steps)[0] >= WALL_MARGIN
        lengths, size = np.linalg.norm(steps[free], axis=1), len(self.nodes)
        graph = csr_matrix((lengths, (one[free], other[free])), shape=(size, size))
        return graph + graph.T


def _floor_plan(voxels: VoxelMap, floor: float) -> VoxelMap:
    low, high = map(voxels.first_layer_above, (floor + 0.3, floor + _OBSTACLE_HEIGHT + WALL_MARGIN))
    columns = np.asarray(voxels.occupied()[:, :, low:high].any(axis=2, keepdims=True))
    return VoxelMap(columns, (*voxels.origin[:2], -voxels.resolution / 2), voxels.resolution)
