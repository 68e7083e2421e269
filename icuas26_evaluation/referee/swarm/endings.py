"""M1 to M5 and C4: when a run ends.

The first of these that holds at a tick ends it: the simulator has restarted or has long stood still
(M5); `mission_done` has come and all UAVs are in the base (M2); an outage has lasted too long (C4);
the mission's time is up (M1); in simulation, no UAV has taken off in time (M4). If `mission_done`
comes while a UAV is away, M3 says so once, and the run goes on.
"""

from collections.abc import Sequence

from icuas26_evaluation.edges.clock import ClockReading
from icuas26_evaluation.edges.track import ROUNDING
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import (
    Evidence,
    Finding,
    InterruptionCause,
    Place,
    PlaceFinding,
)
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.referee.agents import Uav
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.swarm.connectivity import ConnectivityRule
from icuas26_evaluation.settings import Settings

_DEAD_AFTER = 600.0
"""A simulator that stands still for this many real seconds is not merely paused."""


def is_start_overdue(seconds: float, settings: Settings) -> bool:
    """Whether M4 is due, if no UAV has flown in this time."""
    return not settings.hardware and seconds >= settings.start_timeout - ROUNDING


class EndingRule:
    def __init__(
        self, uavs: Sequence[Uav], links: ConnectivityRule, settings: Settings, queue: EventQueue
    ) -> None:
        self.mission_done_at: float | None = None
        self.blind_spot: BlindSpot | None = None
        self._uavs = uavs
        self._links = links
        self._settings = settings
        self._queue = queue
        self._pending_logged = False
        self._last_in_air: list[str] = []

    def judge(self, time: float, clock: ClockReading, *, positions_known: bool) -> bool:
        """Whether the run ends with this tick."""
        return (
            self._simulator_stopped(time, clock)
            or (positions_known and self._mission_complete(time))
            or self._links.judge_timeout(time)
            or self._timed_out(time)
        )

    def _simulator_stopped(self, time: float, clock: ClockReading) -> bool:
        if clock.restarted:
            evidence = Evidence((Finding(time),), cause=InterruptionCause.TIME_WENT_BACK)
            self._queue.add_ending(Kind.SIMULATOR_RESTARTED, evidence)
        elif clock.paused_for >= _DEAD_AFTER:
            quantity = "real time without a new stamp"
            finding = Finding(time).measuring(quantity, clock.paused_for, _DEAD_AFTER, "s")
            self._queue.add_ending(Kind.SIMULATOR_DEAD, finding, seconds=_DEAD_AFTER)
        else:
            if clock.running:  # a restart puts the UAVs back in the base before the stamps tell
                self._last_in_air = [uav.name for uav in self._uavs if uav.in_air]
            return False
        if flying := ", ".join(self._last_in_air):
            self.blind_spot = ReviewReason.SIMULATOR_STOPPED.at(time, uavs=flying)
        return True

    def _mission_complete(self, time: float) -> bool:
        if self.mission_done_at is None:
            return False
        away = [uav for uav in self._uavs if uav.place is not Place.BASE and not uav.failed]
        if not away:
            self._queue.add_ending(Kind.MISSION_COMPLETE, self._places(time, self._uavs))
        elif not self._pending_logged:
            self._pending_logged = True
            self._queue.add(Kind.MISSION_PENDING, self._places(time, away))
        return not away

    def _timed_out(self, time: float) -> bool:
        timeout, start_timeout = self._settings.mission_timeout, self._settings.start_timeout
        if time >= timeout - ROUNDING:
            finding = Finding(time).measuring("mission time", time, timeout, "s")
            self._queue.add_ending(Kind.MISSION_TIMEOUT, finding, minutes=round(timeout / 60, 2))
            return True
        if is_start_overdue(time, self._settings) and not any(uav.has_flown for uav in self._uavs):
            finding = Finding(time).measuring("time without a take-off", time, start_timeout, "s")
            self._queue.add_ending(Kind.NO_TAKE_OFF, finding, seconds=start_timeout)
            return True
        return False

    def _places(self, time: float, uavs: Sequence[Uav]) -> Evidence:
        findings = [PlaceFinding(time, uav.name, uav.position, place=uav.place) for uav in uavs]
        return Evidence(tuple(findings), mission_done_at=self.mission_done_at)
