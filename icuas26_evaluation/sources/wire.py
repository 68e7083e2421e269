"""The few fields that we need from the competition's messages, read straight from their CDR bytes.

Live and offline share these readers. They need no type definitions, so they also read `Status` messages of other
crazyswarm2 versions, which differ only after the voltage. Each raises `struct.error` on a message that is too short or
not plain CDR.
"""

from struct import Struct, error
from typing import TypeAlias

from icuas26_evaluation.edges.samples import NO_ORIENTATION

Values: TypeAlias = tuple[float, float, float, float, float, float, float]
"""The x, y, z, qx, qy, qz and qw of a sample; `SampleKind` says what they hold."""
Transform: TypeAlias = tuple[str, str, Values]
"""The frame that a pose is given in, the frame or body that it is of, and the pose."""


def _both_orders(layout: str) -> tuple[Struct, Struct]:
    return Struct(">" + layout), Struct("<" + layout)


_LENGTH, _BITS, _FLOAT, _FLAG = map(_both_orders, "IHf?")
_TIME, _POINT, _POSE, _TARGET = map(_both_orders, ("iI", "3d", "7d", "q3d"))
_BODY = 4  # the encapsulation header; alignment counts from its end


def _is_little(data: bytes) -> bool:
    encapsulation = data[:2]
    if encapsulation not in (b"\0\1", b"\0\0"):
        raise error("not plain CDR")
    return encapsulation == b"\0\1"


def _after_header(data: bytes, little: bool, alignment: int) -> int:
    end = 12 + int(_LENGTH[little].unpack_from(data, _BODY + 8)[0])  # the stamp, then frame_id
    return end + -end % alignment


def _frame(data: bytes, little: bool, start: int) -> tuple[str, int]:
    """A frame's name, without the slash that ROS 1 put before it, and where it ends."""
    start += -start % 4 + 4
    end = start + _LENGTH[little].unpack_from(data, _BODY + start - 4)[0]
    return data[_BODY + start : _BODY + end].strip(b"/\0").decode(errors="replace"), end


def _transform(data: bytes, little: bool, start: int, parent: str) -> tuple[Transform, int]:
    """A name followed by a pose, and where they end."""
    child, end = _frame(data, little, start)
    end += -end % 8
    return (parent, child, _POSE[little].unpack_from(data, _BODY + end)), end + _POSE[little].size


def _stamp(data: bytes, little: bool) -> float:
    seconds, nanoseconds = _TIME[little].unpack_from(data, _BODY)
    return float(seconds + nanoseconds / 1e9)


def pose(data: bytes) -> Values:
    """geometry_msgs/PoseStamped."""
    little = _is_little(data)
    return _POSE[little].unpack_from(data, _BODY + _after_header(data, little, 8))


def odometry(data: bytes) -> list[Transform]:
    """nav_msgs/Odometry."""
    little = _is_little(data)
    parent, end = _frame(data, little, 8)
    return [_transform(data, little, end, parent)[0]]


def named_poses(data: bytes) -> list[Transform]:
    """motion_capture_tracking_interfaces/NamedPoseArray."""
    little = _is_little(data)
    parent, end = _frame(data, little, 8)
    end += -end % 4
    (count,) = _LENGTH[little].unpack_from(data, _BODY + end)
    end += 4
    found = []
    for _ in range(count):
        transform, end = _transform(data, little, end, parent)
        found.append(transform)
    return found


def transforms(data: bytes) -> list[Transform]:
    """tf2_msgs/TFMessage."""
    little = _is_little(data)
    (count,) = _LENGTH[little].unpack_from(data, _BODY)
    found, end = [], 4
    for _ in range(count):
        parent, end = _frame(data, little, end + 8)  # after the stamp
        transform, end = _transform(data, little, end, parent)
        found.append(transform)
    return found


def point(data: bytes) -> Values:
    """geometry_msgs/Point."""
    return _POINT[_is_little(data)].unpack_from(data, _BODY) + NO_ORIENTATION


def battery(data: bytes) -> Values:
    """sensor_msgs/BatteryState, whose seventh float is the percentage."""
    little = _is_little(data)
    (percentage,) = _FLOAT[little].unpack_from(data, _BODY + _after_header(data, little, 4) + 24)
    return (percentage, _stamp(data, little), 0.0, *NO_ORIENTATION)


def status(data: bytes) -> Values:
    """crazyflie_interfaces/Status, which begins with `supervisor_info` and the voltage."""
    little = _is_little(data)
    start = _after_header(data, little, 2)
    (bits,) = _BITS[little].unpack_from(data, _BODY + start)
    end = start + 2
    (voltage,) = _FLOAT[little].unpack_from(data, _BODY + end + -end % 4)
    return (voltage, 0.0, bits, *NO_ORIENTATION)


def status_voltage(data: bytes) -> float:
    """The voltage alone of a crazyflie_interfaces/Status."""
    return status(data)[0]


def clock(data: bytes) -> Values:
    """rosgraph_msgs/Clock."""
    return (_stamp(data, _is_little(data)), 0.0, 0.0, *NO_ORIENTATION)


def target_info(data: bytes) -> tuple[int, tuple[float, float, float]]:
    """icuas25_msgs/TargetInfo: the id and the location."""
    marker_id, x, y, z = _TARGET[_is_little(data)].unpack_from(data, _BODY)
    return marker_id, (x, y, z)


def flag(data: bytes) -> bool:
    """std_msgs/Bool."""
    return bool(_FLAG[_is_little(data)].unpack_from(data, _BODY)[0])
