"""A seeded arena of pillars.

The AGV's route is drawn first and the pillars keep clear of it, so any seed works.
"""

import math
import random
from itertools import pairwise

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.world.generation.arena import (
    AGV_HEIGHT,
    BASE,
    DECOY_IDS,
    FACES,
    LANDING_IDS,
    TALLEST,
    TARGET_IDS,
    GeneratedArena,
    Pillar,
)
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.model import Rectangle

MIN_SIZE, MAX_SIZE, DEFAULT_SIZE = 16, 100, 20

_RADII = (0.32, 0.5)
_HEIGHTS = (3.5, TALLEST)
_SQUARE_METRES_PER_PILLAR = 16
_PILLAR_SPACING = 2.6
_ROUTE_CLEARANCE = 0.9
_BASE_CLEARANCE = 1.0
_EDGE_CLEARANCE = 1.5
_ROUTE_CORNERS = 9
_TARGETS, _PADS, _DECOYS = 5, 6, 8


def generate_arena(seed: int, size: int = DEFAULT_SIZE) -> GeneratedArena:
    """A square arena with the base at its centre.

    It is `size` metres wide, an even number from MIN_SIZE to MAX_SIZE.
    """
    rng, half = random.Random(seed), size / 2
    description = f"An arena of pillars from scripts/generate_world.py: seed {seed}, size {size}."
    while True:
        route = _route(rng, size)
        pillars = _pillars(rng, size, route)
        if len(pillars) >= _PADS + 2:
            area = Rectangle(-half, -half, half, half)
            return GeneratedArena(description, area, route, _markers(rng, pillars), pillars)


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
        marker_id: pillar.marker(rng.randrange(0, FACES, 2), round(rng.uniform(1.0, 3.0), 2))
        for marker_id, pillar in zip(rng.sample(LANDING_IDS, _PADS), shuffled, strict=False)
    }
    others = rng.sample(TARGET_IDS, _TARGETS) + rng.sample(DECOY_IDS, _DECOYS)
    faces = rng.sample(
        [(pillar, face) for pillar in shuffled[_PADS:] for face in range(FACES)], len(others)
    )
    for marker_id, (pillar, face) in zip(others, faces, strict=True):
        markers[marker_id] = pillar.marker(face, round(rng.uniform(0.7, 3.2), 2))
    return dict(sorted(markers.items()))
