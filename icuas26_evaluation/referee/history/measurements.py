"""Gathers what the rules measured, and all that went unseen, into a `Measured`."""

from collections.abc import Iterable
from itertools import chain
from math import inf

from icuas26_evaluation.common.codec import rounded
from icuas26_evaluation.edges.samples import Batch
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.measured import BlindSpot, Measured, RefereeExit
from icuas26_evaluation.record.spans import Switch
from icuas26_evaluation.referee.coverage.gaps import GapRule
from icuas26_evaluation.referee.coverage.publishers import PublisherRule
from icuas26_evaluation.referee.fleet import Fleet
from icuas26_evaluation.referee.history.agv_route import AgvRouteBuilder
from icuas26_evaluation.referee.history.timeline import TimelineBuilder
from icuas26_evaluation.referee.history.trace import TraceBuilder
from icuas26_evaluation.referee.mission_time import MissionTimer
from icuas26_evaluation.referee.swarm.connectivity import ConnectivityRule
from icuas26_evaluation.referee.swarm.endings import EndingRule
from icuas26_evaluation.referee.swarm.separation import SeparationRule
from icuas26_evaluation.settings import Settings


class Measurements:
    def __init__(self, settings: Settings, fleet: Fleet, publishers: PublisherRule) -> None:
        self.blind_spots: list[BlindSpot] = []
        """Those that belong to no rule."""
        self.referee_exit: RefereeExit | None = None
        self._fleet, self._publishers = fleet, publishers
        self._timeline = TimelineBuilder(settings.uavs, 1 / settings.eval_rate)
        self._trace, self._agv_route = TraceBuilder(settings.num_robots), AgvRouteBuilder()
        self._all_in_base = Switch()

    def add_batch(self, batch: Batch, time: float, real_time: float) -> None:
        self._trace.add(time, real_time, batch.samples)
        self._agv_route.add(real_time, self._fleet.agv.position)

    def add_tick(
        self, time: float, watched: float, connectivity: ConnectivityRule, *, all_in_base: bool
    ) -> None:
        """At the end of each tick in which the swarm was judged."""
        self._all_in_base.set(round(time, 2), on=all_in_base)
        batteries, clearances, sole_relays = [], [], connectivity.sole_relays
        for index, uav in enumerate(self._fleet.uavs):
            battery = uav.battery
            batteries.append(min(battery.level, battery.tick_lowest))
            clearances.append(uav.tick_clearance)
            uav.tick_clearance = battery.tick_lowest = inf
            uav.relay.note(time, watched, is_sole_relay=index in sole_relays)
        self._timeline.add(time, connectivity.fiedler, batteries, clearances)

    def build(
        self, timer: MissionTimer, gaps: GapRule, separation: SeparationRule, endings: EndingRule
    ) -> Measured:
        time, uavs, agv = timer.time, self._fleet.uavs, self._fleet.agv
        figures = {uav.name: uav.figures(separation.closest(row)) for row, uav in enumerate(uavs)}
        passes = [uav.obstacles.passes() for uav in uavs]
        floor_touches = [rounded(uav.landing.floor.touches) for uav in uavs]
        blind_spots = [
            *(spot for uav in uavs for spot in uav.blind_spots(time)),
            agv.blind_spot,
            endings.blind_spot,
            *self._fleet.strangers.blind_spots,
            *self.blind_spots,
            self._publishers.mixed,
            self._publishers.doubted_clock,
            *gaps.blind_spots(time, self._all_in_base.until(time)),
        ]
        unseen = sorted(filter(None, blind_spots), key=lambda spot: spot.timestamp)
        return Measured(
            measured_until=round(time, 2),
            gaps=rounded(tuple(gaps.until(time))),
            agv_heard_at=rounded(agv.first_heard_at),
            agv_silent_time=rounded(agv.silent_time),
            mission_done_at=rounded(endings.mission_done_at),
            uavs=rounded(figures),
            near_misses=_by_time(of_uav.near_misses for of_uav in passes),
            close_passes=_by_time(of_uav.close for of_uav in passes),
            later_crashes=_by_time(of_uav.crashes for of_uav in passes),
            unlogged_touches=_by_time([*(of_uav.touches for of_uav in passes), *floor_touches]),
            hard_landings=_by_time(rounded(uav.crashes.hard_landings) for uav in uavs),
            blind_spots=rounded(tuple(unseen)),
            in_air=tuple(uav.name for uav in uavs if uav.in_air),
            all_in_base=rounded(self._all_in_base.until(time)),
            agv_silences=rounded(agv.silences.until(time)),
            real_time_factor=rounded(timer.clock.real_time_factor),
            timeline=self._timeline.build(),
            agv_route=self._agv_route.build(),
            trace=self._trace.build(),
            referee_exit=self.referee_exit,
            mixed_publishers=self._publishers.mixed is not None,
        )


def _by_time(lists: Iterable[Iterable[Finding]]) -> tuple[Finding, ...]:
    return tuple(sorted(chain.from_iterable(lists), key=lambda finding: finding.time))
