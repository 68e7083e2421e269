"""What a UAV has sent, turned into what an algorithm observes."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.messages import is_reading, usable
from icuas26_evaluation.practice.interface import Sighting
from icuas26_evaluation.practice.simulation.images import OPTICAL_AXES
from icuas26_evaluation.settings.schema import FULL_VOLTAGE, SIM_MIN_BATTERY, Settings

_HISTORY = 20
_VELOCITY_SPAN = 0.08
"""Poses that come in a burst are stamped too close together to give a velocity."""
_SAME_CLOCK = 1.0
"""A stamp this many seconds from those of the poses is on their clock."""
_OPTICAL_TO_BODY = Rotation.from_matrix(OPTICAL_AXES)


class Timed(NamedTuple):
    """A position and a quaternion, with the sender's stamp and the wall time of their arrival."""

    stamp: float
    arrival: float
    pose: Floats


class Telemetry:
    """One UAV's recent poses, its battery, and the markers that it has detected."""

    def __init__(self, uav: int, settings: Settings) -> None:
        self.name = settings.uavs[uav]
        self.poses: deque[Timed] = deque(maxlen=_HISTORY)
        self.heard_at = -math.inf
        """When the last usable pose was taken in, on the pilot's clock."""
        self.detections: deque[tuple[int, Timed]] = deque(maxlen=10 * _HISTORY)
        """Markers' ids and poses, in the camera's optical frame."""
        self.battery = math.nan
        """Percent. Volts are scaled so that `min_battery` is 20 and a full cell is 100."""
        self._uav, self._settings = uav, settings

    def add_pose(self, pose: Timed, now: float) -> None:
        if _is_pose(pose):
            self.poses.append(pose)
            self.heard_at = now

    def add_battery(self, level: float) -> None:
        if not is_reading(level, self._settings.hardware):
            return
        if self._settings.hardware:
            low = self._settings.critical_battery
            level = SIM_MIN_BATTERY + (100 - SIM_MIN_BATTERY) * (level - low) / (FULL_VOLTAGE - low)
        self.battery = min(max(level, 0.0), 100.0)

    def motion(self) -> Floats:
        """The position, the velocity and the yaw, in one row."""
        stamp, _, pose = self.poses[-1]
        earlier = (old for old in reversed(self.poses) if stamp - old.stamp >= _VELOCITY_SPAN)
        before = next(earlier, Timed(-math.inf, 0.0, pose))
        x, y, z, w = pose[3:]
        yaw = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
        return np.array([*pose[:3], *(pose - before.pose)[:3] / (stamp - before.stamp), yaw])

    def take_sightings(self) -> Iterator[Sighting]:
        """The detections in the world's frame. Each waits for a later pose, to interpolate.

        In Gazebo a detection's stamp is on another clock than a pose's, so their arrivals count.
        """
        while self.detections:
            marker_id, seen = self.detections[0]
            stamps, arrivals, poses = map(np.array, zip(*self.poses, strict=True))
            same_clock = stamps[0] - _SAME_CLOCK < seen.stamp < stamps[-1] + _SAME_CLOCK
            time, times = (seen.stamp, stamps) if same_clock else (seen.arrival, arrivals)
            if time > times[-1]:
                return
            self.detections.popleft()
            if time < times[0] or not _is_pose(seen):
                continue
            turns = poses[:, 3:]  # q and -q are one attitude, but their mean is none
            turns[turns @ turns[np.abs(times - time).argmin()] < 0] *= -1
            pose = np.array([np.interp(time, times, column) for column in poses.T])
            camera = Rotation.from_quat(pose[3:]) * _OPTICAL_TO_BODY
            normal = (camera * Rotation.from_quat(seen.pose[3:])).apply((0, 0, 1))
            yield Sighting(self._uav, marker_id, pose[:3] + camera.apply(seen.pose[:3]), normal)


def _is_pose(timed: Timed) -> bool:
    """Motion capture gives all zeros for a body that it does not see."""
    return all(map(usable, timed.pose)) and bool(timed.pose[3:].any())
