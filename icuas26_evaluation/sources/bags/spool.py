"""A bag's messages as rows of numbers in a temporary file, so that memory does not grow with the bag."""

import struct
import weakref
from collections.abc import Iterable
from itertools import islice
from tempfile import TemporaryFile

import numpy as np
import zstandard

from icuas26_evaluation.edges.samples import NO_ORIENTATION
from icuas26_evaluation.sources import wire
from icuas26_evaluation.sources.bags.storage import ZSTD_MAGIC, Received
from icuas26_evaluation.sources.ticker import ROW, Rows
from icuas26_evaluation.sources.topics import MISSION_DONE, Role

BLOCK = 8192
UNDECODABLE = 0
"""The topic number of a message that shows only that the recorder was alive."""

_PACK = struct.Struct("<dqq7d").pack
_NO_FIELDS: tuple[float, ...] = (0, 0.0, 0.0, 0.0, *NO_ORIENTATION)
_MAX_MESSAGE_START = 4096  # the fields that we read lie within it


class Spool:
    """Times are seconds from the first message, on the recorder's clock."""

    def __init__(self) -> None:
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
        for topic, stamp, data in messages:
            if self.origin is None:
                self.origin = stamp
            topic.messages += 1
            number, fields = topic.number, _NO_FIELDS
            if topic.role and topic.needs_data:
                try:
                    fields = _fields(topic.role, self._expanded(data) if data[:4] == ZSTD_MAGIC else data)
                except (struct.error, zstandard.ZstdError):
                    topic.undecodable += 1
                    number = UNDECODABLE
            rows.append(_PACK((stamp - self.origin) / 1e9, number, *fields))
        return rows

    def _expanded(self, data: bytes) -> bytes:
        return self._decompressor.stream_reader(data).read(_MAX_MESSAGE_START)


def _fields(role: Role, data: bytes) -> tuple[float, ...]:
    """A row's marker and values."""
    if role.read:
        return (0, *role.read(data))
    marker_id, xyz = (0, (wire.flag(data), 0, 0)) if role is MISSION_DONE else wire.target_info(data)
    return (marker_id, *xyz, *NO_ORIENTATION)
