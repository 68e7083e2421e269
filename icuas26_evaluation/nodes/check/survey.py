"""Listening to the ROS graph for a few seconds, for `icuas26-eval check`."""

import struct
import time
from contextlib import suppress

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.nodes.check.running import RunningNode
from icuas26_evaluation.nodes.check.topics import HeardTopic, PublisherInfo, expected_topics
from icuas26_evaluation.nodes.inbox import best_effort, message_class
from icuas26_evaluation.nodes.roll_call import take_roll_call
from icuas26_evaluation.nodes.ros_context import ros_node
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.ros.frames import FrameTree
from icuas26_evaluation.sources.ros.topics import UAV_POSES, Role

_LOOK_INTERVAL = 0.1


def survey(settings: Settings, seconds: float) -> tuple[dict[str, HeardTopic], list[RunningNode]]:
    """Every topic on the graph, and every expected one; and our nodes that are running.

    Only streams are subscribed to: a team that waits for a subscriber before its one
    `mission_done` must not find us.
    """
    unsubscribed = {topic.name: topic.role for topic in expected_topics(settings)}
    heard = {topic: HeardTopic() for topic in unsubscribed}
    running: list[RunningNode] = []
    with ros_node("icuas26_check") as node:
        take_roll_call(node, running.append)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        deadline, next_look = time.monotonic() + seconds, 0.0
        while (now := time.monotonic()) < deadline:
            if now >= next_look:
                next_look = now + _LOOK_INTERVAL
                for topic, role in list(unsubscribed.items()):
                    heard[topic].publishers = _publishers(node, topic)
                    # A pose topic's type is known only from its publisher.
                    if role.setting != UAV_POSES.setting or heard[topic].publishers:
                        _subscribe(node, topic, heard[topic].role_in(settings, role), heard[topic])
                        del unsubscribed[topic]
            executor.spin_once(timeout_sec=min(deadline - now, _LOOK_INTERVAL))
        for topic, _ in node.get_topic_names_and_types():
            heard.setdefault(topic, HeardTopic()).publishers = _publishers(node, topic)
    for heard_topic in heard.values():
        heard_topic.until = deadline
    return heard, running


def _subscribe(node: Node, topic: str, role: Role, heard: HeardTopic) -> None:
    frames = FrameTree()

    def note(data: bytes) -> None:
        heard.arrivals.append(time.monotonic())
        heard.last = data
        with suppress(struct.error):
            for pose in frames.read(role, data):
                heard.bodies.setdefault(pose.name, HeardTopic()).arrivals.append(heard.arrivals[-1])

    try:
        message_type = message_class(role.message_type)
    except InputError:
        heard.type_installed = False
        return
    if role.kind is not None:
        node.create_subscription(message_type, topic, note, best_effort(100), raw=True)


def _publishers(node: Node, topic: str) -> list[PublisherInfo]:
    return [
        PublisherInfo(
            node=info.node_name,
            type=info.topic_type,
            reliable=info.qos_profile.reliability != ReliabilityPolicy.BEST_EFFORT,
            latched=info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
        )
        for info in node.get_publishers_info_by_topic(topic)
    ]
