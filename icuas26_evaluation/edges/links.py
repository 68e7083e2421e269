"""Which pairs of nodes can talk to each other.

Each node links from its anchor, which is its position lifted clear of the floor. A link is
obstructed if the segment between two anchors meets an occupied voxel, else out of range if it is
longer than `comm_range`, else valid.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.edges.proximity import zone_of
from icuas26_evaluation.geometry.points import as_points
from icuas26_evaluation.record.evidence import LinkCause
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.model import Pad, World

if TYPE_CHECKING:
    from icuas26_evaluation.geometry.voxel_map import VoxelMap

LOWEST_ANCHOR = 0.25
_JUST_ABOVE = 1e-3


class LinkState(IntEnum):
    """The status of a pair of nodes, numbered as in Edge.msg."""

    VALID = 0
    OUT_OF_RANGE = 1
    OBSTRUCTED = 2
    UNKNOWN = 255


LINK_CAUSES = {
    LinkState.OUT_OF_RANGE: LinkCause.RANGE,
    LinkState.OBSTRUCTED: LinkCause.OBSTACLE,
    LinkState.UNKNOWN: LinkCause.SILENCE,
}


@lru_cache(maxsize=16)
def pairs(nodes: int) -> tuple[Ints, Ints]:
    """The source and the target of every pair, in the order of `Links`. Shared, so read-only."""
    sources, targets = np.triu_indices(nodes, 1)
    sources.flags.writeable = targets.flags.writeable = False
    return sources, targets


@dataclass(slots=True)
class Links:
    anchors: Floats
    """Shape (n, 3): the point from which each node links; NaN for a node that is unheard."""
    status: Ints
    """One uint8 a pair."""
    length: Floats
    """Between the anchors."""
    blocked_at: Floats
    """How far from source to target, 0 to 1, an occupied voxel lies; NaN unless obstructed."""

    @property
    def heard(self) -> Bools:
        """A flag for each node."""
        heard: Bools = np.isfinite(self.anchors[:, 0])
        return heard


class LinkFinder:
    def __init__(self, world: World, settings: Settings) -> None:
        # Imported late, so that reading a log does not load the compiler.
        from icuas26_evaluation.geometry.kernels import specialise
        from icuas26_evaluation.geometry.kernels.links import find_links
        from icuas26_evaluation.geometry.voxel_map import VoxelMap

        voxels = world.voxels or VoxelMap.open_space()
        lowest = max(LOWEST_ANCHOR, voxels.floor_top + _JUST_ABOVE)
        zones = [
            (*zone_of(pad, settings.collision_radius), *_pad_anchor(pad, voxels, lowest))
            for pad in world.pads
        ]
        rules: Any = (lowest, float(settings.comm_range), settings.num_robots, *map(int, LinkState))
        self.arena = (voxels.grid, np.array(zones, dtype=np.float64).reshape(-1, 8), rules)
        """The first three arguments of `find_links`."""
        outputs = np.empty(0, np.uint8), np.empty(0), np.empty(0)
        self._kernel = specialise(find_links, *self.arena, as_points([]), *outputs)

    def find(self, positions: Floats) -> Links:
        """`positions` has a row for each node, the UAVs first, and NaN where a node is unheard."""
        anchors = as_points(positions).copy()
        count = len(anchors) * (len(anchors) - 1) // 2
        status, length, blocked_at = np.empty(count, np.uint8), np.empty(count), np.empty(count)
        self._kernel(*self.arena, anchors, status, length, blocked_at)
        return Links(anchors, status, length, blocked_at)


def _pad_anchor(pad: Pad, voxels: "VoxelMap", lowest: float) -> Floats:
    """The pad's centre or, if the map has a voxel there, the nearest free point not below it."""
    centre = np.array([*pad.square.centre, max(pad.height, lowest)])
    offsets = np.mgrid[-8:9, -8:9, 0:9].reshape(3, -1).T
    nearest_first = offsets[np.argsort((offsets**2).sum(axis=1), kind="stable")]
    candidates = centre + nearest_first * voxels.resolution / 4
    anchor: Floats = candidates[np.argmin(voxels.blocked(candidates, candidates))]
    return anchor
