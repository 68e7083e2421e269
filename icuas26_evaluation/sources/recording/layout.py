"""The names and message types that the writer and the reader share."""

from datetime import datetime
from functools import cache
from math import isfinite, isnan, nan
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from icuas26_evaluation.edges.samples import POSE, SAMPLE_WIDTH, STRANGER, Batch, Notice, Report, SampleKind, Tick

FORMAT = "2"
METADATA = "icuas26_evaluation"
WORLD_PREFIX = "world/"
TICKS, EVENTS, POSITIONS = "/referee/ticks", "/referee/events", "/referee/positions"
LINKS, LIFTS = "/referee/links", "/referee/lifts"
NANO = 10**9
TYPES = {
    TICKS: "icuas26_evaluation_interfaces/msg/Tick",
    EVENTS: "std_msgs/msg/String",
    POSITIONS: "geometry_msgs/msg/PoseArray",
    LINKS: "std_msgs/msg/UInt8MultiArray",
    LIFTS: "std_msgs/msg/Float32MultiArray",
}
_TICK_OF_FORMAT_1 = """
float64 time
float64 batch_time
bool fresh
bool mission_done
float64[] samples
int64[] report_ids
float64[] report_positions
"""
# interfaces/msg/Tick.msg, which an install without ROS does not have. A test holds the two equal.
_TICK_DEFINITIONS = {"1": _TICK_OF_FORMAT_1, "2": _TICK_OF_FORMAT_1 + "uint8[] notices"}
READABLE_FORMATS = tuple(_TICK_DEFINITIONS)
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
def typestore(version: str = FORMAT) -> Typestore:
    """The message types of one format."""
    definitions = _STANDARD_DEFINITIONS | {TYPES[TICKS]: _TICK_DEFINITIONS[version]}
    store = get_typestore(Stores.EMPTY)
    store.register({name: get_types_from_msg(text, name)[name] for name, text in definitions.items()})
    return store


def first_stamp(started_at: str | None) -> int:
    """The nanoseconds from which a recording's stamps count."""
    return max(int(datetime.fromisoformat(str(started_at)).timestamp()), 0) * NANO


def make(message_type: str, *values: Any) -> Any:
    """A message with these fields, in their order."""
    return typestore().types[message_type](*values)


def tick_message(tick: Tick) -> Any:
    """The tick as a message of the present format."""
    batch = tick.batch or Batch(nan, np.empty(0))
    ids = np.array([report.marker_id for report in tick.reports], dtype=np.int64)
    positions = np.array([report.position for report in tick.reports], dtype=np.float64).ravel()
    flags = batch.fresh, tick.mission_done
    notices = np.array(tick.notices, dtype=np.uint8)
    return make(TYPES[TICKS], tick.time, batch.time, *flags, batch.samples.ravel(), ids, positions, notices)


def tick_of(message: Any) -> Tick:
    """The tick in a message of any format. Raises ValueError for one that no referee wrote."""
    if hasattr(message, "notices"):
        samples = message.samples.reshape(-1, SAMPLE_WIDTH)
        notices = tuple(map(Notice, message.notices.tolist()))
    else:  # format 1 has no orientations either
        samples = np.full((len(message.samples) // 6, SAMPLE_WIDTH), nan)
        samples[:, :6] = message.samples.reshape(-1, 6)
        notices = ()
    if not isfinite(message.time):
        raise ValueError("a tick has no time")
    places = map(tuple, message.report_positions.reshape(-1, 3).tolist())
    reports = tuple(Report(*each) for each in zip(message.report_ids.tolist(), places, strict=True))
    batch = None if isnan(message.batch_time) else Batch(message.batch_time, samples, bool(message.fresh))
    return Tick(message.time, batch, reports, bool(message.mission_done), notices)


def check_samples(ticks: list[Tick], uavs: int) -> None:
    """Raises ValueError if they hold a sample that no referee wrote."""
    batches = [tick.batch.samples for tick in ticks if tick.batch]
    times, kinds, agents = np.concatenate([np.empty((0, SAMPLE_WIDTH)), *batches])[:, :3].T
    known_agent = (agents < uavs + (kinds == POSE)) | ((kinds == STRANGER) & np.isfinite(agents))
    if not (np.isfinite(times) & (kinds >= 0) & (kinds < len(SampleKind)) & (agents >= 0) & known_agent).all():
        raise ValueError("a tick is malformed")
