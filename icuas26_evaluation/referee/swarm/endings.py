"""M1 to M5 and C4: when a run ends."""

from collections.abc import Callable, Sequence

from icuas26_evaluation.edges.clock import DEAD_AFTER, MissionClock
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence, Finding, Place
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.swarm.connectivity import Connectivity
from icuas26_evaluation.referee.uav.agents import Uav
from icuas26_evaluation.settings import Settings


class Endings:
    """`wind_up` is called just before the ending is queued, so that nothing follows it."""

    def __init__(self, uavs: Sequence[Uav], settings: Settings, queue: EventQueue, wind_up: Callable[[], None]) -> None:
        self.mission_done_at: float | None = None
        self.blind_spot: BlindSpot | None = None
        self._uavs = uavs
        self._settings = settings
        self._queue = queue
        self._wind_up = wind_up
        self._pending_logged = False
        self._last_in_air: list[str] = []

    def is_start_overdue(self, time: float) -> bool:
        """Whether M4 is due."""
        is_late = not self._settings.hardware and time >= self._settings.start_timeout - 1e-6
        return is_late and not any(uav.has_flown for uav in self._uavs)

    def judge(self, time: float, clock: MissionClock, connectivity: Connectivity, *, positions_known: bool) -> None:
        if clock.restarted or clock.paused_for >= DEAD_AFTER:
            self._end_with_the_simulator(time, clock)
            return
        if clock.running:  # a simulator that restarts puts the UAVs back in the base before its stamps tell
            self._last_in_air = [uav.name for uav in self._uavs if uav.in_air]
        if self.mission_done_at is not None and positions_known:
            away = [uav for uav in self._uavs if not uav.home]
            if not away:
                self._end(Kind.MISSION_COMPLETE, self._whereabouts(time, self._uavs))
                return
            if not self._pending_logged:
                self._pending_logged = True
                self._queue.add(Kind.MISSION_PENDING, self._whereabouts(time, away))
        timeout, start_timeout = self._settings.mission_timeout, self._settings.start_timeout
        if connectivity.timed_out:
            self._wind_up()
            connectivity.log_timeout(time)
        elif time >= timeout - 1e-6:
            finding = Finding(time).measuring("mission time", time, timeout, "s")
            self._end(Kind.MISSION_TIMEOUT, finding, minutes=round(timeout / 60, 2))
        elif self.is_start_overdue(time):
            finding = Finding(time).measuring("time without a take-off", time, start_timeout, "s")
            self._end(Kind.NO_TAKE_OFF, finding, seconds=start_timeout)

    def _end_with_the_simulator(self, time: float, clock: MissionClock) -> None:
        if self._last_in_air:
            message = f"The simulator stopped with {', '.join(self._last_in_air)} in the air, so the flight has no end."
            self.blind_spot = BlindSpot(time, None, message)
        if clock.restarted:
            self._end(Kind.SIMULATOR_RESTARTED, Evidence((Finding(time),), cause="its time went back"))
        else:
            finding = Finding(time).measuring("real time without a new stamp", clock.paused_for, DEAD_AFTER, "s")
            self._end(Kind.SIMULATOR_DEAD, finding, seconds=DEAD_AFTER)

    def _end(self, kind: Kind, evidence: Evidence | Finding, **values: float) -> None:
        self._wind_up()
        self._queue.add(kind, evidence, **values)

    def _whereabouts(self, time: float, uavs: Sequence[Uav]) -> Evidence:
        findings = tuple(Finding(time, uav.name, uav.position, place=_place_of(uav)) for uav in uavs)
        return Evidence(findings, mission_done_at=self.mission_done_at)


def _place_of(uav: Uav) -> Place:
    if uav.crashes.wrecked_at is not None:
        return Place.WRECK
    return uav.landing.place if uav.track.trusted else Place.UNKNOWN
