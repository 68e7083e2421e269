"""A seeded arena of pillars.

The AGV's route is drawn first and the pillars keep clear of it, so any seed works.
"""

import math
import random
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.world.config_files import pad_of
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.model import Pad, Rectangle

MIN_SIZE, MAX_SIZE, DEFAULT_SIZE = 16, 100, 20
BASE = Rectangle(-1.5, -1.5, 1.5, 1.5)
RESOLUTION = 0.1
AGV_HEIGHT = 0.5
SPAWNS = tuple((x, y) for y in (0.0, -0.7, 0.7) for x in (0.0, -0.5, 0.5, -1.0, 1.0))

_FACES = 8
_RADII = (0.32, 0.5)
_HEIGHTS = (3.5, 5.0)
_SQUARE_METRES_PER_PILLAR = 16
_PILLAR_SPACING = 2.6
_ROUTE_CLEARANCE = 0.9
_BASE_CLEARANCE = 1.0
_EDGE_CLEARANCE = 1.5
_ROUTE_CORNERS = 9
# As in the competition's world: the shelf meets the bottom edge of its 0.25 m marker.
_SHELF_BELOW_PAD = 0.125
_SHELF_THICKNESS = 0.03
_MARKER_STAND_OFF = 0.005
# The competition package has marker models for ids 0 to 50.
_TARGET_IDS, _LANDING_IDS, _DECOY_IDS = range(11), range(11, 21), range(21, 51)
_TARGETS, _PADS, _DECOYS = 5, 6, 8


@dataclass(frozen=True)
class Pillar:
    """An octagon with faces towards the axes; `radius` reaches the middle of a face."""

    x: float
    y: float
    radius: float
    height: float

    def marker(self, face: int, height: float) -> Marker:
        """A marker on one face, counted anticlockwise from +x."""
        nx, ny = _direction(face)
        reach = self.radius + _MARKER_STAND_OFF
        return Marker(
            (round(self.x + reach * nx, 3), round(self.y + reach * ny, 3), height), (nx, ny, 0.0)
        )


@dataclass(frozen=True)
class GeneratedArena:
    """What a seed gives. `route` is the AGV's."""

    seed: int
    size: int
    route: tuple[Point, ...]
    pillars: tuple[Pillar, ...]
    markers: dict[int, Marker]

    @property
    def pads(self) -> list[Pad]:
        """One in front of each landing marker."""
        landing_ids = [marker_id for marker_id in self.markers if marker_id in _LANDING_IDS]
        return [pad_of(self.markers[marker_id], marker_id) for marker_id in landing_ids]

    def triangles(self) -> Floats:
        """The surface of the pillars, the floor and the shelves."""
        from trimesh import creation

        half_face = math.pi / _FACES
        unit = creation.cylinder(radius=1 / math.cos(half_face), height=1, sections=_FACES)
        unit.apply_transform(creation.tf.rotation_matrix(half_face, (0, 0, 1))).apply_translation(
            (0, 0, 0.5)
        )
        parts = [
            unit.triangles * (pillar.radius, pillar.radius, pillar.height) + (pillar.x, pillar.y, 0)
            for pillar in self.pillars
        ]
        parts += [creation.box(bounds=corners).triangles for corners in self._slabs()]
        triangles: Floats = np.concatenate(parts)
        return triangles

    def voxel_map(self) -> VoxelMap:
        """The floor and the pillars. Teams get the map, so it must not show the pads."""
        origin = (-self.size / 2, -self.size / 2, -RESOLUTION)
        across, layers = round(self.size / RESOLUTION), round(_HEIGHTS[1] / RESOLUTION) + 1
        occupied = np.zeros((across, across, layers), dtype=bool)
        centres = origin[0] + (np.arange(across) + 0.5) * RESOLUTION
        occupied[:, :, 0] = True
        for pillar in self.pillars:
            x, y, radius = pillar.x, pillar.y, pillar.radius
            low, high = (x - radius, y - radius, 0.0), (x + radius, y + radius, pillar.height)
            xs, ys, zs = _cells(low, high, origin)
            diagonal = np.abs(centres[xs, None] - x) + np.abs(centres[None, ys] - y)
            occupied[xs, ys, zs] |= (diagonal < radius * math.sqrt(2) + RESOLUTION)[:, :, None]
        return VoxelMap(occupied, origin, RESOLUTION)

    def _slabs(self) -> list[tuple[Point, Point]]:
        """The floor and the pads' shelves, each as its lowest and highest corner."""
        half = self.size / 2
        slabs = [((-half, -half, -RESOLUTION), (half, half, 0.0))]
        for pad in self.pads:
            square, top = pad.square, pad.height - _SHELF_BELOW_PAD
            slabs.append(
                (
                    (square.x_min, square.y_min, top - _SHELF_THICKNESS),
                    (square.x_max, square.y_max, top),
                )
            )
        return slabs


