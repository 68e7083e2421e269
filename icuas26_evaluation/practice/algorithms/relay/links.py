"""What a UAV can link to from each node of the roadmap, whichever lane it flies in."""

import numpy as np
from scipy.spatial.distance import cdist

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.algorithms.flying import lanes
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.practice.planning import Roadmap

_RANGE_USED = 0.96
_SIDE_MARGIN = 0.1
"""A UAV hovers a little off its goal, so a link that grazes a wall would come and go."""


class NodeLinks:
    """`table` says which nodes link to which."""

    def __init__(self, briefing: Briefing, roadmap: Roadmap) -> None:
        self._map, self._roadmap, self._lanes = briefing.map, roadmap, lanes(briefing, roadmap)
        self._reach = _RANGE_USED * briefing.comm_range
        lowest = roadmap.nodes * (1, 1, 0) + (0, 0, self._lanes[0])
        self.table: Bools = np.array([self.cover(node) for node in lowest])
        beyond_base = np.array([briefing.base.overshoot(x, y) for x, y, _ in roadmap.nodes])
        self.over_base: Bools = beyond_base < 0.2

    def cover(self, point: Floats) -> Bools:
        """The nodes that link to the point, with some range to spare."""
        rise = max(point[2] - self._lanes[0], self._lanes[-1] - point[2])
        covered: Bools = self._roadmap.squared_distances(point) <= self._reach**2 - rise**2
        near = self._roadmap.nodes[covered]
        near[:, 2] = self._lanes[0]
        covered[covered] = self._are_clear(near, point)
        return covered

    def among(self, points: Floats) -> Bools:
        """Which of the points link to which, with the same margins."""
        table: Bools = np.triu(cdist(points, points) <= self._reach, 1)
        one, other = table.nonzero()
        table[one, other] = table[other, one] = self._are_clear(points[one], points[other])
        return table

    def _are_clear(self, starts: Floats, ends: Floats) -> Bools:
        steps = ends - starts
        sides = steps[:, [1, 0, 2]] * (_SIDE_MARGIN, -_SIDE_MARGIN, 0)
        sides /= np.hypot(steps[:, :1], steps[:, 1:2]) + 1e-9
        rays = (starts + np.multiply.outer((0, 1, -1), sides)).reshape(-1, 3)
        blocked = self._map.blocked(rays, rays + np.tile(steps, (3, 1)))
        clear: Bools = ~blocked.reshape(3, -1).any(axis=0)
        return clear
