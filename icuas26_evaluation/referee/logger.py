"""The logger: one step per tick, from a snapshot to events. It holds the order of the rules."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf

import numpy as np

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.common.codec import rounded
from icuas26_evaluation.edges.clock import MissionClock
from icuas26_evaluation.edges.evaluator import UNHEARD
from icuas26_evaluation.edges.links import Links, LinkState, pairs
from icuas26_evaluation.edges.samples import AGV, BASE, BATTERY, IMAGE, POSE, STRANGER, Notice, Tick
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.edges.thinning import Thinning
from icuas26_evaluation.edges.track import is_occlusion
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import Finding, Grade, Place
from icuas26_evaluation.record.measured import SLOW_SIMULATOR, BlindSpot, Measured
from icuas26_evaluation.record.spans import Switch
from icuas26_evaluation.referee.coverage.blind_spots import SeenPose, Strangers
from icuas26_evaluation.referee.coverage.gaps import Gaps
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.referee.swarm.connectivity import Connectivity
from icuas26_evaluation.referee.swarm.endings import Endings
from icuas26_evaluation.referee.swarm.markers import Markers
from icuas26_evaluation.referee.swarm.separation import Separation
from icuas26_evaluation.referee.timeline import TimelineBuilder
from icuas26_evaluation.referee.trace import AgvRouteBuilder, TraceBuilder
from icuas26_evaluation.referee.uav.agents import Agent, Agv, Uav
from icuas26_evaluation.referee.uav.surfaces import Surfaces
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

_NOTICES = {
    Notice.STALE_MESSAGE: Kind.STALE_MESSAGE,
    Notice.RECALL_RAISED: Kind.RECALL_RAISED,
    Notice.RECALL_CLEARED: Kind.RECALL_CLEARED,
}
_SLOW_FOR = 3.0


class Logger:
    """Its events depend only on the ticks and the snapshots that it is given."""

    def __init__(self, world: World, settings: Settings) -> None:
        self.time = 0.0
        """Mission seconds since time zero. Whatever is heard before then counts as heard at zero."""
        self.ended = False
        self.events: list[Event] = []
        """All that were issued so far. An X1 among them is replaced when its grade changes."""
        self.remarks: list[str] = []
        """For the console of a live run, which empties the list."""
        self.clock = MissionClock(settings)
        self.world = world
        self._settings = settings
        self._thinning = Thinning(settings)
        self._names = (*settings.uavs, AGV, BASE)
        self._queue = queue = EventQueue(settings.uavs)
        surfaces = Surfaces(world, settings)
        self._uavs = [Uav(name, world, settings, surfaces, queue) for name in settings.uavs]
        self._agv = Agv(settings, queue)
        self._agents: list[Agent] = [*self._uavs, self._agv]
        self._strangers = Strangers(settings, queue)
        self._gaps = Gaps(self._agents, settings, queue)
        self._connectivity = Connectivity(self._names, settings, queue)
        self._separation = Separation(self._uavs, settings, queue)
        self._markers = Markers(world, settings, queue)
        self._endings = Endings(self._uavs, settings, queue, self._wind_up)
        self._timeline = TimelineBuilder(settings.uavs, 1 / settings.eval_rate)
        self._trace, self._agv_route = TraceBuilder(settings.num_robots), AgvRouteBuilder()
        self._all_in_base = Switch()
        self._zero: float | None = None
        self._first_heard_at: float | None = None
        self._judged_at = -inf
        self._unjudged = 0.0
        self._slow_warned = False
        self._grades: dict[str, tuple[int, Grade | None]] = {}
        self._snapshot: Snapshot | None = None

    @property
    def started(self) -> bool:
        return self._zero is not None

    @property
    def just_judged(self) -> bool:
        """Whether the last tick was judged. In a slow simulator, or without an answer, some are not."""
        return self._judged_at == self.time

    @property
    def unheard_uavs(self) -> list[str]:
        return [uav.name for uav in self._uavs if not uav.poses.heard]

    def known_positions(self) -> list[Point]:
        """Of each UAV and the AGV, for an edge evaluator that starts anew."""
        return [agent.position or UNHEARD for agent in self._agents]

    def step(self, tick: Tick, snapshot: Snapshot | None) -> list[Event]:
        """The events of this tick."""
        if self.ended:
            return []
        was_started, before = self.started, self.time
        numbers, rows = self._thinning.rows(snapshot.batch) if snapshot else ([], [])
        if snapshot:
            self.clock.hear(rows, snapshot.batch.time, tick.time, fresh=snapshot.batch.fresh)
            if self.clock.stood_in:
                self._correct_time_zero()
            if self.clock.waiting:
                for uav in self._uavs:
                    uav.note_pause(belied=self.clock.belied)
        now = tick.time - self.clock.guess_lag(tick.time)
        if self._zero is not None:
            self.time = max(now - self._zero, self.time)
        if snapshot:
            self._take_samples(snapshot, numbers, rows)
            self._trace.add(self.time, tick.time, snapshot.batch.samples)
            self._agv_route.add(tick.time, self._agv.position)
            if not was_started:
                self._look_for_time_zero(now, tick.time)
        self._take_claims(tick)
        self._warn_if_slow()
        if not self.started:
            return []
        watched = None
        if snapshot:
            watched = self._gaps.answered(self.time, tick.time, fresh=was_started and snapshot.batch.fresh)
            if watched is not None and not self._is_due(self.time - before):
                self._unjudged += watched
                return []
            self._judge(snapshot, watched)
        else:
            self._gaps.unanswered(self.time, tick.time)
        self._endings.judge(self.time, self.clock, self._connectivity, positions_known=watched is not None)
        return self._issue()

    def finish(self) -> list[Event]:
        """The events that are still owed when the input stops before the mission has ended."""
        if self.ended or not self.started:
            return []
        self._wind_up()
        return self._issue()

    def situation(self) -> Situation | None:
        if self._snapshot is None:
            return None
        batteries = np.array([uav.battery.level for uav in self._uavs])
        links = self._without_lost_uavs(self._snapshot.links)
        time = self.time if self.started else None
        outage = self._connectivity.outage
        return Situation(
            time,
            self._names,
            self._snapshot.positions,
            batteries,
            links,
            self._markers.latest,
            cut_off=self._connectivity.cut_off,
            outage_left=None if outage is None else max(self._settings.disconnection_timeout - outage, 0.0),
            airborne=tuple(uav.name for uav in self._uavs if uav.in_air),
            wrecks=tuple(uav.name for uav in self._uavs if uav.crashes.wrecked_at is not None),
        )

    def measured(self) -> Measured:
        """The part of the summary that comes from samples, which no hand correction changes."""
        uavs, time = self._uavs, self.time
        passes = [uav.obstacles.passes() for uav in uavs]
        floor_touches = [rounded(uav.landing.floor.touches) for uav in uavs]
        return Measured(
            measured_until=round(time, 2),
            gaps=rounded(tuple(self._gaps.until(time))),
            agv_heard_at=rounded(self._agv.first_heard_at),
            agv_silent_time=rounded(self._agv.silent_time),
            mission_done_at=rounded(self._endings.mission_done_at),
            uavs={uav.name: rounded(uav.figures(self._separation.closest(index))) for index, uav in enumerate(uavs)},
            near_misses=_in_order(each.near_misses for each in passes),
            close_passes=_in_order(each.close for each in passes),
            later_crashes=_in_order(each.crashes for each in passes),
            unlogged_touches=_in_order([*(each.touches for each in passes), *floor_touches]),
            hard_landings=_in_order(rounded(uav.crashes.hard_landings) for uav in uavs),
            blind_spots=rounded(tuple(sorted(self._blind_spots(), key=lambda each: each.timestamp))),
            in_air=tuple(uav.name for uav in uavs if uav.in_air),
            all_in_base=rounded(self._all_in_base.until(time)),
            agv_silences=rounded(self._agv.silences.until(time)),
            real_time_factor=rounded(self.clock.real_time_factor),
            timeline=self._timeline.build(),
            agv_route=self._agv_route.build(),
            trace=self._trace.build(),
        )

    def _blind_spots(self) -> Iterator[BlindSpot]:
        for uav in self._uavs:
            yield from uav.blind_spots(self.time)
        yield from filter(None, [self._agv.blind_spot, self._endings.blind_spot])
        yield from self._strangers.blind_spots
        yield from self._gaps.blind_spots(self.time)

    def _issue(self) -> list[Event]:
        first = len(self.events)
        self.events += self._queue.issue(self.time)
        for uav in self._uavs:
            if uav.obstacles.regraded:
                self._regrade(uav, first)
        return self.events[first:]

    def _regrade(self, uav: Uav, first_new: int) -> None:
        if uav.name not in self._grades:
            new = enumerate(self.events[first_new:], start=first_new)
            index = next(index for index, each in new if each.kind is Kind.COLLISION and uav.name in each.agents)
            self._grades[uav.name] = index, None
        index, grade = self._grades[uav.name]
        evidence, uav.obstacles.regraded = rounded(uav.obstacles.evidence), False
        self.events[index] = replace(self.events[index], evidence=evidence)
        self._grades[uav.name] = index, evidence.grade
        if evidence.grade is not grade:
            so_far = "" if evidence.grade is Grade.CRASH else " so far"
            self.remarks.append(f"The X1 of {uav.name} is a {evidence.grade}{so_far}: {evidence.cause}.")

    def _correct_time_zero(self) -> None:
        """Mission time that ran too fast before the stamps made a clock stands still until it is right again."""
        if self._zero is not None:
            # A first rate comes from two stamps, which may have arrived in a bunch.
            self._zero += (1 - min(self.clock.rate, 2.0)) * min(self.clock.stood_in, self.time)

    def _take_samples(self, snapshot: Snapshot, numbers: list[int], rows: list[list[float]]) -> None:
        self._snapshot = snapshot
        contacts, clearances = {contact.sample: contact for contact in snapshot.contacts}, snapshot.clearances
        closed_at, now, uavs, agents, clock = snapshot.batch.time, self.time, self._uavs, self._agents, self.clock
        slope, unknown = clock.slope, Place.UNKNOWN
        for number, row in zip(numbers, rows, strict=True):
            arrival, kind, index, x, y, z, qx, qy, qz, qw = row
            age, agent = closed_at - arrival, int(index)
            time = now - age * slope if now > age * slope else 0.0
            if kind == BATTERY:
                uavs[agent].take_battery(time, x, z)
            elif kind == POSE:
                pose = x, y, z
                if (not qw and is_occlusion(row)) or not agents[agent].hear_pose(time, pose):
                    continue
                if agent == len(uavs):
                    self._agv.position = pose
                    continue
                seen = SeenPose(time, arrival, pose, unknown, clearances[number])
                track_time = clock.mission_time(arrival, age)
                uavs[agent].take_pose(seen, track_time, (qx, qy, qz, qw), contacts.get(number), clock.rate)
            elif kind == IMAGE:
                uavs[agent].images.hear(time)
            elif kind == STRANGER:
                self._strangers.take_pose(time, agent, (x, y, z))

    def _look_for_time_zero(self, now: float, wall: float) -> None:
        unheard = len(self.unheard_uavs)
        if self._first_heard_at is None and unheard < len(self._uavs):
            self._first_heard_at = now
        if not unheard or any(uav.has_flown for uav in self._uavs):
            self._zero = now
        elif self._first_heard_at is not None and self._endings.is_start_overdue(now - self._first_heard_at):
            self._zero, self.time = self._first_heard_at, now - self._first_heard_at
        self._gaps.start(self.time, wall)

    def _take_claims(self, tick: Tick) -> None:
        for notice in tick.notices:
            self._queue.add(_NOTICES[notice], Finding(self.time))
        self._markers.judge(self.time, tick.reports)
        if tick.mission_done and self._endings.mission_done_at is None:
            self._endings.mission_done_at = self.time

    def _warn_if_slow(self) -> None:
        """No event: the same flight gives the same events at any speed."""
        factor = self.clock.real_time_factor
        if not self._slow_warned and factor and factor < SLOW_SIMULATOR and self.clock.followed_for >= _SLOW_FOR:
            self._slow_warned = True
            self.remarks.append(
                f"Warning: the simulator runs at {factor:.2f} of real time. The AGV and the firmware do not slow down "
                "with it, so this is not the intended scenario, and the UAVs may not fly. Consider stopping the run."
            )

    def _is_due(self, step: float) -> bool:
        """In a slow simulator, links are judged at `eval_rate` of mission time, as in a fast one."""
        return not self.clock.running or self.time + step / 2 >= self._judged_at + 1 / self._settings.eval_rate

    def _judge(self, snapshot: Snapshot, watched: float | None) -> None:
        time, seconds = self.time, self._unjudged + (watched or 0.0)
        self._judged_at, self._unjudged = time, 0.0
        for agent in self._agents:
            agent.close_tick(time, seconds)
        if watched is None:
            return
        self._separation.judge(time, continuous=seconds > 0)
        all_in_base = all(uav.landing.low_over_base or uav.position is None for uav in self._uavs)
        self._all_in_base.set(round(time, 2), on=all_in_base)
        self._agv.watch(time, seconds, uav_out=not all_in_base)
        if not self._is_still_discovering():
            self._connectivity.judge(time, seconds, self._without_lost_uavs(snapshot.links))

        batteries, clearances, sole_relays = [], [], self._connectivity.sole_relays
        for index, uav in enumerate(self._uavs):
            battery = uav.battery
            batteries.append(min(battery.level, battery.tick_lowest))
            clearances.append(uav.tick_clearance)
            uav.tick_clearance = battery.tick_lowest = inf
            uav.relay.note(time, seconds, is_sole_relay=index in sole_relays)
        self._timeline.add(time, self._connectivity.fiedler, batteries, clearances)

    def _is_still_discovering(self) -> bool:
        """A referee that joins a flight hears its UAVs one by one, and the missing one may be the relay."""
        return (
            self.time < self._settings.timeout_threshold
            and bool(self.unheard_uavs)
            and any(uav.first_place is Place.AIR for uav in self._uavs)
        )

    def _without_lost_uavs(self, links: Links) -> Links:
        lost = [uav.lost for uav in self._uavs]
        if not any(lost):
            return links
        nodes = np.array([*lost, False, False])
        sources, targets = pairs(len(nodes))
        return replace(
            links, status=np.where(nodes[sources] | nodes[targets], LinkState.UNKNOWN, links.status).astype(np.uint8)
        )

    def _wind_up(self) -> None:
        self.ended = True
        self._gaps.close(self.time)
        for uav in self._uavs:
            uav.landing.end_doubt()
        self._markers.log_held_reports(self.time)


def _in_order(lists: Iterable[Iterable[Finding]]) -> tuple[Finding, ...]:
    return tuple(sorted((finding for each in lists for finding in each), key=lambda finding: finding.time))
