"""Random valid layouts across a mission's path, and small changes to them."""

import math
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import shapely

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.uav_testing import rules
from icuas26_evaluation.rulebooks.uav_testing.obstacle import (
    Layout,
    Obstacle,
    blocks_path,
    covered_area,
)
from icuas26_evaluation.rulebooks.uav_testing.validity import broken_rules

BOX_HEIGHT = 20.0  # well above the missions' 10 m, so that no drone climbs over
AREA = shapely.box(rules.AREA_X[0], rules.AREA_Y[0], rules.AREA_X[1], rules.AREA_Y[1])
_ATTEMPTS = 300
_MOVING_SHARE = 0.3
_NUDGES = (0.5, 1.0, 2.0)  # metres
_MIN_GAP = 0.5  # Gazebo pushes boxes apart that all but touch


class Placer:
    """Gives layouts that break no rule and block the straight path, or None if it finds none."""

    def __init__(self, waypoints: Floats, seed: int) -> None:
        self.waypoints = waypoints
        self.random = random.Random(seed)
        self._stops = shapely.multipoints(waypoints)
        legs = shapely.linestrings(np.stack([waypoints[:-1], waypoints[1:]], axis=1))
        self._stretches = [part for part in shapely.intersection(legs, AREA) if part.length > 0]

    def fresh(self, boxes: int) -> Layout | None:
        """One box across the path, and the others near it."""
        layout = self._first_valid(lambda: [self._across_path()]) if self._stretches else None
        while layout and len(layout) < boxes:
            layout = self._extended(layout)
        return layout

    def changed(self, layout: Layout) -> Layout | None:
        """The layout at another place on the path, or with one box a little different."""
        if self.random.random() < _MOVING_SHARE:
            return self._first_valid(partial(self._moved, layout))
        return self._first_valid(partial(self._nudged, layout, self.random.choice(_NUDGES)))

    def _extended(self, layout: Layout) -> Layout | None:
        """One more box, where a drone that dodges the others would fly."""
        return self._first_valid(lambda: [*layout, self._beside(self.random.choice(layout))])

    def _nudged(self, layout: Layout, metres: float) -> Layout:
        chosen = self.random.choice(layout)
        return [self._nudge(box, metres) if box is chosen else box for box in layout]

    def _moved(self, layout: Layout) -> Layout:
        """The same arrangement at another place on the path."""
        anchor = shapely.Point(layout[0].x, layout[0].y)
        old = min(self._stretches, key=anchor.distance)
        old_point = old.interpolate(old.project(anchor))
        x, y, heading = self._on_path()
        turn = heading - _heading(old)
        spin = complex(math.cos(math.radians(turn)), math.sin(math.radians(turn)))
        places = [
            complex(x, y) + complex(box.x - old_point.x, box.y - old_point.y) * spin
            for box in layout
        ]
        return [
            _box(box.length, box.width, place.real, place.imag, box.rotation + turn)
            for box, place in zip(layout, places, strict=True)
        ]

    def _first_valid(self, propose: Callable[[], Layout]) -> Layout | None:
        return next(filter(self._accepts, (propose() for _ in range(_ATTEMPTS))), None)

    def _accepts(self, layout: Layout) -> bool:
        return (
            not any(broken_rules(layout, rules.LATEST))
            and all(
                a.footprint.distance(b.footprint) >= _MIN_GAP for a, b in combinations(layout, 2)
            )
            and blocks_path(layout, self.waypoints)
            and self._leaves_a_way(layout)
        )

    def _leaves_a_way(self, layout: Layout) -> bool:
        """No waypoint is near the boxes or enclosed by them. This is quicker than a route."""
        unsafe = shapely.get_parts(covered_area(layout).buffer(rules.SAFE_DISTANCE + _MIN_GAP))
        fenced = shapely.polygons(shapely.get_exterior_ring(unsafe))
        return not shapely.intersects(fenced, self._stops).any()

    def _on_path(self) -> tuple[float, float, float]:
        """x, y and the heading there, in degrees."""
        (stretch,) = self.random.choices(
            self._stretches, [stretch.length for stretch in self._stretches]
        )
        point = stretch.interpolate(self.random.random(), normalized=True)
        return point.x, point.y, _heading(stretch)

    def _sides(self) -> tuple[float, float]:
        """Mostly walls: they hide more than a block of the same area, and fit in more places."""
        shortest, longest = rules.SIDE_RANGE
        return self.random.uniform(4, longest), shortest + self.random.expovariate(1 / 2.5)

    def _across_path(self) -> Obstacle:
        x, y, heading = self._on_path()
        length, width = self._sides()
        angle = heading + 90 + self.random.uniform(-60, 60)
        slide = self.random.uniform(-0.5, 0.5) * length
        x, y = x + slide * math.cos(math.radians(angle)), y + slide * math.sin(math.radians(angle))
        return _box(length, width, x, y, angle)

    def _beside(self, other: Obstacle) -> Obstacle:
        x, y = self.random.choice(other.footprint.exterior.coords[:-1])
        x, y = x + self.random.gauss(0, 6), y + self.random.gauss(0, 6)
        return _box(*self._sides(), x, y, self.random.uniform(0, 180))

    def _nudge(self, box: Obstacle, metres: float) -> Obstacle:
        length, width, x, y = (
            self.random.gauss(value, metres) for value in (box.length, box.width, box.x, box.y)
        )
        return _box(length, width, x, y, self.random.gauss(box.rotation, 6 * metres))


def _heading(stretch: shapely.LineString) -> float:
    (x0, y0), (x1, y1) = stretch.coords[0], stretch.coords[-1]
    return math.degrees(math.atan2(y1 - y0, x1 - x0))


def _box(length: float, width: float, x: float, y: float, angle: float) -> Obstacle:
    """Swaps the sides to keep the angle in 0 to 90 degrees, and rounds as the file will."""
    quarter_turns, rotation = divmod(angle, 90)
    length, width = (
        round(min(max(side, rules.SIDE_RANGE[0]), rules.SIDE_RANGE[1]), 2)
        for side in (length, width)
    )
    box = Obstacle(length, width, BOX_HEIGHT, round(x, 2), round(y, 2), 0.0, round(rotation, 1))
    return replace(box, length=width, width=length) if quarter_turns % 2 else box
