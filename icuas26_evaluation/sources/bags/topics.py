"""Which of a bag's topics the referee listens to, and how their messages become numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from icuas26_evaluation.edges.samples import NO_ORIENTATION
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.sources import wire
from icuas26_evaluation.sources.names import topic_pattern

Fields: TypeAlias = tuple[float, ...]
"""A marker's id, then the values of a sample. A flag is in x."""


def _report(data: bytes) -> Fields:
    marker_id, position = wire.target_info(data)
    return (marker_id, *position, *NO_ORIENTATION)


class Role(NamedTuple):
    message_type: str
    decode: Callable[[bytes], Fields] | None
    """None where only the arrival matters."""


ROLES = {
    "agv_topic": Role("geometry_msgs/msg/Point", lambda data: (0, *wire.point(data))),
    "target_topic": Role("icuas25_msgs/msg/TargetInfo", _report),
    "mission_done_topic": Role("std_msgs/msg/Bool", lambda data: (0, wire.flag(data), 0, 0, *NO_ORIENTATION)),
    "pose_topic": Role("geometry_msgs/msg/PoseStamped", lambda data: (0, *wire.pose(data))),
    "battery_topic": Role("sensor_msgs/msg/BatteryState", lambda data: (0, *wire.battery(data))),
    "status_topic": Role("crazyflie_interfaces/msg/Status", lambda data: (0, *wire.status(data))),
    "image_topic": Role("sensor_msgs/msg/Image", None),
    "clock_topic": Role("rosgraph_msgs/msg/Clock", lambda data: (0, *wire.clock(data))),
}
"""By the setting that names the topic. The first that fits wins, since /AGV/pose also fits /{uav}/pose."""


@dataclass(slots=True)
class Topic:
    number: int
    name: str
    message_type: str
    role: str = ""
    """The setting that the name fits, if any."""
    uav: str = ""
    usable: bool = False
    """Whether it has a role, and the type for it."""
    decode: Callable[[bytes], Fields] | None = None
    messages: int = 0
    undecodable: int = 0

    @property
    def heard(self) -> bool:
        return self.usable and self.messages > self.undecodable


class Topics:
    """The topics of all of a bag's files, numbered from 1 as they appear."""

    def __init__(self, settings: Settings) -> None:
        self._patterns = {role: topic_pattern(getattr(settings, role)) for role in ROLES}
        self._known: dict[tuple[str, str], Topic] = {}

    @property
    def found(self) -> list[Topic]:
        return list(self._known.values())

    def add(self, name: str, message_type: str, encoding: str) -> Topic:
        """An empty `message_type` means that the file does not say, and then the name is trusted."""
        name = "/" + name.lstrip("/")
        if message_type.count("/") == 1:
            message_type = message_type.replace("/", "/msg/")
        if encoding != "cdr":
            message_type = f"{message_type} in {encoding}".strip()
        if (name, message_type) not in self._known:
            self._known[name, message_type] = self._new_topic(name, message_type)
        return self._known[name, message_type]

    def _new_topic(self, name: str, message_type: str) -> Topic:
        topic = Topic(len(self._known) + 1, name, message_type)
        for role, pattern in self._patterns.items():
            if match := pattern.fullmatch(name):
                topic.role, topic.uav = role, match.groupdict().get("uav", "")
                topic.usable = message_type in ("", ROLES[role].message_type)
                topic.decode = ROLES[role].decode if topic.usable else None
                break
        return topic
