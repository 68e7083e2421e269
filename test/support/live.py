"""Real nodes in their own processes, and a swarm that talks to them over DDS."""

import json
import os
import signal
import subprocess
import threading
import time

import rclpy
from crazyflie_interfaces.msg import Status
from geometry_msgs.msg import Point, PoseStamped
from icuas25_msgs.msg import TargetInfo
from icuas26_evaluation_interfaces.srv import ComputeEdges
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import BatteryState, Image
from std_msgs.msg import Bool

from support.script import STEP, Script

PATIENCE = 90.0


def point(position):
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)


class Process:
    def __init__(self, command, environment, cwd):
        self.lines = []
        self.popen = subprocess.Popen(
            command, env=environment, cwd=cwd, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self._reader = threading.Thread(target=lambda: self.lines.extend(self.popen.stdout), daemon=True)
        self._reader.start()

    @property
    def output(self):
        return "".join(self.lines)

    @property
    def running(self):
        return self.popen.poll() is None

    def send(self, number):
        self.popen.send_signal(number)

    def wait(self):
        status = self.popen.wait(PATIENCE)
        self._reader.join()
        self.popen.stdout.close()
        return status

    def stop(self, number=signal.SIGINT):
        self.send(number)
        return self.wait()


class Ros:
    """One test's DDS domain, with a node of the test's own in it."""

    def __init__(self, domain, folder):
        self.folder, self.results = folder, folder / "results"
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder / "ros_log")}
        self.processes = []
        self._context = rclpy.Context()
        self._context.init(args=[], domain_id=domain, initialize_logging=False)
        self.node = rclpy.create_node("test", context=self._context, enable_rosout=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def run(self, *command, variables=None):
        self.processes.append(Process([*map(str, command)], self.environment | (variables or {}), self.folder))
        return self.processes[-1]

    def start(self, executable, variables=None, **settings):
        words = [word for name, value in settings.items() for word in ("-p", f"{name}:={value}")]
        return self.run(executable, "--ros-args", *words, variables=variables)

    def until(self, condition, meanwhile=None):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "\n".join(process.output for process in self.processes)
            if meanwhile:
                meanwhile()
            self._executor.spin_once(0.0 if meanwhile else 0.02)

    def compute_edges(self, *positions, meanwhile=None):
        """Call the service as someone debugging would."""
        client = self.node.create_client(ComputeEdges, "compute_edges")
        self.until(client.service_is_ready, meanwhile)
        future = client.call_async(ComputeEdges.Request(positions=[point(each) for each in positions]))
        self.until(future.done, meanwhile)
        self.node.destroy_client(client)
        return future.result()

    def close(self):
        for process in self.processes:
            process.stop(signal.SIGKILL)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()


class LiveFlight(Script):
    """Starts both nodes, and publishes the competition's topics in real time."""

    def __init__(self, ros, uavs=1, qos=10, **settings):
        self.hardware = settings.get("mode") == "hardware"
        super().__init__([f"cf_{number + 1}" for number in range(uavs)], self.hardware)
        self.ros, self.settings = ros, {"world": "empty", "num_robots": uavs} | settings
        self.evaluator = self.start_evaluator()
        self.referee = ros.start("eval_node", **self.settings)
        publisher = ros.node.create_publisher
        level = (Status, "status") if self.hardware else (BatteryState, "battery_status")
        self._poses = {name: publisher(PoseStamped, f"/{name}/pose", qos) for name in self.uavs}
        self._levels = {name: publisher(level[0], f"/{name}/{level[1]}", qos) for name in self.uavs}
        self._images = {name: publisher(Image, f"/{name}/image", qos) for name in self.uavs if self.hardware}
        self._agv = publisher(Point, "/AGV/pose", qos)
        self.reports, self.done = publisher(TargetInfo, "/target_found", qos), publisher(Bool, "/mission_done", qos)

    def start_evaluator(self):
        self.evaluator = self.ros.start("edge_evaluator_node", **self.settings)
        return self.evaluator

    def begin(self):
        """Wait for every match, then for time zero."""
        publishers = [*self._poses.values(), *self._levels.values(), *self._images.values(), self._agv]
        publishers += [self.reports, self.done]
        self.ros.until(lambda: all(each.get_subscription_count() for each in publishers) or not self.referee.running)
        self.until_said("Judging since time zero")
        self.wait(0.5)

    def emit(self):
        for name in self.at.keys() - self.silent:
            if name == "AGV":
                self._agv.publish(point(self.at[name]))
            else:
                pose = PoseStamped()
                pose.header.frame_id, pose.pose.position = "world", point(self.at[name])
                self._poses[name].publish(pose)
        for name, level in self.battery.items():
            message = Status(battery_voltage=level) if self.hardware else BatteryState(percentage=level)
            self._levels[name].publish(message)
        for name in self.cameras:
            self._images[name].publish(Image(width=32, height=32, data=bytes(1024)))
        time.sleep(STEP)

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

    def until_ended(self):
        self.ros.until(lambda: not self.referee.running, self.emit)
        assert self.referee.wait() == 0, self.referee.output

    def path(self, suffix):
        (path,) = self.ros.results.glob(f"log_*{suffix}")
        return path

    @property
    def log(self):
        return json.loads(self.path(".json").read_text())

    @property
    def calls(self):
        """The events without the referee's own stalls, which a busy test machine can cause at any time."""
        stalls = ("Referee: Gap", "Referee: Edge evaluator")
        return [event for event in self.log["events"] if not event["message"].startswith(stalls)]

    @property
    def codes(self):
        return [event["code"] for event in self.calls]
