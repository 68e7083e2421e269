"""Whether a UAV that stays just above a surface stands on it or hovers.

The model. A UAV stands if its hull is on the surface, level or rocking on an edge. A simulator's
floor is where it should be, so there that is the whole test. A real floor may read 0.2 m higher or
lower than it did in the base, so there the UAV's motion must tell as well. Nothing real hovers
without drifting by millimetres each second, nor without swaying to correct that. So a real UAV
stands if it is down or does not drift. It hovers if it sways, unless noise explains both its sway
and its drift. With both signs or neither, its stance is unknown.
"""

from collections import deque
from collections.abc import Iterator
from enum import Enum, auto
from math import dist, radians
from statistics import fmean

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.hull import HALF_HEIGHT, reach_down, sway
from icuas26_evaluation.edges.samples import Quaternion
from icuas26_evaluation.edges.track import MOST_POSES, REST_RADIUS, ROUNDING
from icuas26_evaluation.referee.uav.floor import TOUCHING, Rest

SETTLING = 0.005
"""How far from its usual height the estimate of a standing UAV may be."""
_MOTION_TIME = 1.0
_LEAST_DRIFT = 0.002
_LEAST_SWAY = radians(0.25)
_MOST_TILT_NOISE, _MOST_HEIGHT_NOISE = 3, 5  # times what it showed while parked
_ABRUPT = 0.001


class Stance(Enum):
    STANDING = auto()
    FLYING = auto()
    UNKNOWN = auto()


class RecentPoses:
    """One UAV's last poses, each with its observed time and its orientation."""

    def __init__(self, dwell: float, *, hardware: bool) -> None:
        self.poses: deque[tuple[float, Point, Quaternion]] = deque(maxlen=MOST_POSES)
        self._dwell = dwell
        self._hardware = hardware

    def positions(self) -> Iterator[Point]:
        """Newest first."""
        return (pose for _, pose, _ in reversed(self.poses))

    def stance(self, level: float, rest: Rest, *, says_it_flies: bool) -> Stance:
        """Of a UAV at rest over a surface on which a level UAV's pose has the height `level`."""
        _, poses, orientations = zip(*self._last(self._dwell), strict=True)
        lift = fmean([pose[2] for pose in poses]) - level
        dip = fmean(list(map(reach_down, orientations))) - HALF_HEIGHT
        is_down = lift <= max(0.0 if rest.is_exact else SETTLING, dip + TOUCHING) + ROUNDING
        if not rest.is_real:
            doubtful = Stance.UNKNOWN if self._has_stopped_dead() else Stance.FLYING
            return Stance.STANDING if is_down else doubtful

        seconds = self._dwell if is_down else _MOTION_TIME
        times, poses, orientations = zip(*self._last(seconds), strict=True)
        drift = max(max(axis) - min(axis) for axis in zip(*poses, strict=True))
        if not is_down and (drift > REST_RADIUS or times[0] - times[-1] < seconds - ROUNDING):
            return Stance.FLYING
        # A simulated hover may be as still, and so is a pose that is merely repeated.
        stands = is_down or (self._hardware and rest.height_noise > 0 and 0 < drift <= _LEAST_DRIFT)
        drifts = drift > _LEAST_DRIFT + _MOST_HEIGHT_NOISE * rest.height_noise
        least_sway = _LEAST_SWAY + (0.0 if drifts else _MOST_TILT_NOISE * rest.tilt_noise)
        flies = sway(orientations) > least_sway or (says_it_flies and not is_down)
        if stands == flies:
            return Stance.UNKNOWN
        return Stance.STANDING if stands else Stance.FLYING

    def _has_stopped_dead(self) -> bool:
        """As on a surface that we do not know. A simulated hover gets still by smaller steps."""
        _, poses, _ = zip(*self._last(self._dwell + _MOTION_TIME), strict=True)
        arrival = next((pose for pose in poses if pose != poses[0]), poses[0])
        is_frozen = all(pose == poses[0] for _, pose, _ in self._last(self._dwell))
        return is_frozen and dist(arrival, poses[0]) > _ABRUPT

    def _last(self, seconds: float) -> Iterator[tuple[float, Point, Quaternion]]:
        """Newest first, until they cover this time."""
        now, enough = self.poses[-1][0], seconds - ROUNDING
        for seen in reversed(self.poses):
            yield seen
            if now - seen[0] >= enough:
                return
