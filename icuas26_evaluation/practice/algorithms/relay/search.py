"""Which walls have been looked at."""

import math

import numpy as np
from scipy.sparse import csr_matrix

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.practice.planning import Roadmap

_LEVELS = (0.7, 1.9, 3.1)
_PATCH_SIDE = 0.35
_MOST_PATCHES = 4000
_OPTICS_USED = 0.92


class WallCoverage:
    """The obstacles' sides as patches, each of which some camera should face once."""

    def __init__(self, briefing: Briefing, roadmap: Roadmap) -> None:
        camera = briefing.simulator
        self._map = briefing.map
        self._range = _OPTICS_USED * camera.camera_range
        self._half_view = _OPTICS_USED * math.radians(camera.camera_fov / 2)
        self._least_facing = math.cos(0.75 * math.radians(camera.camera_slant))
        self._patches, self._normals = _patches(briefing, roadmap)
        self._unseen = np.ones(len(self._patches), dtype=bool)
        self._patches_by_node = views = [self._readable(node, margin=0.1) for node in roadmap.nodes]
        starts = np.cumsum([0, *map(len, views)])
        shape = (len(views), len(self._patches))
        self._views = csr_matrix((np.ones(starts[-1]), np.concatenate(views), starts), shape=shape)
        self._unseen = np.bincount(self._views.indices, minlength=shape[1]) > 0
        self._total = max(int(self._unseen.sum()), 1)

    @property
    def unseen_share(self) -> float:
        """Of the patches that can be seen at all."""
        return int(self._unseen.sum()) / self._total

    def look(self, position: Floats, yaw: float) -> float | None:
        """Mark what this camera sees, and give the yaw that shows the next patch, if any."""
        patches = self._readable(position)
        rays = self._patches[patches] - position
        turns = (np.arctan2(rays[:, 1], rays[:, 0]) - yaw + math.pi) % math.tau - math.pi
        level_distances = np.hypot(rays[:, 0], rays[:, 1])
        steep = np.abs(rays[:, 2]) > math.tan(self._half_view) * level_distances * np.cos(turns)
        seen = (np.abs(turns) <= self._half_view) & ~steep
        self._unseen[patches[seen]] = False
        left = turns[~seen]
        return yaw + float(left[np.argmin(np.abs(left))]) if len(left) else None

    def gains(self, taken: list[int]) -> Floats:
        """For each node, the unseen patches that it shows and the `taken` nodes do not."""
        wanted: Bools = self._unseen.copy()
        for node in taken:
            wanted[self._patches_by_node[node]] = False
        gains: Floats = self._views @ wanted.astype(float)
        return gains

    def _readable(self, position: Floats, margin: float = 0.0) -> Ints:
        """The unseen patches that a camera here could turn to."""
        rays = self._patches - position
        distances = np.sqrt(np.einsum("na,na->n", rays, rays))
        near = np.flatnonzero(self._unseen & (distances <= self._range - margin))
        rays, distances = rays[near], distances[near]
        facing = -np.einsum("na,na->n", rays, self._normals[near])
        faced = facing >= self._least_facing * distances + margin
        level = np.abs(rays[:, 2]) <= math.sin(self._half_view) * distances - margin
        near = near[faced & level]
        before = self._patches[near] + self._normals[near] * self._map.resolution
        readable: Ints = near[~self._map.blocked(before, np.broadcast_to(position, before.shape))]
        return readable


def _patches(briefing: Briefing, roadmap: Roadmap) -> tuple[Floats, Floats]:
    """Points on the walls and their normals, found from the free space a little way off them."""
    near = roadmap.nodes[roadmap.field.nearest(roadmap.nodes)[0] < 1.0 + roadmap.spacing]
    shifts = np.array([(x, y, 0) for x in (-1, 1) for y in (-1, 1)]) * roadmap.spacing / 4
    probes = (near[:, None] + shifts).reshape(-1, 3) * (1, 1, 0)
    distances, on_wall = roadmap.field.nearest(probes)
    probes, on_wall, distances = (array[distances > 0] for array in (probes, on_wall, distances))
    normals = (probes - on_wall) / distances[:, None]
    octants = np.rint(np.arctan2(normals[:, 1], normals[:, 0]) / (math.tau / 8)) % 8
    keys = np.column_stack([np.floor(on_wall[:, :2] / _PATCH_SIDE), octants])
    first = np.unique(keys, axis=0, return_index=True)[1] if len(keys) else np.empty(0, int)
    level_offsets = np.array([(0, 0, roadmap.field.floor + level) for level in _LEVELS])
    patches = (on_wall[first, None] + level_offsets).reshape(-1, 3)
    normals = normals[first].repeat(len(level_offsets), axis=0)
    solid = np.flatnonzero(briefing.map.clearance(patches) <= 0.4)
    solid = solid[:: len(solid) // _MOST_PATCHES + 1]
    return patches[solid], normals[solid]
