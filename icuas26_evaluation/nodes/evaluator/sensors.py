"""The streams of the UAVs, the AGV and the simulator's clock, as samples."""

import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from math import nan
from operator import itemgetter
from typing import NamedTuple

from rclpy.node import Node

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import (
    CLOCK,
    IMAGE,
    NO_VALUES,
    STRANGER,
    Column,
    Sample,
    SampleKind,
    clock_sample,
    pose_values,
)
from icuas26_evaluation.nodes.evaluator.publishers import Publishers
from icuas26_evaluation.nodes.inbox import Inbox, best_effort, latched, message_class
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.frames import WORLD, FrameTree, NamedPose
from icuas26_evaluation.sources.ros.topics import (
    FRAMED_POSES,
    STATIC_TRANSFORMS,
    TRANSFORMS,
    UAV_POSES,
    Role,
    pose_role,
    run_topics,
    topic_pattern,
)
from icuas26_evaluation.sources.roster import Roster

_DEPTH = 500
_UNREADABLE = pose_values((nan, 0.0, 0.0))
"""The referee drops these values with a warning, whatever the sample's kind."""
_TRANSFORM_TIMEOUT = 3.0  # seconds in which the transform from a pose's frame may yet come


class _Source(NamedTuple):
    inbox: Inbox
    role: Role
    kind: SampleKind
    agent: int


class Sensors:
    """Polls one subscription for each topic, and dates each message by its arrival."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        self._roster = Roster(settings.uavs)
        self._pose_topics = topic_pattern(settings.pose_topic)
        self._sources: dict[str, _Source] = {}
        self.polled_at = time.monotonic()
        self._publishers = Publishers(node, settings.num_robots)
        self._frames = FrameTree()
        self._transforms: list[Inbox] = []
        self._in_world: set[str] = set()
        self._first_heard: dict[str, float] = {}
        for topic, role, agent in run_topics(settings):
            if role.kind is not None:
                self._listen(topic, role, role.kind, agent)

    def watch_graph(self) -> None:
        """Follow each pose topic's actual type, and hear the UAVs that the settings leave out."""
        self._publishers.watch_graph()
        for topic, types in self._node.get_topic_names_and_types():
            match = self._pose_topics.fullmatch(topic)
            source = self._sources.get(topic)
            if match is None or (source and types == [source.role.message_type]):
                continue
            published = [info.topic_type for info in self._node.get_publishers_info_by_topic(topic)]
            role = pose_role(self._settings, published)
            if role is None:
                continue
            if source is None:
                owner = self._roster.owner(match.groupdict().get("uav", ""), own_topic=True)
                if owner and owner.kind is STRANGER:
                    self._listen(topic, role, *owner)
            elif source.role.setting == role.setting and source.role.message_type not in published:
                self._node.destroy_subscription(source.inbox.subscription)
                self._listen(topic, role, source.kind, source.agent)

    def take(self) -> list[Sample]:
        """What has come since the last call, in order of arrival."""
        before, now, wall_now = self.polled_at, time.monotonic(), time.time_ns()
        self.polled_at = now
        for inbox in self._transforms:
            for data, _ in inbox.take():
                with suppress(struct.error):
                    self._frames.read(STATIC_TRANSFORMS, data)
        samples: list[Sample] = []
        for topic, source in self._sources.items():
            arrival, believed, publisher = before, [], b""
            for data, info in source.inbox.take():
                # DDS notes arrivals on the wall clock, which may step: keep them between the polls.
                age = (wall_now - (info.received_timestamp or wall_now)) / 1e9
                arrival = min(max(arrival, now - age), now)
                for sample in self._samples(topic, source, data, arrival):
                    is_judged = sample[Column.KIND] not in (IMAGE, STRANGER)
                    if not is_judged or self._publishers.admits(topic, info.publisher, sample):
                        believed.append(sample)
                        publisher = info.publisher
            if source.kind is CLOCK and believed:  # each poll's newest is enough
                newest, foreign = believed[-1], self._publishers.is_foreign(publisher)
                believed = [clock_sample(newest[0], newest[Column.CLOCK_SECONDS], foreign=foreign)]
            samples += believed
        samples += self._publishers.intrusions(now)
        samples.sort(key=itemgetter(Column.ARRIVAL))
        return samples

    def _samples(self, topic: str, source: _Source, data: bytes, arrival: float) -> list[Sample]:
        _, role, kind, agent = source
        try:
            if role is UAV_POSES:
                ((frame, _, values),) = wire.framed_pose(data)
                if frame in (WORLD, ""):
                    return [(arrival, kind, agent, *values)]
                role = FRAMED_POSES
                self._listen_to_transforms()
            if role.read_frames:
                return list(self._named_samples(topic, role, data, arrival))
            return [(arrival, kind, agent, *(role.read(data) if role.read else NO_VALUES))]
        except struct.error:
            return [] if role.read_frames else [(arrival, kind, agent, *_UNREADABLE)]

    def _named_samples(
        self, topic: str, role: Role, data: bytes, arrival: float
    ) -> Iterator[Sample]:
        match = self._pose_topics.fullmatch(topic)
        uav = match.groupdict().get("uav", "") if match else ""
        for pose in self._frames.read(role, data, uav):
            owner = self._roster.owner(pose.name, own_topic=bool(uav))
            if owner and self._is_in_world_frame(pose, arrival):
                yield (arrival, owner.kind, owner.agent, *pose.values)

    def _is_in_world_frame(self, pose: NamedPose, arrival: float) -> bool:
        """Another frame stands for the world only once no transform to the world has come."""
        if pose.frame == WORLD:
            self._in_world.add(pose.name)
            return True
        waited = arrival - self._first_heard.setdefault(pose.name, arrival)
        return pose.name not in self._in_world and waited >= _TRANSFORM_TIMEOUT

    def _listen(self, topic: str, role: Role, kind: SampleKind, agent: int) -> None:
        depth = 1 if kind is IMAGE else _DEPTH  # of those, each poll's newest is enough
        inbox = Inbox(self._node, message_class(role.message_type), topic, best_effort(depth))
        self._sources[topic] = _Source(inbox, role, kind, agent)
        if role.read_frames:
            self._listen_to_transforms()

    def _listen_to_transforms(self) -> None:
        if self._transforms:
            return
        with suppress(InputError):  # where tf2_msgs is missing, nobody publishes transforms
            message = message_class(TRANSFORMS.message_type)
            self._transforms.append(Inbox(self._node, message, "/tf_static", latched(_DEPTH)))
            if topic_of(self._settings.pose_topic) != "/tf":
                self._transforms.append(Inbox(self._node, message, "/tf", best_effort(_DEPTH)))
