"""Reading a recording, whole or cut at any byte."""

import gzip
import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice, takewhile
from math import inf
from pathlib import Path

from mcap.records import Attachment, Channel, Metadata
from rosbags.serde import SerdeError

from icuas26_evaluation.common.codec import decode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header, Origin
from icuas26_evaluation.record.upgrade import upgraded_header
from icuas26_evaluation.settings.layers import stored
from icuas26_evaluation.sources.mcap_stream import McapStream, MessageRun, is_mcap
from icuas26_evaluation.sources.recording import layout, upgrade
from icuas26_evaluation.sources.recording.algorithm_notes import (
    ATTACHMENT,
    AlgorithmNote,
    read_notes,
)
from icuas26_evaluation.sources.recording.frames import FrameDecoder, Frames
from icuas26_evaluation.sources.recording.scenery import Scenery, gunzip
from icuas26_evaluation.world.files import WorldFiles, max_bytes
from icuas26_evaluation.world.world_file import WorldFile

_TICKS_AT_ONCE = 128
_BAD_CONTENT = (KeyError, TypeError, ValueError, AttributeError, AssertionError)
_BAD_BYTES = (struct.error, SerdeError, gzip.BadGzipFile, EOFError, zlib.error)


def is_recording(path: Path) -> bool:
    """Whether the file is one of ours, as opposed to a bag."""
    return is_mcap(path) and any(_is_ours(record) for record in islice(McapStream(path), 1))


def _is_ours(record: object) -> bool:
    return isinstance(record, Metadata) and record.name == layout.METADATA


class Recording:
    """One of our recordings, with its header read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.events: list[Event] = []
        """The events as they were first called, up to where `ticks` has read."""
        self._stream = McapStream(path)
        self._seconds_read = 0.0
        self._later_notes: list[str] = []
        head = takewhile(lambda record: isinstance(record, (Metadata, Attachment)), self._stream)
        first = next(head, None)
        self._attachments = {item.name: item.data for item in head if isinstance(item, Attachment)}
        if not isinstance(first, Metadata) or not _is_ours(first):
            raise InputError(f"{path}: not a recording of this referee")
        version = first.metadata.get("format", "")
        if version not in (upgrade.OLD_FORMAT, layout.FORMAT):
            cause = f"has format {version[:20]}, and this release reads up to {layout.FORMAT}"
            raise InputError(f"{path}: {cause}")
        self._is_old = version == upgrade.OLD_FORMAT
        try:
            document = json.loads(first.metadata["run"])
            self.header = header = upgraded_header(decode(Header, document, "run"))
            self.settings = stored(header.settings, path)
            self.origin = Origin(
                source=path.name,
                flight=str(header.flight),
                started_at=datetime.fromisoformat(str(header.started_at)).isoformat(),
                choices=header.choices,
                practice=header.practice,
                flight_file=header.flight_file,
            )
            self.world_files = self._embedded_world()
        except (*_BAD_CONTENT, *_BAD_BYTES) as error:
            raise InputError(f"{path}: the recording's header is damaged ({error!r})") from error

    @property
    def progress(self) -> float:
        """The share of the file that has been read."""
        return self._stream.bytes_read / self._stream.size

    @property
    def notes(self) -> list[str]:
        """What a verdict should say about the file, as far as it has been read."""
        notes = [*self.header.notes, *self._later_notes]
        if self._stream.whole:
            return notes
        seconds = self._seconds_read
        extent = f"its first {seconds:.1f} s were read" if seconds else "the run may have gone on"
        return [*notes, f"The recording was not closed; {extent}."]

    def ticks(self) -> Iterator[Tick]:
        """From the start. Raises InputError at damage, but not at a cut."""
        unchecked, first, last = self._unchecked_ticks(), inf, -inf
        with self._naming_damage():
            while block := list(islice(unchecked, _TICKS_AT_ONCE)):
                layout.check_samples(block, self.settings.num_robots)
                for tick in block:
                    if tick.time < last:
                        raise ValueError("time goes back")
                    first, last = min(first, tick.time), tick.time
                    self._seconds_read = last - first
                    yield tick

    def _unchecked_ticks(self) -> Iterator[Tick]:
        read_tick = upgrade.read_old_tick if self._is_old else layout.read_tick
        self.events, self._later_notes = [], []
        for topic, data in self._messages():
            if topic == layout.TICKS:
                yield read_tick(data)
            elif topic == layout.NOTES:
                self._later_notes.append(layout.deserialized(topic, data).data)
            elif topic == layout.EVENTS:
                text = layout.deserialized(topic, data).data
                self.events.append(decode(Event, json.loads(text), "event"))

    def footage(self) -> tuple[Scenery, Frames]:
        """What the referee saw."""
        if self._is_old:
            return upgrade.rebuilt_footage(self.ticks(), self.world_files, self.settings)
        with self._naming_damage():
            scenery = Scenery.from_attachments(self._attachments)
            start, base = layout.first_stamp(self.header.started_at), scenery.site.base
            decoder = FrameDecoder(start, self.settings.num_robots + 1, (*base.centre, 0.0))
            for topic, data in self._messages():
                decoder.add(topic, data)
            return scenery, decoder.frames()

    def algorithm_notes(self) -> list[AlgorithmNote]:
        """They are at the file's end, so call `footage` first."""
        with self._naming_damage():
            return read_notes(self._attachments.get(ATTACHMENT))

    def _messages(self) -> Iterator[tuple[str, bytes]]:
        topics: dict[int, str] = {}
        for record in self._stream:
            if isinstance(record, MessageRun):
                for channel, data in record:
                    yield topics[channel], data
            elif isinstance(record, Attachment):
                self._attachments[record.name] = record.data
            elif isinstance(record, Channel):
                if record.topic not in layout.TYPES:
                    raise ValueError("a topic is unknown")
                topics[record.id] = record.topic

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (*_BAD_CONTENT, *_BAD_BYTES) as error:
            cause = f"damaged near byte {self._stream.bytes_read:,} ({error!r})"
            raise InputError(f"{self.path}: {cause}") from error

    def _embedded_world(self) -> WorldFiles:
        files = WorldFiles(self.header.world, {}, recorded=True)
        for role, listed in self.header.world_files.items():
            packed = self._attachments.get(f"{layout.WORLD_PREFIX}{role}.gz")
            if packed is None:
                cause = f"cut short before its first tick; the world's {role} is missing"
                raise InputError(f"{self.path}: {cause}")
            files.add(
                role, WorldFile(f"{self.path}/{listed.file}", gunzip(packed, max_bytes(role)))
            )
        self.check_world(files)
        return files

    def check_world(self, files: WorldFiles) -> None:
        """Raises InputError unless these are the files that the run was flown with."""
        recorded = {role: file.sha256 for role, file in self.header.world_files.items()}
        given = files.hashes()
        # A flight first recorded by release 1 lacks the AGV's route and further models and meshes.
        essential = [role for role in given if role != "agv_route" and ":" not in role]
        for role in sorted({*recorded, *essential}):
            if recorded.get(role) != given.get(role):
                which = files.files[role].path if role in given else f"it has no {role} file"
                raise InputError(
                    f"{self.path}: the world {files.name} does not match the recording's hashes "
                    f"({which}); the recording holds its own copy of {self.header.world}"
                )
