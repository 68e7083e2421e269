"""One UAV's topics and services, as `pilot_node` uses them."""

import math
import time

import numpy as np
from crazyflie_interfaces.msg import Hover, Position
from crazyflie_interfaces.srv import Land, NotifySetpointsStop
from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rclpy.task import Future
from ros2_aruco_interfaces.msg import ArucoMarkers

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.nodes.inbox import Inbox, MessageInfo, best_effort, message_class
from icuas26_evaluation.nodes.practice import QUEUE
from icuas26_evaluation.practice.pilot.telemetry import Telemetry, Timed
from icuas26_evaluation.practice.simulation.state import Mode
from icuas26_evaluation.settings.schema import Settings, topic_of
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.topics import BATTERIES, STATUSES


class UavLink:
    """Fills a `Telemetry`, and carries setpoints to the firmware."""

    def __init__(self, node: Node, settings: Settings, uav: int) -> None:
        self.telemetry = Telemetry(uav, settings)
        self.last_call: Future | None = None
        """Done once the server has been heard to take it."""
        name, role = self.telemetry.name, STATUSES if settings.hardware else BATTERIES
        pose_topic = topic_of(settings.pose_topic, name)
        battery_topic = topic_of(getattr(settings, role.setting), name)
        self._poses = Inbox(node, PoseStamped, pose_topic, best_effort(QUEUE))
        self._levels = Inbox(node, message_class(role.message_type), battery_topic, best_effort(1))
        self._read_level = wire.status if settings.hardware else wire.battery
        self._markers = Inbox(node, ArucoMarkers, f"/{name}/aruco_markers", best_effort(QUEUE))
        self._position = node.create_publisher(Position, f"/{name}/cmd_position", QUEUE)
        self._hover = node.create_publisher(Hover, f"/{name}/cmd_hover", QUEUE)
        self._land = node.create_client(Land, f"/{name}/land")
        self._notify = node.create_client(NotifySetpointsStop, f"/{name}/notify_setpoints_stop")
        self._streaming = False

    def missing(self) -> str | None:
        """The first topic or service without which this UAV must not take off."""
        present = {
            self._poses.subscription.topic_name: bool(self.telemetry.poses),
            self._levels.subscription.topic_name: math.isfinite(self.telemetry.battery),
            self._position.topic_name: self._position.get_subscription_count(),
            self._hover.topic_name: self._hover.get_subscription_count(),
            self._land.srv_name: self._land.service_is_ready(),
            self._notify.srv_name: self._notify.service_is_ready(),
        }
        return next((name for name, is_there in present.items() if not is_there), None)

    def listen(self, now: float) -> None:
        """Take in what has come."""
        for data, info in self._poses.take():
            self.telemetry.add_pose(_timed(data, info, wire.pose(data)), now)
        for data, _ in self._levels.take():
            self.telemetry.add_battery(self._read_level(data)[0])
        for data, info in self._markers.take():
            message = deserialize_message(data, ArucoMarkers)
            for marker_id, pose in zip(message.marker_ids, message.poses, strict=False):
                at, turn = pose.position, pose.orientation
                values = at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w
                self.telemetry.detections.append((marker_id, _timed(data, info, values)))

    def stream(self, mode: int, values: Floats) -> None:
        """Send one setpoint. After a touch-down, hand over to the idle planner: motors off."""
        x, y, z, yaw = values.tolist()
        if mode == Mode.POSITION:
            self._position.publish(Position(x=x, y=y, z=z, yaw=math.degrees(yaw)))
        elif mode == Mode.HOVER:
            self._hover.publish(Hover(vx=x, vy=y, z_distance=z, yaw_rate=yaw))
        elif self._streaming:
            self.last_call = self._notify.call_async(NotifySetpointsStop.Request())
        self._streaming = mode != Mode.OFF

    def land(self, height: float, seconds: float) -> None:
        """The plan goes first: without one, `notify_setpoints_stop` stops the motors in the air."""
        duration = Duration(seconds=seconds).to_msg()
        self._land.call_async(Land.Request(height=height, duration=duration))
        self.last_call = self._notify.call_async(NotifySetpointsStop.Request())


def _timed(data: bytes, info: MessageInfo, pose: tuple[float, ...]) -> Timed:
    stamp = wire.clock(data)[0]  # a header begins as a Clock does
    return Timed(stamp, (info.received_timestamp or time.time_ns()) / 1e9, np.array(pose))
