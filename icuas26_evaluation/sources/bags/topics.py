"""The topics that a bag holds, each with its role if it has one."""

import re
from dataclasses import dataclass, replace

from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.sources.ros.frames import WORLD, FrameTree, NamedPose
from icuas26_evaluation.sources.ros.names import owner_of_topic, topic_pattern
from icuas26_evaluation.sources.ros.topics import FRAMED_ROLES, IMAGES, RUN_ROLES, STATIC_TRANSFORMS, UAV_ROLES, Role

_DURABILITY = re.compile(r"durability: *(\w+)")
_LATCHED = {"1", "transient_local"}  # as Humble and Jazzy write it


@dataclass(slots=True)
class Topic:
    """One name with one type. In a topic with frames, the poses of each body count as a topic of their own too."""

    number: int
    name: str
    message_type: str
    role: Role | None = None
    usable: bool = False
    """Whether it has a role, and the type for it."""
    asked_for: bool = False
    """Whether a setting names it. Poses with frames are also known by their type alone."""
    uav: str = ""
    owner: str = ""
    """Of a topic with frames, the UAV in its name."""
    frame: str = WORLD
    latched: bool | None = None
    """Whether a publisher was transient local. None if the bag does not say."""
    messages: int = 0
    undecodable: int = 0

    @property
    def needs_data(self) -> bool:
        """Whether more than a message's arrival matters."""
        return self.usable and self.role is not IMAGES

    @property
    def heard(self) -> bool:
        """Whether it has a message that the referee can use."""
        return self.usable and self.messages > self.undecodable


class Topics:
    """The topics of all of a bag's files."""

    def __init__(self, settings: Settings) -> None:
        self.numbered: list[Topic] = []
        """From 1, as they appear."""
        self.frames = FrameTree()
        # The first that fits wins, since /AGV/pose also fits /{uav}/pose.
        self._patterns = {role: topic_pattern(getattr(settings, role.setting)) for role in (*RUN_ROLES, *UAV_ROLES)}
        self._known: dict[tuple[str, str], Topic] = {}
        self._bodies: dict[tuple[int, str, str], Topic] = {}

    @property
    def recorded(self) -> list[Topic]:
        """Those that the recorder wrote, without the bodies within them."""
        return list(self._known.values())

    def add(self, name: str, message_type: str, encoding: str, qos: str = "") -> Topic:
        """An empty `message_type` means that the file does not say, and then the name is trusted."""
        name = "/" + name.lstrip("/")
        if message_type.count("/") == 1:
            message_type = message_type.replace("/", "/msg/")
        if encoding != "cdr":
            message_type = f"{message_type} in {encoding}".strip()
        if (name, message_type) not in self._known:
            topic = self._known[name, message_type] = Topic(len(self.numbered) + 1, name, message_type)
            self.numbered.append(topic)
            self._find_role(topic)
            if durabilities := _DURABILITY.findall(qos):
                topic.latched = not _LATCHED.isdisjoint(durabilities)
        return self._known[name, message_type]

    def body(self, topic: Topic, pose: NamedPose) -> Topic:
        """The topic that stands for one body's poses within `topic`."""
        key = topic.number, pose.name, pose.frame
        if key not in self._bodies:
            number = len(self.numbered) + 1
            body = replace(topic, number=number, uav=pose.name, frame=pose.frame, messages=0, undecodable=0)
            self._bodies[key] = body
            self.numbered.append(body)
        return self._bodies[key]

    def _find_role(self, topic: Topic) -> None:
        for role, pattern in self._patterns.items():
            if match := pattern.fullmatch(topic.name):
                topic.role, topic.uav, topic.asked_for = role, match.groupdict().get("uav", ""), True
                has_owner = bool(topic.uav) or role in RUN_ROLES
                topic.usable = has_owner and topic.message_type in ("", role.message_type)
                break
        framed = FRAMED_ROLES.get(topic.message_type)
        if framed and (topic.role is None or topic.role.setting == framed.setting):
            topic.owner = topic.uav or owner_of_topic(topic.name)
            topic.role = STATIC_TRANSFORMS if topic.name.endswith("/tf_static") else framed
            topic.usable, topic.uav = True, ""
