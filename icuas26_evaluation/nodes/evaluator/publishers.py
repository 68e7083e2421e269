"""Which publisher of each stream is believed. Any node can publish on the simulator's topics.

The model. A stream is one agent's poses or battery, or the clock. It follows the publisher that
was heard first, and the messages of any other are dropped. Another takes over, as after a restart,
when two of these hold: the first has left the ROS graph, it is silent, and the other's node has
the same name. There is no telling which is the real one when:

- two were there from the start, and they disagree;
- one that took over has a node of another name, or had published beside the first;
- the first comes back after it was replaced, and they disagree.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import dist, inf
from string import digits

from rclpy.node import Node

from icuas26_evaluation.edges.clock import DISCOVERY_TIME
from icuas26_evaluation.edges.samples import (
    CLOCK,
    Intrusion,
    Sample,
    SampleKind,
    intrusion_sample,
)
from icuas26_evaluation.nodes.inbox import GID_SIZE

_SILENCE = 2.0  # seconds; the slowest stream, a real UAV's status, comes once a second
_AGREEMENT = 0.25  # metres, percent or seconds: a second relay of the same source is this close
_REPORT_INTERVAL = 1.0
_PROCESS = slice(12)  # of a publisher's id, the part that names its DDS participant
_UNKNOWN_NODE = "_NODE_NAME_UNKNOWN_"


@dataclass
class _Stream:
    topic: str
    publisher: bytes
    first_arrival: float
    latest: Sample
    """The last sample that was believed."""
    early: set[bytes]
    """The publishers with as good a claim as the one that is followed."""
    node: str = ""
    is_node_current: bool = False
    dropped: set[bytes] = field(default_factory=set)
    rivals: set[bytes] = field(default_factory=set)
    """Those that have published beside the one that is followed."""
    intrusion: Intrusion = Intrusion.IGNORED
    report_at: float = inf
    reported_at: float = -inf


class Publishers:
    """The publishers of all streams."""

    def __init__(self, node: Node, uav_count: int) -> None:
        self._node, self._uav_count = node, uav_count
        self._streams: dict[tuple[int, int], _Stream] = {}

    def admits(self, topic: str, publisher: bytes, sample: Sample) -> bool:
        """Whether the sample is believed."""
        arrival, key = sample[0], (sample[1], sample[2])
        if (stream := self._streams.get(key)) is None:
            stream = _Stream(topic, publisher, arrival, sample, set(self._nodes(topic)))
            self._streams[key] = stream
            self._check_node(stream)
        if publisher != stream.publisher and not self._takes_over(stream, publisher, arrival):
            self._drop(stream, publisher, sample)
            return False
        stream.latest = sample
        if stream.dropped:
            stream.rivals |= stream.dropped
            stream.dropped, stream.report_at = set(), -inf
        return True

    def is_foreign(self, publisher: bytes) -> bool:
        """Whether its process publishes no UAV's pose or battery, while another does."""
        processes = {
            stream.publisher[_PROCESS]
            for (kind, agent), stream in self._streams.items()
            if kind != CLOCK and agent < self._uav_count
        }
        return bool(processes) and publisher[_PROCESS] not in processes

    def intrusions(self, now: float) -> Iterator[Sample]:
        """Each is repeated while it lasts, for a referee that starts later."""
        for (kind, agent), stream in self._streams.items():
            if now >= stream.report_at and now >= stream.reported_at + _REPORT_INTERVAL:
                yield intrusion_sample(now, agent, SampleKind(kind), stream.intrusion)
                stream.intrusion = Intrusion.IGNORED
                stream.report_at, stream.reported_at = inf, now

    def watch_graph(self) -> None:
        """A node's name may be learnt later than its first messages."""
        for stream in self._streams.values():
            if not stream.is_node_current:
                self._check_node(stream)

    def _drop(self, stream: _Stream, publisher: bytes, sample: Sample) -> None:
        if sample[0] - stream.first_arrival <= DISCOVERY_TIME:
            stream.early.add(publisher)
        agrees = dist(sample[3:6], stream.latest[3:6]) <= _AGREEMENT  # a place, a level or a time
        if publisher in stream.early and not agrees:
            stream.intrusion = Intrusion.MIXED
        stream.dropped.add(publisher)
        # It may yet turn out to be the successor of one that was killed.
        stream.report_at = min(stream.report_at, sample[0] + 2 * _SILENCE)

    def _takes_over(self, stream: _Stream, publisher: bytes, arrival: float) -> bool:
        nodes = self._nodes(stream.topic)
        has_left = publisher in nodes and stream.publisher not in nodes
        is_silent = arrival - stream.latest[0] > _SILENCE
        if has_left + is_silent + (nodes.get(publisher, "") == stream.node) < 2:
            return False
        if publisher in stream.rivals:
            stream.intrusion, stream.report_at = Intrusion.MIXED, -inf
        elif stream.report_at > arrival:
            stream.intrusion, stream.report_at = Intrusion.IGNORED, inf
        stream.early.add(stream.publisher)
        stream.publisher, stream.dropped = publisher, set()
        self._check_node(stream)
        return True

    def _check_node(self, stream: _Stream) -> None:
        node = self._nodes(stream.topic).get(stream.publisher, "")
        if node and stream.node and node != stream.node:
            stream.intrusion, stream.report_at = Intrusion.MIXED, -inf
        stream.node, stream.is_node_current = node or stream.node, bool(node)

    def _nodes(self, topic: str) -> dict[bytes, str]:
        """By publisher: its node's name, if known, without a process id as in `_ros2cli_4711`."""
        return {
            bytes(info.endpoint_gid[:GID_SIZE]): (
                info.node_name.replace(_UNKNOWN_NODE, "").rstrip(digits)
            )
            for info in self._node.get_publishers_info_by_topic(topic)
        }
