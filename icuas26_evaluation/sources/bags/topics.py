"""The topics that a bag holds, each with its role if it has one."""

from dataclasses import dataclass

from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.sources.names import topic_pattern
from icuas26_evaluation.sources.topics import IMAGES, RUN_ROLES, UAV_ROLES, Role


@dataclass(slots=True)
class Topic:
    """One name with one type."""

    number: int
    name: str
    message_type: str
    role: Role | None = None
    """The role whose setting the name fits."""
    uav: str = ""
    usable: bool = False
    """Whether it has a role, and the type for it."""
    messages: int = 0
    undecodable: int = 0

    @property
    def needs_data(self) -> bool:
        return self.usable and self.role is not IMAGES

    @property
    def heard(self) -> bool:
        return self.usable and self.messages > self.undecodable


class Topics:
    """The topics of all of a bag's files, numbered from 1 as they appear."""

    def __init__(self, settings: Settings) -> None:
        # The first that fits wins, since /AGV/pose also fits /{uav}/pose.
        self._patterns = {role: topic_pattern(getattr(settings, role.setting)) for role in (*RUN_ROLES, *UAV_ROLES)}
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
                topic.usable = message_type in ("", role.message_type)
                break
        return topic
