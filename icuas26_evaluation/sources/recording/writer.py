"""Writing a recording."""

import gzip
import json
from typing import IO

from mcap.writer import Writer

from icuas26_evaluation.common.codec import encode
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.json_log import event_json
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.sources.recording import layout
from icuas26_evaluation.sources.recording.frames import FrameEncoder
from icuas26_evaluation.sources.recording.layout import EVENTS, NANO, NOTES, TICKS, TYPES
from icuas26_evaluation.sources.recording.scenery import Scenery
from icuas26_evaluation.world.files import WorldFiles

_MOST_WAITING = 1024


class RecordingWriter:
    """Messages wait and are encoded together, which is faster than between steps of judging."""

    def __init__(
        self, stream: IO[bytes], header: Header, files: WorldFiles, scenery: Scenery
    ) -> None:
        self._stamp = self._start = layout.first_stamp(header.started_at)
        self._first_tick: float | None = None
        self._frames = FrameEncoder(self._start, len(header.uavs) + 1)
        self._waiting: list[tuple[str, int, Tick | bytes]] = []
        self._mcap = Writer(stream)
        self._mcap.start(profile="ros2")
        metadata = {"format": layout.FORMAT, "run": json.dumps(encode(header))}
        self._mcap.add_metadata(layout.METADATA, metadata)
        world = {
            f"{layout.WORLD_PREFIX}{role}.gz": gzip.compress(file.data, 3, mtime=0)
            for role, file in files.files.items()
        }
        self.attach(world | scenery.attachments())
        self._channels = {topic: self._register(topic) for topic in TYPES}

    def attach(self, gzipped: dict[str, bytes]) -> None:
        for name, data in gzipped.items():
            self._mcap.add_attachment(0, self._start, name, "application/gzip", data)

    def add_tick(self, tick: Tick, judged: Situation | None) -> None:
        """Judging again needs only the tick. What was `judged` is for the report and viewers."""
        if self._first_tick is None:
            self._first_tick = tick.time
        self._stamp = self._start + round((tick.time - self._first_tick) * NANO)
        self._add(TICKS, tick)
        if judged and judged.time is not None:
            anchors, links = judged.links.anchors, judged.links.status
            for topic, data in self._frames.messages(judged.time, judged.positions, anchors, links):
                self._add(topic, data)

    def add_event(self, event: Event) -> None:
        """It gets the stamp of the latest tick."""
        self._add(EVENTS, layout.serialized(EVENTS, data=event_json(event)))

    def add_note(self, note: str) -> None:
        """One of the header's notes that was not known when the header was written."""
        self._add(NOTES, layout.serialized(NOTES, data=note))

    def flush(self) -> None:
        """Hand all that was added to the stream, so that a kill cannot lose it."""
        self._write_waiting()
        self._mcap.flush()

    def finish(self) -> None:
        """Write the rest, and the index."""
        self._write_waiting()
        self._mcap.finish()

    def _register(self, topic: str) -> int:
        definition, _ = layout.typestore().generate_msgdef(TYPES[topic], ros_version=2)
        schema = self._mcap.register_schema(TYPES[topic], "ros2msg", definition.encode())
        return self._mcap.register_channel(topic, "cdr", schema, {"offered_qos_profiles": ""})

    def _add(self, topic: str, content: Tick | bytes) -> None:
        self._waiting.append((topic, self._stamp, content))
        if len(self._waiting) >= _MOST_WAITING:
            self._write_waiting()

    def _write_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for topic, stamp, content in waiting:
            data = layout.write_tick(content) if isinstance(content, Tick) else content
            self._mcap.add_message(self._channels[topic], stamp, data, stamp)
