"""Subscriptions that are emptied by polling.

An executor spends 0.2 to 0.4 ms on each callback, which 50 UAVs with batteries at 50 Hz cannot afford. Taking the raw
bytes from the queue, as the executor itself does in Humble and Jazzy, costs a few microseconds.
"""

from importlib import import_module
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile

from icuas26_evaluation.common.errors import InputError


class _NeverRun(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    """A subscription whose messages wait, as raw bytes, until they are taken."""

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile) -> None:
        self._node, self._type = node, message_type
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

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._subscription)


def message_class(message_type: str) -> type:
    """The class for a name such as `std_msgs/msg/Bool`. Raises InputError where it is not installed."""
    package, _, name = message_type.split("/")
    try:
        found: type = getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"the message package {package} is missing; source the workspace that has it") from error
    return found
