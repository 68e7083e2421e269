"""The topics that a run needs, held against what was heard on them."""

import math
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from icuas26_evaluation.edges.readings import is_reading, level_of
from icuas26_evaluation.edges.track import LONGEST_STEP_TIME, usable
from icuas26_evaluation.preflight.findings import Finding
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources import wire

COLUMNS = ("Topic", "Type", "QoS", "Rate")
MIN_POSE_RATE = 1 / LONGEST_STEP_TIME  # Hz; the path between poses that are farther apart is not checked for collisions
POSE = "geometry_msgs/msg/PoseStamped"
BATTERY = "sensor_msgs/msg/BatteryState"
STATUS = "crazyflie_interfaces/msg/Status"
BOOL = "std_msgs/msg/Bool"


class Expected(NamedTuple):
    topic: str
    type: str
    setting: str
    role: Literal["stream", "optional stream", "report", "ours"]
    """Only a stream must be there before the run: the team's code and our nodes may start later."""

    @property
    def stream(self) -> bool:
        return self.role.endswith("stream")


class Publisher(NamedTuple):
    node: str
    type: str
    reliability: str
    durability: str


@dataclass
class Heard:
    type_installed: bool = True
    publishers: list[Publisher] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)
    last: bytes = b""
    until: float = 0.0
    """When listening ended, on the clock of the arrivals."""

    @property
    def rate(self) -> float | None:
        span = self.arrivals[-1] - self.arrivals[0] if self.arrivals else 0.0
        return (len(self.arrivals) - 1) / span if span > 0 else None

    @property
    def longest_gap(self) -> float:
        """From the first message on, since discovery takes seconds."""
        return max(later - earlier for earlier, later in pairwise([*self.arrivals, self.until]))


def expected_topics(settings: Settings, *, has_agv: bool) -> list[Expected]:
    per_uav = {"pose_topic": POSE, "battery_topic": BATTERY}
    if settings.hardware:
        per_uav = {"pose_topic": POSE, "status_topic": STATUS, "image_topic": "sensor_msgs/msg/Image"}
    expected = [
        Expected(topic_of(getattr(settings, setting), uav), type_name, setting, "stream")
        for uav in settings.uavs
        for setting, type_name in per_uav.items()
    ]
    agv = topic_of(settings.agv_topic)
    expected += [
        Expected(agv, "geometry_msgs/msg/Point", "agv_topic", "stream" if has_agv else "optional stream"),
        Expected(topic_of(settings.target_topic), "icuas25_msgs/msg/TargetInfo", "target_topic", "report"),
        Expected(topic_of(settings.mission_done_topic), BOOL, "mission_done_topic", "report"),
    ]
    if settings.hardware:
        expected.append(Expected(topic_of(settings.return_topic), BOOL, "return_topic", "ours"))
    return expected


def check_topics(settings: Settings, expected: Sequence[Expected], heard: Mapping[str, Heard]) -> list[Finding]:
    findings = [_finding(each, heard[each.topic], settings) for each in expected]
    any_pose = re.compile(re.escape(topic_of(settings.pose_topic, "{uav}")).replace(r"\{uav\}", r"[A-Za-z]\w*\d"))
    for topic in sorted(heard.keys() - {each.topic for each in expected}):
        if any_pose.fullmatch(topic) and any(publisher.type == POSE for publisher in heard[topic].publishers):
            problem = "this UAV would not be judged; correct num_robots (NUM_ROBOTS), or list the names in uav_names"
            findings.append(Finding(topic, _details(POSE, heard[topic], "not judged"), problem))
    return findings


def _finding(expected: Expected, heard: Heard, settings: Settings) -> Finding:
    if not heard.publishers:
        rate = "no publisher" if expected.role == "stream" else "none yet"
    elif not expected.stream:
        rate = "on demand"
    else:
        rate = f"{heard.rate:.1f} Hz" if heard.rate else f"{len(heard.arrivals)} heard"
    problem = _graph_problem(expected, heard)
    if not problem and expected.stream and heard.publishers:
        problem = _stream_problem(expected, heard, settings)
    return Finding(expected.topic, _details(expected.type, heard, rate), problem)


def _details(expected_type: str, heard: Heard, rate: str) -> tuple[str, str, str]:
    types = sorted({each.type for each in heard.publishers}) or [expected_type]
    qos = sorted({f"{each.reliability}, {each.durability}".replace("_", " ") for each in heard.publishers})
    return "; ".join(types).replace("/msg/", "/"), "; ".join(qos), rate


def _graph_problem(expected: Expected, heard: Heard) -> str:
    if not heard.type_installed:
        return f"{expected.type} is not installed; build {expected.type.split('/')[0]} and source the workspace"
    if not heard.publishers and expected.role == "stream":
        return (
            "nobody publishes it; start the simulator or the drones' server on this ROS_DOMAIN_ID, "
            f"or correct {expected.setting}" + ("" if expected.setting == "agv_topic" else ", num_robots or mode")
        )
    for publisher in heard.publishers:
        if publisher.type != expected.type:
            return f"{publisher.node} publishes {publisher.type}; it must publish {expected.type}"
        if expected.role == "report" and publisher.reliability == "best_effort":
            return f"{publisher.node} publishes it best effort, which can lose a message; make it reliable"
    if len(heard.publishers) > 1 and expected.role != "report":
        return f"it has several publishers ({', '.join(each.node for each in heard.publishers)}); stop all but one"
    return ""


def _stream_problem(expected: Expected, heard: Heard, settings: Settings) -> str:
    if not heard.arrivals:
        return f"{heard.publishers[0].node} sent nothing; unpause the simulator, or check the drone's link"
    if heard.longest_gap > settings.timeout_threshold:
        return f"it was silent for {heard.longest_gap:.1f} s, past timeout_threshold; check the link and the CPU load"
    if expected.type == POSE and (heard.rate or 0.0) < MIN_POSE_RATE:
        return f"it is too slow to check the path between poses; publish it at {math.ceil(MIN_POSE_RATE)} Hz or more"
    try:
        return _value_problem(expected.type, heard.last, settings)
    except struct.error:
        return f"its messages are too short for {expected.type}; rebuild the publisher's message package"


def _value_problem(type_name: str, data: bytes, settings: Settings) -> str:
    if type_name == POSE and not usable(*wire.pose(data)[:3]):
        return "its position is not a number; reset the drone's estimator"
    if type_name not in (BATTERY, STATUS):
        return ""
    level, unit = (wire.status_voltage(data), "V") if type_name == STATUS else (wire.battery(data)[0], "%")
    if not is_reading(level, hardware=type_name == STATUS):
        return f"it reads {level:g} {unit}, which is no reading; restart its publisher"
    if level_of(level) < settings.critical_battery:
        remedy = "swap the battery" if type_name == STATUS else "restart the simulator; the scale must be 0 to 100"
        return f"it reads {level:.3g} {unit}, below min_battery already; {remedy}"
    return ""
