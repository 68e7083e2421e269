"""Real nodes in their own processes, and a swarm that talks to them over DDS."""

import json
import os
import signal
import tempfile
import time
from pathlib import Path

import rclpy
from crazyflie_interfaces.msg import Status
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PoseStamped, Quaternion
from icuas25_msgs.msg import TargetInfo
from icuas26_evaluation_interfaces.srv import ComputeEdges
from rclpy.executors import SingleThreadedExecutor
from rclpy.time import Time
from sensor_msgs.msg import BatteryState, Image
from std_msgs.msg import Bool

from support.paths import REPO
from support.processes import PATIENCE, Process
from support.script import STEP, Script

SIMULATOR_SPEED = 4


def point(position):
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)


def matched(*publishers):
    return all(publisher.get_subscription_count() for publisher in publishers)


def ros_arguments(settings):
    words = [word for name, value in settings.items() for word in ("-p", f"{name}:={value}")]
    return ["--ros-args", *words]


class Ros:
    """One test's DDS domain, with a node of the test's own in it."""

    def __init__(self, domain, folder, name="test"):
        self.folder, self.results = folder, folder / "results"
        self.environment = os.environ | {
            "ROS_DOMAIN_ID": str(domain),
            "ROS_LOG_DIR": str(folder / "ros_log"),
        }
        self.processes = []
        self.fresh = False
        """Whether our programs start in a new interpreter."""
        self._context = rclpy.Context()
        self._context.init(args=[], domain_id=domain, initialize_logging=False)
        self.node = rclpy.create_node(name, context=self._context, enable_rosout=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def run(self, *command, variables=None):
        environment = self.environment | (variables or {})
        self.processes.append(
            Process([*map(str, command)], environment, self.folder, fresh=self.fresh)
        )
        return self.processes[-1]

    def start(self, executable, variables=None, **settings):
        return self.run(executable, *ros_arguments(settings), variables=variables)

    def until(self, condition, meanwhile=None):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "\n".join(
                process.output for process in self.processes
            )
            if meanwhile:
                meanwhile()
            self._executor.spin_once(0.0 if meanwhile else 0.02)
            for _ in self.node.subscriptions if meanwhile else ():  # one call runs one callback
                self._executor.spin_once(0.0)

    def compute_edges(self, *positions, meanwhile=None):
        """Call the service as someone debugging would."""
        request = ComputeEdges.Request(positions=[point(position) for position in positions])
        return self.call(ComputeEdges, "compute_edges", request, meanwhile)

    def call(self, service_type, name, request, meanwhile=None):
        client = self.node.create_client(service_type, name)
        self.until(client.service_is_ready, meanwhile)
        future = client.call_async(request)
        self.until(future.done, meanwhile)
        self.node.destroy_client(client)
        return future.result()

    def judged(self, recording):
        """The JSON log that `judge` writes into an empty folder."""
        out = Path(tempfile.mkdtemp(dir=self.folder))
        judge = self.run("icuas26-eval", "judge", recording, "--out", out)
        assert judge.wait() == 0, judge.output
        (path,) = out.glob("*.json")
        return json.loads(path.read_text())

    def close(self):
        """The peers go first: see `nodes/ros_context.py` for what their messages could cause."""
        for process in self.processes:
            process.stop(signal.SIGKILL)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()


class Jury:
    """Reads the referee's diagnostics."""

    def __init__(self, flight):
        self._flight, self._statuses = flight, {}
        flight.ros.node.create_subscription(DiagnosticArray, "/diagnostics", self._take, 1)

    def _take(self, message):
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            name = status.name.removeprefix("icuas26_evaluation: ")
            self._statuses[name] = {"message": status.message, "level": status.level} | values

    def until(self, name, key, text):
        """Fly on until this value holds the text, and give all values of that status."""
        self._flight.ros.until(
            lambda: text in self._statuses.get(name, {}).get(key, ""), self._flight.emit
        )
        return self._statuses[name]


class LiveFlight(Script):
    """Starts both nodes, and publishes the competition's topics.

    In simulation the batteries carry the simulator's time, as in Gazebo. That runs `speed` times
    as fast as real time, and a test that stalls under load only pauses it. With `speed=None`, and
    on hardware, there are no stamps and the flight takes real time.
    """

    def __init__(self, ros, uavs=1, qos=10, speed=SIMULATOR_SPEED, **settings):
        self.hardware = settings.get("mode") == "hardware"
        super().__init__([f"cf_{number + 1}" for number in range(uavs)], self.hardware)
        self.ros = ros
        # Our own worlds, even in a workspace whose competition package has another `empty`.
        self.settings = {"world": "empty", "num_robots": uavs, "competition_dir": REPO} | settings
        self.evaluator = self.start_evaluator()
        self.referee = ros.start("eval_node", **self.settings)
        self.turn = {}
        """By UAV: its quaternion."""
        self.speed = None if self.hardware else speed
        self.paused = False
        self._simulator_time = 100.0
        publisher = ros.node.create_publisher
        level_type, level = (
            (Status, "status") if self.hardware else (BatteryState, "battery_status")
        )
        self.poses = {name: publisher(PoseStamped, f"/{name}/pose", qos) for name in self.uavs}
        self.levels = {name: publisher(level_type, f"/{name}/{level}", qos) for name in self.uavs}
        self._images = {
            name: publisher(Image, f"/{name}/image", qos) for name in self.uavs if self.hardware
        }
        self._agv = publisher(Point, "/AGV/pose", qos)
        self.reports = publisher(TargetInfo, "/target_found", qos)
        self.done = publisher(Bool, "/mission_done", qos)

    def start_evaluator(self):
        self.evaluator = self.ros.start("edge_evaluator_node", **self.settings)
        return self.evaluator

    def begin(self):
        """Wait for every match, then for time zero."""
        publishers = [*self.poses.values(), *self.levels.values(), *self._images.values()]
        publishers += [self._agv, self.reports, self.done]
        self.ros.until(lambda: matched(*publishers) or not self.referee.running)
        self.until_said("Judging since time zero")
        self.wait(0.5)

    def emit(self):
        for name in self.at.keys() - self.silent:
            if name == "AGV":
                self._agv.publish(point(self.at[name]))
            else:
                pose = PoseStamped()
                pose.header.frame_id, pose.pose.position = "world", point(self.at[name])
                pose.pose.orientation = self.turn.get(name, Quaternion())
                self.poses[name].publish(pose)
        for name, level in {} if self.paused else self.battery.items():
            message = (
                Status(battery_voltage=level) if self.hardware else BatteryState(percentage=level)
            )
            if self.speed:
                message.header.stamp = Time(seconds=self._simulator_time).to_msg()
            self.levels[name].publish(message)
        for name in self.cameras:
            self._images[name].publish(Image(width=32, height=32, data=bytes(1024)))
        time.sleep(STEP / (self.speed or 1))
        if not self.paused:
            self._simulator_time += STEP

    def report(self, marker_id, position):
        self.reports.publish(TargetInfo(id=marker_id, location=point(position)))

    def mission_done(self):
        self.done.publish(Bool(data=True))

    def until_said(self, text, times=1):
        def said():
            ended = not self.referee.running and self.referee.wait() is not None
            assert not ended or self.referee.output.count(text) >= times, self.referee.output
            return self.referee.output.count(text) >= times

        self.ros.until(said, self.emit)

    def until_recorded(self, saves=2):
        """Fly on until all that was sent so far is in the recording."""
        sizes = {self.path(".mcap").stat().st_size}
        while len(sizes) <= saves:
            self.ros.until(lambda: self.path(".mcap").stat().st_size not in sizes, self.emit)
            sizes.add(self.path(".mcap").stat().st_size)

    def until_ended(self):
        self.ros.until(lambda: not self.referee.running, self.emit)
        assert self.referee.wait() == 0, self.referee.output

    def path(self, suffix):
        (path,) = self.ros.results.glob(f"log_*{suffix}")
        return path

    @property
    def log(self):
        return json.loads(self.path(".json").read_text())

    def assert_replays_exactly(self):
        again = self.ros.judged(self.path(".mcap"))
        for part in ("events", "summary", "verdict"):
            assert again[part] == self.log[part]

    @property
    def calls(self):
        """The events without the referee's own stalls, which a busy machine can cause."""
        stalls = ("Referee: Gap", "Referee: Edge evaluator")
        return [event for event in self.log["events"] if not event["message"].startswith(stalls)]

    @property
    def codes(self):
        return [event["code"] for event in self.calls]
