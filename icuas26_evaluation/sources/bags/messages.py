"""A block of a bag's messages, as arrays, so that no work is done for each one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from icuas26_evaluation.common.arrays import Ints
from icuas26_evaluation.common.files import MEGABYTE
from icuas26_evaluation.sources.ros.wire import Stack

BLOCK = 8192
"""How many messages are worked on at once."""
_BLOCK_BYTES = 8 * MEGABYTE


@dataclass(frozen=True)
class MessageBlock:
    """In the order in which they were written."""

    topics: Ints
    """Each one's `BagTopic.number`."""
    received: Ints
    """Nanoseconds on the recorder's clock."""
    published: Ints
    """Nanoseconds on the publisher's clock, or 0."""
    starts: Ints
    stops: Ints
    data: bytes
    """Holds each payload from its start to its stop."""

    @classmethod
    def of(
        cls, topics: Iterable[int], received: Sequence[int], payloads: Sequence[bytes]
    ) -> "MessageBlock":
        """Messages whose time of publishing is unknown."""
        count = len(payloads)
        numbers = np.fromiter(topics, np.int64, count)
        times = np.fromiter(received, np.int64, count)
        return cls(numbers, times, np.zeros(count, np.int64), *_laid_end_to_end(payloads))

    def with_payloads(self, payloads: Sequence[bytes]) -> "MessageBlock":
        """The same messages with other contents."""
        starts, stops, data = _laid_end_to_end(payloads)
        return replace(self, starts=starts, stops=stops, data=data)

    def payload(self, index: int) -> bytes:
        """One message's bytes."""
        return self.data[self.starts[index] : self.stops[index]]

    def delay(self, index: int) -> float:
        """The seconds from publishing a message to receiving it. NaN if unknown."""
        received, published = self.received[index], self.published[index]
        # Humble's recorder writes its own time for the publisher's.
        return nan if published in (0, received) else float((received - published) / 1e9)

    def stack(self, indices: Ints, size: int) -> Stack:
        """The first `size` bytes of these messages, which must have that many."""
        from_every_byte = sliding_window_view(np.frombuffer(self.data, np.uint8), size)
        return Stack(from_every_byte[self.starts[indices]])


def in_blocks(pieces: Iterable[MessageBlock]) -> Iterator[MessageBlock]:
    """Joins small pieces, such as the chunks of a bag that is mostly images."""
    waiting: list[MessageBlock] = []
    count = size = 0
    for piece in pieces:
        waiting.append(piece)
        count, size = count + len(piece.topics), size + len(piece.data)
        if count >= BLOCK or size >= _BLOCK_BYTES:
            yield _joined(waiting)
            waiting, count, size = [], 0, 0
    if count:
        yield _joined(waiting)


def _joined(pieces: list[MessageBlock]) -> MessageBlock:
    shifts, _, data = _laid_end_to_end([piece.data for piece in pieces])
    columns = [
        (piece.topics, piece.received, piece.published, piece.starts + shift, piece.stops + shift)
        for piece, shift in zip(pieces, shifts, strict=True)
    ]
    joined = map(np.concatenate, zip(*columns, strict=True))
    topics, received, published, starts, stops = joined
    return MessageBlock(topics, received, published, starts, stops, data)


def _laid_end_to_end(payloads: Sequence[bytes]) -> tuple[Ints, Ints, bytes]:
    sizes = np.fromiter(map(len, payloads), np.int64, len(payloads))
    stops = np.cumsum(sizes)
    return stops - sizes, stops, b"".join(payloads)
