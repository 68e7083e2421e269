"""From a bag's messages to rows of numbers. Messages that are laid out alike are read at once."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import nan
from typing import NamedTuple, TypeVar

import numpy as np
import zstandard

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.sources.bags.messages import Messages
from icuas26_evaluation.sources.bags.storage import ZSTD_MAGIC
from icuas26_evaluation.sources.bags.topics import Topic, Topics
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.frames import TREE_ROLES
from icuas26_evaluation.sources.ros.topics import MISSION_DONE, Role
from icuas26_evaluation.sources.ticker import ROW, Rows

UNDECODABLE = 0
"""The topic number of a message that shows only that the recorder was alive."""
DELAY = 3
"""Where in a report's or a flag's values the seconds since it was published are. NaN if unknown."""

_MAX_MESSAGE_START = 65536  # the fields that we read lie within it
_SMALLEST_STACK = 8
_MOST_LAYOUTS = 256  # of one topic and size in a block; the rest are read singly, so that time stays linear
_Read = TypeVar("_Read")


class _Framed(NamedTuple):
    """Messages with the same frames in them."""

    topic: Topic
    role: Role
    indices: Ints
    transforms: list[wire.Transform]


class _Bodies(NamedTuple):
    """Poses, each with the index of its message and the number of its body's topic."""

    indices: Ints
    topics: Ints
    values: Floats


def decode(messages: Messages, topics: Topics, origin: int) -> Rows:
    """A row for each message, or for each body in it, with its time from `origin`. Counts them in `topics` too."""
    rows = np.zeros(len(messages.topics), ROW)
    rows["time"], rows["topic"] = (messages.received - origin) / 1e9, messages.topics
    rows["values"][:, 3:] = nan
    messages = _expanded(messages, topics)
    framed: list[_Framed] = []
    with np.errstate(all="ignore"):  # a message may hold any bits
        for topic, role, indices in _by_topic_and_size(messages, topics):
            if role.read:
                for alike, values in _read(role.read, messages, indices, topic, rows):
                    rows["values"][alike] = _side_by_side(values, len(alike))
            elif role.read_frames:
                framed += [
                    _Framed(topic, role, *each) for each in _read(role.read_frames, messages, indices, topic, rows)
                ]
            else:
                _read_announcements(messages, indices, topic, rows)
        return _with_bodies(rows, _bodies(framed, messages, topics)) if framed else rows


def _expanded(messages: Messages, topics: Topics) -> Messages:
    """rosbag2 can compress each message by itself."""
    present = np.flatnonzero(np.bincount(messages.topics)).tolist()
    needed = np.isin(messages.topics, [number for number in present if topics.numbered[number - 1].needs_data])
    indices = np.flatnonzero(needed & (messages.stops > messages.starts))
    if ZSTD_MAGIC[0] not in np.frombuffer(messages.data, np.uint8)[messages.starts[indices]]:
        return messages
    decompressor, payloads = zstandard.ZstdDecompressor(), [b""] * len(needed)
    for index in indices.tolist():
        data = messages.payload(index)
        with suppress(zstandard.ZstdError):
            payloads[index] = (
                decompressor.stream_reader(data).read(_MAX_MESSAGE_START) if data[:4] == ZSTD_MAGIC else data
            )
    return messages.with_payloads(payloads)


def _by_topic_and_size(messages: Messages, topics: Topics) -> Iterator[tuple[Topic, Role, Ints]]:
    """The messages that need to be read."""
    keys = messages.topics << 32 | (messages.stops - messages.starts)
    order = np.argsort(keys, kind="stable")
    for indices in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        topic = topics.numbered[messages.topics[indices[0]] - 1]
        topic.messages += len(indices)
        if topic.role and topic.needs_data:
            yield topic, topic.role, indices


def _read(
    reader: Callable[[wire.Data], _Read], messages: Messages, indices: Ints, topic: Topic, rows: Rows
) -> Iterator[tuple[Ints, _Read]]:
    """What `reader` gives for messages of one size, by layout. Those that it refuses are marked in `rows`."""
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
            _mark_undecodable(alike, topic, rows)
        else:
            yield alike, result


def _read_announcements(messages: Messages, indices: Ints, topic: Topic, rows: Rows) -> None:
    for index in indices.tolist():
        data, received, published = messages.payload(index), messages.received[index], messages.published[index]
        try:
            marker_id, xyz = (0, (wire.flag(data), 0, 0)) if topic.role is MISSION_DONE else wire.target_info(data)
        except struct.error:
            _mark_undecodable(np.array([index]), topic, rows)
            continue
        # Humble's recorder writes its own time for the publisher's.
        delay = (received - published) / 1e9 if published not in (0, received) else nan
        rows["marker"][index], rows["values"][index, : DELAY + 1] = marker_id, (*xyz, delay)


def _mark_undecodable(indices: Ints, topic: Topic, rows: Rows) -> None:
    topic.undecodable += len(indices)
    rows["topic"][indices] = UNDECODABLE


def _side_by_side(columns: wire.Values, count: int) -> Floats:
    table = np.empty((len(columns), count))
    for at, column in enumerate(columns):
        table[at] = column
    return table.T


def _bodies(framed: list[_Framed], messages: Messages, topics: Topics) -> list[_Bodies]:
    """All at once, unless a body hangs from a frame that moves meanwhile."""
    tree = topics.frames
    framed.sort(key=lambda each: int(each.indices[0]))
    of_tree = [each for each in framed if each.role in TREE_ROLES]
    moving = {frame for each in of_tree for frame in tree.changed_by(each.transforms)}
    poses = [(each, pose) for each in framed for pose in tree.bodies(each.role, each.transforms, each.topic.owner)]
    if any(moving.intersection(pose.through) for _, pose in poses):
        return _bodies_one_by_one(framed, messages, topics)
    for each in sorted(of_tree, key=lambda each: int(each.indices[-1])):
        tree.read(each.role, messages.payload(each.indices[-1]))
    found = []
    for (topic, _, indices, _), pose in poses:
        body = topics.body(topic, pose)
        body.messages += len(indices)
        found.append(_Bodies(indices, np.full(len(indices), body.number), _side_by_side(pose.values, len(indices))))
    return found


def _bodies_one_by_one(framed: list[_Framed], messages: Messages, topics: Topics) -> list[_Bodies]:
    kinds = {index: each for each in framed for index in each.indices.tolist()}
    found = []
    for index, (topic, role, *_) in sorted(kinds.items()):
        for pose in topics.frames.read(role, messages.payload(index), topic.owner):
            body = topics.body(topic, pose)
            body.messages += 1
            found.append((index, body.number, pose.values))
    return [_Bodies(*map(np.array, zip(*found, strict=True)))] if found else []


def _with_bodies(rows: Rows, bodies: list[_Bodies]) -> Rows:
    """A message's bodies take its place."""
    if not bodies:
        return rows
    indices, topics, values = map(np.concatenate, zip(*bodies, strict=True))
    counts = np.bincount(indices, minlength=len(rows))
    repeats, order = np.maximum(counts, 1), np.argsort(indices, kind="stable")
    places = np.empty_like(order)
    places[order] = np.flatnonzero(np.repeat(counts, repeats))
    rows = np.repeat(rows, repeats)
    rows["topic"][places], rows["values"][places] = topics, values
    return rows
