"""The topics that tell where the UAVs and the AGV are. Each message is built once, and refilled."""

import math
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from builtin_interfaces.msg import Time
from crazyflie_interfaces.msg import LogDataGeneric
from geometry_msgs.msg import Point, Pose, PoseStamped, TransformStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker

from icuas26_evaluation.common.arrays import Point as Position
from icuas26_evaluation.nodes.display.visualization_shapes import FRAME, point, shape
from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.nodes.practice import QUEUE
from icuas26_evaluation.practice.simulation.batteries import battery_status
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator

_TF_QUEUE = 100
_PATH_SPACING = 0.05
_MOST_PATH_POINTS = 20_000


class UavTopics:
    """Each UAV's pose, transform, velocity and battery."""

    def __init__(self, node: Node, names: Sequence[str], simulator: PracticeSimulator) -> None:
        self._simulator, self._header = simulator, Header(frame_id=FRAME)
        self._poses, self._velocities, self._batteries = (
            [node.create_publisher(kind, f"/{name}/{topic}", QUEUE) for name in names]
            for kind, topic in (
                (PoseStamped, "pose"),
                (LogDataGeneric, "velocity"),
                (BatteryState, "battery_status"),
            )
        )
        self._tf = node.create_publisher(TFMessage, "/tf", _TF_QUEUE)
        self._transforms = [
            TransformStamped(header=self._header, child_frame_id=name) for name in names
        ]
        self._pose, self._battery = PoseStamped(header=self._header), BatteryState(present=True)
        self._velocity = LogDataGeneric(header=self._header)

    def publish(self, stamp: Time, simulator_stamp: Time) -> None:
        """Batteries carry the simulator's time, as in Gazebo."""
        self._header.stamp, self._battery.header.stamp = stamp, simulator_stamp
        poses, uavs = self._simulator.poses, self._simulator.uavs
        at, turn = self._pose.pose.position, self._pose.pose.orientation
        for publisher, pose in zip(self._poses, poses.tolist(), strict=True):
            at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = pose
            publisher.publish(self._pose)
        for publisher, uav in zip(self._batteries, uavs, strict=True):
            self._battery.percentage = float(uav["battery"])
            self._battery.power_supply_status = int(battery_status(uav))
            publisher.publish(self._battery)
        for publisher, pose, uav in zip(self._velocities, poses, uavs, strict=True):
            if publisher.get_subscription_count():
                in_body = Rotation.from_quat(pose[3:]).apply(uav["velocity"], inverse=True)
                self._velocity.timestamp = round(1000 * self._simulator.time) % 2**32
                self._velocity.values = in_body.tolist()
                publisher.publish(self._velocity)
        if self._tf.get_subscription_count():
            for stamped, pose in zip(self._transforms, poses.tolist(), strict=True):
                at, turn = stamped.transform.translation, stamped.transform.rotation
                at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = pose
            self._tf.publish(TFMessage(transforms=self._transforms))


class AgvTopics:
    """The AGV's position, and once its route, with a point for each 5 cm as in the competition."""

    def __init__(self, node: Node, route: Sequence[Position]) -> None:
        self._positions = node.create_publisher(Point, "/AGV/pose", QUEUE)
        self._markers = node.create_publisher(Marker, "/AGV/pose_marker", QUEUE)
        self._marker = shape("current_point", 0, Marker.SPHERE, 0.3, (1.0, 0.2, 0.2, 1.0))
        header = Header(frame_id=FRAME)
        length = sum(math.dist(*leg) for leg in pairwise(route))
        spacing = max(_PATH_SPACING, length / _MOST_PATH_POINTS)
        legs = (
            np.linspace(*leg, int(math.dist(*leg) / spacing), endpoint=False)
            for leg in pairwise(route)
        )
        places = chain(*legs, route[-1:])
        poses = [PoseStamped(header=header, pose=Pose(position=point(at))) for at in places]
        node.create_publisher(Path, "/AGV/path", latched()).publish(
            Path(header=header, poses=poses)
        )

    def publish(self, stamp: Time, position: Position) -> None:
        self._marker.header.stamp, self._marker.pose.position = stamp, point(position)
        self._positions.publish(self._marker.pose.position)
        if self._markers.get_subscription_count():
            self._markers.publish(self._marker)
