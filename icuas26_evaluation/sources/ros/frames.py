"""Poses that come with frames: whose each one is, and where that is in the world."""

from collections.abc import Iterator
from math import hypot
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.edges.samples import NO_VALUES, Values
from icuas26_evaluation.sources.ros.topics import (
    FRAMED_POSES,
    NAMED_POSES,
    ODOMETRY,
    STATIC_TRANSFORMS,
    TRANSFORMS,
    Role,
)
from icuas26_evaluation.sources.ros.wire import Transform
from icuas26_evaluation.sources.roster import CRAZYFLIE, DRONE, body_name, may_be_drone

WORLD = "world"
TREE_ROLES = (TRANSFORMS, STATIC_TRANSFORMS)
"""Those whose messages say how the frames hang together."""
_DEEPEST = 32  # a longer chain of parents is a loop


class NamedPose(NamedTuple):
    """Where a body is."""

    name: str
    frame: str
    """`world`, or else the last frame that the known transforms lead to."""
    values: Values
    through: tuple[str, ...]
    """The frames on the way there, whose transforms it depends on."""


class FrameTree:
    """The latest transform of each frame to its parent. `uavs` are bodies whatever their names."""

    def __init__(self, uavs: tuple[str, ...] = ()) -> None:
        self._uavs = uavs
        self._moving: set[str] = set()
        self._parents: dict[str, tuple[str, Values]] = {}

    def read(self, role: Role, data: bytes, owner: str = "") -> list[NamedPose]:
        """The bodies in a message of the UAV `owner`, if any. May raise struct.error."""
        transforms = role.read_frames(data) if role.read_frames else []
        if role in TREE_ROLES:
            for parent, child, values in transforms:
                self._parents[child] = parent, values
                if child == WORLD:  # what it hangs from is placed by the way back
                    self._parents[parent] = WORLD, _inverted(values)
                if role is TRANSFORMS:
                    self._moving.add(parent if child == WORLD else child)
        return self.bodies(role, transforms, owner)

    def bodies(self, role: Role, transforms: list[Transform], owner: str) -> list[NamedPose]:
        """As `read`, by the tree as it stands. The values may be columns."""
        if role is STATIC_TRANSFORMS:
            return []
        poses = []
        for parent, child, values in transforms:
            name = child if role is NAMED_POSES else body_name(child, self._uavs)
            of_one_uav = role in (ODOMETRY, FRAMED_POSES)
            if of_one_uav and (body_name(owner, self._uavs) or not name):
                name = owner
            elif not name and not self.has_parent(parent):  # it may be a drone of any name
                name = child.removesuffix("/base_link").rpartition("/")[2]
                name = name if may_be_drone(name) else ""
            if not name or (role is TRANSFORMS and self._is_part(name, parent)):
                continue
            # Crazyswarm2 gives odometry in the world's frame, but names the UAV's own frame.
            mislabelled = of_one_uav and body_name(parent, (name,)) == name
            mislabelled = mislabelled and not (self.has_parent(parent) and self.is_fixed(parent))
            poses.append(self.in_world(name, WORLD if mislabelled else parent, values))
        return poses

    def changed_by(self, transforms: list[Transform]) -> Iterator[str]:
        """The frames that these would add, move or hang elsewhere. The values may be columns."""
        for parent, child, values in transforms:
            old_parent, old_values = self._parents.get(child, (None, values))
            if old_parent != parent or any(map(np.any, map(np.not_equal, values, old_values))):
                yield parent if child == WORLD else child

    def has_parent(self, frame: str) -> bool:
        """Whether a pose in this frame would now be taken further."""
        return frame != WORLD and frame in self._parents

    def is_fixed(self, frame: str) -> bool:
        """Whether only static transforms, which hold for all time, lie above this frame."""
        return self._moving.isdisjoint(self.in_world("", frame, NO_VALUES).through)

    def _is_part(self, name: str, frame: str) -> bool:
        """What hangs from a body is its rotor, its camera or a marker that it sees.

        A Crazyflie is no part, and nor is a drone that hangs from a frame such as `arena_1`.
        """
        for _ in range(_DEEPEST):
            if carrier := body_name(frame, self._uavs):
                is_lone_drone = DRONE.fullmatch(name) and not DRONE.fullmatch(carrier)
                return carrier == name or not (CRAZYFLIE.fullmatch(name) or is_lone_drone)
            if not self.has_parent(frame):
                break
            frame = self._parents[frame][0]
        return False

    def in_world(self, name: str, frame: str, values: Values) -> NamedPose:
        """A pose that is given in `frame`, by the tree as it stands. The values may be columns."""
        through: tuple[str, ...] = ()
        while frame != WORLD and len(through) < _DEEPEST:
            through += (frame,)
            if frame not in self._parents:
                break
            frame, outer = self._parents[frame]
            values = _composed(outer, values)
        return NamedPose(name, frame or WORLD, values, through)


def _inverted(pose: Values) -> Values:
    x, y, z, qx, qy, qz, qw = pose
    return _composed((0.0, 0.0, 0.0, -qx, -qy, -qz, qw), (-x, -y, -z, 0.0, 0.0, 0.0, 1.0))


def _composed(outer: Values, inner: Values) -> Values:
    """The pose `inner`, given in the frame at `outer`. scipy takes ten times as long for one."""
    norm = hypot(*outer[3:])
    x, y, z, w = (part / norm for part in outer[3:]) if norm > 0 else (0.0, 0.0, 0.0, 1.0)
    px, py, pz, qx, qy, qz, qw = inner
    tx, ty, tz = 2 * (y * pz - z * py), 2 * (z * px - x * pz), 2 * (x * py - y * px)
    # Motion capture sends all zeros for a body that it has lost. They stay zeros.
    seen = sum(map(abs, inner)) != 0
    return (
        outer[0] * seen + px + w * tx + y * tz - z * ty,
        outer[1] * seen + py + w * ty + z * tx - x * tz,
        outer[2] * seen + pz + w * tz + x * ty - y * tx,
        w * qx + x * qw + y * qz - z * qy,
        w * qy - x * qz + y * qw + z * qx,
        w * qz + x * qy - y * qx + z * qw,
        w * qw - x * qx - y * qy - z * qz,
    )
