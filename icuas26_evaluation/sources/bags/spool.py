"""A bag's messages as rows of numbers in a temporary file, so that memory does not grow with the bag."""

import struct
import weakref
from collections.abc import Iterable
from itertools import islice
from math import nan
from tempfile import TemporaryFile

import numpy as np
import zstandard

from icuas26_evaluation.edges.samples import NO_ORIENTATION
from icuas26_evaluation.sources import wire
from icuas26_evaluation.sources.bags.storage import ZSTD_MAGIC, Received
from icuas26_evaluation.sources.bags.topics import Topic, Topics
from icuas26_evaluation.sources.ticker import ROW, Rows
from icuas26_evaluation.sources.topics import MISSION_DONE, Role

BLOCK = 8192
UNDECODABLE = 0
"""The topic number of a message that shows only that the recorder was alive."""
DELAY = 3
"""Where in a report's or a flag's values the seconds since it was published are. NaN if unknown."""

_PACK = struct.Struct("<dqq7d").pack
_NO_VALUES = (0.0, 0.0, 0.0, *NO_ORIENTATION)
_MAX_MESSAGE_START = 65536  # the fields that we read lie within it


class Spool:
    """Times are seconds from the first message, on the recorder's clock."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._file = TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
        weakref.finalize(self, self._file.close)
        self._decompressor = zstandard.ZstdDecompressor()
        self.origin: int | None = None
        """The first message's receive time, in nanoseconds."""
        self.length = 0

    def extend(self, messages: Iterable[Received]) -> None:
        remaining = iter(messages)
        while rows := self._packed(islice(remaining, BLOCK)):
            self._file.write(b"".join(rows))
            self.length += len(rows)

    def read(self, start: int, stop: int) -> Rows:
        self._file.seek(start * ROW.itemsize)
        rows: Rows = np.frombuffer(self._file.read((stop - start) * ROW.itemsize), ROW)
        return rows.copy()

    def _packed(self, messages: Iterable[Received]) -> list[bytes]:
        rows = []
        for topic, received, published, data in messages:
            if self.origin is None:
                self.origin = received
            time, role = (received - self.origin) / 1e9, topic.role
            topic.messages += 1
            if role is None or not topic.needs_data:
                rows.append(_PACK(time, topic.number, 0, *_NO_VALUES))
                continue
            try:
                plain = self._expanded(data) if data[:4] == ZSTD_MAGIC else data
                if role.read:
                    rows.append(_PACK(time, topic.number, 0, *role.read(plain)))
                elif role.read_frames:
                    rows += self._bodies(time, topic, role, plain)
                else:
                    # Humble's recorder writes its own time for the publisher's.
                    delay = (received - published) / 1e9 if published not in (0, received) else nan
                    marker_id, xyz = (0, (wire.flag(plain), 0, 0)) if role is MISSION_DONE else wire.target_info(plain)
                    rows.append(_PACK(time, topic.number, marker_id, *xyz, delay, nan, nan, nan))
            except (struct.error, zstandard.ZstdError):
                topic.undecodable += 1
                rows.append(_PACK(time, UNDECODABLE, 0, *_NO_VALUES))
        return rows

    def _bodies(self, time: float, topic: Topic, role: Role, data: bytes) -> list[bytes]:
        rows = []
        for body, pose in self._topics.bodies(topic, role, data):
            body.messages += 1
            rows.append(_PACK(time, body.number, 0, *pose.values))
        return rows or [_PACK(time, topic.number, 0, *_NO_VALUES)]

    def _expanded(self, data: bytes) -> bytes:
        return self._decompressor.stream_reader(data).read(_MAX_MESSAGE_START)
