"""Where the floor is for one UAV, and when it touches the floor outside the base."""

from collections import deque
from functools import cached_property
from itertools import groupby, pairwise
from math import dist, hypot, inf
from statistics import fmean, median
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.hull import HALF_HEIGHT, HALF_WIDTH, reach_down, sway
from icuas26_evaluation.edges.samples import NO_ORIENTATION, Quaternion
from icuas26_evaluation.edges.track import GROUND_HEIGHT, MOST_POSES
from icuas26_evaluation.record.evidence import DetectionMethod, Finding, GroundFinding
from icuas26_evaluation.referee.uav.surfaces import Surfaces
from icuas26_evaluation.world.model import Rectangle

_USUAL_ERROR = 0.05
"""A floor that reads within this of zero shifts no threshold."""
TOUCHING = 0.001
_EXACT = 0.0001
_CLEAR_AGAIN = 0.1
_UNSET = 1e-3
_JUMP = 0.3
_SHORTEST_REST = 4  # poses in a second
_MOST_TOUCHES = 200


class Rest(NamedTuple):
    """What a UAV's poses looked like while it stood, before its first flight."""

    level: float
    """Their usual height."""
    height_noise: float
    """Their range; 0 if they stood perfectly still."""
    tilt_noise: float
    """The usual sway of two in a row."""
    is_exact: bool
    """Whether it stood just where a simulator's hull stands."""
    is_real: bool
    """On hardware, and where a table of real poses is judged as a simulation."""


def _height_range(poses: list[tuple[float, float, Quaternion]]) -> float:
    heights = [height for _, height, _ in poses]
    return max(heights) - min(heights)


class Floor:
    """Positioning systems put the floor anywhere, so it is where the UAV stood before take-off."""

    def __init__(self, uav: str, base: Rectangle, surfaces: Surfaces, *, hardware: bool) -> None:
        self.standing = HALF_HEIGHT
        """The height of the UAV's pose when it stands on the floor."""
        self.shift = 0.0
        """What to add to a threshold of height."""
        self.touches: list[Finding] = []
        self._uav = uav
        self._base = base
        self._surfaces = surfaces
        self._lowest = inf
        self._stood_on = 0.0
        self._before: Point | None = None
        self._hardware = hardware
        self._low_poses: deque[tuple[float, float, Quaternion]] = deque(maxlen=MOST_POSES)
        self._is_clear = False

    @cached_property
    def rest(self) -> Rest:
        """Once it has flown. It stood where it was stillest: not settling, and not hovering."""
        low = [*self._low_poses] or [(0.0, self.standing, NO_ORIENTATION)]
        seconds = [[*poses] for _, poses in groupby(low, lambda pose: int(pose[0] - low[0][0]))]
        stretches = [poses for poses in seconds if len(poses) >= _SHORTEST_REST] or [low]
        _, heights, orientations = zip(*min(stretches, key=_height_range), strict=True)
        noise = round(max(heights) - min(heights), 5)
        middle = min(fmean(heights), self._lowest + noise + _UNSET)
        tilt_noise = median([*map(sway, pairwise(orientations))] or [0.0])
        is_exact = abs(middle - HALF_HEIGHT) + noise <= _EXACT and not self._hardware
        is_real = self._hardware or (noise > 0 and not is_exact)
        # On a true floor a hull is not sunken, also if it parked at z = 0.
        level = max(middle - self._stood_on, -inf if self.shift else HALF_HEIGHT)
        return Rest(level, noise, tilt_noise, is_exact, is_real)

    def learn(self, time: float, pose: Point, orientation: Quaternion) -> None:
        """From a pose before take-off. The lowest height that two poses in a row show counts."""
        if pose[2] > GROUND_HEIGHT or not any(pose):
            return
        if hypot(*pose) < _UNSET:  # an estimate that has not begun, or a UAV right at the origin
            self._low_poses.append((time, pose[2], orientation))
            return
        if dist(self._before or (0.0, 0.0, 0.0), pose) > _JUMP:
            self._low_poses.clear()
        before, self._before = self._before, pose
        if before is None or dist(before, pose) > _JUMP:  # the estimate has only now settled
            before, self._lowest = pose, inf
        elif pose[2] <= before[2]:  # a take-off only rises
            self._low_poses.append((time, (pose[2] + before[2]) / 2, orientation))
        if (height := max(pose[2], before[2])) < self._lowest - _UNSET:
            self._lowest = height
            top = self._surfaces.top_under(pose, 0.0) or 0.0
            self._stood_on = top if top > _USUAL_ERROR else 0.0
            self.standing = height - self._stood_on
            self.shift = self.standing if abs(self.standing) > _USUAL_ERROR else 0.0

    def note_exact_poses(self) -> None:
        """An algorithm may take off at once, and its stillest second is then a hover."""
        if not self._hardware:
            self.rest = Rest(HALF_HEIGHT, 0.0, 0.0, is_exact=True, is_real=False)

    def note_base(self) -> None:
        """A UAV that leaves the base can touch the floor outside without first getting clear."""
        self._is_clear = True

    def look_for_touch(self, time: float, pose: Point, orientation: Quaternion) -> None:
        """In flight. A UAV must get well clear of the floor before it can touch it again."""
        # On a true floor a pose at half the hull's height is on it, also if it parked at z = 0.
        lift = pose[2] - (self.shift or max(self.standing, HALF_HEIGHT))
        if lift > _CLEAR_AGAIN:
            self._is_clear = True
        elif self._is_clear and len(self.touches) < _MOST_TOUCHES:
            outside_by = self._base.overshoot(pose[0], pose[1])
            gap = lift - (reach_down(orientation) - HALF_HEIGHT)
            if gap <= TOUCHING and outside_by > HALF_WIDTH:
                self._is_clear = False
                finding = GroundFinding(
                    time, self._uav, pose, method=DetectionMethod.FLOOR, outside_base_by=outside_by
                ).measuring("gap between hull and floor", gap, TOUCHING, "m")
                self.touches.append(finding)
