"""What the referee saw at each judged tick, as a recording's messages and as arrays.

The CDR is packed by hand, because these messages are many and their layout never varies.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.sources.recording.layout import ANCHOR_OFFSETS, LINKS, NANO, POSITIONS

_LITTLE_ENDIAN = b"\0\1\0\0"
_POSES = struct.Struct("<4siII8sI")  # encoding, stamp (two parts), frame (length, name), count
_ARRAY = struct.Struct("<4s8xI")  # encoding, a layout with no dimensions, count


@dataclass(frozen=True)
class Frames:
    """A row for each judged tick. The nodes are the UAVs, the AGV and the base."""

    times: Floats
    """Mission seconds, rising."""
    positions: Floats
    """Shape (ticks, nodes, 3); NaN for a node that is unheard."""
    anchor_offsets: Floats
    """From each position to the point from which the node links."""
    links: Ints
    """A `LinkState` for each pair of nodes."""


class FrameEncoder:
    """Links and anchor offsets are written only when they change, and before their positions."""

    def __init__(self, start: int, agents: int) -> None:
        """`start` is the stamp of time zero, in nanoseconds."""
        self._start = start
        self._poses = np.zeros((agents, 7), "<f8")
        self._poses[:, 6] = 1.0
        self._written: dict[str, bytes] = {}

    def messages(
        self, time: float, positions: Floats, anchors: Floats, links: Ints
    ) -> Iterator[tuple[str, bytes]]:
        """The topic and the CDR of each message of one tick."""
        offsets = (anchors - positions).astype("<f4")
        for topic, values in ((LINKS, links), (ANCHOR_OFFSETS, offsets)):
            if (data := values.tobytes()) != self._written.get(topic):
                self._written[topic] = data
                yield topic, _ARRAY.pack(_LITTLE_ENDIAN, values.size) + data
        self._poses[:, :3] = positions[:-1]
        stamp = divmod(self._start + round(time * NANO), NANO)
        head = _POSES.pack(_LITTLE_ENDIAN, *stamp, 6, b"world", len(self._poses))
        yield POSITIONS, head + self._poses.tobytes()


class FrameDecoder:
    """The reverse of `FrameEncoder`. It raises ValueError for messages that no referee wrote."""

    def __init__(self, start: int, agents: int, base: Point) -> None:
        self._start, self._agents, self._base = start, agents, base
        self._latest = {LINKS: b"", ANCHOR_OFFSETS: b""}
        self._by_stamp: dict[int, tuple[bytes, bytes, bytes]] = {}

    def add(self, topic: str, data: bytes) -> None:
        """Of the ticks at which a paused simulator showed one time, the last counts."""
        if topic in self._latest:
            self._latest[topic] = data[_ARRAY.size :]
        elif topic == POSITIONS:
            _, seconds, nanoseconds, *_ = _POSES.unpack_from(data)
            frame = data[_POSES.size :], self._latest[ANCHOR_OFFSETS], self._latest[LINKS]
            self._by_stamp[seconds * NANO + nanoseconds - self._start] = frame

    def frames(self) -> Frames:
        """All that were added."""
        count, nodes = len(self._by_stamp), self._agents + 1
        stored = self._by_stamp.values()
        poses, offsets, links = (b"".join(frame[part] for frame in stored) for part in range(3))
        moving = np.frombuffer(poses, "<f8").reshape(count, self._agents, 7)[:, :, :3]
        return Frames(
            np.array(list(self._by_stamp)) / NANO,
            np.concatenate([moving, np.broadcast_to(self._base, (count, 1, 3))], axis=1),
            np.frombuffer(offsets, "<f4").reshape(count, nodes, 3).astype(np.float64),
            np.frombuffer(links, np.uint8).reshape(count, nodes * (nodes - 1) // 2),
        )
