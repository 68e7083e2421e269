"""Mission time as the log counts it: from time zero, and never backwards.

Time zero is when every UAV has sent a pose, or when the first is in the air. The pace of time
comes from `edges/clock.py`. In a slow simulator some ticks are skipped, so that the swarm is
judged at `eval_rate` of mission time and the same flight gives the same events at any speed.
"""

from collections.abc import Callable, Sequence
from math import inf

from icuas26_evaluation.edges.clock import ClockReading, MissionClock
from icuas26_evaluation.edges.messages import Message
from icuas26_evaluation.edges.samples import Batch
from icuas26_evaluation.record.measured import SLOW_SIMULATOR
from icuas26_evaluation.referee.agents import Uav
from icuas26_evaluation.referee.swarm.endings import is_start_overdue
from icuas26_evaluation.settings import Settings

_SLOW_FOR = _STOPPED_FOR = 3.0  # real seconds
_FASTEST_FIRST_RATE = 2.0  # it comes from two stamps, which may have arrived in a bunch


class MissionTimer:
    def __init__(self, settings: Settings, remark: Callable[[str], None]) -> None:
        self.time = 0.0
        self.started = False
        self.clock = ClockReading()
        self.judged_at = -inf
        self._settings = settings
        self._remark = remark
        self._mission_clock = MissionClock(settings)
        self._now = self._zero = 0.0  # on the mission clock's own scale
        self._first_heard_at: float | None = None
        self._time_of_last_tick = self._skipped_seconds = 0.0
        self._warned_of_slowness = self._warned_of_stop = False
        self._ran_at = inf

    def read_clock(self, messages: Sequence[Message], batch: Batch, real_time: float) -> None:
        """Move on to a tick that has a batch."""
        clock = self._mission_clock.read(messages, batch.time, real_time, fresh=batch.fresh)
        self.clock = clock
        if clock.fallback_seconds and self.started:
            # The steady clock may have run ahead. Time then stands still until it is right again.
            too_fast_by = 1 - min(clock.rate, _FASTEST_FIRST_RATE)
            self._zero += too_fast_by * min(clock.fallback_seconds, self.time)
        self.advance(real_time)
        if not self._warned_of_slowness and clock.followed_real_seconds >= _SLOW_FOR:
            self._warn_if_slow(clock.real_time_factor)
        self._tell_of_stop(clock, real_time)

    def advance(self, real_time: float) -> None:
        """Move on to a tick, by the last reading of the clock."""
        self._now, self._time_of_last_tick = self.clock.time_at(real_time), self.time
        if self.started:
            self.time = max(self._now - self._zero, self.time)

    def look_for_time_zero(self, uavs: Sequence[Uav]) -> None:
        """If neither sign comes, it is when the first UAV was heard, so that M4 can end the run."""
        heard, now = [uav.poses.heard for uav in uavs], self._now
        if self._first_heard_at is None and any(heard):
            self._first_heard_at = now
        first = self._first_heard_at
        if all(heard) or any(uav.has_flown for uav in uavs):
            self.started, self._zero = True, now
        elif first is not None and is_start_overdue(now - first, self._settings):
            self.started, self._zero, self.time = True, first, now - first

    def skips_tick(self, watched: float) -> bool:
        """Whether it is too soon to judge the swarm again. If so, `watched` is carried over."""
        half_tick = (self.time - self._time_of_last_tick) / 2
        due_at = self.judged_at + 1 / self._settings.eval_rate
        if not self.clock.running or self.time + half_tick >= due_at:
            return False
        self._skipped_seconds += watched
        return True

    def start_judged_tick(self, watched: float) -> float:
        """The seconds watched in this tick and in the skipped ones before it."""
        seconds = self._skipped_seconds + watched
        self.judged_at, self._skipped_seconds = self.time, 0.0
        return seconds

    def _tell_of_stop(self, clock: ClockReading, real_time: float) -> None:
        if clock.running:
            self._ran_at = real_time
            if self._warned_of_stop:
                self._warned_of_stop = False
                self._remark("The simulator's time runs again.")
        elif real_time - self._ran_at >= _STOPPED_FOR and not self._warned_of_stop:
            self._warned_of_stop = True
            self._remark(
                "Warning: the simulator's time has stopped, so it is paused or has died. Mission "
                "time stands still for as long as the UAVs do. If it has died, press Ctrl+C."
            )

    def _warn_if_slow(self, factor: float | None) -> None:
        if factor and factor < SLOW_SIMULATOR:
            self._warned_of_slowness = True
            self._remark(
                f"Warning: the simulator runs at {factor:.2f} of real time. The AGV and the "
                "firmware do not slow down with it, so this is not the intended scenario, and the "
                "UAVs may not fly. Consider stopping the run."
            )
