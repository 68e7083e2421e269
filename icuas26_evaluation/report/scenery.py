"""The parts of the replay that do not move."""

from dataclasses import astuple
from typing import Any

import numpy as np

from icuas26_evaluation.geometry.surfaces import ROUNDING, floor_height
from icuas26_evaluation.report.pages import packed
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

MOST_TRIANGLES = 40_000


def scenery(world: World, settings: Settings) -> dict[str, Any]:
    """A mesh of modest size is drawn, else the map's boxes. The boxes also show what cut a link."""
    boxes, triangles, extent = np.empty((0, 6)), np.empty((0, 3, 3)), None
    if world.voxels:
        boxes, extent = world.voxels.boxes(), world.voxels.extent
        if world.mesh and len(world.mesh.triangles) <= MOST_TRIANGLES:
            floor = floor_height(world.mesh.triangles, world.voxels, settings.min_obstacle_z)
            triangles = world.mesh.triangles[world.mesh.triangles[:, :, 2].max(axis=1) > floor + ROUNDING]
    return {
        "boxes": packed(boxes.astype("<f4").tobytes()),
        "triangles": packed(triangles.astype("<f4").tobytes()),
        "extent": extent,
        "base": astuple(world.base),
        "bounds": astuple(world.bounds) if world.bounds else None,
        "pads": [{"square": astuple(pad.square), "height": pad.height} for pad in world.pads],
        "markers": [
            {"id": each, "type": settings.marker_type(each), "position": position}
            for each, position in world.markers.items()
        ],
    }
