"""Subscriptions that are emptied by polling, and the two kinds of QoS that our nodes use.

An executor spends 0.2 to 0.4 ms on each callback, which 50 UAVs with batteries at 50 Hz cannot
afford. Taking the raw bytes from the queue, as the executor itself does in Humble and Jazzy, costs
a few microseconds.

rclpy drops the publisher's id, in Humble and in Jazzy, so the C function behind its `take_message`
is called directly. The layouts below are those of rmw/types.h and rcutils in both releases.
"""

import ctypes
from importlib import import_module
from struct import Struct
from typing import NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from icuas26_evaluation.common.errors import InputError

GID_SIZE = 16
"""The bytes of a publisher's id. Humble pads it to 24."""
_INFO = Struct(f"qqQQP{GID_SIZE}s")  # two times, two sequence numbers, the rmw's name, the id
_INFO_ROOM = 256
_NOTHING_WAITING = 401  # RCL_RET_SUBSCRIPTION_TAKE_FAILED


class _Allocator(ctypes.Structure):
    _fields_ = (("functions_and_state", ctypes.c_void_p * 5),)


class _SerializedMessage(ctypes.Structure):
    _fields_ = (
        ("buffer", ctypes.c_void_p),
        ("length", ctypes.c_size_t),
        ("capacity", ctypes.c_size_t),
        ("allocator", _Allocator),
    )


_RCL = ctypes.PyDLL(rclpy_implementation.__file__)  # its symbols include those that it links to
_RCL.rcutils_get_default_allocator.restype = _Allocator


def latched(depth: int = 1) -> QoSProfile:
    """Reliable, and a late subscriber still gets the last messages."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def best_effort(depth: int) -> QoSProfile:
    """For a subscription, which then hears every kind of publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class MessageInfo(NamedTuple):
    """Nanoseconds on the publisher's wall clock and on ours, and who sent the message."""

    source_timestamp: int
    received_timestamp: int
    publisher: bytes


class _NeverRun(ReentrantCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: object) -> bool:
        return False


class Inbox:
    """A subscription whose messages wait, as raw bytes, until they are taken."""

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile) -> None:
        self._depth = qos.depth
        self.subscription = node.create_subscription(
            message_type, topic, lambda _: None, qos, callback_group=_NeverRun(), raw=True
        )
        self._message = _SerializedMessage(allocator=_RCL.rcutils_get_default_allocator())
        self._info = ctypes.create_string_buffer(_INFO_ROOM)
        pointer = ctypes.c_void_p(self.subscription.handle.pointer)
        self._arguments = pointer, ctypes.byref(self._message), self._info, None

    def take(self) -> list[tuple[bytes, MessageInfo]]:
        """The waiting messages; at most a queue's worth, so that a flood cannot hold us."""
        taken: list[tuple[bytes, MessageInfo]] = []
        with self.subscription.handle:
            while len(taken) < self._depth:
                if (code := _RCL.rcl_take_serialized_message(*self._arguments)) == _NOTHING_WAITING:
                    break
                if code:
                    raise RuntimeError(f"rcl_take_serialized_message failed with code {code}")
                sent, received, _, _, _, publisher = _INFO.unpack_from(self._info)
                data = ctypes.string_at(self._message.buffer, self._message.length)
                taken.append((data, MessageInfo(sent, received, publisher)))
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
