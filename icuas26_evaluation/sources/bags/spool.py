"""A bag's messages as rows of numbers in a temporary file, so that memory does not grow with the bag."""

import weakref
from collections.abc import Iterable
from tempfile import TemporaryFile

import numpy as np

from icuas26_evaluation.sources.bags.decoding import decode
from icuas26_evaluation.sources.bags.messages import Messages, in_blocks
from icuas26_evaluation.sources.bags.topics import Topics
from icuas26_evaluation.sources.ticker import ROW, Rows


class Spool:
    """Times are seconds from the first message, on the recorder's clock."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._file = TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
        weakref.finalize(self, self._file.close)
        self.origin: int | None = None
        """The first message's receive time, in nanoseconds."""
        self.length = 0

    def extend(self, pieces: Iterable[Messages]) -> None:
        """Decode these and add them. All must be added before any is read."""
        for messages in in_blocks(pieces):
            if self.origin is None:
                self.origin = int(messages.received[0])
            rows = decode(messages, self._topics, self.origin)
            self._file.write(rows.data)
            self.length += len(rows)

    def read(self, start: int, stop: int) -> Rows:
        """A copy of these rows, or of as many as there are."""
        rows = np.empty(min(stop, self.length) - start, ROW)
        self._file.seek(start * ROW.itemsize)
        self._file.readinto(rows.data)
        return rows
