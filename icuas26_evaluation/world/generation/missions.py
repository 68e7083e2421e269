"""An arena of a benchmark suite: a floor plan, with a route and markers that a swarm can reach.

*Stops* are the points with even coordinates that are clear of all blocks. A stop's *hops* are the
links in the shortest chain to it from the base, with a UAV at each stop on the way, itself
included. The AGV keeps to stops within the swarm's hops, and each marker can be seen from beside
one. Low blocks are taken to be tall, which errs on the safe side.

Only Python's own generator and exact arithmetic are used, so a seed gives the same arena on any
numpy.
"""

import math
import random
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from icuas26_evaluation.common.arrays import Bools, Floats, Point
from icuas26_evaluation.world.generation.arena import (
    AGV_HEIGHT,
    DECOY_IDS,
    LANDING_IDS,
    MARKER_STAND_OFF,
    TARGET_IDS,
    GeneratedArena,
)
from icuas26_evaluation.world.generation.families import RESOLUTION, Family, FloorPlan, floor_plan
from icuas26_evaluation.world.markers import Marker

COMM_RANGE = 5.0
ROUTE_LENGTH = 460.0
"""Metres. It is more than the AGV drives in an episode, so it never starts again."""
_HOP = 0.9 * COMM_RANGE
_LANE = 2.9
"""The AGV drives to the eight stops around it."""
_STOP_MARGIN, _LANE_MARGIN, _LINK_MARGIN, _VIEW_MARGIN = 0.7, 0.5, 0.15, 0.4
_VIEW_DISTANCE = 1.2
_MARKER_SPACING, _MARKER_INSET = 1.0, 0.25
_NEAREST_MARKER = 5.0
"""From the base, so that no camera sees one from there."""
_TARGETS, _DECOYS = 5, 4

_Stop = tuple[int, int]
_START = (2, 2)


@dataclass(frozen=True)
class ArenaRecipe:
    """All that decides an arena."""

    family: Family
    seed: int
    hops: int
    """This many UAVs can always join the AGV to the base."""

    def build(self) -> GeneratedArena:
        """Plans are drawn until one has room for the route and the markers."""
        rng = random.Random(f"{self.family} {self.seed} {self.hops}")
        while True:
            plan = floor_plan(self.family, rng, self.hops * _HOP)
            stops = _Stops(plan, self.hops)
            far = [stop for stop in stops.drivable if 3 * stops.hops[stop] > 2 * self.hops]
            if len(far) >= 2 * self.hops and (markers := _markers(rng, plan, stops, self.hops)):
                return GeneratedArena(
                    description=f"An arena of the family {self.family}: seed {self.seed}.",
                    area=plan.area,
                    route=_route(rng, stops, far),
                    markers=markers,
                    blocks=tuple(plan.blocks),
                    resolution=RESOLUTION,
                )


class _Stops:
    """Those within `most_hops` of the base, and the lanes between them."""

    def __init__(self, plan: FloorPlan, most_hops: int) -> None:
        self._blocks = np.array(plan.blocks).reshape(-1, 2, 3)[:, :, :2]
        area = plan.area
        xs, ys = (
            range(math.ceil((low + 1) / 2) * 2, math.floor(high), 2)
            for low, high in ((area.x_min, area.x_max), (area.y_min, area.y_max))
        )
        grid = np.array(list(product(xs, ys)))
        points = grid[self.are_clear(grid, grid, _STOP_MARGIN)]
        self.hops: dict[_Stop, int] = {}
        for stop, previous in _search(self._neighbours(points, _HOP, _LINK_MARGIN), (0, 0)).items():
            if (hops := self.hops[previous] + 1 if previous else 0) > most_hops:
                break
            self.hops[stop] = hops
        self.lanes = self._neighbours(np.array(sorted(self.hops)), _LANE, _LANE_MARGIN)
        self.drivable = list(_search(self.lanes, (0, 0)))
        """The nearest to the base first."""

    def are_clear(self, starts: Floats, ends: Floats, margin: float) -> Bools:
        """Whether each segment keeps `margin` from all blocks, by the separating axis test."""
        low, high = self._blocks[:, 0] - margin, self._blocks[:, 1] + margin
        is_near = np.ones((len(starts), len(low)), bool)
        for axis in (0, 1):  # on copies, since numpy compares strided columns slowly
            is_near &= np.minimum(starts, ends)[:, axis, None] < high[:, axis].copy()
            is_near &= np.maximum(starts, ends)[:, axis, None] > low[:, axis].copy()
        segment, block = np.nonzero(is_near)
        (dx, dy), (half_x, half_y) = (ends - starts)[segment].T, (high - low)[block].T / 2
        x, y = ((low + high)[block] / 2 - starts[segment]).T
        crosses = np.abs(dx * y - dy * x) < np.abs(dy) * half_x + np.abs(dx) * half_y + 1e-9
        is_clear = np.ones(len(starts), bool)
        is_clear[segment[crosses]] = False
        return is_clear

    def _neighbours(self, points: Floats, reach: float, margin: float) -> dict[_Stop, list[_Stop]]:
        pairs = np.array(sorted(KDTree(points).query_pairs(reach)), int).reshape(-1, 2)
        pairs = pairs[self.are_clear(points[pairs[:, 0]], points[pairs[:, 1]], margin)]
        stops = [(x, y) for x, y in points.tolist()]
        neighbours: dict[_Stop, list[_Stop]] = {stop: [] for stop in stops}
        for one, other in pairs.tolist():
            neighbours[stops[one]].append(stops[other])
            neighbours[stops[other]].append(stops[one])
        return neighbours


