"""Subscriptions that are emptied by polling.

An executor spends 0.2 to 0.4 ms on each callback, which 50 UAVs with batteries at 50 Hz cannot afford. Taking the raw
bytes from the queue, as the executor itself does in Humble and Jazzy, costs a few microseconds.
"""

import struct
import time
from collections.abc import Callable
from importlib import import_module
from math import nan
from typing import Any

from geometry_msgs.msg import Point, PoseStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import BatteryState, Image
from std_msgs.msg import Bool

from icuas26_evaluation.edges.samples import BATTERY, IMAGE, POSE, Report, Sample
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.nodes.report_sifter import ReportSifter
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.schema import topic_of
from icuas26_evaluation.sources import wire

_SENSOR_DEPTH = 500
_REPORT_DEPTH = 5000  # Fast DDS's own limit for one reader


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


def foreign_type(package: str, name: str) -> type:
    try:
        message_type: type = getattr(import_module(f"{package}.msg"), name)
    except ImportError as error:
        raise InputError(f"the message package {package} is missing; source the workspace that has it") from error
    return message_type


class Sensors:
    """The streams of the UAVs and the AGV. Best effort hears every kind of publisher."""

    def __init__(self, node: Node, settings: Settings) -> None:
        def inboxes(message_type: type, template: str, depth: int = _SENSOR_DEPTH) -> list[Inbox]:
            qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
            owners = settings.uavs if "{uav}" in template else ("",)
            return [Inbox(node, message_type, topic_of(template, owner), qos) for owner in owners]

        self._poses = [(each, wire.pose_position) for each in inboxes(PoseStamped, settings.pose_topic)]
        self._poses += [(each, wire.point) for each in inboxes(Point, settings.agv_topic)]
        self._level: Callable[[bytes], float] = wire.status_voltage if settings.hardware else wire.battery_percentage
        if settings.hardware:
            self._batteries = inboxes(foreign_type("crazyflie_interfaces", "Status"), settings.status_topic)
            self._images = inboxes(Image, settings.image_topic, depth=1)
        else:
            self._batteries, self._images = inboxes(BatteryState, settings.battery_topic), []

    def take_poses(self) -> list[Sample]:
        now = time.monotonic()
        samples: list[Sample] = []
        for agent, (inbox, position_of) in enumerate(self._poses):
            for data, _ in inbox.take():
                x, y, z = _read(position_of, data, (nan, nan, nan))
                samples.append((now, POSE, agent, x, y, z))
        return samples

    def take_all(self) -> list[Sample]:
        samples, now = self.take_poses(), time.monotonic()
        for uav, inbox in enumerate(self._batteries):
            samples += [(now, BATTERY, uav, _read(self._level, data, nan), 0.0, 0.0) for data, _ in inbox.take()]
        samples += [(now, IMAGE, uav, 0.0, 0.0, 0.0) for uav, inbox in enumerate(self._images) if inbox.take()]
        return samples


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
        self._reports = _AnyQos(node, foreign_type("icuas25_msgs", "TargetInfo"), topic_of(settings.target_topic))
        self._done = _AnyQos(node, Bool, topic_of(settings.mission_done_topic))
        self._done_waiting = False
        self._sifter = ReportSifter()

    def take_mission_done(self) -> bool:
        """One call late, so that reports sent just before it, on their own topic, are in before the run can end."""
        done = self._done_waiting
        self._done_waiting = any(_read(wire.flag, data, False) for _, data in self._done.take())
        return done

    def take_reports(self) -> tuple[Report, ...]:
        return self._sifter.sift(self._reports.take())


def _read(reader: Callable[[bytes], Any], data: bytes, unreadable: Any) -> Any:
    try:
        return reader(data)
    except struct.error:
        return unreadable
