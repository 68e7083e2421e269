"""The names and message types that the writer and the reader share."""

from functools import cache
from math import isfinite, isnan, nan
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from icuas26_evaluation.edges.samples import IMAGE, POSE, Batch, Report, Tick

FORMAT = "1"
METADATA = "icuas26_evaluation"
WORLD_PREFIX = "world/"
TICKS, EVENTS, POSITIONS = "/referee/ticks", "/referee/events", "/referee/positions"
TYPES = {
    TICKS: "icuas26_evaluation_interfaces/msg/Tick",
    EVENTS: "std_msgs/msg/String",
    POSITIONS: "geometry_msgs/msg/PoseArray",
}
_TICK = """
float64 time
float64 batch_time
bool fresh
bool mission_done
float64[] samples
int64[] report_ids
float64[] report_positions
"""


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg(_TICK, TYPES[TICKS]))
    return store


def make(message_type: str, *values: Any) -> Any:
    return typestore().types[message_type](*values)


def tick_message(tick: Tick) -> Any:
    batch = tick.batch or Batch(nan, np.empty(0))
    ids = np.array([report.marker_id for report in tick.reports], dtype=np.int64)
    positions = np.array([report.position for report in tick.reports], dtype=np.float64).ravel()
    flags = batch.fresh, tick.mission_done
    return make(TYPES[TICKS], tick.time, batch.time, *flags, batch.samples.ravel(), ids, positions)


def tick_of(message: Any, uavs: int) -> Tick:
    """Raises ValueError for a tick that no referee wrote."""
    samples = message.samples.reshape(-1, 6)
    kinds, agents = samples[:, 1], samples[:, 2]
    possible = np.isfinite(samples[:, 0]) & (kinds >= 0) & (kinds <= IMAGE) & (agents >= 0)
    if not (isfinite(message.time) and (possible & (agents < uavs + (kinds == POSE))).all()):
        raise ValueError("a tick is malformed")
    places = map(tuple, message.report_positions.reshape(-1, 3).tolist())
    reports = tuple(Report(*each) for each in zip(message.report_ids.tolist(), places, strict=True))
    batch = None if isnan(message.batch_time) else Batch(message.batch_time, samples, bool(message.fresh))
    return Tick(message.time, batch, reports, bool(message.mission_done))
