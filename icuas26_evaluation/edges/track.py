"""One UAV's recent poses: whether it rests, whether it glitches, and which steps it flew.

A step between two poses is a flown path unless it is too long, in time or in space. A jump to the
origin is a glitch, as a simulated wreck or a rebooting drone gives, and the poses that follow it
are no evidence for a while. A UAV is at rest when it has stayed in place for the dwell time.

Two more kinds of step are too sudden for any UAV to fly. One that leaves a spot on the ground is a
spike of the positioning system, unless the poses stay there. One that heads for the place where a
simulated UAV started is a reset of the world, which the estimate may follow in several steps.
"""

from collections import deque
from collections.abc import Callable
from math import dist, hypot, inf, isclose

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.record.header import calls_collisions
from icuas26_evaluation.settings import Settings

GROUND_HEIGHT = 0.25
REST_RADIUS = 0.1
EDGE_NOISE = 0.02
LONGEST_STEP_TIME = 0.3
ROUNDING = 1e-6
"""Times that differ by less are equal."""
MOST_POSES = 2000
"""That any rule keeps of one UAV, however fast they come."""
_SHORTEST_JUMP = 0.5
_DISTRUST_AFTER_JUMP = 2.0
_LONGEST_STEP = 3.0  # 10 m/s for the longest step time; no Crazyflie flies farther
_GRAVITY = 9.81  # a Crazyflie can gain speed at up to twice this
_LONGEST_SPIKE = 0.22  # two poses at 10 Hz, and too short for a dropout
_SUDDEN = 0.2  # metres from rest within one pose's period, which bunched arrivals hide
_STALL = 1.0
_BACKLOG_TIME = 0.2
_LONGEST_JOIN = LONGEST_STEP_TIME + ROUNDING


