"""The area that UAVs may fly in, unless the setting `bounds` gives it."""

from dataclasses import astuple

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.world.model import Pad, Rectangle
from icuas26_evaluation.world.remarks import Remarks

ROOM = 2.0
"""In metres, around what the map leaves out: UAVs fly beside the AGV and overshoot the base."""


def default_bounds(
    extent: Rectangle, base: Rectangle, pads: tuple[Pad, ...], route: tuple[Point, ...], remarks: Remarks
) -> Rectangle:
    """The map's extent, widened to hold every place that the mission sends a UAV to."""
    places = {
        "the base": [base],
        "the pads": [pad.square for pad in pads],
        "the AGV's route": [Rectangle(x, y, x, y) for x, y, _ in route],
    }
    bounds, reasons = extent, []
    for what, areas in places.items():
        outside = [area for area in areas if _around(extent, area, 0.0) != extent]
        for area in outside:
            bounds = _around(bounds, area, ROOM)
        reasons += [what] if outside else []
    if reasons:
        corners = ", ".join(f"{round(value, 2):g}" for value in astuple(bounds))
        remarks.note(f"The map does not hold {' and '.join(reasons)}, so the bounds were widened to [{corners}].")
    return bounds


def _around(bounds: Rectangle, area: Rectangle, room: float) -> Rectangle:
    return Rectangle(
        min(bounds.x_min, area.x_min - room),
        min(bounds.y_min, area.y_min - room),
        max(bounds.x_max, area.x_max + room),
        max(bounds.y_max, area.y_max + room),
    )
