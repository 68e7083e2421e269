"""Listening to the ROS graph for a few seconds, for `icuas26-eval check`."""

import time
from collections.abc import Sequence
from functools import partial

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.nodes.inbox import message_class
from icuas26_evaluation.preflight.topics import Heard, Publisher
from icuas26_evaluation.sources.topics import RunTopic

_ANY_PUBLISHER = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


def survey(expected: Sequence[RunTopic], seconds: float) -> dict[str, Heard]:
    """Every topic on the graph, and every expected one.

    Only streams are subscribed to: a team that waits for a subscriber before its one `mission_done` must not find us.
    """
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = rclpy.create_node("icuas26_check", start_parameter_services=False)
        heard = {each.name: Heard() for each in expected}
        for topic, role, _ in expected:
            try:
                found = message_class(role.message_type)
            except InputError:
                heard[topic].type_installed = False
                continue
            if role.kind is not None:
                node.create_subscription(found, topic, partial(_note, heard[topic]), _ANY_PUBLISHER, raw=True)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            executor.spin_once(timeout_sec=min(left, 0.1))
        for topic, _ in node.get_topic_names_and_types():
            heard.setdefault(topic, Heard()).publishers = _publishers(node, topic)
        for record in heard.values():
            record.until = deadline
        return heard
    finally:
        rclpy.try_shutdown()


def _note(heard: Heard, data: bytes) -> None:
    heard.arrivals.append(time.monotonic())
    heard.last = data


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
