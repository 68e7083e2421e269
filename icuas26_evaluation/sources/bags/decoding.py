"""From a bag's messages to rows of numbers. Messages with one layout are read at once."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import nan
from typing import NamedTuple, TypeVar

import numpy as np
import zstandard

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.edges.samples import Values
from icuas26_evaluation.sources.bags.messages import MessageBlock
from icuas26_evaluation.sources.bags.storage import ZSTD_MAGIC
from icuas26_evaluation.sources.bags.topics import UNDECODABLE, BagTopic, TopicIndex
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.frames import TREE_ROLES, WORLD
from icuas26_evaluation.sources.ros.topics import (
    FLIGHT_ID,
    FRAMED_POSES,
    MISSION_DONE,
    STATIC_TRANSFORMS,
    UAV_POSES,
    Role,
)
from icuas26_evaluation.sources.ticker import ROW, Rows

DELAY = 3
"""Which of a report's or a flag's values holds the seconds since it was published, or NaN."""

_MAX_MESSAGE_START = 65536  # the fields that we read lie within it
_SMALLEST_STACK = 8
_MOST_LAYOUTS = 256  # per topic, size and block; the rest are read singly, to keep time linear
_Read = TypeVar("_Read")


class _FramedMessages(NamedTuple):
    """Messages with the same frames in them."""

    topic: BagTopic
    role: Role
    indices: Ints
    transforms: list[wire.Transform]


class _BodyPoses(NamedTuple):
    """Poses, each with the index of its message and the number of its body's topic."""

    indices: Ints
    topics: Ints
    values: Floats


def decode(messages: MessageBlock, topics: TopicIndex, origin: int) -> Rows:
    """A row for each message, or for each body in it. Times count from `origin`, in nanoseconds."""
    rows = np.zeros(len(messages.topics), ROW)
    rows["time"] = (messages.received - origin) / 1e9
    rows["topic"] = rows["recorded_topic"] = messages.topics
    rows["values"][:, 3:] = nan  # no orientation
    messages = _decompressed(messages, topics)
    framed: list[_FramedMessages] = []
    with np.errstate(all="ignore"):  # a message may hold any bits
        for topic, role, indices in _by_topic_and_size(messages, topics):
            if role is UAV_POSES:
                for alike, transforms in _read(wire.framed_pose, messages, indices, rows):
                    if transforms[0].parent in (WORLD, ""):
                        rows["values"][alike] = _side_by_side(transforms[0].pose, len(alike))
                    else:
                        framed.append(_FramedMessages(topic, FRAMED_POSES, alike, transforms))
            elif role.read:
                for alike, values in _read(role.read, messages, indices, rows):
                    rows["values"][alike] = _side_by_side(values, len(alike))
            elif role.read_frames:
                for alike, transforms in _read(role.read_frames, messages, indices, rows):
                    framed.append(_FramedMessages(topic, role, alike, transforms))
            elif role is FLIGHT_ID:
                for index, text in _read_singly(wire.text, messages, indices, rows):
                    rows["topic"][index] = topics.flight(topic, text).number
            elif role is MISSION_DONE:
                for index, flag in _read_singly(wire.flag, messages, indices, rows):
                    rows["values"][index, : DELAY + 1] = flag, 0, 0, messages.delay(index)
            else:
                for index, report in _read_singly(wire.target_info, messages, indices, rows):
                    rows["marker_id"][index], position = report
                    rows["values"][index, : DELAY + 1] = *position, messages.delay(index)
        return _with_bodies(rows, _bodies(framed, messages, topics))


def _decompressed(messages: MessageBlock, topics: TopicIndex) -> MessageBlock:
    """rosbag2 can compress each message by itself."""
    present = np.flatnonzero(np.bincount(messages.topics)).tolist()
    needed = np.isin(messages.topics, [number for number in present if topics[number].needs_data])
    indices = np.flatnonzero(needed & (messages.stops > messages.starts))
    if ZSTD_MAGIC[0] not in np.frombuffer(messages.data, np.uint8)[messages.starts[indices]]:
        return messages
    decompressor, payloads = zstandard.ZstdDecompressor(), [b""] * len(needed)
    for index in indices.tolist():
        data = messages.payload(index)
        with suppress(zstandard.ZstdError):
            if data.startswith(ZSTD_MAGIC):
                data = decompressor.stream_reader(data).read(_MAX_MESSAGE_START)
            payloads[index] = data
    return messages.with_payloads(payloads)


