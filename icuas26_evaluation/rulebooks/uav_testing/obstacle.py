"""A test's obstacles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import shapely

from icuas26_evaluation.common.arrays import Floats

_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


@dataclass(frozen=True)
class Obstacle:
    """A box whose footprint has its centre at `x`, `y`.

    `length` lies along x until `rotation`, in degrees, turns it toward y.
    """

    length: float
    width: float
    height: float
    x: float
    y: float
    z: float = 0.0
    rotation: float = 0.0
    radius: float | None = None
    """Set for a cylinder, which later Aerialist versions fly and the competition does not allow."""

    @cached_property
    def footprint(self) -> shapely.Polygon:
        """What it covers, seen from above."""
        if self.radius is not None:
            return shapely.Point(self.x, self.y).buffer(self.radius)
        cos, sin = math.cos(math.radians(self.rotation)), math.sin(math.radians(self.rotation))
        turned = (_CORNERS * (self.length, self.width)) @ np.array([[cos, sin], [-sin, cos]])
        return shapely.Polygon(turned + np.array([self.x, self.y]))


Layout: TypeAlias = Sequence[Obstacle]


def covered_area(layout: Layout) -> shapely.Geometry:
    """The union of the footprints."""
    return shapely.union_all([obstacle.footprint for obstacle in layout])


def blocks_path(layout: Layout, waypoints: Floats) -> bool:
    """Whether a footprint meets the straight lines from waypoint to waypoint."""
    return bool(covered_area(layout).intersects(shapely.LineString(waypoints)))
