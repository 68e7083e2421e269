"""The streams of the UAVs, the AGV and the simulator's clock, as samples."""

import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from math import nan
from operator import itemgetter
from typing import NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import CLOCK, IMAGE, NO_ORIENTATION, POSE, STRANGER, Sample, SampleKind
from icuas26_evaluation.nodes.inbox import Inbox, message_class
from icuas26_evaluation.settings.schema import Settings, topic_of, uav_number
from icuas26_evaluation.sources.ros.frames import WORLD, FrameTree, NamedPose
from icuas26_evaluation.sources.ros.names import is_stranger, topic_pattern
from icuas26_evaluation.sources.ros.topics import STATIC_TRANSFORMS, TRANSFORMS, Role, pose_role, run_topics

_DEPTH = 500
_NO_VALUES = (0.0, 0.0, 0.0, *NO_ORIENTATION)
_UNREADABLE = (nan, 0.0, 0.0, *NO_ORIENTATION)
_WAIT_FOR_PARENT = 3.0  # s in which the transform from a pose's frame to the world may yet come


class _Stream(NamedTuple):
    inbox: Inbox
    role: Role
    kind: SampleKind
    agent: int


class Sensors:
    """Listens best effort, which hears every kind of publisher."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        self._agents = {uav: agent for agent, uav in enumerate(settings.uavs)}
        self._pose_topics = topic_pattern(settings.pose_topic)
        self._streams: dict[str, _Stream] = {}
        self._polled_at = time.monotonic()
        self._frames = FrameTree()
        self._transforms: dict[str, Inbox] = {}
        self._in_world: set[str] = set()
        self._first_heard: dict[str, float] = {}
        for topic, role, agent in run_topics(settings):
            if role.kind is not None:
                self._listen(topic, role, role.kind, agent)

    def watch_graph(self) -> None:
        """Follow the type that each pose topic turns out to have, and listen to UAVs that the settings leave out."""
        for topic, types in self._node.get_topic_names_and_types():
            match = self._pose_topics.fullmatch(topic)
            stream = self._streams.get(topic)
            if match is None or (stream and types == [stream.role.message_type]):
                continue
            published = [each.topic_type for each in self._node.get_publishers_info_by_topic(topic)]
            role = pose_role(self._settings, published)
            if role is None:
                continue
            if stream is None:
                if is_stranger(match["uav"], self._agents):
                    self._listen(topic, role, STRANGER, uav_number(match["uav"]))
            elif stream.role.setting == role.setting and stream.role.message_type not in published:
                stream.inbox.close()
                self._listen(topic, role, stream.kind, stream.agent)

    def take(self) -> list[Sample]:
        """What has come since the last call, in order of arrival."""
        before, now, wall_now = self._polled_at, time.monotonic(), time.time_ns()
        self._polled_at = now
        for inbox in self._transforms.values():
            for data, _ in inbox.take():
                with suppress(struct.error):
                    self._frames.read(STATIC_TRANSFORMS, data)
        samples: list[Sample] = []
        for topic, (inbox, role, kind, agent) in self._streams.items():
            arrival = before
            for data, info in inbox.take():
                # DDS notes the arrival on the wall clock, which may step, so it counts only between two polls.
                age = (wall_now - (info["received_timestamp"] or wall_now)) / 1e9
                arrival = min(max(arrival, now - age), now)
                try:
                    if role.read_frames:
                        samples += self._named_samples(topic, role, data, arrival)
                    else:
                        samples.append((arrival, kind, agent, *(role.read(data) if role.read else _NO_VALUES)))
                except struct.error:
                    if not role.read_frames:
                        samples.append((arrival, kind, agent, *_UNREADABLE))
        samples.sort(key=itemgetter(0))
        return samples

    def _named_samples(self, topic: str, role: Role, data: bytes, arrival: float) -> Iterator[Sample]:
        match = self._pose_topics.fullmatch(topic)
        for pose in self._frames.read(role, data, match.groupdict().get("uav", "") if match else ""):
            if pose.name in self._agents:
                if self._is_placed(pose, arrival):
                    yield (arrival, POSE, self._agents[pose.name], *pose.values)
            elif is_stranger(pose.name, self._agents) and self._is_placed(pose, arrival):
                yield (arrival, STRANGER, uav_number(pose.name), *pose.values)

    def _is_placed(self, pose: NamedPose, arrival: float) -> bool:
        """Another frame stands for the world only once no transform to the world has come."""
        if pose.frame == WORLD:
            self._in_world.add(pose.name)
            return True
        waited = arrival - self._first_heard.setdefault(pose.name, arrival)
        return pose.name not in self._in_world and waited >= _WAIT_FOR_PARENT

    def _listen(self, topic: str, role: Role, kind: SampleKind, agent: int) -> None:
        depth = 1 if kind in (IMAGE, CLOCK) else _DEPTH  # of those, the newest at each poll is enough
        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._streams[topic] = _Stream(
            Inbox(self._node, message_class(role.message_type), topic, qos), role, kind, agent
        )
        if role.read_frames and not self._transforms:
            with suppress(InputError):  # where tf2_msgs is missing, nobody publishes transforms
                self._listen_to_transforms()

    def _listen_to_transforms(self) -> None:
        message = message_class(TRANSFORMS.message_type)
        latched = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._transforms["/tf_static"] = Inbox(self._node, message, "/tf_static", latched)
        if topic_of(self._settings.pose_topic) != "/tf":
            qos = QoSProfile(depth=_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._transforms["/tf"] = Inbox(self._node, message, "/tf", qos)