def _search(neighbours: dict[_Stop, list[_Stop]], start: _Stop) -> dict[_Stop, _Stop | None]:
    """Breadth first: each stop with the one before it. networkx's order differs by release."""
    previous: dict[_Stop, _Stop | None] = {start: None}
    queue = [start]
    for stop in queue:
        for neighbour in neighbours[stop]:
            if neighbour not in previous:
                previous[neighbour] = stop
                queue.append(neighbour)
    return previous


def _route(rng: random.Random, stops: _Stops, far: list[_Stop]) -> tuple[Point, ...]:
    """From beside the base to one far stop after another."""
    route = [_START]
    length = 0.0
    while length < ROUTE_LENGTH:
        towards_goal = _search(stops.lanes, rng.choice(far))
        while step := towards_goal[route[-1]]:
            length += math.dist(step, route[-1])
            route.append(step)
    return tuple((float(x), float(y), AGV_HEIGHT) for x, y in route)


def _markers(rng: random.Random, plan: FloorPlan, stops: _Stops, hops: int) -> dict[int, Marker]:
    """Empty if the plan has too few places for them."""
    ids = rng.sample(TARGET_IDS, _TARGETS) + rng.sample(DECOY_IDS, _DECOYS)
    ids += rng.sample(LANDING_IDS, min(hops // 2 + 1, len(LANDING_IDS)))
    relays = np.array([stop for stop in stops.drivable if stops.hops[stop] < hops], float)
    placed: list[Marker] = []
    for _ in range(30 * len(ids) if plan.blocks else 0):
        marker = _on_a_face(rng, plan)
        here, normal = np.array(marker.position[:2]), np.array(marker.normal[:2])
        viewpoint = here + _VIEW_DISTANCE * normal
        near = relays[np.abs(relays - viewpoint).max(axis=1) < _LANE]
        if (
            math.hypot(*here) >= _NEAREST_MARKER
            and plan.area.overshoot(*viewpoint) <= -_VIEW_MARGIN
            and all(math.dist(here, other.position[:2]) >= _MARKER_SPACING for other in placed)
            and stops.are_clear(np.array([here + normal / 2]), viewpoint[None], _VIEW_MARGIN)[0]
            and stops.are_clear(near, np.broadcast_to(viewpoint, near.shape), _LINK_MARGIN).any()
        ):
            placed.append(marker)
        if len(placed) == len(ids):
            return dict(sorted(zip(ids, placed, strict=True)))
    return {}


def _on_a_face(rng: random.Random, plan: FloorPlan) -> Marker:
    """On a random upright face. A long face is likelier than a short one."""
    sides = [(block.y_max - block.y_min, block.x_max - block.x_min) for block in plan.blocks]
    room = [max(side - 2 * _MARKER_INSET, 0.0) for pair in sides for side in pair]
    index, axis = divmod(rng.choices(range(len(room)), room)[0], 2)
    block, outwards = plan.blocks[index], rng.choice((-1.0, 1.0))
    across = block[axis + 3 * (outwards > 0)] + outwards * MARKER_STAND_OFF
    along = rng.uniform(block[1 - axis] + _MARKER_INSET, block[4 - axis] - _MARKER_INSET)
    x, y = (along, across) if axis else (across, along)
    height = rng.uniform(1.0, min(block.z_max - _MARKER_INSET, 2.4))
    normal = (0.0, outwards, 0.0) if axis else (outwards, 0.0, 0.0)
    return Marker((round(x, 3), round(y, 3), round(height, 2)), normal)
