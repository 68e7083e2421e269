"""The messages of one db3, MCAP or ROS 1 file, in the order written, as far as it can be read."""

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
from icuas26_evaluation.common.files import MEGABYTE, reading
from icuas26_evaluation.sources import mcap_stream
from icuas26_evaluation.sources.bags import db3_pages
from icuas26_evaluation.sources.bags.messages import MessageBlock
from icuas26_evaluation.sources.bags.topics import TopicIndex

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SQLITE_MAGIC = b"SQLite format 3\0"
_ROS1_MAGIC = b"#ROSBAG V"
_SQLITE_LOGS = ("-wal", "-journal")
# An error's message may quote bytes of a spoilt schema.
_SQLITE_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError)
_ROWS_AT_ONCE = 512  # few enough to stay in the processor's cache
_MOST_EXPANSION, _SMALL_EXPANSION = 2000, 256 * MEGABYTE


class NotABagError(InputError):
    """The file has neither format."""


class StorageFile:
    """Iterating adds the file's topics to `topics`, and what is amiss with it to `notes`."""

    def __init__(self, path: Path, topics: TopicIndex, notes: list[str]) -> None:
        self._path, self._topics, self._notes = path, topics, notes
        self._last_row = 0

    def __iter__(self) -> Iterator[MessageBlock]:
        with reading(self._path), TemporaryDirectory(prefix="icuas26_bag_") as scratch:
            source, copy = self._path, Path(scratch, "copy")
            if _start(source).startswith(ZSTD_MAGIC):
                source = self._decompressed(copy)
            start = _start(source)  # a cut may have left only a part of the magic bytes
            if mcap_stream.MAGIC.startswith(start[: len(mcap_stream.MAGIC)]):
                yield from self._mcap(source)
            elif _SQLITE_MAGIC.startswith(start):
                yield from self._db3(self._with_logs_applied(source, copy))
            elif start.startswith(_ROS1_MAGIC):
                from icuas26_evaluation.sources.bags.ros1 import read_ros1  # slow to import

                yield from read_ros1(source, self._topics)
            else:
                raise self._not_a_bag()

    def _not_a_bag(self) -> NotABagError:
        kinds = "an MCAP file, a rosbag2 db3 file, a ROS 1 bag nor a CSV table"
        return NotABagError(f"{self._path}: cannot be judged: it is neither {kinds}")

    def _note(self, text: str) -> None:
        self._notes.append(f"{self._path.name} {text}.")

    def _decompressed(self, copy: Path) -> Path:
        with self._path.open("rb") as packed, copy.open("wb") as plain:
            reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            try:
                plain.write(start := reader.read(len(_SQLITE_MAGIC)))
                if start and not start.startswith((mcap_stream.MAGIC, _SQLITE_MAGIC)):
                    raise self._not_a_bag()
                limit = max(_SMALL_EXPANSION, _MOST_EXPANSION * self._path.stat().st_size)
                while plain.write(reader.read(MEGABYTE)):
                    if plain.tell() > limit:
                        cause = f"expands past the limit of {_MOST_EXPANSION:,} times its size"
                        raise InputError(f"{self._path}: {cause}")
            except zstandard.ZstdError as error:
                self._note(f"is damaged, so what it holds may be wrong: {error}")
        return copy

    def _mcap(self, source: Path) -> Iterator[MessageBlock]:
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
                    topics, complete = topics[:known], known == len(topics)
                    yield MessageBlock(topics, received, published, starts, stops, record.data)
                    if not complete:
                        raise mcap_stream.DamagedError("a message has no channel")
                elif isinstance(record, Schema):
                    types[record.id] = record.name
                elif isinstance(record, Channel):
                    message_type = types.get(record.schema_id, "")
                    qos = record.metadata.get("offered_qos_profiles", "")
                    topic = self._topics.add(
                        record.topic, message_type, record.message_encoding, qos
                    )
                    numbers[record.id] = topic.number
        except mcap_stream.DamagedError:
            self._note(f"is {stream.damage_location}; the rest of it was not read")
        else:
            if not stream.whole:
                self._note(f"was cut short, at byte {stream.size:,}")

    def _with_logs_applied(self, source: Path, copy: Path) -> Path:
        """A killed recorder leaves a log beside its database. Applying it changes both files."""
        beside = {suffix: Path(f"{source}{suffix}") for suffix in _SQLITE_LOGS}
        logs = [suffix for suffix, log in beside.items() if log.is_file() and log.stat().st_size]
        if not logs:
            return source
        self._note(f"was not closed, and was read together with its {logs[0]} file")
        for suffix in ("", *logs):
            shutil.copyfile(f"{source}{suffix}", f"{copy}{suffix}")
        # A copy that SQLite refuses is reported, and rescued, when it is read.
        with suppress(*_SQLITE_ERRORS), closing(sqlite3.connect(copy)) as database:
            database.execute("PRAGMA journal_mode = DELETE")
        return copy

    def _db3(self, source: Path) -> Iterator[MessageBlock]:
        with source.open("rb") as file:
            if db3_pages.is_cut(file):
                self._note(f"was cut short, at byte {source.stat().st_size:,}")
                yield from self._rescued(file)
                return
            try:
                yield from self._queried(source)
            except _SQLITE_ERRORS as error:
                if str(error).startswith("no such"):  # table or column; SQLite has no code for it
                    raise self._not_a_bag() from error
                self._note("is damaged or was cut short; the pages that are intact were read")
                yield from self._rescued(file)

    def _queried(self, source: Path) -> Iterator[MessageBlock]:
        # An immutable database takes no lock, and gets no -shm or -wal file beside it.
        uri = f"{source.resolve().as_uri()}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            columns = {name for _, name, *_ in database.execute("PRAGMA table_info(topics)")}
            qos = ", offered_qos_profiles" if "offered_qos_profiles" in columns else ""
            rows = database.execute(f"SELECT id, name, type, serialization_format{qos} FROM topics")
            topics = {key: self._topics.add(*map(str, fields)) for key, *fields in rows}
            needed = [key for key, topic in topics.items() if topic.needs_data]
            keys = ",".join(str(key) for key in needed if isinstance(key, int))
            # An image's pages are never touched, and rows come as written if the clock stepped.
            data = f"ifnull(CASE WHEN topic_id IN ({keys}) THEN CAST(data AS BLOB) END, x'')"
            query = f"SELECT rowid, topic_id, timestamp, {data} FROM messages ORDER BY rowid"
            cursor = database.execute(query)
            numbers = {key: topic.number for key, topic in topics.items()}
            while block := cursor.fetchmany(_ROWS_AT_ONCE):
                row_ids, topic_ids, stamps, payloads = zip(*block, strict=True)
                if not numbers.keys() >= set(topic_ids) or set(map(type, stamps)) != {int}:
                    raise sqlite3.DatabaseError("a row is malformed")
                self._last_row = row_ids[-1]
                yield MessageBlock.of(map(numbers.__getitem__, topic_ids), stamps, payloads)

    def _rescued(self, file: BinaryIO) -> Iterator[MessageBlock]:
        topics = db3_pages.rescued_topics(file)
        numbers = {key: self._topics.add(*fields).number for key, *fields in topics}
        rescued, orphans = db3_pages.rescued_messages(file, self._last_row), 0
        while block := list(islice(rescued, _ROWS_AT_ONCE)):
            known = [(numbers[key], stamp, data) for key, stamp, data in block if key in numbers]
            orphans += len(block) - len(known)
            if known:
                yield MessageBlock.of(*zip(*known, strict=True))
        if orphans:
            self._note(f"has lost the topics of {orphans:,} messages, which were left out")


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC))
