"""Listening to the ROS graph for a few seconds, for `icuas26-eval check`."""

import struct
import time
from contextlib import suppress

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.nodes.check.running import RunningNode
from icuas26_evaluation.nodes.check.topics import HeardTopic, Publisher, expected_topics
from icuas26_evaluation.nodes.inbox import message_class
from icuas26_evaluation.nodes.roll_call import take_roll_call
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.ros.frames import FrameTree
from icuas26_evaluation.sources.ros.topics import Role

_ANY_PUBLISHER = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_LOOK_INTERVAL = 0.1


def survey(settings: Settings, seconds: float) -> tuple[dict[str, HeardTopic], list[RunningNode]]:
    """Every topic on the graph, and every expected one; and our nodes that are running.

    Only streams are subscribed to: a team that waits for a subscriber before its one `mission_done` must not find us.
    """
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = rclpy.create_node("icuas26_check", start_parameter_services=False)
        expected = expected_topics(settings)
        heard = {each.name: HeardTopic() for each in expected}
        running: list[RunningNode] = []
        take_roll_call(node, running.append)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        unsubscribed = {topic: role for topic, role, _ in expected}
        deadline, next_look = time.monotonic() + seconds, 0.0
        while (now := time.monotonic()) < deadline:
            if now >= next_look:
                next_look = now + _LOOK_INTERVAL
                for topic, role in list(unsubscribed.items()):
                    heard[topic].publishers = _publishers(node, topic)
                    if role.setting != "pose_topic" or heard[topic].publishers:  # its publisher decides its type
                        _subscribe(node, topic, heard[topic].role_in(settings, role), heard[topic])
                        del unsubscribed[topic]
            executor.spin_once(timeout_sec=min(deadline - now, _LOOK_INTERVAL))
        for topic, _ in node.get_topic_names_and_types():
            heard.setdefault(topic, HeardTopic()).publishers = _publishers(node, topic)
        for record in heard.values():
            record.until = deadline
        return heard, running
    finally:
        rclpy.try_shutdown()


def _subscribe(node: Node, topic: str, role: Role, heard: HeardTopic) -> None:
    frames = FrameTree()

    def note(data: bytes) -> None:
        heard.arrivals.append(time.monotonic())
        heard.last = data
        with suppress(struct.error):
            for pose in frames.read(role, data):
                heard.bodies.setdefault(pose.name, HeardTopic()).arrivals.append(heard.arrivals[-1])

    try:
        found = message_class(role.message_type)
    except InputError:
        heard.type_installed = False
        return
    if role.kind is not None:
        node.create_subscription(found, topic, note, _ANY_PUBLISHER, raw=True)


def _publishers(node: Node, topic: str) -> list[Publisher]:
    return [
        Publisher(
            node=info.node_name,
            type=info.topic_type,
            reliability=info.qos_profile.reliability.name.lower(),
            durability=info.qos_profile.durability.name.lower(),
        )
        for info in node.get_publishers_info_by_topic(topic)
    ]
