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


def _stamp(data: bytes, little: bool) -> float:
    seconds, nanoseconds = _TIME[little].unpack_from(data, _BODY)
    return float(seconds + nanoseconds / 1e9)


def pose(data: bytes) -> Values:
    """geometry_msgs/PoseStamped."""
    little = _is_little(data)
    return _POSE[little].unpack_from(data, _BODY + _after_header(data, little, 8))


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
