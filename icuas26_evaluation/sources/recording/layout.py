"""The names and message types that the writer and the reader share."""

from datetime import datetime
from functools import cache
from itertools import starmap
from math import isfinite, isnan, nan
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.samples import (
    INTRUSION,
    POSE,
    SAMPLE_WIDTH,
    STRANGER,
    Batch,
    Column,
    Notice,
    Report,
    SampleKind,
    Tick,
)

FORMAT = "2"
METADATA = "icuas26_evaluation"
WORLD_PREFIX = "world/"
TICKS, EVENTS, POSITIONS = "/referee/ticks", "/referee/events", "/referee/positions"
LINKS, ANCHOR_OFFSETS = "/referee/links", "/referee/lifts"
NOTES = "/referee/notes"
NANO = 10**9
TYPES = {
    TICKS: "icuas26_evaluation_interfaces/msg/Tick",
    EVENTS: "std_msgs/msg/String",
    NOTES: "std_msgs/msg/String",
    POSITIONS: "geometry_msgs/msg/PoseArray",
    LINKS: "std_msgs/msg/UInt8MultiArray",
    ANCHOR_OFFSETS: "std_msgs/msg/Float32MultiArray",
}
# interfaces/msg/Tick.msg, which an install without ROS does not have. A test holds the two equal.
TICK_DEFINITION = """
float64 time
float64 batch_time
bool fresh
bool mission_done
float64[] samples
int64[] report_ids
float64[] report_positions
uint8[] notices"""
# rosbags takes ten times as long to load all of Humble's types. A test holds these equal to them.
_STANDARD_DEFINITIONS = {
    "builtin_interfaces/msg/Time": "int32 sec\nuint32 nanosec",
    "geometry_msgs/msg/Point": "float64 x\nfloat64 y\nfloat64 z",
    "geometry_msgs/msg/Quaternion": "float64 x\nfloat64 y\nfloat64 z\nfloat64 w",
    "geometry_msgs/msg/Pose": "Point position\nQuaternion orientation",
    "geometry_msgs/msg/PoseArray": "std_msgs/Header header\nPose[] poses",
    "std_msgs/msg/Header": "builtin_interfaces/Time stamp\nstring frame_id",
    "std_msgs/msg/String": "string data",
    "std_msgs/msg/MultiArrayDimension": "string label\nuint32 size\nuint32 stride",
    "std_msgs/msg/MultiArrayLayout": "MultiArrayDimension[] dim\nuint32 data_offset",
    "std_msgs/msg/UInt8MultiArray": "MultiArrayLayout layout\nuint8[] data",
    "std_msgs/msg/Float32MultiArray": "MultiArrayLayout layout\nfloat32[] data",
}


@cache
def typestore(tick_definition: str = TICK_DEFINITION) -> Typestore:
    """A recording's message types."""
    definitions = _STANDARD_DEFINITIONS | {TYPES[TICKS]: tick_definition}
    store = get_typestore(Stores.EMPTY)
    types = {name: get_types_from_msg(text, name)[name] for name, text in definitions.items()}
    store.register(types)
    return store


def first_stamp(started_at: str | None) -> int:
    """The nanoseconds from which a recording's stamps count."""
    return max(int(datetime.fromisoformat(str(started_at)).timestamp()), 0) * NANO


def write_tick(tick: Tick) -> bytes:
    """The tick as CDR."""
    batch = tick.batch or Batch(nan, np.empty(0))
    return serialized(
        TICKS,
        time=tick.time,
        batch_time=batch.time,
        fresh=batch.fresh,
        mission_done=tick.mission_done,
        samples=batch.samples.ravel(),
        report_ids=np.array([report.marker_id for report in tick.reports], np.int64),
        report_positions=np.array([report.position for report in tick.reports], float).ravel(),
        notices=np.array(tick.notices, np.uint8),
    )


def serialized(topic: str, **fields: Any) -> bytes:
    """The CDR of the topic's message with these fields."""
    store, message_type = typestore(), TYPES[topic]
    return bytes(store.serialize_cdr(store.types[message_type](**fields), message_type))


def deserialized(topic: str, data: bytes) -> Any:
    return typestore().deserialize_cdr(data, TYPES[topic])


def read_tick(data: bytes) -> Tick:
    """The reverse of `write_tick`. Raises ValueError for a tick that no referee wrote."""
    message = deserialized(TICKS, data)
    notices = tuple(map(Notice, message.notices.tolist()))
    return tick_of(message, message.samples.reshape(-1, SAMPLE_WIDTH), notices)


def tick_of(message: Any, samples: Floats, notices: tuple[Notice, ...]) -> Tick:
    """The tick with these samples and notices, and the message's other fields."""
    if not isfinite(message.time):
        raise ValueError("a tick has no time")
    positions = map(tuple, message.report_positions.reshape(-1, 3).tolist())
    reports = tuple(starmap(Report, zip(message.report_ids.tolist(), positions, strict=True)))
    answered = not isnan(message.batch_time)
    batch = Batch(message.batch_time, samples, bool(message.fresh)) if answered else None
    return Tick(message.time, batch, reports, bool(message.mission_done), notices)


def check_samples(ticks: list[Tick], uavs: int) -> None:
    """Raises ValueError if they hold a sample that no referee wrote."""
    batches = [tick.batch.samples for tick in ticks if tick.batch]
    samples = np.concatenate([np.empty((0, SAMPLE_WIDTH)), *batches])
    kinds, agents = samples[:, Column.KIND], samples[:, Column.AGENT]
    known_kind = (kinds >= 0) & (kinds < len(SampleKind))
    is_stranger = (kinds == STRANGER) & np.isfinite(agents)
    known_agent = (
        (agents >= 0) & (agents < uavs + np.isin(kinds, (POSE, INTRUSION)))
    ) | is_stranger
    if not (np.isfinite(samples[:, Column.ARRIVAL]) & known_kind & known_agent).all():
        raise ValueError("a tick is malformed")
