"""Writes bags of every kind, with the rosbags library's serializer and writer."""

import math
import shutil
import sqlite3
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import yaml
from rosbags import rosbag1
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

EPOCH_NS = 1_780_000_000 * 10**9
STATUS, TARGET_INFO = "crazyflie_interfaces/msg/Status", "icuas25_msgs/msg/TargetInfo"
STATUS_FIELDS = (
    "std_msgs/Header header\nuint16 supervisor_info\nfloat32 battery_voltage\n"
    "uint8 pm_state\nuint8 rssi"
)
NAMED_POSE = "motion_capture_tracking_interfaces/msg/NamedPose"
LEVEL = (0, 0, 0, 1)

STORE = get_typestore(Stores.ROS2_HUMBLE)
STORE.register(get_types_from_msg(STATUS_FIELDS, STATUS))
STORE.register(get_types_from_msg("int64 id\ngeometry_msgs/Point location", TARGET_INFO))
STORE.register(get_types_from_msg("string name\ngeometry_msgs/Pose pose", NAMED_POSE))
STORE.register(
    get_types_from_msg("std_msgs/Header header\nNamedPose[] poses", f"{NAMED_POSE}Array")
)


class Sent(NamedTuple):
    time: float
    topic: str
    message_type: str
    data: bytes


def _new(message_type, *fields):
    return STORE.types[message_type](*fields)


def _time(seconds):
    return _new("builtin_interfaces/msg/Time", *divmod(round(seconds * 1e9), 10**9))


def _header(frame="world", stamp=0):
    return _new("std_msgs/msg/Header", _time(stamp), frame)


def _point(position):
    return _new("geometry_msgs/msg/Point", *position)


def _pose(position, orientation=LEVEL):
    return _new(
        "geometry_msgs/msg/Pose",
        _point(position),
        _new("geometry_msgs/msg/Quaternion", *orientation),
    )


def _serialized(message, little_endian=True):
    return message.__msgtype__, bytes(
        STORE.serialize_cdr(message, message.__msgtype__, little_endian=little_endian)
    )


def pose(time, uav, position, frame="world", little_endian=True, orientation=LEVEL):
    message = _new("geometry_msgs/msg/PoseStamped", _header(frame), _pose(position, orientation))
    return Sent(time, f"/{uav}/pose", *_serialized(message, little_endian))


def named_poses(time, places, frame="world", little_endian=True):
    poses = [_new(NAMED_POSE, name, _pose(position)) for name, position in places.items()]
    return Sent(
        time,
        "/poses",
        *_serialized(_new(f"{NAMED_POSE}Array", _header(frame), poses), little_endian),
    )


def tf(time, *links, topic="/tf", little_endian=True):
    """Each link is a parent, a child, a position and perhaps an orientation."""

    def stamped(parent, child, position, orientation=LEVEL):
        parts = (
            _new("geometry_msgs/msg/Vector3", *position),
            _new("geometry_msgs/msg/Quaternion", *orientation),
        )
        transform = _new("geometry_msgs/msg/Transform", *parts)
        return _new("geometry_msgs/msg/TransformStamped", _header(parent), child, transform)

    message = _new("tf2_msgs/msg/TFMessage", [stamped(*link) for link in links])
    return Sent(time, topic, *_serialized(message, little_endian))


def odometry(time, uav, position, frame="world", child="base_link", little_endian=True):
    still = _new("geometry_msgs/msg/Vector3", 0, 0, 0)
    where = _new("geometry_msgs/msg/PoseWithCovariance", _pose(position), np.zeros(36))
    twist = _new(
        "geometry_msgs/msg/TwistWithCovariance",
        _new("geometry_msgs/msg/Twist", still, still),
        np.zeros(36),
    )
    message = _new("nav_msgs/msg/Odometry", _header(frame), child, where, twist)
    return Sent(time, f"/{uav}/odom", *_serialized(message, little_endian))


@lru_cache(maxsize=64)
def _battery_state(percentage, frame, little_endian, stamp):
    cells = np.zeros(0, np.float32)
    fields = (
        _header(frame, stamp),
        4.1,
        20,
        1,
        2,
        3,
        4,
        percentage,
        2,
        1,
        3,
        True,
        cells,
        cells,
        "",
        "",
    )
    return _serialized(_new("sensor_msgs/msg/BatteryState", *fields), little_endian)


def battery(time, uav, percentage, frame="", little_endian=True, stamp=0):
    return Sent(
        time, f"/{uav}/battery_status", *_battery_state(percentage, frame, little_endian, stamp)
    )


def status(time, uav, voltage, frame="world", little_endian=True, bits=16):
    message = _new(STATUS, _header(frame, 12), bits, voltage, 0, 40)
    return Sent(time, f"/{uav}/status", *_serialized(message, little_endian))


