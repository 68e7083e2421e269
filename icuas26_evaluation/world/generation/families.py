"""The floor plans of the benchmark suites' arenas: an area, and blocks that stand in it.

The base is at the origin, near one end of the area. Every face of a block lies on the map's grid,
so the mesh and the map agree exactly. Doors and streets hold points with even coordinates, since
the AGV drives from one such point to the next.
"""

import random
from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.world.generation.arena import Block
from icuas26_evaluation.world.model import Rectangle

RESOLUTION = 0.2
TALL = 4.0
_EDGE = 3
"""How far the base's centre is from the area's edge, and from the first obstacle."""
_PILLAR_GAP = 1.6
_REACH_HALF_WIDTH = 7
_HALF_DOOR = 0.8


class Family(StrEnum):
    """A kind of arena."""

    PILLARS = "pillars"
    ROOMS = "rooms"
    CITY = "city"
    REACH = "reach"


class FloorPlan(NamedTuple):
    """The obstacles of an arena, and its bounds."""

    area: Rectangle
    blocks: list[Block]


class _Band(NamedTuple):
    """A strip across the whole area, between two odd coordinates."""

    start: int
    end: int
    is_passage: bool
    """Whether it is a street or a corridor."""


def floor_plan(family: Family, rng: random.Random, distance: float) -> FloorPlan:
    """A plan whose far end is at least `distance` metres from the base."""
    return _PLANNERS[family](rng, distance)


def _pillars(rng: random.Random, distance: float) -> FloorPlan:
    side = _side_for(distance)
    area = Rectangle(-_EDGE, -_EDGE, side, side)
    return FloorPlan(area, _scattered(rng, area, square_metres_each=11, low_share=0.0))


def _reach(rng: random.Random, distance: float) -> FloorPlan:
    area = Rectangle(-_EDGE, -_REACH_HALF_WIDTH, round(distance) + 3, _REACH_HALF_WIDTH)
    return FloorPlan(area, _scattered(rng, area, square_metres_each=30, low_share=0.5))


def _city(rng: random.Random, distance: float) -> FloorPlan:
    """A quarter of the buildings are low enough to fly over, and a few lots are empty."""
    columns, rows = (_bands(rng, _side_for(distance), (4, 6, 8), (2, 4), 1) for _ in "xy")
    blocks = []
    for column, row in product(columns, rows):
        is_base = column.start == row.start == -_EDGE
        if not (column.is_passage or row.is_passage or is_base or rng.random() < 0.15):
            height = _height(rng, low_share=0.25)
            blocks.append(Block(column.start, row.start, 0.0, column.end, row.end, height))
    return FloorPlan(Rectangle(-_EDGE, -_EDGE, columns[-1].end, rows[-1].end), blocks)


def _rooms(rng: random.Random, distance: float) -> FloorPlan:
    """Corridors run between groups of four rooms. Most walls on a corridor have a door."""
    columns, rows = (_bands(rng, _side_for(distance), (4, 6), (2,), 2) for _ in "xy")
    mirrored = [
        Block(wall.y_min, wall.x_min, 0.0, wall.y_max, wall.x_max, TALL)
        for wall in _walls(rng, rows, columns)
    ]
    area = Rectangle(-_EDGE, -_EDGE, columns[-1].end, rows[-1].end)
    return FloorPlan(area, [*_walls(rng, columns, rows), *mirrored])


def _walls(rng: random.Random, columns: list[_Band], rows: list[_Band]) -> list[Block]:
    """Those between one column and the next."""
    walls = []
    for (left, right), row in product(pairwise(columns), rows):
        if row.is_passage:
            continue
        pieces: list[tuple[float, float]] = [(row.start, row.end)]
        is_base = left.start == row.start == -_EDGE
        if is_base or rng.random() < (0.8 if left.is_passage or right.is_passage else 0.4):
            door = rng.randrange(row.start + 1, row.end, 2)
            pieces = [(row.start, door - _HALF_DOOR), (door + _HALF_DOOR, row.end)]
        walls += [Block(left.end, y0, 0.0, left.end + RESOLUTION, y1, TALL) for y0, y1 in pieces]
    return walls


def _bands(
    rng: random.Random, end: int, widths: tuple[int, ...], passages: tuple[int, ...], between: int
) -> list[_Band]:
    """The base's band, and then a passage before every `between` others."""
    bands = [_Band(-_EDGE, _EDGE, is_passage=False)]
    while bands[-1].end < end:
        is_passage = len(bands) % (between + 1) == 1
        start = bands[-1].end
        bands.append(
            _Band(start, start + rng.choice(passages if is_passage else widths), is_passage)
        )
    return bands


def _scattered(
    rng: random.Random, area: Rectangle, square_metres_each: float, low_share: float
) -> list[Block]:
    """Square pillars, with room to fly between any two."""
    wanted = (area.x_max - area.x_min) * (area.y_max - area.y_min) // square_metres_each
    blocks: list[Block] = []
    for _ in range(int(wanted) * 20):
        x = _snapped(rng.uniform(area.x_min + 1, area.x_max - 2.2))
        y = _snapped(rng.uniform(area.y_min + 1, area.y_max - 2.2))
        side = rng.choice((0.6, 0.8, 1.0, 1.2))
        block = Block(x, y, 0.0, x + side, y + side, _height(rng, low_share))
        is_near_base = _gap(block, Block(0, 0, 0, 0, 0, 0)) < _EDGE
        if not is_near_base and all(_gap(block, other) >= _PILLAR_GAP for other in blocks):
            blocks.append(block)
        if len(blocks) == wanted:
            break
    return blocks


def _gap(a: Block, b: Block) -> float:
    return max(a.x_min - b.x_max, b.x_min - a.x_max, a.y_min - b.y_max, b.y_min - a.y_max)


def _side_for(distance: float) -> int:
    """The base is in a corner, so the diagonal gives the distance."""
    return round(0.7 * distance) + 3


def _height(rng: random.Random, low_share: float) -> float:
    return rng.choice((1.6, 1.8, 2.0)) if rng.random() < low_share else TALL


def _snapped(length: float) -> float:
    return round(round(length / RESOLUTION) * RESOLUTION, 1)


_PLANNERS: dict[Family, Callable[[random.Random, float], FloorPlan]] = {
    Family.PILLARS: _pillars,
    Family.ROOMS: _rooms,
    Family.CITY: _city,
    Family.REACH: _reach,
}
