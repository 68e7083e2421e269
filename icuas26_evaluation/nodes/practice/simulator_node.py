"""`practice_node`: the practice simulator behind the competition's topics and services."""

import json
import time
from contextlib import closing
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time as TimeMessage
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.nodes.practice import NODE_PARAMETERS, PRACTICE_TOPIC, QUEUE
from icuas26_evaluation.nodes.practice.camera_topics import CameraTopics
from icuas26_evaluation.nodes.practice.command_topics import NOT_MODELLED, CommandServer, Console
from icuas26_evaluation.nodes.practice.dispatch import run_callbacks
from icuas26_evaluation.nodes.practice.map_services import serve_map
from icuas26_evaluation.nodes.practice.start import run_practice_node
from icuas26_evaluation.nodes.practice.state_topics import AgvTopics, UavTopics
from icuas26_evaluation.nodes.runtime import Runtime, say
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.commander import Firmware
from icuas26_evaluation.practice.simulation.images import Renderer
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.record.header import Practice

_OUTPUT_PERIOD = 0.1
_STAMP_AT_START = 1.0  # a stamp of zero would mean that there is no clock
_LONGEST_CATCH_UP = 0.3
"""No command can come while it catches up, so more could set off the firmware's watchdog."""
_FIRST_PORT = 19850


class PracticeNode:
    """Each step takes the commands that have come and flies on. Topics go out every 0.1 s.

    Without a `speed` it keeps to the wall clock, whose time the poses carry. With one, every stamp
    is that of `/clock`. It slows to real time while it waits for the team, so that the AGV does
    not drive off during discovery, and the watchdog is never stricter than on the day.
    """

    def __init__(
        self, runtime: Runtime, scenario: Scenario, speed: float | None, seed: int
    ) -> None:
        settings, names = scenario.settings, scenario.settings.uavs
        if settings.hardware:
            raise InputError(
                "mode: practice simulates the competition's simulator, so it must be sim"
            )
        self._world = world = SimulatedWorld(scenario)
        self._simulator = PracticeSimulator(world, np.random.default_rng(seed))
        self._firmware, self._console, self._names = Firmware(self._simulator), Console(), names
        self._renderer = cache(self._make_renderer)

        # A node of its own: `crazyflie_py` asks for this name, and `run_callbacks` serves it.
        self._node = node = Node(
            "crazyflie_server", use_global_arguments=False, allow_undeclared_parameters=True
        )
        self._declare_robots()
        self._clock = node.create_publisher(Clock, "/clock", QUEUE) if speed else None
        self._uavs = UavTopics(node, names, self._simulator)
        self._agv = AgvTopics(node, world.model.agv_route) if world.model.agv_route else None
        view = scenario.simulator.camera_fov
        self._cameras = [CameraTopics(node, name, index, view) for index, name in enumerate(names)]
        if world.model.voxels:
            serve_map(node, world.files.files["map"].data, world.map.resolution)
        commanders = dict(zip(names, self._firmware.commanders, strict=True))
        self._commands = CommandServer(node, commanders, self._console)

        self._speed = speed or 1.0
        self._steps_per_output = 5 if self._speed <= 2 else 2
        self._step_time = _OUTPUT_PERIOD / self._steps_per_output
        self._steps, self._stepped_at = 0, time.monotonic()
        runtime.every(self._step_time / self._speed, self._keep_pace)
        practice = Practice(seed, asdict(scenario.simulator) | {"speed": self._speed})
        announcement = String(data=json.dumps(asdict(practice)))
        node.create_publisher(String, PRACTICE_TOPIC, latched()).publish(announcement)
        pace = f"on /clock at {speed:g} times real time" if speed else "in real time"
        say(f"The practice simulator flies {len(names)} UAVs in {world.model.name}, {pace}.")

    def close(self) -> None:
        self._node.destroy_node()

    def _declare_robots(self) -> None:
        """What `crazyflie_py` reads. The firmware's parameters can be set, to no effect."""

        def refuse(parameters: list[Parameter]) -> SetParametersResult:
            for parameter in parameters:
                self._console.tell(f"parameter {parameter.name!r}", NOT_MODELLED)
            return SetParametersResult(successful=False, reason=NOT_MODELLED)

        for index, (x, y, _) in enumerate(self._world.spawns.tolist()):
            robot = f"robots.{self._names[index]}"
            self._node.declare_parameter(f"{robot}.initial_position", [x, y, 0.0])
            self._node.declare_parameter(f"{robot}.uri", f"udp://0.0.0.0:{_FIRST_PORT + index}")
        self._node.add_on_set_parameters_callback(refuse)

    def _make_renderer(self) -> Renderer | None:
        world = self._world
        view = world.scenario.simulator.camera_fov
        try:
            return Renderer(world.mesh.triangles, world.markers, world.marker_depth, view)
        except InputError as error:
            self._console.tell("image", str(error))
            return None

    def _keep_pace(self) -> None:
        run_callbacks(self._node)
        now = time.monotonic()
        leeway = self._step_time / self._speed / 2  # or the timer's jitter would skip steps
        while (due := self._stepped_at + self._step_time / self._pace()) < now + leeway:
            self._stepped_at = max(due, now - _LONGEST_CATCH_UP / self._speed)
            self._step()

    def _pace(self) -> float:
        return min(self._speed, 1.0) if self._commands.awaits_the_team else self._speed

    def _step(self) -> None:
        for uav, problem in self._firmware.advance(self._step_time):
            self._console.tell(self._names[uav], problem)
        self._steps += 1
        self._console.time = now = self._steps * self._step_time
        stamp = Time(nanoseconds=round(1e9 * (_STAMP_AT_START + now))).to_msg()
        if self._steps % self._steps_per_output == 0:
            for mux in self._commands.muxes:
                mux.step(now)
            self._publish(stamp if self._clock else self._node.get_clock().now().to_msg(), stamp)
        if self._clock:
            self._clock.publish(Clock(clock=stamp))

    def _publish(self, stamp: TimeMessage, simulator_stamp: TimeMessage) -> None:
        simulator = self._simulator
        self._uavs.publish(stamp, simulator_stamp)
        if self._agv:
            self._agv.publish(stamp, simulator.agv_position())
        sightings = simulator.sightings()
        for uav, (camera, pose) in enumerate(zip(self._cameras, simulator.poses, strict=True)):
            if seen := [sighting for sighting in sightings if sighting.uav == uav]:
                camera.publish_sightings(simulator_stamp, pose, seen)
            camera.publish_image(simulator_stamp, pose, self._renderer)


def _simulate(runtime: Runtime, scenario: Scenario, own: dict[str, Any]) -> None:
    with closing(PracticeNode(runtime, scenario, **own)):
        runtime.spin()


def main() -> int:
    """The console script."""
    return run_practice_node("practice_node", NODE_PARAMETERS, _simulate)
