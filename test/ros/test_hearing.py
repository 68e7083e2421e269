"""What real nodes hear, as their recording shows it."""

import time

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, Quaternion
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState

from icuas26_evaluation.edges.samples import BATTERY, CLOCK, POSE, STRANGER
from icuas26_evaluation.sources.recording.reader import Recording
from support.live import LiveFlight, point


def recorded(flight):
    assert flight.referee.stop() == 0
    ticks = list(Recording(flight.path(".mcap")).ticks())
    return np.concatenate([tick.batch.samples for tick in ticks if tick.batch])


def test_orientations_stamps_the_clock_and_a_stranger(ros):
    flight = LiveFlight(ros)
    flight.begin()
    poses = [ros.node.create_publisher(PoseStamped, f"/{name}/pose", 10) for name in ("cf_1", "cf_6", "aruco_7")]
    clock = ros.node.create_publisher(Clock, "/clock", 10)
    battery = ros.node.create_publisher(BatteryState, "/cf_1/battery_status", 10)
    ros.until(lambda: all(each.get_subscription_count() for each in (*poses[:2], clock, battery)), flight.emit)
    pose, level = PoseStamped(), BatteryState(percentage=77.0)
    pose.pose.position, pose.pose.orientation = point(flight.at["cf_1"]), Quaternion(z=0.6, w=0.8)
    began = time.monotonic()
    for step in range(1500):
        level.header.stamp = Time(seconds=time.monotonic()).to_msg()  # the clock of the arrival times
        clock.publish(Clock(clock=level.header.stamp))
        if step % 20 == 0:
            battery.publish(level)
            for publisher in poses:
                publisher.publish(pose)
        time.sleep(0.001)
    seconds = time.monotonic() - began
    flight.wait(1)
    samples = recorded(flight)
    poses, batteries, clocks, strangers = (samples[samples[:, 1] == kind] for kind in (POSE, BATTERY, CLOCK, STRANGER))
    assert (np.diff(samples[:, 0]) >= 0).all()
    assert [0, 0, 0.6, 0.8] in poses[:, 6:].tolist()
    assert set(strangers[:, 2]) == {6}
    assert 10 < len(clocks) < 50 * seconds + 2
    stamped = batteries[batteries[:, 3] == 77]
    assert np.median(clocks[:, 0] - clocks[:, 3]) == pytest.approx(0, abs=0.025)
    assert np.median(stamped[:, 0] - stamped[:, 4]) == pytest.approx(0, abs=0.025)
