"""The logger: one step for each tick, from a snapshot to events. It holds the order of the rules.

Some rules follow one UAV from sample to sample (`agents.py` and `uav/`). The others look at the
whole swarm once a tick (`swarm/`), and only while no gap in judging is open (`coverage/gaps.py`).
All put their calls into one queue, which issues them as events at the end of the tick.
"""

import numpy as np

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.clock import ClockReading
from icuas26_evaluation.edges.samples import AGV, BASE, Notice, Tick
from icuas26_evaluation.edges.snapshot import UNHEARD, Snapshot
from icuas26_evaluation.edges.thinning import Thinning
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.measured import Measured, RefereeExit
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.referee.coverage.gaps import GapRule
from icuas26_evaluation.referee.coverage.publishers import PublisherRule
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.fleet import Fleet
from icuas26_evaluation.referee.history.measurements import Measurements
from icuas26_evaluation.referee.mission_time import MissionTimer
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.referee.swarm.connectivity import ConnectivityRule
from icuas26_evaluation.referee.swarm.endings import EndingRule
from icuas26_evaluation.referee.swarm.markers import MarkerRule
from icuas26_evaluation.referee.swarm.separation import SeparationRule
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

_NOTICES = {
    Notice.STALE_MESSAGE: Kind.STALE_MESSAGE,
    Notice.RECALL_RAISED: Kind.RECALL_RAISED,
    Notice.RECALL_CLEARED: Kind.RECALL_CLEARED,
}
_EXITS = {Notice.REFEREE_STARTED: RefereeExit.KILLED, Notice.REFEREE_STOPPED: RefereeExit.STOPPED}


