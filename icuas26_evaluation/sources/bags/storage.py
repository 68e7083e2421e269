"""The messages of one db3 or MCAP file, in the order written, as far as it can be read."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np
import zstandard
from mcap.records import Channel, Schema

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE
from icuas26_evaluation.sources import mcap_stream
from icuas26_evaluation.sources.bags import db3_pages
from icuas26_evaluation.sources.bags.messages import Messages
from icuas26_evaluation.sources.bags.topics import Topics

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SQLITE_MAGIC = b"SQLite format 3\0"
_SQLITE_LOGS = ("-wal", "-journal")
_SQLITE_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError)  # its message may quote bytes of a spoilt schema
_ROWS_AT_ONCE = 512  # few enough to stay in the processor's cache
_MOST_EXPANSION, _SMALL_EXPANSION = 2000, 256 * MEGABYTE


class NotABagError(InputError):
    """The file has neither format."""


class StorageFile:
    """Iterates over the messages. Adds the file's topics to `topics`, and what is amiss with it to `notes`."""

    def __init__(self, path: Path, topics: Topics, notes: list[str]) -> None:
        self._path, self._topics, self._notes = path, topics, notes
        self._last_row = 0

    def __iter__(self) -> Iterator[Messages]:
        try:
            with TemporaryDirectory(prefix="icuas26_bag_") as scratch:
                copy = Path(scratch, "copy")
                source = self._expanded(copy) if _start(self._path).startswith(ZSTD_MAGIC) else self._path
                if mcap_stream.MAGIC.startswith(_start(source)[: len(mcap_stream.MAGIC)]):
                    yield from self._mcap(source)
                elif _SQLITE_MAGIC.startswith(_start(source)):
                    yield from self._db3(self._with_logs_applied(source, copy))
                else:
                    raise self._not_a_bag()
        except OSError as error:
            raise InputError(f"{self._path}: cannot be read: {error.strerror}") from error

    def _not_a_bag(self) -> NotABagError:
        return NotABagError(f"{self._path}: not a recording: neither an MCAP file, a rosbag2 db3 file nor a CSV table")

    def _note(self, text: str) -> None:
        self._notes.append(f"{self._path.name} {text}.")

    def _expanded(self, copy: Path) -> Path:
        with self._path.open("rb") as packed, copy.open("wb") as plain:
            reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            try:
                plain.write(start := reader.read(len(_SQLITE_MAGIC)))
                if start and not start.startswith((mcap_stream.MAGIC, _SQLITE_MAGIC)):
                    raise self._not_a_bag()
                limit = max(_SMALL_EXPANSION, _MOST_EXPANSION * self._path.stat().st_size)
                while plain.write(reader.read(MEGABYTE)):
                    if plain.tell() > limit:
                        raise InputError(f"{self._path}: expands past the limit of {_MOST_EXPANSION:,} times its size")
            except zstandard.ZstdError as error:
                self._note(f"is damaged, so what it holds may be wrong: {error}")
        return copy

    def _mcap(self, source: Path) -> Iterator[Messages]:
        stream = mcap_stream.McapStream(source)
        types: dict[int, str] = {}
        numbers = np.zeros(1 << 16, np.int64)  # of the topics, by channel
        try:
            for record in stream:
                if isinstance(record, mcap_stream.MessageRun):
                    channels, *others = record.columns()
                    topics = numbers[channels]
                    known = len(topics) if topics.all() else int(topics.argmin())
                    received, published, starts, stops = (column[:known] for column in others)
                    yield Messages(topics[:known], received, published, starts, stops, record.data)
                    if known < len(topics):
                        raise mcap_stream.DamagedError("a message has no channel")
                elif isinstance(record, Schema):
                    types[record.id] = record.name
                elif isinstance(record, Channel):
                    message_type = types.get(record.schema_id, "")
                    qos = record.metadata.get("offered_qos_profiles", "")
                    numbers[record.id] = self._topics.add(
                        record.topic, message_type, record.message_encoding, qos
                    ).number
        except mcap_stream.DamagedError:
            self._note(f"is damaged at byte {stream.bytes_read:,} of {stream.size:,}; the rest of it was not read")
        else:
            if not stream.whole:
                self._note(f"was cut short, at byte {stream.size:,}")

    def _with_logs_applied(self, source: Path, copy: Path) -> Path:
        """A killed recorder leaves a log beside its database. Applying it changes both, so that is done to copies."""
        logs = [end for end in _SQLITE_LOGS if (log := Path(f"{source}{end}")).is_file() and log.stat().st_size]
        if not logs:
            return source
        self._note(f"was not closed, and was read together with its {logs[0]} file")
        for end in ("", *logs):
            shutil.copyfile(f"{source}{end}", f"{copy}{end}")
        # A copy that SQLite refuses is reported, and rescued, when it is read.
        with suppress(*_SQLITE_ERRORS), closing(sqlite3.connect(copy)) as database:
            database.execute("PRAGMA journal_mode = DELETE")
        return copy

    def _db3(self, source: Path) -> Iterator[Messages]:
        with source.open("rb") as file:
            if db3_pages.is_cut(file):
                self._note(f"was cut short, at byte {source.stat().st_size:,}")
                yield from self._rescued(file)
                return
            try:
                yield from self._queried(source)
            except _SQLITE_ERRORS as error:
                if str(error).startswith("no such"):
                    raise self._not_a_bag() from error
                self._note("is damaged or was cut short; the pages that are intact were read")
                yield from self._rescued(file)

    def _queried(self, source: Path) -> Iterator[Messages]:
        # An immutable database takes no lock, and gets no -shm or -wal file beside it.
        with closing(sqlite3.connect(f"{source.resolve().as_uri()}?immutable=1", uri=True)) as database:
            has_qos = any(row[1] == "offered_qos_profiles" for row in database.execute("PRAGMA table_info(topics)"))
            qos = ", offered_qos_profiles" if has_qos else ""
            rows = database.execute(f"SELECT id, name, type, serialization_format{qos} FROM topics")
            topics = {row[0]: self._topics.add(*map(str, row[1:])) for row in rows}
            decoded = ",".join(str(key) for key, topic in topics.items() if topic.needs_data and isinstance(key, int))
            # The pages of an image are never touched, and rows come as written even if the clock stepped.
            payload = f"ifnull(CASE WHEN topic_id IN ({decoded}) THEN CAST(data AS BLOB) END, x'')"
            cursor = database.execute(f"SELECT rowid, topic_id, timestamp, {payload} FROM messages ORDER BY rowid")
            numbers = {key: topic.number for key, topic in topics.items()}
            while block := cursor.fetchmany(_ROWS_AT_ONCE):
                row_ids, topic_ids, stamps, payloads = zip(*block, strict=True)
                if not numbers.keys() >= set(topic_ids) or set(map(type, stamps)) != {int}:
                    raise sqlite3.DatabaseError("a row is malformed")
                self._last_row = row_ids[-1]
                yield Messages.of(map(numbers.__getitem__, topic_ids), stamps, payloads)

    def _rescued(self, file: BinaryIO) -> Iterator[Messages]:
        numbers = {key: self._topics.add(*columns).number for key, *columns in db3_pages.rescued_topics(file)}
        rescued, orphans = iter(db3_pages.rescued_messages(file, self._last_row)), 0
        while block := list(islice(rescued, _ROWS_AT_ONCE)):
            known = [(numbers[key], stamp, data) for key, stamp, data in block if key in numbers]
            orphans += len(block) - len(known)
            if known:
                yield Messages.of(*zip(*known, strict=True))
        if orphans:
            self._note(f"has lost the topics of {orphans:,} messages, which were left out")


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC))
