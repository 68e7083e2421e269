"""Rescues the rows of a cut or damaged db3 file from its leaf pages.

SQLite reaches rows through index pages that it moves towards the end as the file grows, so a cut
hides much that came before it, or everything. The layout is that of
https://www.sqlite.org/fileformat.html, sections 1.6 and 2.1.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, TypeAlias

SqlValue: TypeAlias = int | str | bytes | None

_HEADER = struct.Struct(">16xH10xI")  # page size, page count
_TABLE_LEAF = b"\x0d"
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}


def _sizes(file: BinaryIO) -> tuple[int, int, int]:
    """The page size, the size that the header promises, and the real size."""
    file.seek(0)
    page_size, pages = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
    page_size = 1 << 16 if page_size == 1 else max(page_size, 512)
    return page_size, page_size * pages, file.seek(0, os.SEEK_END)


def is_cut(file: BinaryIO) -> bool:
    """SQLite would fill a partial last page with zeros, which read as a UAV at the origin."""
    page_size, promised, size = _sizes(file)
    return size < max(promised, page_size) or size % page_size != 0


def rescued_topics(file: BinaryIO) -> Iterator[tuple[int, str, str, str]]:
    """Id, name, type, encoding."""
    for _, page in _leaves(file):
        for row_id, values in _rows(page):
            match values:
                case [None, str(name), str(type_name), str(encoding), *_] if name.startswith("/"):
                    yield row_id, name, type_name, encoding
                case _:
                    break  # a page of another table


def rescued_messages(file: BinaryIO, after: int) -> Iterator[tuple[int, int, bytes]]:
    """Topic id, time and data of the rows above `after`, in order. Of long data, only the start."""
    first_rows = ((next(_rows(page), None), start) for start, page in _leaves(file))
    page_size = _sizes(file)[0]
    for _, start in sorted((row[0], start) for row, start in first_rows if row):
        file.seek(start)
        for row_id, values in _rows(file.read(page_size)):
            match values:
                case [None, int(topic_id), int(stamp), bytes(data)] if row_id > after:
                    after = row_id
                    yield topic_id, stamp, data


def _leaves(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    page_size, _, size = _sizes(file)
    for start in range(page_size, size - page_size + 1, page_size):
        file.seek(start)
        if (page := file.read(page_size)).startswith(_TABLE_LEAF):
            yield start, page


def _rows(page: bytes) -> Iterator[tuple[int, list[SqlValue]]]:
    try:
        for cell in struct.unpack_from(f">{int.from_bytes(page[3:5], 'big')}H", page, 8):
            size, position = _varint(page, cell)
            row_id, position = _varint(page, position)
            yield row_id, _values(page[position : position + size])
    except (IndexError, struct.error):
        return  # a spoilt page


def _values(record: bytes) -> list[SqlValue]:
    """The first four columns, which are all that is needed of either table."""
    header_end, position = _varint(record, 0)
    start = header_end
    values: list[SqlValue] = []
    while position < header_end and len(values) < 4:
        kind, position = _varint(record, position)
        content = record[start : start + _INTEGER_BYTES.get(kind, max(0, kind - 12) // 2)]
        start += len(content)
        if kind in _INTEGER_BYTES:
            values.append(int.from_bytes(content, "big", signed=True))
        elif kind >= 12:
            values.append(content.decode(errors="replace") if kind % 2 else content)
        else:
            values.append(_CONSTANTS.get(kind))
    return values


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for position in range(start, start + 8):
        value = value << 7 | data[position] & 0x7F
        if data[position] < 0x80:
            return value, position + 1
    return value << 8 | data[start + 8], start + 9
