"""The few fields that we need from the competition's messages, read straight from their CDR bytes.

Live and offline share these readers. They need no type definitions, so they also read `Status` messages of other
crazyswarm2 versions, which differ only after the voltage. Each raises `struct.error` on a message that is too short or
not plain CDR.
"""

from struct import Struct, error


def _both_orders(layout: str) -> tuple[Struct, Struct]:
    return Struct(">" + layout), Struct("<" + layout)


_LENGTH, _FLOAT, _POINT, _TARGET, _FLAG = map(_both_orders, ("I", "f", "3d", "q3d", "?"))
_BODY = 4  # the encapsulation header; alignment counts from its end


def _is_little(data: bytes) -> bool:
    encapsulation = data[:2]
    if encapsulation not in (b"\0\1", b"\0\0"):
        raise error("not plain CDR")
    return encapsulation == b"\0\1"


def _after_header(data: bytes, little: bool, alignment: int) -> int:
    end = 12 + int(_LENGTH[little].unpack_from(data, _BODY + 8)[0])  # the stamp, then frame_id
    return end + -end % alignment


def pose_position(data: bytes) -> tuple[float, float, float]:
    """geometry_msgs/PoseStamped."""
    little = _is_little(data)
    return _POINT[little].unpack_from(data, _BODY + _after_header(data, little, 8))


def point(data: bytes) -> tuple[float, float, float]:
    """geometry_msgs/Point."""
    return _POINT[_is_little(data)].unpack_from(data, _BODY)


def battery_percentage(data: bytes) -> float:
    """sensor_msgs/BatteryState, whose seventh float is the percentage."""
    little = _is_little(data)
    return float(_FLOAT[little].unpack_from(data, _BODY + _after_header(data, little, 4) + 24)[0])


def status_voltage(data: bytes) -> float:
    """crazyflie_interfaces/Status, where the voltage follows one uint16."""
    little = _is_little(data)
    end = _after_header(data, little, 2) + 2
    return float(_FLOAT[little].unpack_from(data, _BODY + end + -end % 4)[0])


def target_info(data: bytes) -> tuple[int, tuple[float, float, float]]:
    """icuas25_msgs/TargetInfo: the id and the location."""
    marker_id, x, y, z = _TARGET[_is_little(data)].unpack_from(data, _BODY)
    return marker_id, (x, y, z)


def flag(data: bytes) -> bool:
    """std_msgs/Bool."""
    return bool(_FLAG[_is_little(data)].unpack_from(data, _BODY)[0])
