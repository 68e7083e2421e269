"""Reading a recording, whole or cut at any byte."""

import gzip
import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from io import BytesIO
from itertools import islice, takewhile
from math import inf
from pathlib import Path
from typing import Any

from mcap.records import Attachment, Channel, Metadata
from rosbags.serde import SerdeError

from icuas26_evaluation.common.codec import decode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header, Origin
from icuas26_evaluation.settings.layers import stored
from icuas26_evaluation.sources.mcap_stream import McapStream, MessageRun, is_mcap
from icuas26_evaluation.sources.recording import layout
from icuas26_evaluation.sources.recording.frames import FrameDecoder, Frames
from icuas26_evaluation.sources.recording.scenery import SITE, Scenery
from icuas26_evaluation.world.files import WorldFiles, max_bytes
from icuas26_evaluation.world.world_file import WorldFile

_TICKS_AT_ONCE = 128
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, AssertionError, struct.error, SerdeError)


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
        head = takewhile(lambda record: isinstance(record, (Metadata, Attachment)), self._stream)
        first, attachments = next(head, None), {each.name: each.data for each in head if isinstance(each, Attachment)}
        if not isinstance(first, Metadata) or not _is_ours(first):
            raise InputError(f"{path}: not a recording of this referee")
        if (version := first.metadata.get("format", "")) not in layout.READABLE_FORMATS:
            raise InputError(f"{path}: has format {version[:20]}, and this release reads up to {layout.FORMAT}")
        self._format, self._attachments = version, attachments
        try:
            self.header = decode(Header, json.loads(first.metadata["run"]), "run")
            self.settings = stored(self.header.settings, path)
            self.scoring = self.header.scoring
            started_at = datetime.fromisoformat(str(self.header.started_at)).isoformat()
            self.origin = Origin(
                path.name,
                str(self.header.flight),
                started_at,
                choices=self.header.choices,
                flight_file=self.header.source_file,
            )
            self.world_files = self._embedded_world(attachments)
        except (*_MALFORMED, OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: the recording's header is damaged ({error!r})") from error

    @property
    def progress(self) -> float:
        """The share of the file that has been read."""
        return self._stream.bytes_read / self._stream.size

    @property
    def notes(self) -> list[str]:
        """What a verdict should say about the file, as far as it has been read."""
        extent = f"its first {self._seconds_read:.1f} s were read" if self._seconds_read else "the run may have gone on"
        return [*self.header.notes, *([] if self._stream.whole else [f"The recording was not closed; {extent}."])]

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
        store = layout.typestore(self._format)
        self.events = []
        for topic, data in self._messages():
            if topic == layout.TICKS:
                yield layout.tick_of(store.deserialize_cdr(data, layout.TYPES[topic]))
            elif topic == layout.EVENTS:
                message: Any = store.deserialize_cdr(data, layout.TYPES[topic])
                self.events.append(decode(Event, json.loads(message.data), "event"))

    def footage(self) -> tuple[Scenery, Frames] | None:
        """What the referee saw. None in format 1, which does not hold it."""
        if SITE not in self._attachments:
            return None
        with self._naming_damage():
            scenery, start = Scenery.from_attachments(self._attachments), layout.first_stamp(self.header.started_at)
            decoder = FrameDecoder(start, self.settings.num_robots + 1, (*scenery.site.base.centre, 0.0))
            for topic, data in self._messages():
                decoder.add(topic, data)
            return scenery, decoder.frames()

    def _messages(self) -> Iterator[tuple[str, bytes]]:
        topics: dict[int, str] = {}
        for record in self._stream:
            if isinstance(record, MessageRun):
                for channel, data in record:
                    yield topics[channel], data
            elif isinstance(record, Channel):
                if record.topic not in layout.TYPES:
                    raise ValueError("a topic is unknown")
                topics[record.id] = record.topic

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (*_MALFORMED, gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.path}: damaged near byte {self._stream.bytes_read:,} ({error!r})") from error

    def _embedded_world(self, attachments: dict[str, bytes]) -> WorldFiles:
        files = WorldFiles(self.header.world, {}, recorded=True)
        for role, listed in self.header.world_files.items():
            packed = attachments.get(f"{layout.WORLD_PREFIX}{role}.gz")
            if packed is None:
                raise InputError(f"{self.path}: cut short before its first tick; the world's {role} is missing")
            data = gzip.GzipFile(fileobj=BytesIO(packed)).read(max_bytes(role))
            files.add(role, WorldFile(f"{self.path}/{listed.file}", data))
        self.check_world(files)
        return files

    def check_world(self, files: WorldFiles) -> None:
        """Raises InputError unless these are the files that the run was flown with."""
        recorded, given = {role: each.sha256 for role, each in self.header.world_files.items()}, files.hashes()
        # A recording of format 1 holds neither the AGV's route nor further models and meshes.
        essential = [role for role in given if role != "agv_route" and ":" not in role]
        for role in sorted({*recorded, *essential}):
            if recorded.get(role) != given.get(role):
                which = files.files[role].path if role in given else f"it has no {role} file"
                raise InputError(
                    f"{self.path}: the world {files.name} does not match the recording's hashes ({which}); "
                    f"the recording holds its own copy of {self.header.world}"
                )
