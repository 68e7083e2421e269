"""Measure `practice_node`, while a client keeps every UAV in the air and hears its topics."""

import math
import os
import signal
import subprocess
import time
from struct import unpack_from

import psutil
import rclpy
from arenas import REPO
from builtin_interfaces.msg import Duration
from crazyflie_interfaces.msg import LogDataGeneric, Position
from crazyflie_interfaces.srv import Takeoff
from geometry_msgs.msg import Point, PoseStamped
from meter import print_heading, print_row
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message, serialize_message
from ros2_aruco_interfaces.msg import ArucoMarkers
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, Image
from tf2_msgs.msg import TFMessage

from icuas26_evaluation.nodes.inbox import Inbox

SECONDS, WARM_UP, DOMAIN = 20, 3, 101
COMMAND_RATE = 20
BATTERY = "/cf_1/battery_status"
TOPICS = {
    "pose": PoseStamped,
    "battery_status": BatteryState,
    "velocity": LogDataGeneric,
    "aruco_markers": ArucoMarkers,
}


class Client:
    """Holds each UAV 1 m above its start, by a stream of positions or else by one take-off."""

    def __init__(self, node: Node, uavs: int, *, cameras: bool, streams: bool) -> None:
        names = [f"/cf_{number + 1}" for number in range(uavs)]
        own = TOPICS | ({"image": Image} if cameras else {})
        topics = {f"{name}/{topic}": kind for name in names for topic, kind in own.items()}
        topics |= {"/tf": TFMessage, "/AGV/pose": Point, "/clock": Clock}
        queue = QoSProfile(depth=100)
        self._inboxes = {topic: Inbox(node, kind, topic, queue) for topic, kind in topics.items()}
        self._publishers = {
            name: node.create_publisher(Position, f"{name}/cmd_position", 10) for name in names
        }
        self._takeoff = None if streams else node.create_client(Takeoff, "/all/takeoff")
        self._goals: dict[str, Position] = {}
        self.latest: dict[str, bytes] = {}
        self.images = 0

    @property
    def time(self) -> float:
        """The simulator's, from a battery's stamp."""
        seconds, nanoseconds = unpack_from("iI", self.latest[BATTERY], 4)
        return float(seconds + nanoseconds / 1e9)

    def position(self, name: str) -> Point:
        return deserialize_message(self.latest[f"{name}/pose"], PoseStamped).pose.position

    def fly(self, seconds: float, speed: float) -> None:
        if self._takeoff and not self.airborne:
            self._takeoff.call_async(Takeoff.Request(height=1.0, duration=Duration(sec=2)))
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            for topic, inbox in self._inboxes.items():
                for self.latest[topic], _ in inbox.take():
                    self.images += topic.endswith("image")
            for name, publisher in self._publishers.items():
                if name in self._goals and not self._takeoff:
                    self._goals[name].yaw = 180 * math.sin(self.time / 10)
                    publisher.publish(serialize_message(self._goals[name]))
                elif name not in self._goals and {f"{name}/pose", BATTERY} <= self.latest.keys():
                    start = self.position(name)
                    self._goals[name] = Position(x=start.x, y=start.y, z=1.0)
            time.sleep(max(now + 1 / COMMAND_RATE / speed - time.monotonic(), 0))

    @property
    def airborne(self) -> int:
        return sum(self.position(name).z > 0.5 for name in self._goals)


def row(uavs: int, speed: int | None, *, cameras: bool = False, streams: bool = True) -> list[str]:
    settings = ["world:=pillars_1", f"competition_dir:={REPO}", f"num_robots:={uavs}"]
    settings += ["drain_time:=1e6", *([f"speed:={speed}"] if speed else [])]
    words = [word for setting in settings for word in ("-p", setting)]
    node = rclpy.create_node("benchmark")
    client, pace = (
        Client(node, uavs, cameras=cameras, streams=streams),
        speed if speed and streams else 1,
    )
    with psutil.Popen(
        ["practice_node", "--ros-args", *words], stdout=subprocess.DEVNULL
    ) as simulator:
        try:
            while not client.airborne or (cameras and not client.images):
                assert simulator.poll() is None
                client.fly(1, pace)
            client.fly(WARM_UP, pace)
            cpu, began, flown, images = (
                sum(simulator.cpu_times()[:2]),
                time.monotonic(),
                client.time,
                client.images,
            )
            client.fly(SECONDS, pace)
            cpu, real = sum(simulator.cpu_times()[:2]) - cpu, time.monotonic() - began
        finally:
            simulator.send_signal(signal.SIGINT)
    node.destroy_node()
    return [
        f"{client.airborne} of {uavs}",
        f"{(client.images - images) / uavs / real:.1f} Hz" if cameras else "None",
        "`cmd_position`" if streams else "`takeoff`",
        str(speed or "Unset"),
        f"{(client.time - flown) / real:.2f}",
        f"{cpu / real:.1%}",
    ]


def main() -> None:
    # Humble checks every field that is set.
    os.environ |= {"ROS_DOMAIN_ID": str(DOMAIN), "ROS_PYTHON_CHECK_FIELDS": "1"}
    rclpy.init()
    print_heading(
        ["UAVs in the air", "Images", "Commands", "`speed`", "Times real time", "CPU, of a core"]
    )
    print_row(row(5, None))
    print_row(row(5, None, cameras=True))
    print_row(row(5, 20, streams=False))
    print_row(row(5, 20))
    print_row(row(20, None))


if __name__ == "__main__":
    main()
