import math
import struct

import pytest

from icuas26_evaluation.nodes.check.topics import (
    HeardTopic,
    PublisherInfo,
    check_topics,
    expected_topics,
)
from icuas26_evaluation.settings import Settings

SIM = Settings(num_robots=1)


def cdr(layout, *values):
    """A header with an empty frame, then the fields."""
    return b"\0\1\0\0" + struct.pack("<8xI4x" + layout, 1, *values)


def problems(topic=None, has_agv=True, **changes):
    heard = {}
    for name, role, _ in expected_topics(SIM):
        healthy = {
            "publishers": [PublisherInfo("sim", role.message_type)],
            "arrivals": [step / 10 for step in range(50)],
            "last": cdr("24xf", 90.0) if "battery" in name else cdr("7d", 0, 0, 0, 0, 0, 0, 1),
            "until": 5.0,
        }
        heard[name] = HeardTopic(**healthy | (changes if name == topic else {}))
    return {
        row.subject: row.problem for row in check_topics(SIM, heard, has_agv=has_agv) if row.problem
    }


def test_poses_on_another_topic_are_pointed_out():
    heard = {topic.name: HeardTopic() for topic in expected_topics(SIM)}
    heard["/cf_1/odom"] = HeardTopic(publishers=[PublisherInfo("server", "nav_msgs/msg/Odometry")])
    found = {row.subject: row.problem for row in check_topics(SIM, heard, has_agv=True)}
    assert "on /{uav}/odom, set pose_topic" in found["/cf_1/pose"]
    assert "start the simulator" in found["/AGV/pose"]


def test_what_may_be_absent():
    assert problems() == {}
    assert problems("/clock", publishers=[]) == {}
    assert problems("/mission_done", publishers=[]) == {}
    assert problems("/AGV/pose", has_agv=False, publishers=[]) == {}


@pytest.mark.parametrize(
    ("topic", "changes", "advice"),
    [
        ("/AGV/pose", {"publishers": []}, "nobody publishes it"),
        ("/target_found", {"type_installed": False}, "build icuas25_msgs"),
        (
            "/cf_1/pose",
            {"arrivals": [step / 2 for step in range(10)]},
            "publish it at 4 Hz or more",
        ),
        ("/cf_1/pose", {"arrivals": [0.0, 0.1, 0.2]}, "silent for 4.8 s"),
        ("/cf_1/pose", {"last": cdr("7d", 0, math.nan, 0, 0, 0, 0, 1)}, "not a number"),
        ("/cf_1/pose", {"last": cdr("7d", 0, 1e30, 0, 0, 0, 0, 1)}, "not a number"),
        ("/cf_1/pose", {"last": b"\0\1\0\0"}, "too short"),
        ("/cf_1/battery_status", {"last": cdr("24xf", 0.9)}, "0.9 %, below min_battery"),
        ("/cf_1/battery_status", {"last": cdr("24xf", math.nan)}, "no reading"),
        ("/cf_1/battery_status", {"last": cdr("24xf", 1e30)}, "no reading"),
        (
            "/AGV/pose",
            {"publishers": [PublisherInfo("a", "geometry_msgs/msg/Point")] * 2},
            "several publishers",
        ),
    ],
)
def test_one_fault_gives_one_problem(topic, changes, advice):
    found = problems(topic, **changes)
    assert list(found) == [topic]
    assert advice in found[topic]
