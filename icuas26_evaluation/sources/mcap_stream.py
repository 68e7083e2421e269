"""Reads an MCAP file from front to back, so that a file cut at any byte gives all that came before.

The mcap library parses the rare records. Framing and messages are parsed here: the library's stream
reader is several times slower, returns half a message at a cut, and allocates whatever size a
damaged record claims.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import lz4.frame  # type: ignore[import-untyped]
import numpy as np
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Attachment, Channel, Metadata, Schema
from zstandard import ZstdDecompressor, ZstdError

from icuas26_evaluation.common.arrays import Ints
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, reading, starts_with

MAGIC = b"\x89MCAP0\r\n"
MAX_RECORD_BYTES = 256 * MEGABYTE

_FRAME = struct.Struct("<BQ")  # opcode, length
_MESSAGE_HEAD = np.dtype(
    {
        "names": ["length", "channel", "log_time", "publish_time"],
        "formats": ["<i8", "<u2", "<i8", "<i8"],
        "offsets": [1, 9, 15, 23],
    }
)
_LENGTH_AND_CHANNEL = struct.Struct("<xQH")
_READ_AHEAD = MEGABYTE // 4  # for messages that are in no chunk
_CHUNK = struct.Struct("<16xQII")  # uncompressed size, its CRC, length of the compression's name
_FOOTER_START = _FRAME.pack(Opcode.FOOTER, 20)
_FOOTER_BYTES = len(_FOOTER_START) + 20 + len(MAGIC)
_RARE: dict[int, type[Schema | Channel | Attachment | Metadata]] = {
    Opcode.SCHEMA: Schema,
    Opcode.CHANNEL: Channel,
    Opcode.ATTACHMENT: Attachment,
    Opcode.METADATA: Metadata,
}
# lz4 reports bad data as RuntimeError.
_MALFORMED = (ValueError, OverflowError, RuntimeError, struct.error, McapError, ZstdError)


@dataclass(frozen=True)
class MessageRun:
    """Messages that follow each other in the file, left where they lie in `data`."""

    data: bytes
    offsets: list[int]

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        """Each one's channel and payload."""
        for offset in self.offsets:
            length, channel = _LENGTH_AND_CHANNEL.unpack_from(self.data, offset)
            start, stop = offset + _MESSAGE_HEAD.itemsize, offset + _FRAME.size + length
            yield channel, self.data[start:stop]

    def columns(self) -> tuple[Ints, Ints, Ints, Ints, Ints]:
        """The channels, log times and publish times, and where the payloads start and stop."""
        offsets, size = np.array(self.offsets), _MESSAGE_HEAD.itemsize
        from_every_byte: Any = np.ndarray(len(self.data) - size + 1, f"V{size}", self.data, 0, 1)
        heads = from_every_byte[offsets].view(_MESSAGE_HEAD)
        stops = offsets + _FRAME.size + heads["length"]
        return heads["channel"], heads["log_time"], heads["publish_time"], offsets + size, stops


McapRecord: TypeAlias = Schema | Channel | MessageRun | Attachment | Metadata


class DamagedError(InputError):
    """The file is spoilt before its end, which a killed recorder does not explain."""


def is_mcap(path: Path) -> bool:
    """By the file's first bytes."""
    try:
        return starts_with(path, MAGIC)
    except OSError:
        return False