def clock(time, seconds, little_endian=True):
    return Sent(
        time, "/clock", *_serialized(_new("rosgraph_msgs/msg/Clock", _time(seconds)), little_endian)
    )


def image(time, uav, pixels=6000):
    fields = (_header(), 1, pixels, "mono8", 0, pixels, np.full(pixels, 13, np.uint8))
    return Sent(time, f"/{uav}/image", *_serialized(_new("sensor_msgs/msg/Image", *fields)))


def agv(time, position, little_endian=True):
    return Sent(time, "/AGV/pose", *_serialized(_point(position), little_endian))


def report(time, marker_id, position, little_endian=True):
    return Sent(
        time,
        "/target_found",
        *_serialized(_new(TARGET_INFO, marker_id, _point(position)), little_endian),
    )


def mission_done(time, done=True):
    return Sent(time, "/mission_done", *_serialized(_new("std_msgs/msg/Bool", done)))


def chatter(time, topic="/chatter"):
    return Sent(time, topic, *_serialized(_new("std_msgs/msg/String", "hello")))


def flight_id(time, text):
    return Sent(time, "/referee/flight", *_serialized(_new("std_msgs/msg/String", text)))


def flight(seconds, uavs=("cf_1", "cf_2"), centre=(0.0, 0.0), height=1.0, batteries_per_pose=5):
    """UAVs circle the AGV at `centre` slowly, one above the other. Poses come at 10 Hz."""
    for step in range(round(seconds * 10)):
        time = step / 10
        yield agv(time, (*centre, 0.5))
        for index, uav in enumerate(uavs):
            angle = time / 3 + 2 * math.pi * index / len(uavs)
            position = (
                centre[0] + 0.5 * math.cos(angle),
                centre[1] + 0.5 * math.sin(angle),
                height + index / 2,
            )
            yield pose(time + (1 + index) / 1000, uav, position)
        for reading in range(batteries_per_pose):
            for index, uav in enumerate(uavs):
                when = time + 0.01 + reading / 10 / batteries_per_pose + index / 1000
                yield battery(when, uav, 90 - 60 * time / seconds)


def write_bag(folder, messages, storage="db3", compression="none", latched=False):
    """In the order given. `compression` is none, file, message or, for MCAP, storage."""
    writer = Writer(
        folder,
        version=8,
        storage_plugin=StoragePlugin.SQLITE3 if storage == "db3" else StoragePlugin.MCAP,
    )
    writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    connections, never = {}, QosTime(0, 0)
    durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    delivery = QosHistory.KEEP_LAST, 10, QosReliability.RELIABLE, durability
    qos = Qos(*delivery, never, never, QosLiveliness.AUTOMATIC, never, False)
    with writer:
        for time, topic, message_type, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, message_type, typestore=STORE, offered_qos_profiles=[qos]
                )
            writer.write(connections[topic], EPOCH_NS + round(time * 1e9), data)
    return folder


def write_ros1_bag(path, messages, compression=None):
    connections, writer = {}, rosbag1.Writer(path)
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        for time, topic, message_type, data in sorted(messages, key=lambda sent: sent.time):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message_type, typestore=STORE)
            converted = STORE.cdr_to_ros1(data, message_type)
            writer.write(connections[topic], EPOCH_NS + round(time * 1e9), converted)
    return path


def write_split_bag(folder, messages, parts, storage="db3", compression="none"):
    """As rosbag2 names the files: NAME_0, NAME_1 and so on."""
    messages = list(messages)
    size = math.ceil(len(messages) / parts)
    folder.mkdir()
    names = []
    for part in range(parts):
        single = write_bag(
            folder / f"{folder.name}_{part}", messages[part * size :][:size], storage, compression
        )
        metadata = yaml.safe_load((single / "metadata.yaml").read_text())
        names.append(storage_file(single).name)
        storage_file(single).rename(folder / names[-1])
        shutil.rmtree(single)
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = names
    (folder / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    return folder


def storage_file(folder):
    (file,) = (path for path in folder.iterdir() if path.name != "metadata.yaml")
    return file


def drop_definitions(db3):
    """Humble's db3 files have no such table."""
    with closing(sqlite3.connect(db3)) as database:
        database.execute("DROP TABLE message_definitions")


def rows(samples):
    """Samples as lists that compare with ==: a row with no orientation ends after z."""
    return [row[:6] if all(map(math.isnan, row[6:])) else row for row in samples.tolist()]


def heard(ticks):
    """Ticks as plain values that compare with ==."""
    return [
        (
            tick.time,
            tick.batch.time,
            tick.batch.fresh,
            rows(tick.batch.samples),
            tick.reports,
            tick.mission_done,
        )
        for tick in ticks
    ]
