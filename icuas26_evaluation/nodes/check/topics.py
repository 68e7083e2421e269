"""The topics that a run needs, held against what was heard on them."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from icuas26_evaluation.edges.messages import is_reading, level_of, usable
from icuas26_evaluation.edges.track import LONGEST_STEP_TIME
from icuas26_evaluation.nodes.check.rows import CheckRow
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources.ros import wire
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
    misplaced_note,
    pose_role,
    run_topics,
    topic_pattern,
)
from icuas26_evaluation.sources.roster import Roster

COLUMNS = ("Topic", "Type", "QoS", "Rate")
MIN_POSE_RATE = 1 / LONGEST_STEP_TIME
"""Hz. The path between poses that are farther apart is not checked for collisions."""
_MORE_UAVS = "correct num_robots (NUM_ROBOTS), or list the names in uav_names"
_USUAL_POSE_TOPICS = ("/poses", "/{uav}/odom", "/tf")
_RECALL = Role("return_topic", "std_msgs/msg/Bool")


class PublisherInfo(NamedTuple):
    """As the ROS graph describes it."""

    node: str
    type: str
    reliable: bool = True
    latched: bool = False

    @property
    def qos(self) -> str:
        reliability = "reliable" if self.reliable else "best effort"
        return f"{reliability}, {'transient local' if self.latched else 'volatile'}"


@dataclass
class HeardTopic:
    """What `check` saw of one topic."""

    type_installed: bool = True
    publishers: list[PublisherInfo] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)
    last: bytes = b""
    bodies: dict[str, "HeardTopic"] = field(default_factory=dict)
    """On a pose topic that the UAVs share, the arrivals by name."""
    until: float = 0.0
    """When listening ended, on the clock of the arrivals."""

    def role_in(self, settings: Settings, expected: Role) -> Role:
        """A pose topic may have any of several types."""
        published = pose_role(settings, self.types)
        return published if published and published.setting == expected.setting else expected

    @property
    def types(self) -> set[str]:
        return {publisher.type for publisher in self.publishers}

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


def check_topics(
    settings: Settings, heard: Mapping[str, HeardTopic], *, has_agv: bool
) -> list[CheckRow]:
    """A row for each expected topic, and for each other one that the referee would miss."""
    expected = expected_topics(settings)
    optional = (SIM_CLOCK,) if has_agv else (SIM_CLOCK, AGV_POSES)
    pose_advice = _other_pose_topic(settings, heard)
    rows = []
    for topic, expected_role, _ in expected:
        # Only streams must be there before the run: the team's code and our nodes may start later.
        needed = expected_role.kind is not None and expected_role not in optional
        role = heard[topic].role_in(settings, expected_role)
        row = _row(topic, role, heard[topic], settings, needed=needed)
        if pose_advice and role.setting == UAV_POSES.setting:
            row = row._replace(problem=pose_advice)
        rows.append(row)
    for topic in sorted(heard.keys() - {topic.name for topic in expected}):
        match = topic_pattern(settings.pose_topic).fullmatch(topic)
        is_uav = match and Roster(settings.uavs).identify(match["uav"], own_topic=True)
        if is_uav and pose_role(settings, heard[topic].types):
            details = _details(UAV_POSES.message_type, heard[topic], "not judged")
            rows.append(CheckRow(topic, details, f"this UAV would not be judged; {_MORE_UAVS}"))
        for message_type in sorted(heard[topic].types):
            details = _details(message_type, heard[topic], "ignored")
            if note := misplaced_note(settings, topic, message_type):
                rows.append(CheckRow(topic, details, note))
    return rows


def _other_pose_topic(settings: Settings, heard: Mapping[str, HeardTopic]) -> str:
    """Advice for a graph that has no pose where the settings say, but has some elsewhere."""

    def types_on(template: str) -> set[str]:
        topics = (heard.get(topic_of(template, uav), HeardTopic()) for uav in settings.uavs)
        return {message_type for topic in topics for message_type in topic.types}

    if not types_on(settings.pose_topic):
        for other in _USUAL_POSE_TOPICS:
            if types_on(other) & FRAMED_ROLES.keys():
                advice = f"if the UAVs' poses are on {other}, set pose_topic to that"
                return f"nobody publishes it; {advice}"
    return ""


def _row(
    topic: str, role: Role, heard: HeardTopic, settings: Settings, *, needed: bool
) -> CheckRow:
    problem = _graph_problem(role, heard, needed=needed)
    if not heard.publishers:
        rate = "no publisher" if needed else "none yet"
    elif role.kind is None:
        rate = "on demand"
    else:
        rate = f"{heard.rate:.1f} Hz" if heard.rate else f"{len(heard.arrivals)} heard"
        problem = problem or _stream_problem(role, heard, settings)
    return CheckRow(topic, _details(role.message_type, heard, rate), problem)


def _details(expected_type: str, heard: HeardTopic, rate: str) -> tuple[str, str, str]:
    types = sorted(heard.types) or [expected_type]
    qos = sorted({publisher.qos for publisher in heard.publishers})
    return "; ".join(types).replace("/msg/", "/"), "; ".join(qos), rate


def _graph_problem(role: Role, heard: HeardTopic, *, needed: bool) -> str:
    if not heard.type_installed:
        package = role.message_type.split("/")[0]
        return f"{role.message_type} is not installed; build {package} and source the workspace"
    if not heard.publishers and needed:
        suspects = role.setting if role is AGV_POSES else f"{role.setting}, num_robots or mode"
        return (
            "nobody publishes it; start the simulator or the UAVs' server on this "
            f"ROS_DOMAIN_ID, or correct {suspects}"
        )
    for node, message_type, reliable, _ in heard.publishers:
        if message_type != role.message_type:
            return f"{node} publishes {message_type}; it must publish {role.message_type}"
        if role in (REPORTS, MISSION_DONE) and not reliable:
            return f"{node} publishes it best effort, which can lose a message; make it reliable"
    if len(heard.publishers) > 1 and role not in (REPORTS, MISSION_DONE, TRANSFORMS):
        nodes = ", ".join(publisher.node for publisher in heard.publishers)
        return f"it has several publishers ({nodes}); stop all but one"
    return ""


def _stream_problem(role: Role, heard: HeardTopic, settings: Settings) -> str:
    if not heard.arrivals:
        advice = "unpause the simulator, or check the UAV's link"
        return f"{heard.publishers[0].node} sent nothing; {advice}"
    if heard.longest_gap > settings.timeout_threshold:
        advice = "check the link and the CPU load"
        return f"it was silent for {heard.longest_gap:.1f} s, past timeout_threshold; {advice}"
    if role.setting == UAV_POSES.setting and (heard.rate or 0.0) < MIN_POSE_RATE:
        advice = f"publish it at {math.ceil(MIN_POSE_RATE)} Hz or more"
        return f"it is too slow to check the path between poses; {advice}"
    if role in (NAMED_POSES, TRANSFORMS):
        return _swarm_problem(heard, settings)
    try:
        return _value_problem(role, heard.last, settings)
    except struct.error:
        advice = "rebuild the publisher's message package"
        return f"its messages are too short for {role.message_type}; {advice}"


def _swarm_problem(heard: HeardTopic, settings: Settings) -> str:
    if unheard := [uav for uav in settings.uavs if uav not in heard.bodies]:
        names = ", ".join(sorted(heard.bodies)[:20]) or "no UAV"
        advice = "list the names in uav_names"
        return f"it has no pose of {', '.join(unheard)}, but of {names}; {advice}"
    if strangers := list(filter(Roster(settings.uavs).is_stranger, heard.bodies)):
        return f"{', '.join(strangers)} would not be judged; {_MORE_UAVS}"
    if slow := [uav for uav in settings.uavs if (heard.bodies[uav].rate or 0.0) < MIN_POSE_RATE]:
        names = ", ".join(slow)
        return f"it has {names} too seldom to check the path between poses; check the tracking"
    return ""


def _value_problem(role: Role, data: bytes, settings: Settings) -> str:
    if role in (UAV_POSES, ODOMETRY):
        x, y, z, *_ = wire.pose(data) if role is UAV_POSES else wire.odometry(data)[0].pose
        if not usable(x, y, z):
            return "its position is not a number; reset the UAV's estimator"
    if role is STATUSES:
        level, *_ = wire.status(data)
        unit, remedy = "V", "swap the battery"
    elif role is BATTERIES:
        level, *_ = wire.battery(data)
        unit, remedy = "%", "restart the simulator; the scale must be 0 to 100"
    else:
        return ""
    if not is_reading(level, hardware=role is STATUSES):
        return f"it reads {level:g} {unit}, which is no reading; restart its publisher"
    if level_of(level) < settings.critical_battery:
        return f"it reads {level:.3g} {unit}, below min_battery already; {remedy}"
    return ""
