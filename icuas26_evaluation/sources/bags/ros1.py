"""The messages of a ROS 1 bag, converted to CDR, so that they are decoded like any others."""

import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag1 import Reader, ReaderError
from rosbags.typesys import Stores, get_typestore

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.sources.bags.messages import MessageBlock
from icuas26_evaluation.sources.bags.topics import TopicIndex

_MESSAGES_AT_ONCE = 512
_RENAMED = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}
# rosbags checks little, so damage shows as whatever it then trips over.
_DAMAGE = (AssertionError, LookupError, ValueError, RuntimeError, EOFError, OSError, struct.error)
_STORE = get_typestore(Stores.ROS2_HUMBLE)


def read_ros1(path: Path, index: TopicIndex) -> Iterator[MessageBlock]:
    """Adds the file's topics to `index`."""
    try:
        with Reader(path) as reader:
            topics = {
                connection.id: index.add(connection.topic, _type_of(connection), "cdr")
                for connection in reader.connections
            }
            messages = (
                (topics[connection.id].number, time, _as_cdr(connection, data))
                if topics[connection.id].needs_data
                else (topics[connection.id].number, time, b"")
                for connection, time, data in reader.messages()
            )
            while block := list(islice(messages, _MESSAGES_AT_ONCE)):
                yield MessageBlock.of(*zip(*block, strict=True))
    except (ReaderError, *_DAMAGE) as error:
        advice = "mend it with `rosbag reindex`"
        raise InputError(f"{path}: a ROS 1 bag that is cut or damaged; {advice}") from error


def _type_of(connection: Connection) -> str:
    return _RENAMED.get(connection.msgtype, connection.msgtype)


def _as_cdr(connection: Connection, data: bytes) -> bytes:
    """Empty, and so undecodable, if its fields are not those of the type in ROS 2."""
    try:
        return bytes(_STORE.ros1_to_cdr(data, _type_of(connection)))
    except _DAMAGE:
        return b""
