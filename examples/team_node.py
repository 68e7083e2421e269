"""A team's node: take off, turn once round, report the markers in view, land and finish."""

import math
import os
from collections.abc import Iterator
from functools import partial

import rclpy
from builtin_interfaces.msg import Duration
from crazyflie_interfaces.srv import GoTo, Land, Takeoff
from geometry_msgs.msg import Point, PoseStamped
from icuas25_msgs.msg import TargetInfo
from ros2_aruco_interfaces.msg import ArucoMarkers
from scipy.spatial.transform import Rotation
from std_msgs.msg import Bool

rclpy.init()
node = rclpy.create_node("team")
uavs = [f"cf_{number + 1}" for number in range(int(os.environ.get("NUM_ROBOTS", "5")))]
takeoff = node.create_client(Takeoff, "/all/takeoff")
go_to = node.create_client(GoTo, "/all/go_to")
land = node.create_client(Land, "/all/land")
targets = node.create_publisher(TargetInfo, "/target_found", 10)
done = node.create_publisher(Bool, "/mission_done", 10)
poses: dict[str, PoseStamped] = {}
sightings: dict[str, ArucoMarkers] = {}


def report(uav: str, seen: ArucoMarkers) -> None:
    at, turn = poses[uav].pose.position, poses[uav].pose.orientation
    body = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w])
    for marker_id, marker in zip(seen.marker_ids, seen.poses, strict=True):
        ray = marker.position
        x, y, z = body.apply([ray.z, -ray.x, -ray.y]).tolist()  # the camera's z is ahead
        place = Point(x=at.x + x, y=at.y + y, z=at.z + z)
        targets.publish(TargetInfo(id=marker_id, location=place))


def mission() -> Iterator[float]:
    """Each `yield` waits for so many seconds."""
    servers = takeoff, go_to, land
    while not (done.get_subscription_count() and all(s.service_is_ready() for s in servers)):
        yield 0.5
    yield 3  # the referee needs a moment to find every topic
    takeoff.call_async(Takeoff.Request(height=1.5, duration=Duration(sec=3)))
    yield 4
    for _ in range(4):
        go_to.call_async(GoTo.Request(relative=True, yaw=math.pi / 2, duration=Duration(sec=3)))
        yield 4
        sightings.clear()  # one taken in a turn would not match the pose
        yield 1
        for uav, seen in sightings.items():
            report(uav, seen)
    land.call_async(Land.Request(height=0.02, duration=Duration(sec=4)))
    yield 5
    done.publish(Bool(data=True))
    yield 1


for name in uavs:
    node.create_subscription(PoseStamped, f"/{name}/pose", partial(poses.__setitem__, name), 1)
    keep = partial(sightings.__setitem__, name)
    node.create_subscription(ArucoMarkers, f"/{name}/aruco_markers", keep, 1)
for seconds in mission():
    end = node.get_clock().now().nanoseconds + seconds * 1e9
    while node.get_clock().now().nanoseconds < end:
        rclpy.spin_once(node, timeout_sec=0.1)
