"""`hardware_safety_node` publishes `/return_to_base`. It needs no world and no other node: neither can silence it."""

import queue
import struct
import sys
import time
from contextlib import nullcontext, suppress

from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool

from icuas26_evaluation.edges.readings import is_reading
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.nodes.inbox import Inbox, message_class
from icuas26_evaluation.nodes.startup import Runtime, run_node, say
from icuas26_evaluation.referee.recall import Recall
from icuas26_evaluation.settings.schema import topic_of
from icuas26_evaluation.sources import wire
from icuas26_evaluation.sources.radio import radio_links
from icuas26_evaluation.sources.topics import STATUSES

_POLL_INTERVAL = 0.05
_REPEAT_INTERVAL = 1.0
_SILENCE = 5.0  # statuses come once a second, and discovery takes a few
_ANY_PUBLISHER = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
_ANY_SUBSCRIBER = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class HardwareSafety:
    def __init__(self, runtime: Runtime, radio: "queue.SimpleQueue[tuple[str, float]]") -> None:
        node, settings = runtime.node, runtime.settings
        self._radio = radio
        self._statuses: dict[str, Inbox] = {}
        if settings.voltage_source == "status":
            status = message_class(STATUSES.message_type)
            topics = {uav: topic_of(settings.status_topic, uav) for uav in settings.uavs}
            self._statuses = {uav: Inbox(node, status, topic, _ANY_PUBLISHER) for uav, topic in topics.items()}
        self._topic = topic_of(settings.return_topic)
        self._publisher = node.create_publisher(Bool, self._topic, _ANY_SUBSCRIBER)
        self._recall = Recall(settings.critical_battery, settings.battery_clear_voltage)
        self._heard_at = dict.fromkeys(settings.uavs, time.monotonic())
        self._silent: set[str] = set()
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(_POLL_INTERVAL, self._poll, clock=steady)
        node.create_timer(_REPEAT_INTERVAL, self._repeat, clock=steady)
        say(f"{self._topic} turns True when a battery reads below {settings.critical_battery:g} V.")

    def _poll(self) -> None:
        for uav, inbox in self._statuses.items():
            for data, _ in inbox.take():
                with suppress(struct.error):
                    self._hear(uav, wire.status_voltage(data))
        for _ in range(self._radio.qsize()):
            self._hear(*self._radio.get())

    def _hear(self, uav: str, voltage: float) -> None:
        if is_reading(voltage, hardware=True):
            self._heard_at[uav] = time.monotonic()
        before = self._recall.active
        self._recall.hear(uav, voltage)
        if self._recall.active != before:
            self._publish()
            say(f"{uav} reads {voltage:.3f} V: {self._topic} is {self._recall.active}.")

    def _repeat(self) -> None:
        self._poll()
        self._publish()
        silent = {uav for uav, heard_at in self._heard_at.items() if time.monotonic() - heard_at > _SILENCE}
        if lost := silent - self._silent:
            say(f"No voltage from {', '.join(sorted(lost))}: a low battery there would not raise {self._topic}.")
        if back := self._silent - silent:
            say(f"Hearing the voltage of {', '.join(sorted(back))}.")
        self._silent = silent

    def _publish(self) -> None:
        self._publisher.publish(Bool(data=self._recall.active))


def _watch(runtime: Runtime) -> None:
    settings = runtime.settings
    if not settings.hardware:
        raise InputError("mode: hardware_safety_node watches real batteries, so the mode must be hardware")
    readings: queue.SimpleQueue[tuple[str, float]] = queue.SimpleQueue()
    by_radio = settings.voltage_source == "radio"
    with radio_links(settings, lambda uav, volts: readings.put((uav, volts))) if by_radio else nullcontext():
        HardwareSafety(runtime, readings)
        runtime.spin()


def main() -> int:
    sys.argv[1:1] = ["--ros-args", "-p", "mode:=hardware", "--"]  # the shipped file says sim; later arguments still win
    return run_node("hardware_safety_node", _watch)
