"""The topics that a bag holds, each with its role if it has one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.sources.ros.frames import WORLD, FrameTree, NamedPose
from icuas26_evaluation.sources.ros.topics import (
    FLIGHT_ID,
    FLIGHT_ID_TOPIC,
    FRAMED_ROLES,
    IMAGES,
    ODOMETRY,
    RUN_ROLES,
    STATIC_TRANSFORMS,
    UAV_POSES,
    UAV_ROLES,
    Role,
    topic_pattern,
)
from icuas26_evaluation.sources.roster import DRONE, owner_of_topic
from icuas26_evaluation.sources.ticker import Rows

UNDECODABLE = 0
"""The topic number of a message that shows only that the recorder was alive."""
READ_AS = {
    "geometry_msgs/msg/PoseWithCovarianceStamped": UAV_POSES.message_type,
    "geometry_msgs/msg/TransformStamped": ODOMETRY.message_type,
}
"""Types that begin with the same fields as one that we read."""
_MOST_FLIGHTS = 100
_FLIGHT_ID = re.compile(r"[0-9a-f]{32}")
_DURABILITY = re.compile(r"durability: *(\w+)")
_LATCHED = {"1", "transient_local"}  # as Humble and Jazzy write it


@dataclass(slots=True)
class BagTopic:
    """One name with one type.

    The poses of each body in a topic with frames, and the messages with each flight's id, are
    subtopics with numbers of their own.
    """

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
    """Of a topic with poses, the UAV in its name."""
    frame: str = WORLD
    latched: bool | None = None
    """Whether a publisher was transient local. None if the bag does not say."""
    messages: int = 0
    undecodable: int = 0

    def __str__(self) -> str:
        readable = self.messages - self.undecodable
        return f"{self.name} ({self.message_type or 'no type'}, {readable:,} readable messages)"

    @property
    def has_framed_poses(self) -> bool:
        return self.role in FRAMED_ROLES.values()

    @property
    def needs_data(self) -> bool:
        """Whether more than a message's arrival matters."""
        return self.usable and self.role is not IMAGES

    @property
    def heard(self) -> bool:
        """Whether it has a message that the referee can use."""
        return self.usable and self.messages > self.undecodable


class TopicIndex:
    """The topics of all of a bag's files, numbered from 1 as they appear."""

    def __init__(self, settings: Settings) -> None:
        self.frames = FrameTree(settings.uav_names)
        self._only_uav = settings.uav_names[0] if len(settings.uav_names) == 1 else ""
        self.flights: dict[str, BagTopic] = {}
        """The subtopic of each flight's id."""
        # The first that fits wins, since /AGV/pose also fits /{uav}/pose.
        names = {role: getattr(settings, role.setting) for role in (*RUN_ROLES, *UAV_ROLES)}
        names[FLIGHT_ID] = FLIGHT_ID_TOPIC
        self._patterns = {role: topic_pattern(name) for role, name in names.items()}
        self._numbered: list[BagTopic] = []
        self._recorded: dict[tuple[str, str], BagTopic] = {}
        self._bodies: dict[tuple[int, str, str], BagTopic] = {}

    def __getitem__(self, number: int) -> BagTopic:
        return self._numbered[number - 1]

    def __iter__(self) -> Iterator[BagTopic]:
        return iter(self._numbered)

    def __len__(self) -> int:
        return len(self._numbered)

    @property
    def recorded(self) -> list[BagTopic]:
        """Those that the recorder wrote, without subtopics."""
        return list(self._recorded.values())

    def add(self, name: str, message_type: str, encoding: str, qos: str = "") -> BagTopic:
        """If the file gives no `message_type`, the name is trusted."""
        name = "/" + name.lstrip("/")
        if message_type.count("/") == 1:
            message_type = message_type.replace("/", "/msg/")
        if encoding != "cdr":
            message_type = f"{message_type} in {encoding}".strip()
        if (name, message_type) not in self._recorded:
            topic = self._recorded[name, message_type] = BagTopic(len(self) + 1, name, message_type)
            self._numbered.append(topic)
            self._find_role(topic)
            if durabilities := _DURABILITY.findall(qos):
                topic.latched = not _LATCHED.isdisjoint(durabilities)
        return self._recorded[name, message_type]

    def body(self, topic: BagTopic, pose: NamedPose) -> BagTopic:
        """The subtopic of one body's poses within `topic`."""
        key = topic.number, pose.name, pose.frame
        if key not in self._bodies:
            self._bodies[key] = self._add_subtopic(replace(topic, uav=pose.name, frame=pose.frame))
        return self._bodies[key]

    def flight(self, topic: BagTopic, text: str) -> BagTopic:
        """The subtopic of the id `text`. Anyone can publish here, so other text gets none."""
        is_new = text not in self.flights and _FLIGHT_ID.fullmatch(text)
        if is_new and len(self.flights) < _MOST_FLIGHTS:
            self.flights[text] = self._add_subtopic(topic)
        return self.flights.get(text, topic)

    def count(self, rows: Rows) -> None:
        """Add these rows' messages to their topics' counts."""
        recorded, decoded = rows["recorded_topic"], rows["topic"]
        messages = np.bincount(np.concatenate([recorded, decoded[decoded != recorded]]))
        undecodable = np.bincount(recorded[decoded == UNDECODABLE], minlength=len(messages))
        for number in (np.flatnonzero(messages[1:]) + 1).tolist():
            self[number].messages += int(messages[number])
            self[number].undecodable += int(undecodable[number])

    def count_anew(self, blocks: Iterable[Rows]) -> None:
        """Count only these rows."""
        for topic in self:
            topic.messages = topic.undecodable = 0
        for rows in blocks:
            self.count(rows)

    def _add_subtopic(self, like: BagTopic) -> BagTopic:
        self._numbered.append(replace(like, number=len(self) + 1, messages=0, undecodable=0))
        return self._numbered[-1]

    def _find_role(self, topic: BagTopic) -> None:
        message_type = READ_AS.get(topic.message_type, topic.message_type)
        for role, pattern in self._patterns.items():
            if match := pattern.fullmatch(topic.name):
                topic.role, topic.asked_for = role, True
                topic.uav = match.groupdict().get("uav", "")
                if role is UAV_POSES and message_type == role.message_type:
                    topic.uav = topic.uav or self._only_uav or owner_of_topic(topic.name)
                topic.owner = topic.uav
                has_owner = bool(topic.uav) or role not in UAV_ROLES
                topic.usable = has_owner and message_type in ("", role.message_type)
                break
        *_, owner, last = topic.name.split("/")
        is_drones = DRONE.fullmatch(owner) and last in ("pose", owner)
        if is_drones and not topic.role and message_type == UAV_POSES.message_type:
            topic.role, topic.usable, topic.uav, topic.owner = UAV_POSES, True, owner, owner
        framed = FRAMED_ROLES.get(message_type)
        if framed and (topic.role is None or topic.role.setting == framed.setting):
            topic.owner = topic.uav or owner_of_topic(topic.name)
            topic.role = STATIC_TRANSFORMS if topic.name.endswith("/tf_static") else framed
            topic.usable, topic.uav = True, ""