class Track:
    def __init__(self, settings: Settings, known: Point | None = None) -> None:
        self.position = known
        """The last pose that was evidence of anything."""
        self.came_from: Point | None = None
        """The pose before it, if the UAV flew straight from there."""
        self.teleported = False
        """Whether the UAV was put there, as by a simulator that restarts, and did not fly there."""
        self.jumps = 0
        self.glitched = False
        """Whether it has jumped to the origin often enough for a crash."""
        self.trusted = True
        """False for a while after a jump to the origin."""
        self.observed_seconds = 0.0
        """A silence in the stream adds little, so that a stall is no rest."""
        self._dwell = settings.landing_dwell - ROUNDING
        self._origin_radius = settings.glitch_origin_radius
        counts_jumps = settings.collision_method != "proximity" and calls_collisions(vars(settings))
        self._crash_jumps = settings.glitch_threshold if counts_jumps else inf
        self._recent: deque[tuple[float, Point]] = deque(maxlen=MOST_POSES)
        self._last_time = 0.0
        self._last_pose: Point | None = None
        self._distrust_left = 0.0
        self._stuck_at_origin = False
        self._resumed_at = -inf
        self._longest_step = _LONGEST_STEP
        self._paused = False
        self._last_step = 0.0
        self._spawn: Point | None = None
        self._seeks_spawn = not settings.hardware

    def add(self, time: float, pose: Point) -> bool:
        """Take a usable pose, and say whether it is evidence of where the UAV is."""
        last_time, last_pose = self._last_time, self._last_pose
        elapsed = time - last_time if last_pose and time > last_time else 0.0
        step = dist(pose, last_pose or pose)
        if step > REST_RADIUS and self._may_be_spike(pose, step, elapsed):
            return False
        self._last_time, self._last_pose = time, pose
        longest = LONGEST_STEP_TIME
        self.observed_seconds += elapsed if elapsed < longest else longest  # noqa: FURB136 (faster)
        is_suspect = step >= _SHORTEST_JUMP or not self.trusted
        if is_suspect and not self._is_believed(pose, last_pose or pose, elapsed):
            return False

        if elapsed > _STALL:
            self._resumed_at = time
        # A backlog arrives all at once and may have holes, so its arrival times tell nothing.
        in_time = elapsed <= _LONGEST_JOIN and not 0 <= time - self._resumed_at < _BACKLOG_TIME
        recent, observed = self._recent, self.observed_seconds
        is_reset = (step > _SUDDEN or self.teleported) and self._is_reset(pose, step, elapsed)
        is_path = in_time and step <= self._longest_step and recent and not is_reset
        self.came_from = last_pose if is_path else None
        is_dropped = self._paused and self._drops_out_of_pause(pose, time == last_time)
        self.teleported = is_dropped or is_reset
        self.position, self._longest_step, self._last_step = pose, _LONGEST_STEP, step
        if self._seeks_spawn:
            self._seeks_spawn = pose[2] <= GROUND_HEIGHT
            self._spawn = (pose[0], pose[1], 0.0) if self._seeks_spawn else self._spawn
        if elapsed or step or not recent:  # a paused simulator repeats itself
            recent.append((observed, pose))
        while len(recent) > 1 and observed - recent[1][0] >= self._dwell:
            recent.popleft()
        return True

    def note_pause(self) -> None:
        """Mission time stands still, so it will not show a silence before the next pose."""
        self._longest_step, self._paused = _SHORTEST_JUMP, True

    def _may_be_spike(self, pose: Point, step: float, elapsed: float) -> bool:
        """A jump to the origin is none, since those are counted."""
        if elapsed > _LONGEST_SPIKE or step <= REST_RADIUS + _GRAVITY * elapsed**2:
            return False
        is_parked = self.trusted and self._recent[-1][1][2] <= GROUND_HEIGHT and self.still
        return is_parked and hypot(*pose) >= self._origin_radius

    def _is_reset(self, pose: Point, step: float, elapsed: float) -> bool:
        """An estimate that follows a reset does not keep its speed, as a UAV would."""
        spawn, before = self._spawn, self.position
        if not (spawn and before) or dist(before, spawn) - dist(pose, spawn) <= 0.9 * step:
            return False
        if self.teleported:
            return not isclose(step, self._last_step, rel_tol=0.1)
        return step > 2 * self._last_step + max(_SUDDEN, 2 * _GRAVITY * elapsed**2)

    def _drops_out_of_pause(self, pose: Point, same_time: bool) -> bool:
        drop = (self.position or pose)[2] - pose[2]
        self._paused = same_time and drop == 0
        return drop >= _SHORTEST_JUMP

    def _is_believed(self, pose: Point, last_pose: Point, elapsed: float) -> bool:
        self._distrust_left -= min(elapsed, _STALL)
        if hypot(*pose) >= self._origin_radius:
            self._stuck_at_origin = False
        elif dist(pose, last_pose) >= _SHORTEST_JUMP and not self._ends_a_fall(pose, last_pose):
            self.jumps += 1
            self.glitched = self.jumps >= self._crash_jumps
            self._distrust_left = _DISTRUST_AFTER_JUMP
            # A wreck, or a parked drone that has rebooted, is not there however long it says so.
            self._stuck_at_origin = self.jumps > 1 or last_pose[2] <= GROUND_HEIGHT
            self._recent.clear()
        self.trusted = self._distrust_left <= ROUNDING and not self._stuck_at_origin
        return self.trusted

    def _ends_a_fall(self, pose: Point, last_pose: Point) -> bool:
        """`cf_1` takes off from the origin, so it can fall there, in steps as long as a jump."""
        before = self.came_from
        if before is None or not self.trusted:
            return False
        is_in_line = dist(pose[:2], last_pose[:2]) <= dist(last_pose[:2], before[:2]) + REST_RADIUS
        return is_in_line and 0 < last_pose[2] - pose[2] <= 2 * (before[2] - last_pose[2])

    @property
    def still(self) -> bool:
        """Whether the UAV has stayed in place for the dwell time, or since it was first heard."""
        here = self._recent[-1][1]
        for _, pose in self._recent:  # noqa: SIM110 (three times as fast as all(), at every pose)
            if dist(pose, here) > REST_RADIUS:
                return False
        return True

    @property
    def at_rest(self) -> bool:
        return self.still and self._covers_dwell

    def always(self, holds: Callable[[Point], bool]) -> bool:
        """Whether something has been true of every pose for the dwell time."""
        return self._covers_dwell and all(holds(pose) for _, pose in self._recent)

    def has_crossed(self, excess: Callable[[Point], float]) -> bool:
        """Whether the UAV is beyond an edge by more than noise: far, or a little for the dwell."""
        beyond = excess(self._recent[-1][1])
        return beyond > REST_RADIUS or (
            beyond > EDGE_NOISE and self.always(lambda pose: excess(pose) > EDGE_NOISE)
        )

    @property
    def _covers_dwell(self) -> bool:
        return self.observed_seconds - self._recent[0][0] >= self._dwell
