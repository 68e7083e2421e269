"""One UAV's recent poses: whether it rests, whether it glitches, and which steps are a flown path."""

from collections import deque
from collections.abc import Callable, Sequence
from math import dist, hypot, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.settings import Settings

GROUND_HEIGHT = 0.25
REST_RADIUS = 0.1
EDGE_NOISE = 0.02
JUMP_FROM = 0.5
JUMP_SHADOW = 2.0
LONGEST_STEP_TIME = 0.3
LONGEST_STEP = 3.0  # 10 m/s for the longest step time; no Crazyflie flies farther
LARGEST_VALUE = 1e6
_SMALLEST_VALUE = -LARGEST_VALUE
_STALL = 1.0
_BACKLOG_TIME = 0.2
_ROUNDING = 1e-6
_LONGEST_JOIN = LONGEST_STEP_TIME + _ROUNDING
_MOST_RECENT_POSES = 2000


def usable(x: float, y: float = 0.0, z: float = 0.0) -> bool:
    """False for NaN, infinity and magnitudes that no sensor means."""
    return (
        _SMALLEST_VALUE < x < LARGEST_VALUE
        and _SMALLEST_VALUE < y < LARGEST_VALUE
        and _SMALLEST_VALUE < z < LARGEST_VALUE
    )


def is_occlusion(row: Sequence[float]) -> bool:
    """Motion capture gives all zeros, the quaternion too, for a body that it does not see."""
    return row[9] == 0 and not any(row[3:9])


class Track:
    def __init__(self, settings: Settings, known: Point | None = None) -> None:
        self.position = known
        """The last pose that was evidence of anything."""
        self.came_from: Point | None = None
        """The pose before it, if the UAV flew straight from there."""
        self.jumps = 0
        self.glitched = False
        self.trusted = True
        """False in the shadow of a jump to the origin."""
        self.clock = 0.0
        """Seconds of observation. A pause in the stream adds little, so that a stall is no rest."""
        self._dwell = settings.landing_dwell - _ROUNDING
        self._origin_radius = settings.glitch_origin_radius
        self._crash_jumps = inf if settings.collision_method == "proximity" else settings.glitch_threshold
        self._recent: deque[tuple[float, Point]] = deque(maxlen=_MOST_RECENT_POSES)
        self._last_time = 0.0
        self._last_pose: Point | None = None
        self._shadow = 0.0
        self._stuck = False
        self._resumed_at = -inf
        self._longest_step = LONGEST_STEP

    def add(self, time: float, pose: Point) -> bool:
        """Take a usable pose, and say whether it is evidence of where the UAV is."""
        last_pose = self._last_pose
        elapsed = time - self._last_time if last_pose and time > self._last_time else 0.0
        self._last_time, self._last_pose = time, pose
        self.clock = clock = self.clock + (min(LONGEST_STEP_TIME, elapsed))
        step = dist(pose, last_pose or pose)
        if (step >= JUMP_FROM or not self.trusted) and not self._is_believed(pose, last_pose or pose, elapsed):
            return False

        if elapsed > _STALL:
            self._resumed_at = time
        # A backlog arrives all at once and may have holes, so its arrival times say nothing about its steps.
        in_step = elapsed <= _LONGEST_JOIN and not 0 <= time - self._resumed_at < _BACKLOG_TIME
        recent = self._recent
        self.came_from = last_pose if in_step and step <= self._longest_step and recent else None
        self.position, self._longest_step = pose, LONGEST_STEP
        if elapsed or step or not recent:  # a paused simulator repeats itself
            recent.append((clock, pose))
        while len(recent) > 1 and clock - recent[1][0] >= self._dwell:
            recent.popleft()
        return True

    def note_pause(self) -> None:
        """Mission time stands still, so it will not show a silence or a restart before the next pose."""
        self._longest_step = JUMP_FROM

    def _is_believed(self, pose: Point, last_pose: Point, elapsed: float) -> bool:
        self._shadow -= min(elapsed, _STALL)
        if hypot(*pose) >= self._origin_radius:
            self._stuck = False
        elif dist(pose, last_pose) >= JUMP_FROM and not self._ends_a_fall(pose, last_pose):
            self.jumps += 1
            self.glitched = self.jumps >= self._crash_jumps
            self._shadow = JUMP_SHADOW
            # A wreck, or a parked drone that has rebooted, is not at the origin however long it says so.
            self._stuck = self.jumps > 1 or last_pose[2] <= GROUND_HEIGHT
            self._recent.clear()
        self.trusted = self._shadow <= _ROUNDING and not self._stuck
        return self.trusted

    def _ends_a_fall(self, pose: Point, last_pose: Point) -> bool:
        """`cf_1` takes off from the origin, so it can also fall there, in steps as long as a jump."""
        before = self.came_from
        if before is None or not self.trusted:
            return False
        is_in_line = dist(pose[:2], last_pose[:2]) <= dist(last_pose[:2], before[:2]) + REST_RADIUS
        return is_in_line and 0 < last_pose[2] - pose[2] <= 2 * (before[2] - last_pose[2])

    @property
    def still(self) -> bool:
        """Whether the UAV has stayed in place for the dwell time, or for as long as it has been heard."""
        here = self._recent[-1][1]
        for _, pose in self._recent:  # noqa: SIM110 (three times as fast as all(), and asked of every pose)
            if dist(pose, here) > REST_RADIUS:
                return False
        return True

    @property
    def at_rest(self) -> bool:
        return self.still and self._has_dwelt

    def always(self, holds: Callable[[Point], bool]) -> bool:
        """Whether something has been true of every pose for the dwell time."""
        return self._has_dwelt and all(holds(pose) for _, pose in self._recent)

    def has_crossed(self, excess: Callable[[Point], float]) -> bool:
        """Whether the UAV is beyond an edge by more than noise: far at once, or a little for the dwell time."""
        beyond = excess(self._recent[-1][1])
        return beyond > REST_RADIUS or (beyond > EDGE_NOISE and self.always(lambda pose: excess(pose) > EDGE_NOISE))

    @property
    def _has_dwelt(self) -> bool:
        return self.clock - self._recent[0][0] >= self._dwell
