"""Writing a recording."""

import gzip
import json
from datetime import datetime
from typing import IO

from mcap.writer import Writer

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.record.codec import encode
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.json_log import event_json
from icuas26_evaluation.sources.recording import layout
from icuas26_evaluation.sources.recording.layout import EVENTS, POSITIONS, TICKS, TYPES, make
from icuas26_evaluation.world.files import WorldFiles

_NANO = 10**9


class RecordingWriter:
    def __init__(self, stream: IO[bytes], header: Header, files: WorldFiles) -> None:
        self._store = layout.typestore()
        self._start = max(int(datetime.fromisoformat(str(header.started_at)).timestamp()), 0) * _NANO
        self._first_tick: float | None = None
        self._stamp = self._start
        self._level = make("geometry_msgs/msg/Quaternion", 0.0, 0.0, 0.0, 1.0)
        self._mcap = Writer(stream)
        self._mcap.start(profile="ros2")
        self._mcap.add_metadata(layout.METADATA, {"format": layout.FORMAT, "run": json.dumps(encode(header))})
        for role, file in files.files.items():
            self._mcap.add_attachment(
                0,
                self._start,
                f"{layout.WORLD_PREFIX}{role}.gz",
                "application/gzip",
                gzip.compress(file.data, 3, mtime=0),
            )
        self._channels = {topic: self._register(topic, message_type) for topic, message_type in TYPES.items()}

    def add_tick(self, tick: Tick, positions: list[Point]) -> None:
        """`positions` are for viewers such as Foxglove; judging needs only the tick."""
        if self._first_tick is None:
            self._first_tick = tick.time
        self._stamp = self._start + round((tick.time - self._first_tick) * _NANO)
        self._add(TICKS, layout.tick_message(tick))
        header = make("std_msgs/msg/Header", make("builtin_interfaces/msg/Time", *divmod(self._stamp, _NANO)), "world")
        points = [make("geometry_msgs/msg/Point", *position) for position in positions]
        poses = [make("geometry_msgs/msg/Pose", point, self._level) for point in points]
        self._add(POSITIONS, make(TYPES[POSITIONS], header, poses))

    def add_event(self, event: Event) -> None:
        self._add(EVENTS, make(TYPES[EVENTS], event_json(event)))

    def flush(self) -> None:
        self._mcap.flush()

    def finish(self) -> None:
        self._mcap.finish()

    def _register(self, topic: str, message_type: str) -> int:
        definition, _ = self._store.generate_msgdef(message_type, ros_version=2)
        schema = self._mcap.register_schema(message_type, "ros2msg", definition.encode())
        return self._mcap.register_channel(topic, "cdr", schema, {"offered_qos_profiles": ""})

    def _add(self, topic: str, message: object) -> None:
        data = bytes(self._store.serialize_cdr(message, TYPES[topic]))
        self._mcap.add_message(self._channels[topic], self._stamp, data, self._stamp)
