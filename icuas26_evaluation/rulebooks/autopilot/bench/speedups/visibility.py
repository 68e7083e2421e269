"""Hides from Swarm's renderer the bodies that cannot change the depth image.

The renderer goes through every triangle of a mesh whose bounding box it can see within 30 m, and
the box of a mountain is nearly always in sight. The observation ends at 20 m, so we draw a body
only while a piece of it is in view and that near.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.rulebooks.autopilot.bench.speedups.pieces import NO_PIECES, BodyLink
from icuas26_evaluation.rulebooks.autopilot.bullet_world import BASE

_RANGE = 20.0  # m along the camera's axis; the observation is 1 from there on
_MARGIN = 0.1  # m, far above the renderer's rounding
_SLACK = 1.0  # m that a point in view may shift before the bodies are chosen again
_STRIDE = 5.0  # m that the camera may move before the pieces around it are gathered again


class Visibility:
    """Keeps the bodies that are out of view transparent, which makes the renderer pass them by."""

    def __init__(self, bullet: Any, client: int, pieces: Mapping[BodyLink, Floats]) -> None:
        """Only the parts in `pieces` are ever hidden, and they must not move."""
        self._bullet, self._client = bullet, client
        self._parts = list(pieces)
        self._boxes = np.concatenate([NO_PIECES, *pieces.values()])
        self._owners = np.repeat(np.arange(len(pieces)), [len(boxes) for boxes in pieces.values()])
        self._bases = {body: index for index, (body, link) in enumerate(pieces) if link == BASE}
        self._drawn = set(range(len(pieces)))  # as indices of the parts
        self._culled: set[int] = set()
        self._gathered_at = self._chosen_at = np.full(3, np.inf)
        self._chosen_rotation = np.eye(3)

    def look(self, view: Sequence[float], projection: Sequence[float], culled: set[int]) -> None:
        """Prepares one image from PyBullet's matrices. What Swarm has `culled` stays hidden."""
        to_camera, across, up = np.reshape(view, (4, 4)).T, 1 / projection[0], 1 / projection[5]
        rotation, farthest = to_camera[:3, :3], _RANGE * (1 + across**2 + up**2) ** 0.5
        camera = -to_camera[:3, 3] @ rotation
        shift = np.linalg.norm(camera - self._chosen_at) + farthest * np.linalg.norm(
            rotation - self._chosen_rotation
        )
        if shift < _SLACK and culled == self._culled:
            return
        self._chosen_at, self._chosen_rotation = camera, rotation
        if np.linalg.norm(camera - self._gathered_at) > _STRIDE:
            self._gather(camera, farthest + _MARGIN + _SLACK + _STRIDE)
        self._draw(set(self._in_view(to_camera, across, up).tolist()), culled)

    def _gather(self, camera: Floats, reach: float) -> None:
        gaps = np.maximum(np.abs(self._boxes[:, :3] - camera) - self._boxes[:, 3:], 0)
        near = np.einsum("ij,ij->i", gaps, gaps) < reach**2
        self._near_boxes, self._near_owners = self._boxes[near].T.copy(), self._owners[near]
        self._gathered_at = camera

    def _in_view(self, to_camera: Floats, across: float, up: float) -> Ints:
        """The part of each piece in view. `across` and `up` are tangents of half the view."""
        # The camera looks along -z. Each plane is positive on the inside.
        sides = [(1, 0, -across, 0), (-1, 0, -across, 0), (0, 1, -up, 0), (0, -1, -up, 0)]
        planes = np.array([*sides, (0, 0, -1, 0), (0, 0, 1, _RANGE)]) @ to_camera
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        inmost = (
            np.hstack([planes[:, :3], np.abs(planes[:, :3])]) @ self._near_boxes + planes[:, 3:]
        )
        return np.asarray(self._near_owners[inmost.min(axis=0) > -(_MARGIN + _SLACK)])

    def _draw(self, in_view: set[int], culled: set[int]) -> None:
        before = {self._bases[body] for body in self._bases.keys() & self._culled}
        now = {self._bases[body] for body in self._bases.keys() & culled}
        drawn = (self._drawn | before) - now  # Swarm itself shows what it culls no more
        self._drawn, self._culled = in_view - now, set(culled)
        for index in drawn ^ self._drawn:
            colour = 1, 1, 1, int(index in self._drawn)
            self._bullet.changeVisualShape(
                *self._parts[index], rgbaColor=colour, physicsClientId=self._client
            )
