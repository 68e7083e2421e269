"""Subscriptions that are emptied by polling.

An executor spends 0.2 to 0.4 ms on each callback, which 50 UAVs with batteries at 50 Hz cannot afford. Taking the raw
bytes from the queue, as the executor itself does in Humble and Jazzy, costs a few microseconds.
"""

import struct
import time
from collections.abc import Callable
from importlib import import_module
from math import nan
from operator import itemgetter
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icuas26_evaluation.edges.samples import (
    CLOCK,
    IMAGE,
    NO_ORIENTATION,
    STRANGER,
    Report,
    Sample,
    SampleKind,
)
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.nodes.unique_reports import UniqueReports
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.schema import topic_of, uav_number
from icuas26_evaluation.sources import wire
from icuas26_evaluation.sources.names import is_stranger, topic_pattern
from icuas26_evaluation.sources.topics import MISSION_DONE, REPORTS, UAV_POSES, Role, run_topics

_SENSOR_DEPTH = 500
_REPORT_DEPTH = 5000  # Fast DDS's own limit for one reader
_NO_VALUES = (0.0, 0.0, 0.0, *NO_ORIENTATION)
_UNREADABLE = (nan, 0.0, 0.0, *NO_ORIENTATION)


class _NeverRun(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile) -> None:
        self._type = message_type
        self._depth = qos.depth
        self._subscription = node.create_subscription(
            message_type, topic, lambda _: None, qos, callback_group=_NeverRun(), raw=True
        )

    def take(self) -> list[tuple[bytes, dict[str, Any]]]:
        """The waiting messages with their metadata; at most a queue's worth, so that a flood cannot hold us."""
        taken: list[tuple[bytes, dict[str, Any]]] = []
        handle = self._subscription.handle
        with handle:
            while len(taken) < self._depth and (message := handle.take_message(self._type, True)):
                taken.append(message)
        return taken


def message_class(message_type: str) -> type:
    """The class for a name such as `std_msgs/msg/Bool`. Raises InputError where it is not installed."""
    package, _, name = message_type.split("/")
    try:
        found: type = getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"the message package {package} is missing; source the workspace that has it") from error
    return found


class _Stream(NamedTuple):
    inbox: Inbox
    kind: SampleKind
    agent: int
    read: Callable[[bytes], wire.Values]


class Sensors:
    """The streams of the UAVs, the AGV and the simulator's clock. Best effort hears every kind of publisher."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings
        self._streams: dict[str, _Stream] = {}
        self._polled_at = time.monotonic()
        for topic, role, agent in run_topics(settings):
            if role.kind is not None:
                self._listen(topic, role, role.kind, agent)

    def watch_graph(self) -> None:
        """Listen to the poses of UAVs that the settings leave out, too."""
        pattern = topic_pattern(self._settings.pose_topic)
        for topic, types in self._node.get_topic_names_and_types():
            match = None if topic in self._streams else pattern.fullmatch(topic)
            if match and UAV_POSES.message_type in types and is_stranger(match["uav"], self._settings.uavs):
                self._listen(topic, UAV_POSES, STRANGER, uav_number(match["uav"]))

    def take(self) -> list[Sample]:
        """What has come since the last call, in order of arrival."""
        before, now, wall_now = self._polled_at, time.monotonic(), time.time_ns()
        self._polled_at = now
        samples: list[Sample] = []
        for inbox, kind, agent, read in self._streams.values():
            arrival = before
            for data, info in inbox.take():
                # DDS notes the arrival on the wall clock, which may step, so it counts only between two polls.
                age = (wall_now - (info["received_timestamp"] or wall_now)) / 1e9
                arrival = min(max(arrival, now - age), now)
                values: wire.Values = _read(read, data, _UNREADABLE)
                samples.append((arrival, kind, agent, *values))
        samples.sort(key=itemgetter(0))
        return samples

    def _listen(self, topic: str, role: Role, kind: SampleKind, agent: int) -> None:
        depth = 1 if kind in (IMAGE, CLOCK) else _SENSOR_DEPTH  # of those, the newest at each poll is enough
        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        inbox = Inbox(self._node, message_class(role.message_type), topic, qos)
        self._streams[topic] = _Stream(inbox, kind, agent, role.read or (lambda _: _NO_VALUES))


class _AnyQos:
    """A topic whose messages must not be lost, whatever the publisher's QoS. A message may come in several copies.

    No single subscription will do: a reliable one ignores best-effort publishers, a best-effort one may drop, and only
    a transient-local one gets what was sent earlier. That last kind is added once such a publisher shows, since it
    makes every volatile publisher print a warning.
    """

    def __init__(self, node: Node, message_type: type, topic: str) -> None:
        self._node, self._type, self._topic = node, message_type, topic
        self._inboxes: dict[tuple[Any, Any], Inbox] = {}
        for reliability in (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT):
            self._subscribe(reliability, DurabilityPolicy.VOLATILE)

    def take(self) -> list[tuple[int, bytes]]:
        """Each message with its publisher's time stamp, which tells copies from repeats."""
        for publisher in self._node.get_publishers_info_by_topic(self._topic):
            if publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL:
                self._subscribe(publisher.qos_profile.reliability, DurabilityPolicy.TRANSIENT_LOCAL)
        return [(info["source_timestamp"], data) for inbox in self._inboxes.values() for data, info in inbox.take()]

    def _subscribe(self, reliability: Any, durability: Any) -> None:
        if (reliability, durability) not in self._inboxes:
            qos = QoSProfile(depth=_REPORT_DEPTH, reliability=reliability, durability=durability)
            self._inboxes[reliability, durability] = Inbox(self._node, self._type, self._topic, qos)


class Announcements:
    """The team's reports, each exactly once, and its `mission_done`."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._reports = _AnyQos(node, message_class(REPORTS.message_type), topic_of(settings.target_topic))
        self._done = _AnyQos(node, message_class(MISSION_DONE.message_type), topic_of(settings.mission_done_topic))
        self._done_waiting = False
        self._unique = UniqueReports()

    def take_mission_done(self) -> bool:
        """One call late, so that reports sent just before it, on their own topic, are in before the run can end."""
        done = self._done_waiting
        self._done_waiting = any(_read(wire.flag, data, False) for _, data in self._done.take())
        return done

    def take_reports(self) -> tuple[Report, ...]:
        return self._unique.among(self._reports.take())


def _read(reader: Callable[[bytes], Any], data: bytes, unreadable: Any) -> Any:
    try:
        return reader(data)
    except struct.error:
        return unreadable
