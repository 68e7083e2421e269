"""The logger: one step per tick, from a snapshot to events. It holds the order of the rules, and M1 to M3."""

from dataclasses import replace
from math import inf

import numpy as np

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.evaluator import UNHEARD
from icuas26_evaluation.edges.links import Links, LinkState, pairs
from icuas26_evaluation.edges.proximity import Call
from icuas26_evaluation.edges.samples import AGV, BASE, BATTERY, IMAGE, POSE, Tick
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.record.codec import rounded
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import Evidence, Finding, Place
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.referee.agents import Agent, Uav
from icuas26_evaluation.referee.connectivity import Connectivity
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.gaps import Gaps
from icuas26_evaluation.referee.markers import Markers
from icuas26_evaluation.referee.separation import Separation
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.referee.timeline import TimelineBuilder
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World


class Logger:
    def __init__(self, world: World, settings: Settings) -> None:
        self.time = 0.0
        """Seconds since time zero. Whatever is heard before then counts as heard at zero."""
        self.ended = False
        self.events: list[Event] = []
        """All that were issued so far."""
        self._settings = settings
        self._names = (*settings.uavs, AGV, BASE)
        self._queue = queue = EventQueue(settings.uavs)
        self._uavs = [Uav(name, world, settings, queue) for name in settings.uavs]
        self._agents: list[Agent] = [*self._uavs, Agent(AGV, settings, queue)]
        self._gaps = Gaps(self._agents, settings, queue)
        self._connectivity = Connectivity(self._names, settings, queue)
        self._separation = Separation(self._uavs, settings, queue)
        self._markers = Markers(world, settings, queue)
        self._timeline = TimelineBuilder(settings.uavs, 1 / settings.eval_rate)
        self._zero: float | None = None
        self._mission_done_at: float | None = None
        self._pending_logged = False
        self._snapshot: Snapshot | None = None

    @property
    def started(self) -> bool:
        return self._zero is not None

    @property
    def unheard_uavs(self) -> list[str]:
        return [uav.name for uav in self._uavs if not uav.poses.heard]

    def known_positions(self) -> list[Point]:
        """Of each UAV and the AGV, for an edge evaluator that starts anew."""
        return [agent.position or UNHEARD for agent in self._agents]

    def step(self, tick: Tick, snapshot: Snapshot | None) -> list[Event]:
        if self.ended:
            return []
        was_started = self.started
        if self._zero is not None:
            self.time = tick.time - self._zero
        if snapshot:
            self._take_samples(snapshot)
            if not was_started and (not self.unheard_uavs or any(uav.has_flown for uav in self._uavs)):
                self._zero = tick.time
        self._markers.judge(self.time, tick.reports)
        if tick.mission_done and self._mission_done_at is None:
            self._mission_done_at = self.time
        if not self.started:
            return []
        judged = False
        if snapshot:
            judged = self._judge(snapshot, restarted=was_started and snapshot.batch.fresh)
        else:
            self._gaps.unanswered(self.time)
        self._judge_mission(positions_known=judged)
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
        return Situation(time, self._names, self._snapshot.positions, batteries, links, self._markers.latest)

    def measured(self) -> Measured:
        """The part of the summary that comes from samples, which no hand correction changes."""
        agv, passes = self._agents[-1], [uav.crashes.passes() for uav in self._uavs]

        def all_passes(call: Call) -> tuple[Finding, ...]:
            return tuple(sorted((each for uav in passes for each in uav[call]), key=lambda each: each.time))

        return Measured(
            measured_until=round(self.time, 2),
            gaps=rounded(tuple(self._gaps.until(self.time))),
            agv_heard_at=rounded(agv.first_heard_at),
            agv_silent_time=rounded(agv.silent_time),
            mission_done_at=rounded(self._mission_done_at),
            uavs={uav.name: rounded(uav.figures()) for uav in self._uavs},
            near_misses=all_passes(Call.NEAR_MISS),
            close_passes=all_passes(Call.CLEAR),
            later_crashes=all_passes(Call.COLLISION),
            timeline=self._timeline.build(),
        )

    def _issue(self) -> list[Event]:
        self.events += (events := self._queue.issue(self.time))
        return events

    def _take_samples(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        contacts = {contact.sample: contact for contact in snapshot.contacts}
        closed_at, now, uavs = snapshot.batch.time, self.time, self._uavs
        for row, (arrival, kind, agent, x, y, z) in enumerate(snapshot.batch.samples[:, :6].tolist()):
            age = closed_at - arrival
            time = now - age if now > age else 0.0
            if kind == BATTERY:
                uavs[int(agent)].take_battery(time, x)
            elif kind == POSE:
                self._agents[int(agent)].take_pose(time, arrival, age, (x, y, z), snapshot.clearances[row])
                # After a restart, only our track still knows that a wreck's poses are no evidence.
                if row in contacts and uavs[int(agent)].track.trusted:
                    uavs[int(agent)].crashes.note_contact(time, contacts[row])
            elif kind == IMAGE:
                uavs[int(agent)].images.hear(age)

    def _judge(self, snapshot: Snapshot, *, restarted: bool) -> bool:
        watched = self._gaps.answered(self.time, fresh=restarted)
        for agent in self._agents:
            agent.close_tick(self.time, watched or 0.0)
        if watched is None:
            return False
        if not self._is_still_discovering():
            self._connectivity.judge(self.time, watched, self._without_lost_uavs(snapshot.links))
        self._separation.judge(self.time, continuous=watched > 0)
        batteries = [uav.battery.level for uav in self._uavs]
        self._timeline.add(self.time, self._connectivity.fiedler, batteries, [uav.tick_clearance for uav in self._uavs])
        for index, uav in enumerate(self._uavs):
            uav.relay.note(self.time, watched, is_sole_relay=index in self._connectivity.sole_relays)
            uav.tick_clearance = inf
        return True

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

    def _judge_mission(self, *, positions_known: bool) -> None:
        timeout = self._settings.mission_timeout
        if self._mission_done_at is not None and positions_known:
            away = [uav for uav in self._uavs if not uav.home]
            if not away:
                self._wind_up()
                self._queue.add(Kind.MISSION_COMPLETE, self._whereabouts(self._uavs))
                return
            if not self._pending_logged:
                self._pending_logged = True
                self._queue.add(Kind.MISSION_PENDING, self._whereabouts(away))
        if self._connectivity.timed_out:
            self._wind_up()
            self._connectivity.log_timeout(self.time)
        elif self.time >= timeout - 1e-6:
            self._wind_up()
            finding = Finding(self.time).measuring("mission time", self.time, timeout, "s")
            self._queue.add(Kind.MISSION_TIMEOUT, finding, minutes=round(timeout / 60, 2))

    def _whereabouts(self, uavs: list[Uav]) -> Evidence:
        findings = (
            Finding(self.time, uav.name, uav.position, place=uav.landing.place if uav.track.trusted else Place.UNKNOWN)
            for uav in uavs
        )
        return Evidence(tuple(findings), mission_done_at=self._mission_done_at)

    def _wind_up(self) -> None:
        self.ended = True
        self._gaps.close(self.time)
        self._markers.log_held_reports(self.time)
