"""`pilot_node`: an `Algorithm` flies the competition's topics and services."""

import math
import signal
import time
from contextlib import closing
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from icuas25_msgs.msg import TargetInfo
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.messages import usable
from icuas26_evaluation.nodes.display.visualization_shapes import point
from icuas26_evaluation.nodes.inbox import Inbox, best_effort, latched
from icuas26_evaluation.nodes.practice import QUEUE
from icuas26_evaluation.nodes.practice.pilot_topics import UavLink
from icuas26_evaluation.nodes.practice.start import run_practice_node
from icuas26_evaluation.nodes.runtime import Runtime, say
from icuas26_evaluation.nodes.safety_link import FLUSH_TIMEOUT
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.practice.parameters import PREFIX
from icuas26_evaluation.practice.pilot.algorithm_process import AlgorithmProcess
from icuas26_evaluation.practice.pilot.flight import Flight, Phase, pilot_briefing
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.shaping import PERIOD
from icuas26_evaluation.settings.layers import RawSetting
from icuas26_evaluation.settings.parameter import Parameter
from icuas26_evaluation.settings.schema import topic_of
from icuas26_evaluation.sources.ros import wire

PILOT_PARAMETERS = {
    "algorithm": Parameter("text", "", "A built-in algorithm, or module:Class."),
    "seed": Parameter("integer", 0, "The briefing's seed.", "", 0, 2**31),
    "stall_timeout": Parameter("number", 5.0, "The longest `act` in flight.", "s", 0.1, 3600),
    "use_sim_time": Parameter("flag", False, "Keep to /clock."),
}
_REPORT_QUEUE = 1000
_REMINDER_PERIOD = 5.0
_LONGEST_BRAKING, _LONGEST_CALL = 3.0, 1.0
"""On the wall clock. Together they end before `launch` kills a node that it has told to stop."""