def _by_topic_and_size(
    messages: MessageBlock, topics: TopicIndex
) -> Iterator[tuple[BagTopic, Role, Ints]]:
    """The messages that need to be read."""
    keys = messages.topics << 32 | (messages.stops - messages.starts)
    order = np.argsort(keys, kind="stable")
    for indices in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        topic = topics[messages.topics[indices[0]]]
        if topic.role and topic.needs_data:
            yield topic, topic.role, indices


def _read(
    reader: Callable[[wire.Data], _Read], messages: MessageBlock, indices: Ints, rows: Rows
) -> Iterator[tuple[Ints, _Read]]:
    """What `reader` gives for each layout. Messages that it refuses are marked in `rows`."""
    size, layouts = int(messages.stops[indices[0]] - messages.starts[indices[0]]), 0
    while len(indices):
        layouts += 1
        at_once = size and len(indices) >= _SMALLEST_STACK and layouts <= _MOST_LAYOUTS
        data = messages.stack(indices, size) if at_once else messages.payload(indices[0])
        try:
            result = reader(data)
        except struct.error:
            result = None
        if isinstance(data, wire.Stack):
            alike, indices = indices[data.alike], indices[~data.alike]
            if result is not None and len(indices):
                result = reader(messages.stack(alike, size))
        else:
            alike, indices = indices[:1], indices[1:]
        if result is None:
            rows["topic"][alike] = UNDECODABLE
        else:
            yield alike, result


def _read_singly(
    reader: Callable[[bytes], _Read], messages: MessageBlock, indices: Ints, rows: Rows
) -> Iterator[tuple[int, _Read]]:
    """As `_read`, for messages that are rare."""
    for index in indices.tolist():
        data = messages.payload(index)
        try:
            yield index, reader(data)
        except struct.error:
            rows["topic"][index] = UNDECODABLE


def _side_by_side(columns: Values, count: int) -> Floats:
    table = np.empty((len(columns), count))
    for index, column in enumerate(columns):
        table[index] = column
    return table.T


def _bodies(
    framed: list[_FramedMessages], messages: MessageBlock, topics: TopicIndex
) -> list[_BodyPoses]:
    """All at once, unless a body hangs from a frame that moves meanwhile."""
    tree = topics.frames
    framed.sort(key=lambda group: int(group.indices[0]))
    of_tree = [group for group in framed if group.role in TREE_ROLES]
    for group in of_tree:  # a static transform also holds for the messages before it
        is_new = not any(tree.has_parent(transform.child) for transform in group.transforms)
        if is_new and group.role is STATIC_TRANSFORMS:
            tree.read(group.role, messages.payload(group.indices[0]))
    moving = {frame for group in of_tree for frame in tree.changed_by(group.transforms)}
    poses = [
        (group, pose)
        for group in framed
        for pose in tree.bodies(group.role, group.transforms, group.topic.owner)
    ]
    if any(moving.intersection(pose.through) for _, pose in poses):
        return _bodies_one_by_one(framed, messages, topics)
    for group in sorted(of_tree, key=lambda group: int(group.indices[-1])):
        tree.read(group.role, messages.payload(group.indices[-1]))
    found = []
    for group, pose in poses:
        count = len(group.indices)
        numbers = np.full(count, topics.body(group.topic, pose).number)
        found.append(_BodyPoses(group.indices, numbers, _side_by_side(pose.values, count)))
    return found


def _bodies_one_by_one(
    framed: list[_FramedMessages], messages: MessageBlock, topics: TopicIndex
) -> list[_BodyPoses]:
    group_of = {index: group for group in framed for index in group.indices.tolist()}
    found = [
        (index, topics.body(group.topic, pose).number, pose.values)
        for index, group in sorted(group_of.items())
        for pose in topics.frames.read(group.role, messages.payload(index), group.topic.owner)
    ]
    return [_BodyPoses(*map(np.array, zip(*found, strict=True)))] if found else []


def _with_bodies(rows: Rows, bodies: list[_BodyPoses]) -> Rows:
    """A message's bodies take its place."""
    if not bodies:
        return rows
    indices, topics, values = map(np.concatenate, zip(*bodies, strict=True))
    counts = np.bincount(indices, minlength=len(rows))
    repeats, order = np.maximum(counts, 1), np.argsort(indices, kind="stable")
    places = np.empty_like(order)
    places[order] = np.flatnonzero(np.repeat(counts, repeats))
    expanded = np.repeat(rows, repeats)
    expanded["topic"][places], expanded["values"][places] = topics, values
    expanded["recorded_topic"] = 0
    expanded["recorded_topic"][np.cumsum(repeats) - repeats] = rows["recorded_topic"]
    return expanded
