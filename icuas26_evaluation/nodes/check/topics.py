"""The topics that a run needs, held against what was heard on them."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from icuas26_evaluation.edges.readings import is_reading, level_of
from icuas26_evaluation.edges.track import LONGEST_STEP_TIME, usable
from icuas26_evaluation.nodes.check.rows import CheckRow
from icuas26_evaluation.settings.schema import UAV_NAME, Settings, topic_of
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.names import is_stranger, topic_pattern
from icuas26_evaluation.sources.ros.topics import (
    AGV_POSES,
    BATTERIES,
    FRAMED_ROLES,
    MISSION_DONE,
    NAMED_POSES,
    ODOMETRY,
    REPORTS,
    SIM_CLOCK,
    STATUSES,
    TRANSFORMS,
    UAV_POSES,
    Role,
    RunTopic,
    pose_role,
    run_topics,
)

COLUMNS = ("Topic", "Type", "QoS", "Rate")
MIN_POSE_RATE = 1 / LONGEST_STEP_TIME  # Hz; the path between poses that are farther apart is not checked for collisions
_MORE_UAVS = "correct num_robots (NUM_ROBOTS), or list the names in uav_names"
_USUAL_POSE_TOPICS = ("/poses", "/{uav}/odom", "/tf")
_RECALL = Role("return_topic", "std_msgs/msg/Bool")


class Publisher(NamedTuple):
    """As the ROS graph describes it."""

    node: str
    type: str
    reliability: str
    durability: str


@dataclass
class HeardTopic:
    """What `check` saw of one topic."""

    type_installed: bool = True
    publishers: list[Publisher] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)
    last: bytes = b""
    bodies: dict[str, "HeardTopic"] = field(default_factory=dict)
    """On a pose topic that the UAVs share, the arrivals by name."""
    until: float = 0.0
    """When listening ended, on the clock of the arrivals."""

    def role_in(self, settings: Settings, expected: Role) -> Role:
        """A pose topic may have any of several types."""
        published = pose_role(settings, (each.type for each in self.publishers))
        return published if published and published.setting == expected.setting else expected

    @property
    def rate(self) -> float | None:
        """Messages a second, or None if fewer than two came."""
        span = self.arrivals[-1] - self.arrivals[0] if self.arrivals else 0.0
        return (len(self.arrivals) - 1) / span if span > 0 else None

    @property
    def longest_gap(self) -> float:
        """From the first message on, since discovery takes seconds."""
        return max(later - earlier for earlier, later in pairwise([*self.arrivals, self.until]))


def expected_topics(settings: Settings) -> list[RunTopic]:
    """What the referee listens to, and on hardware the recall that it publishes."""
    recall = [RunTopic(topic_of(settings.return_topic), _RECALL)] if settings.hardware else []
    return [*run_topics(settings), *recall]


def check_topics(settings: Settings, heard: Mapping[str, HeardTopic], *, has_agv: bool) -> list[CheckRow]:
    """A row for each expected topic, and for each UAV that the settings leave out."""
    expected = expected_topics(settings)
    optional = (SIM_CLOCK,) if has_agv else (SIM_CLOCK, AGV_POSES)
    # Only streams must be there before the run: the team's code and our nodes may start later.
    rows = [
        _row(
            topic,
            heard[topic].role_in(settings, role),
            heard[topic],
            settings,
            needed=role.kind is not None and role not in optional,
        )
        for topic, role, _ in expected
    ]
    if advice := _other_pose_topic(settings, heard):
        poses = {each.name for each in expected if each.role.setting == UAV_POSES.setting}
        rows = [row._replace(problem=advice) if row.subject in poses else row for row in rows]
    for topic in sorted(heard.keys() - {each.name for each in expected}):
        match = topic_pattern(settings.pose_topic).fullmatch(topic)
        is_pose = pose_role(settings, (publisher.type for publisher in heard[topic].publishers))
        if match and is_pose and UAV_NAME.fullmatch(match["uav"]):
            problem = f"this UAV would not be judged; {_MORE_UAVS}"
            rows.append(CheckRow(topic, _details(UAV_POSES.message_type, heard[topic], "not judged"), problem))
    return rows


def _other_pose_topic(settings: Settings, heard: Mapping[str, HeardTopic]) -> str:
    """Advice for a graph that has no pose where the settings say, but has some elsewhere."""

    def has_poses(template: str) -> bool:
        topics = (heard.get(topic_of(template, uav), HeardTopic()) for uav in settings.uavs)
        return any(each.type in FRAMED_ROLES for topic in topics for each in topic.publishers)

    if any(heard[topic_of(settings.pose_topic, uav)].publishers for uav in settings.uavs):
        return ""
    other = next(filter(has_poses, _USUAL_POSE_TOPICS), None)
    return f"nobody publishes it; if the UAVs' poses are on {other}, set pose_topic to that" if other else ""


def _row(topic: str, role: Role, heard: HeardTopic, settings: Settings, *, needed: bool) -> CheckRow:
    if not heard.publishers:
        rate = "no publisher" if needed else "none yet"
    elif role.kind is None:
        rate = "on demand"
    else:
        rate = f"{heard.rate:.1f} Hz" if heard.rate else f"{len(heard.arrivals)} heard"
    problem = _graph_problem(role, heard, needed=needed)
    if not problem and role.kind is not None and heard.publishers:
        problem = _stream_problem(role, heard, settings)
    return CheckRow(topic, _details(role.message_type, heard, rate), problem)


def _details(expected_type: str, heard: HeardTopic, rate: str) -> tuple[str, str, str]:
    types = sorted({each.type for each in heard.publishers}) or [expected_type]
    qos = sorted({f"{each.reliability}, {each.durability}".replace("_", " ") for each in heard.publishers})
    return "; ".join(types).replace("/msg/", "/"), "; ".join(qos), rate


def _graph_problem(role: Role, heard: HeardTopic, *, needed: bool) -> str:
    if not heard.type_installed:
        return f"{role.message_type} is not installed; build {role.message_type.split('/')[0]} and source the workspace"
    if not heard.publishers and needed:
        return (
            "nobody publishes it; start the simulator or the drones' server on this ROS_DOMAIN_ID, "
            f"or correct {role.setting}" + ("" if role is AGV_POSES else ", num_robots or mode")
        )
    for publisher in heard.publishers:
        if publisher.type != role.message_type:
            return f"{publisher.node} publishes {publisher.type}; it must publish {role.message_type}"
        if role in (REPORTS, MISSION_DONE) and publisher.reliability == "best_effort":
            return f"{publisher.node} publishes it best effort, which can lose a message; make it reliable"
    if len(heard.publishers) > 1 and role not in (REPORTS, MISSION_DONE, TRANSFORMS):
        return f"it has several publishers ({', '.join(each.node for each in heard.publishers)}); stop all but one"
    return ""


def _stream_problem(role: Role, heard: HeardTopic, settings: Settings) -> str:
    if not heard.arrivals:
        return f"{heard.publishers[0].node} sent nothing; unpause the simulator, or check the drone's link"
    if heard.longest_gap > settings.timeout_threshold:
        return f"it was silent for {heard.longest_gap:.1f} s, past timeout_threshold; check the link and the CPU load"
    if role.setting == UAV_POSES.setting and (heard.rate or 0.0) < MIN_POSE_RATE:
        return f"it is too slow to check the path between poses; publish it at {math.ceil(MIN_POSE_RATE)} Hz or more"
    if role in (NAMED_POSES, TRANSFORMS):
        return _swarm_problem(heard, settings)
    try:
        return _value_problem(role, heard.last, settings)
    except struct.error:
        return f"its messages are too short for {role.message_type}; rebuild the publisher's message package"


def _swarm_problem(heard: HeardTopic, settings: Settings) -> str:
    if unheard := [uav for uav in settings.uavs if uav not in heard.bodies]:
        names = ", ".join(sorted(heard.bodies)[:20]) or "no UAV"
        return f"it has no pose of {', '.join(unheard)}, but of {names}; list the names in uav_names"
    if strangers := [name for name in heard.bodies if is_stranger(name, settings.uavs)]:
        return f"{', '.join(strangers)} would not be judged; {_MORE_UAVS}"
    if slow := [uav for uav in settings.uavs if (heard.bodies[uav].rate or 0.0) < MIN_POSE_RATE]:
        return f"it has {', '.join(slow)} too seldom to check the path between poses; check the tracking"
    return ""


def _value_problem(role: Role, data: bytes, settings: Settings) -> str:
    pose = wire.pose(data) if role is UAV_POSES else wire.odometry(data)[0][2] if role is ODOMETRY else None
    if pose and not usable(*pose[:3]):
        return "its position is not a number; reset the drone's estimator"
    if role not in (BATTERIES, STATUSES):
        return ""
    level, unit = (wire.status(data)[0], "V") if role is STATUSES else (wire.battery(data)[0], "%")
    if not is_reading(level, hardware=role is STATUSES):
        return f"it reads {level:g} {unit}, which is no reading; restart its publisher"
    if level_of(level) < settings.critical_battery:
        remedy = "swap the battery" if role is STATUSES else "restart the simulator; the scale must be 0 to 100"
        return f"it reads {level:.3g} {unit}, below min_battery already; {remedy}"
    return ""
