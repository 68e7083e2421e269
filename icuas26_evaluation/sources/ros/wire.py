"""The few fields that we need from the competition's messages, read straight from their CDR bytes.

Live and offline share these readers. They need no type definitions, so they also read `Status`
messages of other crazyswarm2 versions, which differ only after the voltage. Each raises
`struct.error` on a message that is too short or not plain CDR. Given a `Stack` of messages, a
reader gives a column in place of each number.
"""

from struct import Struct, calcsize, error
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from icuas26_evaluation.edges.samples import Values, battery_values, clock_values, pose_values


class Transform(NamedTuple):
    """The pose of the frame or body `child`, given in the frame `parent`."""

    parent: str
    child: str
    pose: Values


class Stack:
    """Messages of one size, a row each, read at once. The first decides where the fields lie."""

    def __init__(self, rows: NDArray[np.uint8]) -> None:
        self._rows = rows
        self._first: bytes = rows[0].tobytes()
        self.alike = np.ones(len(rows), dtype=bool)
        """The messages laid out like the first. A reader's result or error holds only for these."""

    def __getitem__(self, span: slice) -> bytes:
        """Bytes that decide the layout, such as a name. A message with others is not alike."""
        first, cells = self._first[span], self._rows[:, span]
        if cells.tobytes() != first * len(cells):
            self.alike &= (cells == cells[0]).all(axis=1)
        return first

    def columns(self, layout: Struct, start: int) -> tuple[Any, ...]:
        """As `layout.unpack_from`, for all messages."""
        layout.unpack_from(self._first, start)  # raises if they are too short
        order, codes = layout.format[0], layout.format[1:]
        count, stride = self._rows.shape
        columns: list[NDArray[Any]] = []
        for code in codes:
            columns.append(np.ndarray(count, order + code, self._rows.data, start, stride))
            start += calcsize(order + code)
        return tuple(columns)


Data: TypeAlias = bytes | Stack


def _both_orders(layout: str) -> tuple[Struct, Struct]:
    return Struct(">" + layout), Struct("<" + layout)


_LENGTH, _BITS, _FLOAT, _FLAG = map(_both_orders, "IHf?")
_TIME, _POINT, _POSE, _TARGET = map(_both_orders, ("iI", "d" * 3, "d" * 7, "qddd"))
_BODY = 4  # the encapsulation header; positions and alignment count from its end


def _is_little(data: Data) -> bool:
    encapsulation = data[:2]
    if encapsulation not in (b"\0\1", b"\0\0"):
        raise error("not plain CDR")
    return encapsulation == b"\0\1"


def _numbers(layout: Struct, data: Data, start: int) -> tuple[Any, ...]:
    if isinstance(data, Stack):
        return data.columns(layout, _BODY + start)
    return layout.unpack_from(data, _BODY + start)


def _length(data: Data, little: bool, start: int) -> int:
    length: int = _LENGTH[little].unpack(data[_BODY + start : _BODY + start + 4])[0]
    return length


def _after_header(data: Data, little: bool, alignment: int) -> int:
    end = 12 + _length(data, little, 8)  # the stamp, then frame_id
    return end + -end % alignment


def _frame(data: Data, little: bool, start: int) -> tuple[str, int]:
    """A frame's name, without the slash that ROS 1 put before it, and where it ends."""
    start += -start % 4 + 4
    end = start + _length(data, little, start - 4)
    return data[_BODY + start : _BODY + end].strip(b"/\0").decode(errors="replace"), end


def _transform(data: Data, little: bool, start: int, parent: str) -> tuple[Transform, int]:
    """A name followed by a pose, and where they end."""
    child, end = _frame(data, little, start)
    end += -end % 8
    layout = _POSE[little]
    return Transform(parent, child, _numbers(layout, data, end)), end + layout.size


def _stamp(data: Data, little: bool) -> Any:
    seconds, nanoseconds = _numbers(_TIME[little], data, 0)
    return seconds + nanoseconds / 1e9


def pose(data: Data) -> Values:
    """geometry_msgs/PoseStamped."""
    little = _is_little(data)
    return _numbers(_POSE[little], data, _after_header(data, little, 8))


def framed_pose(data: Data) -> list[Transform]:
    """geometry_msgs/PoseStamped with its frame. It names no body."""
    return [Transform(_frame(data, _is_little(data), 8)[0], "", pose(data))]


def odometry(data: Data) -> list[Transform]:
    """nav_msgs/Odometry."""
    little = _is_little(data)
    parent, end = _frame(data, little, 8)
    return [_transform(data, little, end, parent)[0]]


def named_poses(data: Data) -> list[Transform]:
    """motion_capture_tracking_interfaces/NamedPoseArray."""
    little = _is_little(data)
    parent, end = _frame(data, little, 8)
    end += -end % 4
    count = _length(data, little, end)
    end += 4
    found = []
    for _ in range(count):
        transform, end = _transform(data, little, end, parent)
        found.append(transform)
    return found


def transforms(data: Data) -> list[Transform]:
    """tf2_msgs/TFMessage."""
    little = _is_little(data)
    count = _length(data, little, 0)
    found, end = [], 4
    for _ in range(count):
        parent, end = _frame(data, little, end + 8)  # after the stamp
        transform, end = _transform(data, little, end, parent)
        found.append(transform)
    return found


def point(data: Data) -> Values:
    """geometry_msgs/Point."""
    return pose_values(_numbers(_POINT[_is_little(data)], data, 0))


def battery(data: Data) -> Values:
    """sensor_msgs/BatteryState, whose seventh float is the percentage."""
    little = _is_little(data)
    (percentage,) = _numbers(_FLOAT[little], data, _after_header(data, little, 4) + 24)
    return battery_values(percentage, stamp=_stamp(data, little))


def status(data: Data) -> Values:
    """crazyflie_interfaces/Status, which begins with `supervisor_info` and the voltage."""
    little = _is_little(data)
    start = _after_header(data, little, 2)
    (bits,) = _numbers(_BITS[little], data, start)
    end = start + 2
    (voltage,) = _numbers(_FLOAT[little], data, end + -end % 4)
    return battery_values(voltage, status_bits=bits)


def clock(data: Data) -> Values:
    """rosgraph_msgs/Clock."""
    return clock_values(_stamp(data, _is_little(data)))


def target_info(data: bytes) -> tuple[int, tuple[float, float, float]]:
    """icuas25_msgs/TargetInfo: the id and the location."""
    marker_id, x, y, z = _numbers(_TARGET[_is_little(data)], data, 0)
    return marker_id, (x, y, z)


def text(data: bytes) -> str:
    """std_msgs/String."""
    (length,) = _numbers(_LENGTH[_is_little(data)], data, 0)
    start = _BODY + 4
    return data[start : start + length].removesuffix(b"\0").decode(errors="replace")


def flag(data: bytes) -> bool:
    """std_msgs/Bool."""
    return bool(_numbers(_FLAG[_is_little(data)], data, 0)[0])
