"""The one table of the referee's topics, for the live nodes, the bags and `check`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from icuas26_evaluation.edges.samples import BATTERY, CLOCK, IMAGE, POSE, SampleKind, Values
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources.ros import wire


@dataclass(frozen=True, eq=False)
class Role:
    """What a topic is for."""

    setting: str
    """The setting that names it. Empty if its name is fixed."""
    message_type: str
    kind: SampleKind | None = None
    """Of the samples that it streams. None for what a team announces."""
    read: Callable[[wire.Data], Values] | None = None
    """None where only the arrival matters, or the message is no sample."""
    modes: tuple[str, ...] = ("sim", "hardware")
    read_frames: Callable[[wire.Data], list[wire.Transform]] | None = None
    """In place of `read`, for poses that come with the names of their frames."""


UAV_POSES = Role("pose_topic", "geometry_msgs/msg/PoseStamped", POSE, wire.pose)
FRAMED_POSES = Role("pose_topic", UAV_POSES.message_type, POSE, read_frames=wire.framed_pose)
"""How a bag's `UAV_POSES` are read if they are not in the world's frame."""
ODOMETRY = Role("pose_topic", "nav_msgs/msg/Odometry", POSE, read_frames=wire.odometry)
_NAMED_POSE_ARRAY = "motion_capture_tracking_interfaces/msg/NamedPoseArray"
NAMED_POSES = Role("pose_topic", _NAMED_POSE_ARRAY, POSE, read_frames=wire.named_poses)
TRANSFORMS = Role("pose_topic", "tf2_msgs/msg/TFMessage", POSE, read_frames=wire.transforms)
STATIC_TRANSFORMS = Role("pose_topic", TRANSFORMS.message_type, read_frames=wire.transforms)
BATTERIES = Role("battery_topic", "sensor_msgs/msg/BatteryState", BATTERY, wire.battery, ("sim",))
_STATUS = "crazyflie_interfaces/msg/Status"
STATUSES = Role("status_topic", _STATUS, BATTERY, wire.status, ("hardware",))
IMAGES = Role("image_topic", "sensor_msgs/msg/Image", IMAGE, None, ("hardware",))
AGV_POSES = Role("agv_topic", "geometry_msgs/msg/Point", POSE, wire.point)
SIM_CLOCK = Role("clock_topic", "rosgraph_msgs/msg/Clock", CLOCK, wire.clock, ("sim",))
REPORTS = Role("target_topic", "icuas25_msgs/msg/TargetInfo")
MISSION_DONE = Role("mission_done_topic", "std_msgs/msg/Bool")
FLIGHT_ID = Role("", "std_msgs/msg/String")
FLIGHT_ID_TOPIC = "/referee/flight"
"""The live referee publishes its flight's id here, latched, so that a bag of the run holds it."""

UAV_ROLES = (UAV_POSES, BATTERIES, STATUSES, IMAGES)
RUN_ROLES = (AGV_POSES, SIM_CLOCK, REPORTS, MISSION_DONE)
FRAMED_ROLES = {role.message_type: role for role in (ODOMETRY, NAMED_POSES, TRANSFORMS)}


class RunTopic(NamedTuple):
    """A topic of a run, and the agent of its samples."""

    name: str
    role: Role
    agent: int = 0


def topic_pattern(template: str) -> re.Pattern[str]:
    """Matches the topics of a setting such as `/{uav}/pose`, with the name in the group `uav`."""
    pattern = re.escape(topic_of(template, "{uav}"))
    placeholder = re.escape("{uav}")
    pattern = pattern.replace(placeholder, r"(?P<uav>\w{1,60})", 1)
    return re.compile(pattern.replace(placeholder, "(?P=uav)"), re.ASCII)


def pose_role(settings: Settings, message_types: Iterable[str]) -> Role | None:
    """How to read a pose topic whose publishers have these types. None if no type will do."""
    roles = (UAV_POSES, ODOMETRY) if "{uav}" in settings.pose_topic else (NAMED_POSES, TRANSFORMS)
    published = set(message_types)
    return next((role for role in roles if role.message_type in published), None)


def misplaced_note(settings: Settings, topic: str, message_type: str) -> str:
    """Why the referee does not hear what looks like a team's announcement. Else empty."""
    for role, what in (REPORTS, "Reports"), (MISSION_DONE, "Messages"):
        right = topic_of(getattr(settings, role.setting))
        is_alike = topic.rpartition("/")[2] == right.rpartition("/")[2]
        is_alike |= message_type == role.message_type == REPORTS.message_type
        if is_alike and (topic, message_type) != (right, role.message_type):
            advice = f"the referee hears only {role.message_type} on {right}"
            return f"{what} on {topic} are ignored: {advice}."
    return ""


def run_topics(settings: Settings) -> Iterator[RunTopic]:
    """Every topic that a run with these settings listens to."""
    shared_poses = "{uav}" not in settings.pose_topic
    if shared_poses:  # `pose_role` corrects the guess once there is a publisher
        name = topic_of(settings.pose_topic)
        yield RunTopic(name, TRANSFORMS if name.endswith("/tf") else NAMED_POSES)
    for agent, uav in enumerate(settings.uavs):
        for role in UAV_ROLES:
            if settings.mode in role.modes and not (role is UAV_POSES and shared_poses):
                yield RunTopic(topic_of(getattr(settings, role.setting), uav), role, agent)
    for role in RUN_ROLES:
        if settings.mode in role.modes:
            agent = settings.num_robots if role is AGV_POSES else 0
            yield RunTopic(topic_of(getattr(settings, role.setting)), role, agent)
