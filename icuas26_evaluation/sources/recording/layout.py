"""The names and message types that the writer and the reader share."""

from datetime import datetime
from functools import cache
from math import isfinite, isnan, nan
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from icuas26_evaluation.arrays import Floats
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


@cache
def typestore(version: str = FORMAT) -> Typestore:
    """The message types of one format."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg(_TICK_DEFINITIONS[version], TYPES[TICKS]))
    return store


def first_stamp(started_at: str | None) -> int:
    """The nanoseconds from which a recording's stamps count."""
    return max(int(datetime.fromisoformat(str(started_at)).timestamp()), 0) * NANO


def make(message_type: str, *values: Any) -> Any:
    return typestore().types[message_type](*values)


def tick_message(tick: Tick) -> Any:
    batch = tick.batch or Batch(nan, np.empty(0))
    ids = np.array([report.marker_id for report in tick.reports], dtype=np.int64)
    positions = np.array([report.position for report in tick.reports], dtype=np.float64).ravel()
    flags = batch.fresh, tick.mission_done
    notices = np.array(tick.notices, dtype=np.uint8)
    return make(TYPES[TICKS], tick.time, batch.time, *flags, batch.samples.ravel(), ids, positions, notices)


def tick_of(message: Any, uavs: int) -> Tick:
    """The tick in a message of any format. Raises ValueError for one that no referee wrote."""
    if hasattr(message, "notices"):
        samples = message.samples.reshape(-1, SAMPLE_WIDTH)
        notices = tuple(map(Notice, message.notices.tolist()))
    else:  # format 1 has no orientations either
        samples = np.full((len(message.samples) // 6, SAMPLE_WIDTH), nan)
        samples[:, :6] = message.samples.reshape(-1, 6)
        notices = ()
    if not (isfinite(message.time) and _are_possible(samples, uavs)):
        raise ValueError("a tick is malformed")
    places = map(tuple, message.report_positions.reshape(-1, 3).tolist())
    reports = tuple(Report(*each) for each in zip(message.report_ids.tolist(), places, strict=True))
    batch = None if isnan(message.batch_time) else Batch(message.batch_time, samples, bool(message.fresh))
    return Tick(message.time, batch, reports, bool(message.mission_done), notices)


def _are_possible(samples: Floats, uavs: int) -> bool:
    times, kinds, agents = samples[:, :3].T
    known_agent = (agents < uavs + (kinds == POSE)) | ((kinds == STRANGER) & np.isfinite(agents))
    return bool((np.isfinite(times) & (kinds >= 0) & (kinds < len(SampleKind)) & (agents >= 0) & known_agent).all())