class McapStream:
    """The data section's records. A cut ends the iteration; damage raises `DamagedError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.bytes_read = 0
        with reading(path), path.open("rb") as file:
            start = file.read(len(MAGIC))
            self.size = file.seek(0, os.SEEK_END)
            file.seek(max(0, self.size - _FOOTER_BYTES))
            end = file.read(_FOOTER_BYTES)
        if not MAGIC.startswith(start):
            raise InputError(f"{path}: not an MCAP file")
        self.whole = end.startswith(_FOOTER_START) and end.endswith(MAGIC)
        """Whether the writer closed the file."""

    @property
    def damage_location(self) -> str:
        """For a message, once reading has met damage."""
        return f"damaged at byte {self.bytes_read:,} of {self.size:,}"

    def __iter__(self) -> Iterator[McapRecord]:
        try:
            with reading(self.path), self.path.open("rb") as file:
                yield from self._records(file)
        except _MALFORMED as error:
            cause = str(error) or "a record is malformed"
            raise DamagedError(f"{self.path}: {self.damage_location}: {cause}") from error

    def _records(self, file: BinaryIO) -> Iterator[McapRecord]:
        self.bytes_read = file.seek(min(len(MAGIC), self.size))
        end = self.size if self.whole else _end_of_content(file, self.size)
        file.seek(self.bytes_read)
        while self.bytes_read + _FRAME.size <= self.size and self.bytes_read < end:
            opcode, length = _FRAME.unpack(file.read(_FRAME.size))
            if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                self.bytes_read = self.size
                return
            if opcode == 0:
                raise ValueError("a record has no type")
            _check_size(length)
            start = self.bytes_read + _FRAME.size
            if start + length > end:
                if self.whole:
                    break
                if opcode == Opcode.CHUNK:
                    yield from _chunk_records(file.read(max(0, end - start)), cut=True)
                return
            if opcode == Opcode.CHUNK:
                yield from _chunk_records(file.read(length), cut=False)
            elif opcode == Opcode.MESSAGE:
                file.seek(self.bytes_read)
                data = file.read(min(length + _READ_AHEAD, end - self.bytes_read))
                run, taken = _message_run(data, 0)
                yield run
                length = file.seek(self.bytes_read + taken) - start
            elif opcode in _RARE:
                yield _rare_record(opcode, file.read(length))
            else:
                file.seek(length, os.SEEK_CUR)
            self.bytes_read = start + length
        if self.whole:
            raise ValueError("a record runs past the end of the file")


def _end_of_content(file: BinaryIO, size: int) -> int:
    """A power cut leaves zeros in place of the last blocks. A short run of zeros is data."""
    end = size
    while end:
        start = file.seek(max(0, end - MEGABYTE))
        end = start + len(file.read(end - start).rstrip(b"\0"))
        if end > start:
            break
    return end if size - end >= 512 else size


def _check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        limit = MAX_RECORD_BYTES // MEGABYTE
        raise ValueError(f"a record claims {size:,} bytes, over the limit of {limit} MB")


def _rare_record(opcode: int, body: bytes) -> McapRecord:
    crc = int.from_bytes(body[-4:], "little")
    if opcode == Opcode.ATTACHMENT and crc not in (0, zlib.crc32(body[:-4])):
        raise ValueError("an attachment fails its checksum")
    record: McapRecord = _RARE[opcode].read(ReadDataStream(BytesIO(body)))
    return record


def _chunk_records(body: bytes, *, cut: bool) -> Iterator[McapRecord]:
    """Of a cut chunk, the records that are complete."""
    if cut and len(body) < _CHUNK.size:
        return
    size, crc, name_length = _CHUNK.unpack_from(body)
    _check_size(size)
    name_end = _CHUNK.size + name_length
    data_start = name_end + 8  # after the data's length
    if cut and len(body) <= data_start:
        return
    if cut and data_start + int.from_bytes(body[name_end:data_start], "little") <= len(body):
        raise ValueError("a chunk is shorter than it claims")
    data = _decompress(body[_CHUNK.size : name_end], body[data_start:], size)
    if not cut and (len(data) != size or crc not in (0, zlib.crc32(data))):
        raise ValueError("a chunk fails its checksum")
    position, end = 0, len(data)
    while position + _FRAME.size <= end:
        opcode, length = _FRAME.unpack_from(data, position)
        start = position + _FRAME.size
        position = start + length
        if position > end:
            break
        if opcode == Opcode.MESSAGE:
            run, position = _message_run(data, start - _FRAME.size)
            yield run
        elif opcode in _RARE:
            yield _rare_record(opcode, data[start:position])
        elif opcode == 0:
            raise ValueError("a chunk holds a malformed record")
    if not cut and position != end:
        raise ValueError("a record runs past the end of its chunk")


def _message_run(data: bytes, position: int) -> tuple[MessageRun, int]:
    """The whole messages from `position` on, and where they end. This is the hottest loop."""
    offsets: list[int] = []
    unpack, add, frame, end = _FRAME.unpack_from, offsets.append, _FRAME.size, len(data)
    message, shortest, last = int(Opcode.MESSAGE), _MESSAGE_HEAD.itemsize - frame, end - frame
    while position <= last:
        opcode, length = unpack(data, position)
        following = position + frame + length
        if opcode != message or length < shortest or following > end:
            break
        add(position)
        position = following
    if not offsets:
        raise ValueError("a message is malformed")
    return MessageRun(data, offsets), position


def _decompress(compression: bytes, data: bytes, size: int) -> bytes:
    """At most `size` bytes, and fewer if the data is cut."""
    if compression == b"zstd":
        return ZstdDecompressor().stream_reader(data, read_across_frames=True).read(size)
    if compression == b"lz4":
        return bytes(lz4.frame.LZ4FrameDecompressor().decompress(data, max_length=size))
    if compression:
        raise ValueError(f"a chunk has the unknown compression {compression[:20]!r}")
    return data[:size]
