"""The one table of the topics that the referee hears, for the live nodes, the bags and `check`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from icuas26_evaluation.edges.samples import BATTERY, CLOCK, IMAGE, POSE, SampleKind
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources import wire


@dataclass(frozen=True)
class Role:
    """What a topic is for."""

    setting: str
    """The setting that names it."""
    message_type: str
    kind: SampleKind | None = None
    """Of the samples that it streams. None for what a team announces."""
    read: Callable[[bytes], wire.Values] | None = None
    """None where only the arrival matters, or the message is no sample."""
    modes: tuple[str, ...] = ("sim", "hardware")


UAV_POSES = Role("pose_topic", "geometry_msgs/msg/PoseStamped", POSE, wire.pose)
BATTERIES = Role("battery_topic", "sensor_msgs/msg/BatteryState", BATTERY, wire.battery, ("sim",))
STATUSES = Role("status_topic", "crazyflie_interfaces/msg/Status", BATTERY, wire.status, ("hardware",))
IMAGES = Role("image_topic", "sensor_msgs/msg/Image", IMAGE, None, ("hardware",))
AGV_POSES = Role("agv_topic", "geometry_msgs/msg/Point", POSE, wire.point)
SIM_CLOCK = Role("clock_topic", "rosgraph_msgs/msg/Clock", CLOCK, wire.clock, ("sim",))
REPORTS = Role("target_topic", "icuas25_msgs/msg/TargetInfo")
MISSION_DONE = Role("mission_done_topic", "std_msgs/msg/Bool")

UAV_ROLES = (UAV_POSES, BATTERIES, STATUSES, IMAGES)
RUN_ROLES = (AGV_POSES, SIM_CLOCK, REPORTS, MISSION_DONE)


class RunTopic(NamedTuple):
    """A topic of a run, and the agent of its samples."""

    name: str
    role: Role
    agent: int = 0


def run_topics(settings: Settings) -> Iterator[RunTopic]:
    """Every topic that a run with these settings listens to."""
    for agent, uav in enumerate(settings.uavs):
        for role in UAV_ROLES:
            if settings.mode in role.modes:
                yield RunTopic(topic_of(getattr(settings, role.setting), uav), role, agent)
    for role in RUN_ROLES:
        if settings.mode in role.modes:
            agent = settings.num_robots if role is AGV_POSES else 0
            yield RunTopic(topic_of(getattr(settings, role.setting)), role, agent)
