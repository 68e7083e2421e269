"""A scripted swarm that publishes the competition's topics, for `scripts/demo.sh`."""

import sys
import time

from geometry_msgs.msg import Point, PoseStamped
from icuas25_msgs.msg import TargetInfo
from rclpy.publisher import Publisher
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.nodes.demo_plan import DONE_AT, DURATION, DemoPlan
from icuas26_evaluation.nodes.display.visualization_shapes import FRAME, point
from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.nodes.runtime import Runtime, run_node
from icuas26_evaluation.nodes.visualization_manager import NAMESPACE
from icuas26_evaluation.settings.schema import topic_of

_POSE_PERIOD = 0.1
_QUEUE = 10
_LONGEST_WAIT = 300.0
_LINGER = 15.0


class DemoSwarm:
    """Flies the DemoPlan in real time."""

    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        self._node = node
        self._plan = DemoPlan()

        def publisher(message_type: type, topic: str, uav: str = "") -> Publisher:
            qos = latched(_QUEUE) if message_type in (TargetInfo, Bool) else _QUEUE
            return node.create_publisher(message_type, topic_of(topic, uav), qos)

        uavs = settings.uavs
        self._poses = [publisher(PoseStamped, settings.pose_topic, uav) for uav in uavs]
        self._batteries = [publisher(BatteryState, settings.battery_topic, uav) for uav in uavs]
        self._agv = publisher(Point, settings.agv_topic)
        self._targets = publisher(TargetInfo, settings.target_topic)
        self._done = publisher(Bool, settings.mission_done_topic)
        agents = f"{NAMESPACE}/agents"
        self._drawing = node.create_subscription(MarkerArray, agents, self._on_drawing, 1)
        self._created = time.monotonic()
        self._started: float | None = None
        self.elapsed = 0.0
        runtime.every(_POSE_PERIOD, self._on_timer)

    def _on_drawing(self, drawing: MarkerArray) -> None:
        """The flight starts once the referee draws every UAV, however long its start-up takes."""
        drawn = sum(len(marker.points) for marker in drawing.markers)
        publishers = self._agv, self._targets, self._done
        heard = all(publisher.get_subscription_count() for publisher in publishers)
        if drawn == len(self._poses) and heard and self._started is None:
            self._started = time.monotonic()
            self._node.destroy_subscription(self._drawing)

    def _on_timer(self) -> None:
        before, now = self.elapsed, time.monotonic()
        if self._started is not None:
            self.elapsed = now - self._started
        elif now - self._created > _LONGEST_WAIT:
            raise InputError(f"no referee answered the demo swarm within {_LONGEST_WAIT:g} s")
        self._publish_state()
        for marker_id, place in self._plan.reports(before, self.elapsed):
            self._targets.publish(TargetInfo(id=marker_id, location=point(place)))
        if before < DONE_AT <= self.elapsed:
            self._done.publish(Bool(data=True))

    def _publish_state(self) -> None:
        self._agv.publish(point(self._plan.agv(self.elapsed)))
        pose = PoseStamped()
        pose.header.frame_id, pose.header.stamp = FRAME, self._node.get_clock().now().to_msg()
        for publisher, place in zip(self._poses, self._plan.uavs(self.elapsed), strict=True):
            pose.pose.position = point(place)
            publisher.publish(pose)
        levels = self._plan.batteries(self.elapsed)
        for publisher, percent in zip(self._batteries, levels, strict=True):
            publisher.publish(BatteryState(percentage=percent))


def _fly(runtime: Runtime) -> None:
    swarm = DemoSwarm(runtime)
    runtime.spin(until=lambda: swarm.elapsed > DURATION + _LINGER)


if __name__ == "__main__":
    sys.exit(run_node("demo_swarm", _fly))