class Logger:
    """Its events depend only on the ticks and the snapshots that it is given."""

    def __init__(self, world: World, settings: Settings) -> None:
        self.world = world
        self.ended = False
        self.events: list[Event] = []
        """All that were issued so far. An X1 among them is replaced when its grade changes."""
        self.remarks: list[str] = []
        """For the console of a live run, which empties the list."""
        self._names = (*settings.uavs, AGV, BASE)
        self._thinning = Thinning(settings)
        self._timer = MissionTimer(settings, self._remark)
        self._queue = queue = EventQueue(settings.uavs, self.events, self._remark)
        self._fleet = fleet = Fleet(world, settings, queue)
        self._gaps = GapRule(fleet.agents, settings, queue)
        self._connectivity = ConnectivityRule(self._names, settings, queue)
        self._separation = SeparationRule(fleet.uavs, settings, queue)
        self._markers = MarkerRule(world, settings, queue)
        self._endings = EndingRule(fleet.uavs, self._connectivity, settings, queue)
        self._publishers = PublisherRule(settings, queue)
        self._measurements = Measurements(settings, fleet, self._publishers)
        self._snapshot: Snapshot | None = None

    def step(self, tick: Tick, snapshot: Snapshot | None) -> list[Event]:
        """The events of this tick. There is no snapshot if the edge evaluator did not answer."""
        if self.ended:
            return []
        was_started, timer = self.started, self._timer
        if snapshot:
            self._follow_agents(snapshot, tick.time)
        else:
            timer.advance(tick.time)
        self._take_claims(tick)
        if not self.started:
            return []

        watched = None
        if snapshot:
            restarted = was_started and snapshot.batch.fresh
            watched = self._gaps.answered(timer.time, tick.time, restarted=restarted)
            if watched is not None and timer.skips_tick(watched):
                return []
            self._judge_swarm(snapshot, watched)
        else:
            self._gaps.unanswered(timer.time, tick.time)
        if self._endings.judge(timer.time, timer.clock, positions_known=watched is not None):
            self._measurements.referee_exit = None
            return self.finish()
        return self._queue.issue(timer.time)

    def finish(self) -> list[Event]:
        """End the run, also if the input stops early, and give the events that are still owed."""
        if self.ended or not self.started:
            return []
        self.ended = True
        self._gaps.close(self.time)
        for uav in self._fleet.uavs:
            uav.landing.call_pending_landing()
        self._markers.log_held_reports(self.time)
        return self._queue.issue(self.time)

    def _follow_agents(self, snapshot: Snapshot, real_time: float) -> None:
        """Move mission time on, and show each sample to the rules of its agent."""
        self._snapshot, timer = snapshot, self._timer
        messages = self._thinning.messages(snapshot.batch)
        timer.read_clock(messages, snapshot.batch, real_time)
        self._fleet.take_messages(messages, snapshot, timer.time, timer.clock)
        self._publishers.judge(timer.time, messages, timer.clock)
        self._measurements.add_batch(snapshot.batch, timer.time, real_time)
        if not timer.started:
            timer.look_for_time_zero(self._fleet.uavs)
            self._gaps.start(timer.time, real_time)

    def _take_claims(self, tick: Tick) -> None:
        time = self._timer.time
        for notice in tick.notices:
            if notice is Notice.SLOW_FALL:
                self._measurements.blind_spots.append(ReviewReason.SLOW_FALL.at(time))
            elif notice is Notice.MIXED_PUBLISHERS:
                self._publishers.note_mixed(time, "a topic of the bag")
            elif notice is Notice.EXACT_POSES:
                for uav in self._fleet.uavs:
                    uav.landing.floor.note_exact_poses()
            elif notice in _EXITS:
                self._measurements.referee_exit = _EXITS[notice]
            else:
                self._queue.add(_NOTICES[notice], Finding(time))
        self._markers.judge(time, tick.reports)
        if tick.mission_done and self._endings.mission_done_at is None:
            self._endings.mission_done_at = time

    def _judge_swarm(self, snapshot: Snapshot, watched: float | None) -> None:
        """`watched` is None within a gap in judging."""
        time, fleet = self._timer.time, self._fleet
        seconds = self._timer.start_judged_tick(watched or 0.0)
        for agent in fleet.agents:
            agent.close_tick(time, seconds)
        if watched is None:
            return
        self._separation.judge(time, continuous=seconds > 0)
        all_in_base = fleet.all_in_base
        fleet.agv.watch(time, seconds, uav_out=not all_in_base)
        if not fleet.is_being_discovered(time):
            self._connectivity.judge(time, seconds, fleet.without_lost_uavs(snapshot.links))
        self._measurements.add_tick(time, seconds, self._connectivity, all_in_base=all_in_base)

    def _remark(self, text: str) -> None:
        self.remarks.append(text)

    @property
    def time(self) -> float:
        """Mission seconds since time zero. Whatever is heard before then counts as at zero."""
        return self._timer.time

    @property
    def clock(self) -> ClockReading:
        return self._timer.clock

    @property
    def started(self) -> bool:
        return self._timer.started

    @property
    def just_judged(self) -> bool:
        """Whether the last tick was judged. In a slow simulator or with no answer, some are not."""
        return self._timer.judged_at == self._timer.time

    @property
    def unheard_uavs(self) -> list[str]:
        return [uav.name for uav in self._fleet.uavs if not uav.poses.heard]

    def known_positions(self) -> list[Point]:
        """Of each UAV and the AGV, for an edge evaluator that starts anew."""
        return [agent.position or UNHEARD for agent in self._fleet.agents]

    def situation(self) -> Situation | None:
        if self._snapshot is None:
            return None
        uavs = self._fleet.uavs
        return Situation(
            time=self.time if self.started else None,
            names=self._names,
            positions=self._snapshot.positions,
            batteries=np.array([uav.battery.level for uav in uavs]),
            links=self._fleet.without_lost_uavs(self._snapshot.links),
            reported=self._markers.latest,
            cut_off=self._connectivity.cut_off,
            outage_left=self._connectivity.outage_left,
            airborne=tuple(uav.name for uav in uavs if uav.in_air),
            wrecks=tuple(uav.name for uav in uavs if uav.crashes.wrecked),
        )

    def measured(self) -> Measured:
        """The part of the summary that comes from samples, which no hand correction changes."""
        return self._measurements.build(self._timer, self._gaps, self._separation, self._endings)