class PilotNode:
    """Waits until it is safe to take off, and then steps one `Flight` every `PERIOD`."""

    def __init__(
        self, runtime: Runtime, briefing: Briefing, algorithm: AlgorithmProcess, own: dict[str, Any]
    ) -> None:
        node, settings = runtime.node, runtime.settings
        self.flight: Flight | None = None
        self._runtime, self._briefing, self._algorithm = runtime, briefing, algorithm
        self._stall_timeout = own["stall_timeout"]
        self._links = [UavLink(node, settings, uav) for uav in range(settings.num_robots)]
        self._agv_poses = Inbox(node, Point, topic_of(settings.agv_topic), best_effort(1))
        self._agv = None if briefing.has_agv else np.array([*briefing.base.centre, 0.0])
        self._reports = node.create_publisher(
            TargetInfo, topic_of(settings.target_topic), latched(_REPORT_QUEUE)
        )
        self._done = node.create_publisher(Bool, topic_of(settings.mission_done_topic), latched())
        self._done_sent = self._closed = False
        self._may_fly = not settings.hardware  # real UAVs fly only if they can be recalled
        node.create_subscription(Bool, topic_of(settings.return_topic), self._on_recall, QUEUE)
        self._stepped_at = -math.inf
        self._awaited = topic_of(settings.clock_topic)
        runtime.every(_REMINDER_PERIOD, self._remind)
        if own["use_sim_time"]:
            node.create_subscription(Clock, self._awaited, self._on_clock, best_effort(1), raw=True)
        else:
            runtime.every(PERIOD, lambda: self._step(time.monotonic()))

    def has_ended(self) -> bool:
        return self.flight is not None and self.flight.phase is Phase.ENDED

    def close(self) -> None:
        """Leave what still flies to the firmware's `land`, which needs neither poses nor us."""
        self._closed = True
        if self.flight and (landings := self.flight.landings()):
            time.sleep(PERIOD)  # a setpoint that came after `land` would cancel it
            for uav, landing in landings.items():
                self._links[uav].land(*landing)

        def unanswered() -> list[str]:
            calls = {link.telemetry.name: link.last_call for link in self._links}
            return [name for name, call in calls.items() if call and not call.done()]

        self._runtime.linger(_LONGEST_CALL, until=lambda: not unanswered())
        if names := unanswered():
            say(f"The server has not confirmed the landing of {', '.join(names)}.")
        for publisher in self._reports, self._done:
            publisher.wait_for_all_acked(FLUSH_TIMEOUT)

    def _on_recall(self, message: Bool) -> None:
        self._may_fly = not message.data
        if self.flight and message.data:
            self.flight.recall(f"Recalled by {topic_of(self._runtime.settings.return_topic)}")

    def _on_clock(self, data: bytes) -> None:
        now = wire.clock(data)[0]
        if now - self._stepped_at > PERIOD - 1e-6:
            self._stepped_at = now
            self._step(now)

    def _step(self, now: float) -> None:
        if self._closed:
            return
        for link in self._links:
            link.listen(now)
        for data, _ in self._agv_poses.take():
            if usable(*(position := wire.point(data)[:3])):
                self._agv = np.array(position)
        if self.flight is None or self._agv is None:
            self._start_if_ready(now)
            return
        flight = self.flight
        flight.step(now, self._agv)
        for link, setpoint in zip(self._links, flight.setpoints, strict=True):
            link.stream(int(setpoint["mode"]), setpoint["values"])
        for marker_id, position in flight.reports:
            self._reports.publish(TargetInfo(id=marker_id, location=point(position)))
        flight.reports.clear()
        if flight.done and not self._done_sent:
            self._done.publish(Bool(data=True))
            self._done_sent = True

    def _start_if_ready(self, now: float) -> None:
        try:
            self._algorithm.receive(0.0)
        except EOFError:
            raise SystemExit("The algorithm has failed before take-off.") from None
        self._awaited = self._first_lack(now)
        if not self._awaited:
            telemetry = [link.telemetry for link in self._links]
            timeouts = self._stall_timeout, self._runtime.settings.timeout_threshold
            self.flight = Flight(self._briefing, self._algorithm, telemetry, *timeouts, say)
            say(f"The algorithm flies {len(telemetry)} UAVs. Ctrl+C lands them.")

    def _first_lack(self, now: float) -> str:
        settings = self._runtime.settings
        highest = max(self._briefing.map.floor_top, 0.0) + settings.height_sensitivity
        for link in self._links:
            uav = link.telemetry
            if missing := link.missing():
                return missing
            if now - uav.heard_at > settings.timeout_threshold or uav.motion()[2] > highest:
                return f"a new pose of {uav.name} on the ground"
        if self._agv is None:
            return topic_of(settings.agv_topic)
        if not self._may_fly:
            return f"False on {topic_of(settings.return_topic)}"
        return "" if self._algorithm.idle else "the algorithm's constructor"

    def _remind(self) -> None:
        if self._awaited:
            say(f"Waiting for {self._awaited}.")


def _fly(runtime: Runtime, scenario: Scenario, own: dict[str, Any]) -> None:
    if not own["algorithm"]:
        raise InputError("algorithm: name one, as in --ros-args -p algorithm:=relay")
    if own["use_sim_time"] and scenario.settings.hardware:
        raise InputError("use_sim_time: real UAVs need their setpoints in real time")
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # Ctrl+Z would drop every UAV
    given = [
        RawSetting(name.removeprefix(PREFIX), value, "ROS parameter")
        for name, value in runtime.own.items()
        if name.startswith(PREFIX)
    ]
    briefing = pilot_briefing(scenario, own["seed"])
    with (
        closing(AlgorithmProcess(own["algorithm"], given, briefing)) as algorithm,
        closing(PilotNode(runtime, briefing, algorithm, own)) as pilot,
    ):
        runtime.spin(until=pilot.has_ended)
        if pilot.flight:
            pilot.flight.stop("Told to stop")
            runtime.linger(_LONGEST_BRAKING, until=pilot.has_ended)
    if pilot.flight and pilot.flight.failed:
        raise SystemExit(1)


def main() -> int:
    """The console script."""
    return run_practice_node("pilot_node", PILOT_PARAMETERS, _fly)
