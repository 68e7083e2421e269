"""What real nodes hear, as their recording shows it."""

import signal
import sys
import time

import numpy as np
import pytest
from geometry_msgs.msg import Pose, PoseStamped, Quaternion, TransformStamped, Vector3
from icuas25_msgs.msg import TargetInfo
from motion_capture_tracking_interfaces.msg import NamedPose, NamedPoseArray
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from icuas26_evaluation.edges.samples import BATTERY, CLOCK, POSE, STRANGER, Column, Notice
from icuas26_evaluation.sources.recording.reader import Recording
from support.live import LiveFlight, matched, point

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STALE = "Referee: Reports or mission_done from an earlier run ignored"
STARTED, STOPPED = Notice.REFEREE_STARTED, Notice.REFEREE_STOPPED
EARLIER_TEAM = """
import rclpy
from icuas25_msgs.msg import TargetInfo
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool

rclpy.init()
node = rclpy.create_node("earlier")
latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_publisher(TargetInfo, "/target_found", latched).publish(TargetInfo(id=97))
node.create_publisher(Bool, "/mission_done", latched).publish(Bool(data=True))
print("published", flush=True)
rclpy.spin(node)
"""


def heard_so_far(flight):
    return np.concatenate(
        [tick.batch.samples for tick in Recording(flight.path(".mcap")).ticks() if tick.batch]
    )


def recorded(flight):
    assert flight.referee.stop() == 0
    return heard_so_far(flight)


def recorded_ticks(flight):
    assert flight.referee.stop() == 0
    return list(Recording(flight.path(".mcap")).ticks())


@pytest.mark.realtime
def test_orientations_stamps_the_clock_and_a_stranger(ros):
    flight = LiveFlight(ros, speed=None)
    flight.begin()
    poses = [flight.poses["cf_1"]] + [
        ros.node.create_publisher(PoseStamped, f"/{name}/pose", 10) for name in ("cf_6", "aruco_7")
    ]
    clock, battery = ros.node.create_publisher(Clock, "/clock", 10), flight.levels["cf_1"]
    ros.until(lambda: matched(*poses[:2], clock, battery), flight.emit)
    pose, level = PoseStamped(), BatteryState(percentage=77.0)
    pose.pose.position, pose.pose.orientation = point(flight.at["cf_1"]), Quaternion(z=0.6, w=0.8)
    began = time.monotonic()
    for step in range(800):
        level.header.stamp = Time(seconds=time.monotonic()).to_msg()  # as the arrivals
        clock.publish(Clock(clock=level.header.stamp))
        if step % 20 == 0:
            battery.publish(level)
            for publisher in poses:
                publisher.publish(pose)
        time.sleep(0.001)
    seconds = time.monotonic() - began
    flight.until_recorded()
    samples = recorded(flight)
    poses, batteries, clocks, strangers = (
        samples[samples[:, Column.KIND] == kind] for kind in (POSE, BATTERY, CLOCK, STRANGER)
    )
    assert (np.diff(samples[:, Column.ARRIVAL]) >= 0).all()
    assert [0, 0, 0.6, 0.8] in poses[:, Column.ORIENTATION].tolist()
    assert set(strangers[:, Column.AGENT]) == {6}
    assert 10 < len(clocks) < 50 * seconds + 2
    stamped = batteries[batteries[:, Column.LEVEL] == 77]
    for rows, stamp in (clocks, Column.CLOCK_SECONDS), (stamped, Column.STAMP):
        assert np.median(rows[:, Column.ARRIVAL] - rows[:, stamp]) == pytest.approx(0, abs=0.025)


def transforms(*links):
    message = TFMessage()
    for parent, child, (x, y, z) in links:
        link = TransformStamped(child_frame_id=child)
        link.header.frame_id, link.transform.translation = parent, Vector3(x=x, y=y, z=z)
        message.transforms.append(link)
    return message


def motion_capture():
    places = {"cf_1": (0.5, 0.5, 0.0), "cf6": (3.0, 0.0, 0.0), "marker2": (9.0, 9.0, 0.0)}
    poses = [
        NamedPose(name=name, pose=Pose(position=point(place))) for name, place in places.items()
    ]
    return {"/poses": NamedPoseArray(poses=poses)}


def tf():
    return {"/tf": transforms(("odom", "cf_1", (0.0, 0.5, 0.0)), ("world", "cf6", (3.0, 0.0, 0.0)))}


def odometry():
    ours, other = Odometry(), Odometry()
    ours.header.frame_id, ours.pose.pose.position = "odom", point((0, 0.5, 0))
    other.pose.pose.position = point((3, 0, 0))
    return {"/cf_1/odom": ours, "/cf6/odom": other}


