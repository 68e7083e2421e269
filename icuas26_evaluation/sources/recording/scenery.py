"""The arena as it is drawn. A recording holds it, since loading a world takes seconds."""

import gzip
import json
from dataclasses import dataclass
from io import BytesIO

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.common.codec import decode, encode
from icuas26_evaluation.common.files import MEGABYTE
from icuas26_evaluation.geometry.surfaces import ROUNDING, floor_height
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import Pad, Rectangle, World

MOST_TRIANGLES = 40_000
SITE, BOXES, TRIANGLES = "scenery/site.json.gz", "scenery/boxes.gz", "scenery/triangles.gz"
_MOST_BYTES = 16 * MEGABYTE


@dataclass(frozen=True)
class TrueMarker:
    """Where a marker really is."""

    id: int
    type: str
    position: Point


@dataclass(frozen=True)
class SitePlan:
    """All of the scenery but its obstacles."""

    extent: tuple[Point, Point] | None
    """The map's low and high corner."""
    resolution: float | None
    base: Rectangle
    bounds: Rectangle | None
    pads: tuple[Pad, ...]
    markers: tuple[TrueMarker, ...]


@dataclass(frozen=True)
class Scenery:
    """What does not move in a replay. The floor is left out."""

    site: SitePlan
    boxes: Floats
    """The map, in rows of low and high corner."""
    triangles: Floats
    """The mesh, in rows of three corners. Empty where there is none, or one too large to draw."""

    @classmethod
    def of(cls, world: World, settings: Settings) -> "Scenery":
        """The scenery of a loaded world."""
        voxels, boxes, triangles = world.voxels, np.empty((0, 6)), np.empty((0, 9))
        if voxels:
            boxes = voxels.boxes()
            if world.mesh and len(mesh := world.mesh.triangles) <= MOST_TRIANGLES:
                floor = floor_height(mesh, voxels, settings.min_obstacle_z)
                triangles = mesh[mesh[:, :, 2].max(axis=1) > floor + ROUNDING].reshape(-1, 9)
        markers = tuple(
            TrueMarker(marker_id, settings.marker_type(marker_id), position)
            for marker_id, position in world.markers.items()
        )
        extent, resolution = (voxels.extent, voxels.resolution) if voxels else (None, None)
        site = SitePlan(extent, resolution, world.base, world.bounds, world.pads, markers)
        return cls(site, boxes, triangles)

    @classmethod
    def from_attachments(cls, attachments: dict[str, bytes]) -> "Scenery":
        """The reverse of `attachments`."""
        site, boxes, triangles = (
            gunzip(attachments[name], _MOST_BYTES) for name in (SITE, BOXES, TRIANGLES)
        )
        plan = decode(SitePlan, json.loads(site), "scenery")
        return cls(plan, _rows(boxes, 6), _rows(triangles, 9))

    def attachments(self) -> dict[str, bytes]:
        """By name, as a recording holds them."""
        contents = {
            SITE: json.dumps(encode(self.site)).encode(),
            BOXES: self.boxes.astype("<f4").tobytes(),
            TRIANGLES: self.triangles.astype("<f4").tobytes(),
        }
        return {name: gzip.compress(data, 1, mtime=0) for name, data in contents.items()}


def gunzip(attachment: bytes, limit: int) -> bytes:
    """At most `limit` bytes of an attachment's contents."""
    return gzip.GzipFile(fileobj=BytesIO(attachment)).read(limit)


def _rows(data: bytes, width: int) -> Floats:
    rows: Floats = np.frombuffer(data, "<f4").reshape(-1, width).astype(np.float64)
    return rows