def generate_arena(seed: int, size: int = DEFAULT_SIZE) -> GeneratedArena:
    """A square arena with the base at its centre.

    It is `size` metres wide, an even number from MIN_SIZE to MAX_SIZE.
    """
    rng = random.Random(seed)
    while True:
        route = _route(rng, size)
        pillars = _pillars(rng, size, route)
        if len(pillars) >= _PADS + 2:
            return GeneratedArena(seed, size, route, pillars, _markers(rng, pillars))


def _direction(face: int) -> tuple[float, float]:
    angle = math.tau * face / _FACES
    return round(math.cos(angle), 12) + 0.0, round(math.sin(angle), 12) + 0.0


def _cells(low: Point, high: Point, origin: Point) -> tuple[slice, ...]:
    return tuple(
        slice(
            math.floor(round((start - zero) / RESOLUTION, 6)),
            math.ceil(round((end - zero) / RESOLUTION, 6)),
        )
        for start, end, zero in zip(low, high, origin, strict=True)
    )


def _route(rng: random.Random, size: int) -> tuple[Point, ...]:
    """Out of the base, once round the arena, and back."""
    start, turn = rng.uniform(0, math.tau), rng.choice((-1, 1)) * math.tau / _ROUTE_CORNERS
    stops = [(start, 2.0)]
    stops += [
        (start + corner * turn, rng.uniform(0.25, 0.44) * size) for corner in range(_ROUTE_CORNERS)
    ]
    points = [
        (round(r * math.cos(angle), 2), round(r * math.sin(angle), 2), AGV_HEIGHT)
        for angle, r in stops
    ]
    return (*points, points[0])


def _pillars(rng: random.Random, size: int, route: tuple[Point, ...]) -> tuple[Pillar, ...]:
    wanted, reach = size * size // _SQUARE_METRES_PER_PILLAR, size / 2 - _EDGE_CLEARANCE
    pillars: list[Pillar] = []
    for _ in range(wanted * 60):
        x, y = round(rng.uniform(-reach, reach), 2), round(rng.uniform(-reach, reach), 2)
        radius = round(rng.uniform(*_RADII), 2)
        if (
            BASE.overshoot(x, y) >= radius + _BASE_CLEARANCE
            and all(math.hypot(x - other.x, y - other.y) >= _PILLAR_SPACING for other in pillars)
            and all(
                _distance_to_leg(x, y, *leg) >= radius + _ROUTE_CLEARANCE for leg in pairwise(route)
            )
        ):
            pillars.append(Pillar(x, y, radius, round(rng.uniform(*_HEIGHTS), 1)))
        if len(pillars) == wanted:
            break
    return tuple(pillars)


def _distance_to_leg(x: float, y: float, start: Point, end: Point) -> float:
    dx, dy = end[0] - start[0], end[1] - start[1]
    along = min(max(((x - start[0]) * dx + (y - start[1]) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
    return math.hypot(x - start[0] - along * dx, y - start[1] - along * dy)


def _markers(rng: random.Random, pillars: tuple[Pillar, ...]) -> dict[int, Marker]:
    """Each landing marker has a pillar to itself, and faces along an axis, as its pad must."""
    shuffled = rng.sample(pillars, len(pillars))
    markers = {
        marker_id: pillar.marker(rng.randrange(0, _FACES, 2), round(rng.uniform(1.0, 3.0), 2))
        for marker_id, pillar in zip(rng.sample(_LANDING_IDS, _PADS), shuffled, strict=False)
    }
    others = rng.sample(_TARGET_IDS, _TARGETS) + rng.sample(_DECOY_IDS, _DECOYS)
    faces = rng.sample(
        [(pillar, face) for pillar in shuffled[_PADS:] for face in range(_FACES)], len(others)
    )
    for marker_id, (pillar, face) in zip(others, faces, strict=True):
        markers[marker_id] = pillar.marker(face, round(rng.uniform(0.7, 3.2), 2))
    return dict(sorted(markers.items()))
