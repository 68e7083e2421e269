"""The area that UAVs may fly in, unless the setting `bounds` gives it.

A map with a floor ends where the arena does, so it is widened only to hold the base, the pads and
the AGV's route. A map with no floor ends at its outer walls, so UAVs get room to fly round them.
"""

from collections.abc import Iterable
from dataclasses import astuple
from functools import reduce
from itertools import chain

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.world.model import Rectangle, World
from icuas26_evaluation.world.problems import LoadProblems

MARGIN = 2.0
"""In metres, around what lies beside the floor: UAVs fly beside the AGV and overshoot the base."""
MIN_OPEN_MARGIN, OPEN_MARGIN_SHARE = 5.0, 0.1
"""Around a world with no floor: in metres, and as a share of its longer side."""


def default_bounds(voxels: VoxelMap, world: World, problems: LoadProblems) -> Rectangle:
    """The map's extent, widened to hold every place that the mission sends a UAV to."""
    extent = Rectangle(*voxels.extent[0][:2], *voxels.extent[1][:2])
    places = {
        "the base": [world.base],
        "the pads": [pad.square for pad in world.pads],
        "the AGV's route": _point_areas(world.agv_route),
    }
    if voxels.floor_layers:
        outside = {area for area in chain(*places.values()) if _union(extent, area) != extent}
        bounds = reduce(_union, (_grown(area, MARGIN) for area in outside), extent)
        names = [name for name, areas in places.items() if outside.intersection(areas)]
        cause = f"does not hold {' and '.join(names)}"
    else:
        (x, y, _), (width, depth, _), side = voxels.origin, voxels.shape, voxels.resolution
        areas = [*chain(*places.values()), *_point_areas(world.markers.values())]
        used = reduce(_union, areas, Rectangle(x, y, x + width * side, y + depth * side))
        longer = max(used.x_max - used.x_min, used.y_max - used.y_min)
        bounds = _union(extent, _grown(used, max(MIN_OPEN_MARGIN, OPEN_MARGIN_SHARE * longer)))
        cause = "has no floor to show where the arena ends"
    if bounds != extent:
        corners = ", ".join(f"{round(value, 2):g}" for value in astuple(bounds))
        problems.note(f"The map {cause}, so the bounds were widened to [{corners}].")
    return bounds


def _point_areas(points: Iterable[Point]) -> list[Rectangle]:
    return [Rectangle(x, y, x, y) for x, y, _ in points]


def _grown(area: Rectangle, margin: float) -> Rectangle:
    return Rectangle(
        area.x_min - margin, area.y_min - margin, area.x_max + margin, area.y_max + margin
    )


def _union(a: Rectangle, b: Rectangle) -> Rectangle:
    return Rectangle(
        min(a.x_min, b.x_min), min(a.y_min, b.y_min), max(a.x_max, b.x_max), max(a.y_max, b.y_max)
    )
