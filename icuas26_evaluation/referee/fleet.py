"""All the agents of a run: it hands each message to its agent, and answers for them together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from icuas26_evaluation.edges.clock import ClockReading
from icuas26_evaluation.edges.links import Links, LinkState, pairs
from icuas26_evaluation.edges.messages import (
    BatteryMessage,
    FailureMessage,
    ImageMessage,
    Message,
    PoseMessage,
    StrangerMessage,
)
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.record.evidence import Place
from icuas26_evaluation.referee.agents import Agent, Agv, Uav
from icuas26_evaluation.referee.coverage.strangers import StrangerRule
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.surfaces import Surfaces
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World


class Fleet:
    def __init__(self, world: World, settings: Settings, queue: EventQueue) -> None:
        surfaces = Surfaces(world, settings)
        self.uavs = [Uav(name, world, settings, surfaces, queue) for name in settings.uavs]
        self.agv = Agv(settings, queue)
        self.agents: list[Agent] = [*self.uavs, self.agv]
        self.strangers = StrangerRule(settings, queue)
        self._discovery_time = settings.timeout_threshold

    def take_messages(
        self, messages: Sequence[Message], snapshot: Snapshot, now: float, clock: ClockReading
    ) -> None:
        """Each is dated by how long before the mission time `now` it arrived."""
        uavs, agents, clearances = self.uavs, self.agents, snapshot.clearances
        if clock.seems_paused:
            for uav in uavs:
                uav.note_pause(clock.false_pause_seconds)
        contacts = {contact.sample: contact for contact in snapshot.contacts}
        closed_at, batch_rate = snapshot.batch.time, clock.batch_rate
        for message in messages:
            age = closed_at - message.arrival
            time = now - age * batch_rate if now > age * batch_rate else 0.0
            if type(message) is PoseMessage:
                agent, row = agents[message.agent], message.row
                if message.occluded or not agent.hear_pose(time, message):
                    continue
                if type(agent) is Uav:
                    track_time = clock.time_of_sample(message.arrival, age)
                    contact = contacts.get(row) if contacts else None
                    agent.take_pose(message, time, track_time, clearances[row], contact, clock)
                else:
                    agent.position = message.position
            elif type(message) is BatteryMessage:
                uavs[message.uav].take_battery(time, message)
            elif type(message) is ImageMessage:
                uavs[message.uav].images.hear(time)
            elif type(message) is StrangerMessage:
                self.strangers.take_pose(time, message.number, message.position)
            elif type(message) is FailureMessage:
                uavs[message.uav].take_failure(time)

    @property
    def all_in_base(self) -> bool:
        """Whether every UAV that was heard is low over the base, at rest or not."""
        return all(uav.landing.low_over_base or uav.position is None for uav in self.uavs)

    def is_being_discovered(self, time: float) -> bool:
        """A referee that joins a flight hears its UAVs one by one, and the last may be a relay."""
        return (
            time < self._discovery_time
            and not all(uav.poses.heard for uav in self.uavs)
            and any(uav.first_place is Place.AIR for uav in self.uavs)
        )

    def without_lost_uavs(self, links: Links) -> Links:
        """The same links, but UNKNOWN for every UAV that is silent in flight."""
        lost = [uav.lost for uav in self.uavs]
        if not any(lost):
            return links
        nodes = np.array([*lost, False, False])
        sources, targets = pairs(len(nodes))
        status = np.where(nodes[sources] | nodes[targets], LinkState.UNKNOWN, links.status)
        return replace(links, status=status.astype(np.uint8))
