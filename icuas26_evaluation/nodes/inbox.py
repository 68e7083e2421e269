"""Subscriptions that are emptied by polling, and the two kinds of QoS that our nodes use.

An executor spends 0.2 to 0.4 ms on each callback, which 50 UAVs with batteries at 50 Hz cannot
afford. Taking the raw bytes from the queue, as the executor itself does in Humble and Jazzy, costs
a few microseconds.
"""

from importlib import import_module
from typing import TypedDict

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icuas26_evaluation.common.errors import InputError


def latched(depth: int = 1) -> QoSProfile:
    """Reliable, and a late subscriber still gets the last messages."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def best_effort(depth: int) -> QoSProfile:
    """For a subscription, which then hears every kind of publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class MessageInfo(TypedDict):
    """rclpy's metadata: nanoseconds on the publisher's wall clock and on ours."""

    source_timestamp: int
    received_timestamp: int


class _NeverRun(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    """A subscription whose messages wait, as raw bytes, until they are taken."""

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile) -> None:
        self._type, self._depth = message_type, qos.depth
        self.subscription = node.create_subscription(
            message_type, topic, lambda _: None, qos, callback_group=_NeverRun(), raw=True
        )

    def take(self) -> list[tuple[bytes, MessageInfo]]:
        """The waiting messages; at most a queue's worth, so that a flood cannot hold us."""
        taken: list[tuple[bytes, MessageInfo]] = []
        handle = self.subscription.handle
        with handle:
            while len(taken) < self._depth and (message := handle.take_message(self._type, True)):
                taken.append(message)
        return taken


def message_class(message_type: str) -> type:
    """The class for a name such as `std_msgs/msg/Bool`. Raises InputError if not installed."""
    package, _, name = message_type.split("/")
    try:
        found: type = getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError) as error:
        advice = "source the workspace that has it"
        raise InputError(f"the message package {package} is missing; {advice}") from error
    return found
