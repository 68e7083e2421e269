"""The area that UAVs may fly in, unless the setting `bounds` gives it."""

from collections.abc import Iterable
from dataclasses import astuple
from functools import reduce

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.world.model import Rectangle, World
from icuas26_evaluation.world.remarks import Remarks

ROOM = 2.0
"""In metres, around what lies beside the floor: UAVs fly beside the AGV and overshoot the base."""
LEAST_OPEN_ROOM, OPEN_ROOM_SHARE = 5.0, 0.1
"""Around a world with no floor: in metres, and as a share of its longer side."""


def default_bounds(voxels: VoxelMap, world: World, remarks: Remarks) -> Rectangle:
    """The map's extent, widened to hold every place that the mission sends a UAV to."""
    extent = Rectangle(*voxels.extent[0][:2], *voxels.extent[1][:2])
    places = {
        "the base": [world.base],
        "the pads": [pad.square for pad in world.pads],
        "the AGV's route": _spots(world.agv_route),
    }
    if voxels.floor_layers:
        outside = {what: [each for each in areas if _around(extent, each) != extent] for what, areas in places.items()}
        bounds = reduce(_around, (_grown(area, ROOM) for areas in outside.values() for area in areas), extent)
        cause = f"does not hold {' and '.join(what for what, areas in outside.items() if areas)}"
    else:
        # Such a map ends at its outer walls, which UAVs have to fly round.
        (x, y, _), (width, depth, _), side = voxels.origin, voxels.shape, voxels.resolution
        areas = [*(area for areas in places.values() for area in areas), *_spots(world.markers.values())]
        used = reduce(_around, areas, Rectangle(x, y, x + width * side, y + depth * side))
        longer = max(used.x_max - used.x_min, used.y_max - used.y_min)
        bounds = _around(extent, _grown(used, max(LEAST_OPEN_ROOM, OPEN_ROOM_SHARE * longer)))
        cause = "has no floor to show where the arena ends"
    if bounds != extent:
        corners = ", ".join(f"{round(value, 2):g}" for value in astuple(bounds))
        remarks.note(f"The map {cause}, so the bounds were widened to [{corners}].")
    return bounds


def _spots(points: Iterable[Point]) -> list[Rectangle]:
    return [Rectangle(x, y, x, y) for x, y, _ in points]


def _grown(area: Rectangle, room: float) -> Rectangle:
    return Rectangle(area.x_min - room, area.y_min - room, area.x_max + room, area.y_max + room)


def _around(a: Rectangle, b: Rectangle) -> Rectangle:
    return Rectangle(min(a.x_min, b.x_min), min(a.y_min, b.y_min), max(a.x_max, b.x_max), max(a.y_max, b.y_max))