def framed_poses():
    ours, other = PoseStamped(), PoseStamped()
    ours.header.frame_id, ours.pose.position = "odom", point((0, 0.5, 0))
    other.pose.position = point((3, 0, 0))
    return {"/cf_1/placed": ours, "/cf6/placed": other}


@pytest.mark.parametrize(
    ("topic", "messages"),
    [
        ("/poses", motion_capture),
        ("/tf", tf),
        ("/{uav}/odom", odometry),
        ("/{uav}/placed", framed_poses),
    ],
)
def test_poses_from_motion_capture_tf_and_odometry(ros, topic, messages):
    ros.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
        transforms(("world", "odom", (0.5, 0.0, 0.0)))
    )
    publishers = [
        (ros.node.create_publisher(type(message), name, 10), message)
        for name, message in messages().items()
    ]
    flight = LiveFlight(ros, speed=1, pose_topic=topic)
    flight.at = {"AGV": (1, 1, 0.5)}
    ros.node.create_timer(
        0.1, lambda: [publisher.publish(message) for publisher, message in publishers]
    )
    settings = "--set", "num_robots=1", "--set", f"pose_topic={topic}", "--listen", "4"
    check = ros.run("icuas26-eval", "check", "--world", "empty", *settings)
    flight.until_said("Judging since time zero")
    ros.until(lambda: not check.running and matched(*dict(publishers)), flight.emit)
    ros.until(lambda: STRANGER in heard_so_far(flight)[:, Column.KIND], lambda: flight.wait(0.2))
    rows = [row for row in recorded(flight).tolist() if row[Column.KIND] != BATTERY]
    places = {(row[Column.KIND], row[Column.AGENT], *row[Column.POSITION]) for row in rows}
    assert places == {(POSE, 1, 1, 1, 0.5), (POSE, 0, 0.5, 0.5, 0), (STRANGER, 6, 3, 0, 0)}
    assert check.wait() == 2
    assert "1 problem:" in check.output
    assert "would not be judged" in check.output


def test_what_was_latched_before_the_start_is_ignored_and_what_came_just_after_counts(ros):
    reports = ros.node.create_publisher(TargetInfo, "/target_found", LATCHED)
    for marker_id in (97, 98):
        reports.publish(TargetInfo(id=marker_id))
    ros.node.create_publisher(Bool, "/mission_done", LATCHED).publish(Bool(data=True))
    flight = LiveFlight(ros)
    time.sleep(0.05)  # the process's start is known to a hundredth of a second
    reports.publish(TargetInfo(id=99))  # before the referee can listen
    flight.until_said("[A4]")
    flight.until_said(STALE)
    flight.until_recorded()
    ticks = recorded_ticks(flight)
    assert [report.marker_id for tick in ticks for report in tick.reports] == [99]
    assert [notice for tick in ticks for notice in tick.notices] == [
        STARTED,
        Notice.STALE_MESSAGE,
        STOPPED,
    ]
    assert not any(tick.mission_done for tick in ticks)
    assert [event["message"] for event in flight.calls if event["code"] in ("W1", "M2")] == [STALE]


def test_an_earlier_run_that_is_found_late_has_no_effect_either(ros):
    earlier = ros.run(sys.executable, "-c", EARLIER_TEAM)
    ros.until(lambda: "published" in earlier.output)
    earlier.send(signal.SIGSTOP)
    flight = LiveFlight(ros)
    flight.begin()
    flight.wait(6)
    earlier.send(signal.SIGCONT)
    flight.until_said(STALE)
    flight.until_recorded()
    assert flight.referee.stop() == 0
    assert [event["message"] for event in flight.calls if event["code"][0] in "WAM"] == [STALE]


def test_a_matched_publisher_whose_clock_is_behind_loses_nothing(ros, faketime):
    ros.environment["FAKETIME"] = "+7200"
    flight = LiveFlight(ros)
    flight.begin()
    flight.report(98, (1, 1, 1))
    flight.until_said("[A4]")
    latched = ros.node.create_publisher(TargetInfo, "/target_found", LATCHED)
    ros.until(lambda: latched.get_subscription_count() >= 2, flight.emit)
    flight.until_recorded()
    latched.publish(TargetInfo(id=99))
    flight.until_said("[A4]", 2)
    flight.until_recorded()
    assert [notice for tick in recorded_ticks(flight) for notice in tick.notices] == [
        STARTED,
        STOPPED,
    ]
