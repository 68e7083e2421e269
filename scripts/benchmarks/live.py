"""Measure both real nodes at the simulator's rates, with RViz's topics and diagnostics heard.

Each row is one run over DDS on loopback. CPU and peak memory are those of the two nodes together,
without the short-lived process in which each loads its world. "Heard" is the share of messages that
reached the recording, whose size for ten minutes is ten times that minute's.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import rclpy
from arenas import COMPETITION, arenas, wander
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PoseStamped
from meter import print_heading, print_row
from offline import SETTINGS, STEP
from rclpy.serialization import serialize_message
from sensor_msgs.msg import BatteryState
from visualization_msgs.msg import MarkerArray

from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.nodes.inbox import Inbox
from icuas26_evaluation.nodes.referee import node
from icuas26_evaluation.nodes.runtime import Runtime, run_node
from icuas26_evaluation.sources.recording.reader import Recording
from icuas26_evaluation.world.model import World

SECONDS = 60
BATTERY_RATE, POSE_RATE, TICK_RATE = 50, 10, 5
DOMAIN = 101


class TimedNode(node.EvalNode):
    """Times a tick, from its timer until the logs are written and the picture is published."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.ticks: list[tuple[float, float]] = []
        self._fired: list[float] = []

    def _on_timer(self) -> None:
        self._fired.append(time.monotonic())
        super()._on_timer()

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        super()._on_snapshot(snapshot)
        self.ticks.append((self._fired[0], time.monotonic() - self._fired[0]))
        self._fired.clear()


def timed_referee(runtime: Runtime) -> None:
    referee = TimedNode(runtime)
    runtime.spin()
    referee.finish(on_purpose=True)
    referee.close()
    Path(runtime.settings.results_dir, "ticks").write_text(json.dumps(referee.ticks))


class Swarm:
    def __init__(self, node: Any, world: World, uavs: int) -> None:
        names = [f"cf_{number + 1}" for number in range(uavs)]
        self._node = node
        self._poses = [node.create_publisher(PoseStamped, f"/{name}/pose", 10) for name in names]
        self._batteries = [
            node.create_publisher(BatteryState, f"/{name}/battery_status", 10) for name in names
        ]
        self._agv = node.create_publisher(Point, "/AGV/pose", 10)
        self._paths = [wander(world, seed, STEP) for seed in range(uavs + 1)]
        self._viewers: dict[str, Inbox] = {}
        self._diagnostics = Inbox(
            node, DiagnosticArray, "/diagnostics", rclpy.qos.QoSProfile(depth=1)
        )
        self._step = 0
        self.pictures = 0

    def watch_rviz_topics(self) -> None:
        for topic, _ in self._node.get_topic_names_and_types():
            if topic.startswith("/visualization/") and topic not in self._viewers:
                self._viewers[topic] = Inbox(
                    self._node, MarkerArray, topic, rclpy.qos.QoSProfile(depth=10)
                )

    def fly(self, seconds: float) -> None:
        start = time.monotonic()
        for step in range(round(seconds * BATTERY_RATE)):
            self._step += 1
            battery = serialize_message(BatteryState(percentage=90 - self._step / 500))
            for publisher in self._batteries:
                publisher.publish(battery)
            if step % (BATTERY_RATE // POSE_RATE) == 0:
                self._move()
            time.sleep(max(start + (step + 1) / BATTERY_RATE - time.monotonic(), 0))

    def _move(self) -> None:
        pose = PoseStamped()
        for publisher, path in zip(self._poses, self._paths, strict=False):
            pose.pose.position.x, pose.pose.position.y, pose.pose.position.z = next(path)
            publisher.publish(pose)
        x, y, _ = next(self._paths[-1])
        self._agv.publish(Point(x=x, y=y, z=0.5))
        self.pictures += sum(len(viewer.take()) for viewer in self._viewers.values())


@contextmanager
def nodes(world: str, uavs: int, results: Path) -> Iterator[list[int]]:
    settings = [f"world={world}", f"num_robots={uavs}", f"results_dir={results}"]
    words = ["--ros-args"]
    for setting in (*settings, f"competition_dir={COMPETITION}", *SETTINGS):
        words += ["-p", setting.replace("=", ":=")]
    commands = [["edge_evaluator_node"], [sys.executable, __file__]]
    started = [
        subprocess.Popen([*command, *words], stdout=subprocess.DEVNULL) for command in commands
    ]
    try:
        yield [process.pid for process in started]
    finally:
        for process in reversed(started):
            process.send_signal(signal.SIGINT)
            process.wait()


def cpu_seconds(pids: list[int]) -> float:
    usages = [psutil.Process(pid).cpu_times() for pid in pids]
    return float(sum(usage.user + usage.system for usage in usages))


def peak_megabytes(pids: list[int]) -> float:
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in pids]
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


def row(world: World, uavs: int, results: Path) -> list[str]:
    node = rclpy.create_node("benchmark")
    swarm = Swarm(node, world, uavs)
    with nodes(world.name, uavs, results) as pids:
        for _ in range(120):
            swarm.watch_rviz_topics()
            swarm.fly(1)
            if swarm.pictures and any(results.glob("*.mcap")):
                break
        swarm.fly(5)
        (recording,) = results.glob("*.mcap")
        began, cpu, size = time.monotonic(), cpu_seconds(pids), recording.stat().st_size
        swarm.fly(SECONDS)
        ended, cpu = time.monotonic(), cpu_seconds(pids) - cpu
        size = recording.stat().st_size - size
        megabytes = peak_megabytes(pids)
    node.destroy_node()
    all_ticks = json.loads((results / "ticks").read_text())
    ticks = np.array([(fired, took) for fired, took in all_ticks if began <= fired <= ended])
    missed = int((np.round(np.diff(ticks[:, 0]) * TICK_RATE) - 1).clip(0).sum())
    batches = [len(tick.batch.samples) for tick in Recording(recording).ticks() if tick.batch]
    sent_a_second = uavs * (BATTERY_RATE + POSE_RATE) + POSE_RATE
    heard = sum(batches[-len(ticks) :]) / (len(ticks) / TICK_RATE * sent_a_second)
    median, slow = np.percentile(ticks[:, 1], [50, 99]) * 1000
    return [
        f"`{world.name}`",
        str(uavs),
        f"{cpu / (ended - began):.1%}",
        f"{megabytes:.0f} MB",
        f"{heard:.1%}",
        f"{missed} of {len(ticks)}",
        f"{median:.1f} ms",
        f"{slow:.1f} ms",
        f"{size / SECONDS * 600 / 1e6:.1f} MB",
    ]


def main() -> None:
    os.environ["ROS_DOMAIN_ID"] = str(DOMAIN)
    rclpy.init()
    load = ["World", "UAVs", "CPU, of a core", "Memory", "Heard"]
    print_heading([*load, "Missed ticks", "Median tick", "99%", "Recording, 10 min"])
    for arena in arenas("icuas26_1", "city_1"):
        for uavs in (5, 50):
            with tempfile.TemporaryDirectory() as results:
                print_row(row(arena.world, uavs, Path(results)))


if __name__ == "__main__":
    if "--ros-args" in sys.argv:
        sys.exit(run_node("eval_node", timed_referee))
    main()
