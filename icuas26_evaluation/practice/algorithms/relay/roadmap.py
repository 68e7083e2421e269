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

BAND = 3.5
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
class Routes:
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
    """Only nodes that can be reached from the base are kept."""

    def __init__(self, briefing: Briefing) -> None:
        self._map = briefing.map
        self.floor = max(briefing.map.floor_top, 0.0)
        self.top = min(self.floor + BAND, (briefing.ceiling or math.inf) - 0.3)
        self.height = min(self.floor + min(max(briefing.comm_range / 4, 0.8), 1.6), self.top)
        self.reach = _RANGE_USED * briefing.comm_range
        self.plan = _floor_plan(briefing.map, self.floor)
        """The obstacles seen from above, as one layer of voxels round z = 0."""
        x, y = briefing.base.centre
        self.area = briefing.bounds or Rectangle(x - _OPEN_REACH, y - _OPEN_REACH, x + _OPEN_REACH, y + _OPEN_REACH)
        size = (self.area.x_max - self.area.x_min) * (self.area.y_max - self.area.y_min)
        self.spacing = max(math.sqrt(size / _MOST_NODES), _FINEST_SPACING)

        self.nodes = self._grid()
        graph = self._join_neighbours()
        parts = csgraph.connected_components(graph)[1]
        kept = parts == parts[self.nearest(np.array([x, y]))]
        self.nodes, self._graph = self.nodes[kept], graph[kept][:, kept]
        self._lengths = self._graph.data.copy()

        self.linked: Bools = np.array([self.cover(node) for node in self.nodes])
        """Which nodes link to which."""
        self.over_base: Bools = np.array([briefing.base.overshoot(x, y) < 0.2 for x, y, _ in self.nodes])
        self._from_base = self.routes(np.array([x, y]), np.ones(len(self.nodes), dtype=bool)).costs

    def walls(self, points: Floats) -> tuple[Floats, Floats]:
        """In the plane, each point's distance from the nearest obstacle, and the nearest point of that."""
        return self.plan.nearest(points * (1, 1, 0), above_z=-math.inf)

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
        covered: Bools = self.squared_distances(point) <= self.reach**2 - (self.height - point[2]) ** 2
        near = self.nodes[covered]
        covered[covered] = ~self._map.blocked(near, np.full(near.shape, point))
        return covered

    def routes(self, start: Floats, covered: Bools) -> Routes:
        """A metre costs more where the UAV would be cut off."""
        self._graph.data = self._lengths * np.where(covered, 1.0, _COST_OUT_OF_COVER)[self._graph.indices]
        return Routes(*csgraph.dijkstra(self._graph, indices=self.nearest(start), return_predecessors=True))

    def _grid(self) -> Floats:
        area, step = self.area, self.spacing
        inset = min(WALL_MARGIN, (area.x_max - area.x_min) / 4, (area.y_max - area.y_min) / 4)
        xs = np.arange(area.x_min + inset, area.x_max - inset + 1e-9, step)
        ys = np.arange(area.y_min + inset, area.y_max - inset + 1e-9, step)
        points = np.stack(np.meshgrid(xs, ys, [self.height]), axis=-1).reshape(-1, 3)
        clearance = self.walls(points)[0]
        nodes: Floats = points[clearance >= min(_NODE_CLEARANCE, clearance.max())]
        return nodes

    def _join_neighbours(self) -> csr_matrix:
        one, other = KDTree(self.nodes).query_pairs(1.5 * self.spacing, output_type="ndarray").T
        steps = self.nodes[other] - self.nodes[one]
        free = np.ones(len(one), dtype=bool)
        for share in np.linspace(0, 1, 3 + int(self.spacing / WALL_MARGIN * 2))[1:-1]:
            free &= self.walls(self.nodes[one] + share * steps)[0] >= WALL_MARGIN
        size = len(self.nodes)
        graph = csr_matrix((np.linalg.norm(steps[free], axis=1), (one[free], other[free])), shape=(size, size))
        return graph + graph.T


def _floor_plan(voxels: VoxelMap, floor: float) -> VoxelMap:
    band = slice(voxels.first_layer_above(floor + 0.3), voxels.first_layer_above(floor + BAND + WALL_MARGIN))
    columns = voxels.occupied()[:, :, band].any(axis=2, keepdims=True)
    return VoxelMap(np.asarray(columns), (*voxels.origin[:2], -voxels.resolution / 2), voxels.resolution)
