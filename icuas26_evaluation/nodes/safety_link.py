"""What the referee and the safety node tell each other on hardware.

Neither waits for the other.
"""

import struct
import time
from contextlib import suppress
from enum import Enum
from math import inf

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Bool, String

from icuas26_evaluation.edges.samples import Notice
from icuas26_evaluation.nodes.inbox import Inbox, latched
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources.ros import wire

PHASE_TOPIC = "/referee/phase"
"""A String of a Phase and the run's id, each second from time zero on."""
OFFICER_TOPIC = "/referee/officer_recalls"
"""A Bool for each use of the safety officer's service."""
FLUSH_TIMEOUT = Duration(seconds=1)
"""How long a node that stops waits for its last message to arrive."""
QUEUE_DEPTH = 100
_REPEAT_INTERVAL = 1.0


class Phase(Enum):
    """How a run stands, as far as the recall cares."""

    ON_GROUND = "on_ground"
    IN_FLIGHT = "in_flight"
    ENDED_ON_GROUND = "ended_on_ground"
    ENDED_IN_FLIGHT = "ended_in_flight"


def read_phase(message: String) -> tuple[Phase, str] | None:
    """The phase and the run's id; None for any other text."""
    word, _, run = message.data.partition(" ")
    with suppress(ValueError):
        return (Phase(word), run[:64]) if run else None
    return None


class SafetyLink:
    """The referee's end."""

    def __init__(self, node: Node, settings: Settings, run: str) -> None:
        self.recall = False
        """The last value of `/return_to_base`."""
        self._run = run
        self._publisher = node.create_publisher(String, PHASE_TOPIC, latched())
        self._officer_calls = Inbox(node, Bool, OFFICER_TOPIC, QoSProfile(depth=QUEUE_DEPTH))
        self._phase: Phase | None = None
        self._told_at = -inf
        node.create_subscription(Bool, topic_of(settings.return_topic), self._on_recall, 1)

    def take_notices(self) -> tuple[Notice, ...]:
        """The safety officer's uses of the service since the last call."""
        notices = []
        for data, _ in self._officer_calls.take():
            with suppress(struct.error):
                notices.append(Notice.RECALL_RAISED if wire.flag(data) else Notice.RECALL_CLEARED)
        return tuple(notices)

    def tell_running(self, *, in_flight: bool) -> None:
        """Call at each tick from time zero on: a long silence in flight counts as the end."""
        phase = Phase.IN_FLIGHT if in_flight else Phase.ON_GROUND
        if phase is not self._phase or time.monotonic() - self._told_at >= _REPEAT_INTERVAL:
            self._tell(phase)

    def tell_ended(self, *, in_flight: bool) -> None:
        """Call once."""
        self._tell(Phase.ENDED_IN_FLIGHT if in_flight else Phase.ENDED_ON_GROUND)

    def flush(self) -> None:
        """Call before the node goes."""
        self._publisher.wait_for_all_acked(FLUSH_TIMEOUT)

    def _tell(self, phase: Phase) -> None:
        self._phase, self._told_at = phase, time.monotonic()
        self._publisher.publish(String(data=f"{phase.value} {self._run}"))

    def _on_recall(self, message: Bool) -> None:
        self.recall = message.data
