"""A block of a bag's messages, as arrays, so that no work is done for each one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from icuas26_evaluation.common.arrays import Ints
from icuas26_evaluation.common.files import MEGABYTE
from icuas26_evaluation.sources.ros.wire import Stack

BLOCK = 8192
"""How many messages are worked on at once."""
_BLOCK_BYTES = 8 * MEGABYTE


@dataclass(frozen=True)
class Messages:
    """In the order in which they were written."""

    topics: Ints
    """Each one's `Topic.number`."""
    received: Ints
    """Nanoseconds on the recorder's clock."""
    published: Ints
    """Nanoseconds on the publisher's clock, or 0."""
    starts: Ints
    stops: Ints
    data: bytes
    """Holds each payload from its start to its stop."""

    @classmethod
    def of(cls, topics: Iterable[int], received: Sequence[int], payloads: Sequence[bytes]) -> "Messages":
        """Messages whose time of publishing is unknown."""
        count = len(payloads)
        numbers, times = np.fromiter(topics, np.int64, count), np.fromiter(received, np.int64, count)
        return cls(numbers, times, np.zeros(count, np.int64), *_laid_end_to_end(payloads))

    def with_payloads(self, payloads: Sequence[bytes]) -> "Messages":
        """The same messages with other contents."""
        starts, stops, data = _laid_end_to_end(payloads)
        return replace(self, starts=starts, stops=stops, data=data)

    def payload(self, index: int) -> bytes:
        """One message's bytes."""
        return self.data[self.starts[index] : self.stops[index]]

    def stack(self, indices: Ints, size: int) -> Stack:
        """The first `size` bytes of these messages, which must have that many."""
        return Stack(sliding_window_view(np.frombuffer(self.data, np.uint8), size)[self.starts[indices]])


def in_blocks(pieces: Iterable[Messages]) -> Iterator[Messages]:
    """Joins small pieces, such as the chunks of a bag that is mostly images."""
    waiting: list[Messages] = []
    count = size = 0
    for piece in pieces:
        waiting.append(piece)
        count, size = count + len(piece.topics), size + len(piece.data)
        if count >= BLOCK or size >= _BLOCK_BYTES:
            yield _joined(waiting)
            waiting, count, size = [], 0, 0
    if count:
        yield _joined(waiting)


def _joined(pieces: list[Messages]) -> Messages:
    shifts, _, data = _laid_end_to_end([piece.data for piece in pieces])
    columns = [
        (piece.topics, piece.received, piece.published, piece.starts + shift, piece.stops + shift)
        for piece, shift in zip(pieces, shifts, strict=True)
    ]
    topics, received, published, starts, stops = map(np.concatenate, zip(*columns, strict=True))
    return Messages(topics, received, published, starts, stops, data)


def _laid_end_to_end(payloads: Sequence[bytes]) -> tuple[Ints, Ints, bytes]:
    sizes = np.fromiter(map(len, payloads), np.int64, len(payloads))
    stops = np.cumsum(sizes)
    return stops - sizes, stops, b"".join(payloads)
