"""`hardware_safety_node` publishes `/return_to_base`. It needs no world and no other node: neither can silence it."""

import os
import queue
import struct
import sys
import time
from contextlib import nullcontext, suppress

from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.readings import is_reading
from icuas26_evaluation.nodes.check.running import SAFETY
from icuas26_evaluation.nodes.inbox import Inbox, message_class
from icuas26_evaluation.nodes.roll_call import answer_roll_call
from icuas26_evaluation.nodes.safety.radio import radio_links
from icuas26_evaluation.nodes.safety.recall import Recall
from icuas26_evaluation.nodes.safety.recall_files import RecallFiles
from icuas26_evaluation.nodes.safety_link import (
    LAST_WORD,
    LATCHED,
    OFFICER_TOPIC,
    PHASE_TOPIC,
    QUEUE,
    Phase,
    read_phase,
)
from icuas26_evaluation.nodes.startup import Runtime, run_node, say
from icuas26_evaluation.settings.schema import topic_of
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.topics import STATUSES

_POLL_INTERVAL = 0.05
_REPEAT_INTERVAL = 1.0
_SILENCE = 5.0  # statuses come once a second, and discovery takes a few
_REFEREE_SILENCE = 10  # repeats; counted, not timed, so that our own stall is not taken for the referee's death
_FAREWELL = 3.0  # launch allows 5 s after Ctrl+C
_IS_FLYING = 16  # in `supervisor_info`
_ANY_PUBLISHER = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
_PHASES = QoSProfile(depth=QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class HardwareSafety:
    """Feeds the Recall from the batteries, the referee and the safety officer, and publishes it."""

    def __init__(self, runtime: Runtime, radio: "queue.SimpleQueue[tuple[str, float]]") -> None:
        node, settings = runtime.node, runtime.settings
        self.runs_in_flight: dict[str, int] = {}
        """For each run with UAVs in the air, how many repeats ago its referee was heard."""
        self._radio = radio
        self._statuses: dict[str, Inbox] = {}
        if settings.voltage_source == "status":
            status = message_class(STATUSES.message_type)
            topics = {uav: topic_of(settings.status_topic, uav) for uav in settings.uavs}
            self._statuses = {uav: Inbox(node, status, topic, _ANY_PUBLISHER) for uav, topic in topics.items()}
        self._topic = topic_of(settings.return_topic)
        self._recall = Recall(settings.critical_battery, settings.battery_clear_voltage)
        self._files = RecallFiles(settings, os.environ.get("ROS_DOMAIN_ID") or "0", say)
        self._causes: list[str] = []
        self._heard_at = dict.fromkeys(settings.uavs, time.monotonic())
        self._silent: set[str] = set()

        self._publisher = node.create_publisher(Bool, self._topic, LATCHED)
        self._uses = node.create_publisher(Bool, OFFICER_TOPIC, QUEUE)
        node.create_subscription(String, PHASE_TOPIC, self._on_phase, _PHASES)
        node.create_service(SetBool, f"{self._topic}/set", self._on_officer)
        answer_roll_call(node, SAFETY, settings)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(_POLL_INTERVAL, self._poll, clock=steady)
        node.create_timer(_REPEAT_INTERVAL, self._repeat, clock=steady)
        say(f"{self._topic} turns True when a battery reads below {settings.critical_battery:g} V.")
        self._restore()

    def flush(self) -> None:
        """Call before the node goes."""
        self._publisher.wait_for_all_acked(LAST_WORD)

    def _poll(self) -> None:
        self._restore()
        for uav, inbox in self._statuses.items():
            for data, _ in inbox.take():
                with suppress(struct.error):
                    voltage, _, bits, *_ = wire.status(data)
                    self._hear(uav, voltage, flying=bool(int(bits) & _IS_FLYING))
        for _ in range(self._radio.qsize()):
            self._hear(*self._radio.get(), flying=False)

    def _restore(self) -> None:
        if stored := self._files.changed_state():
            self._recall.state = stored
            self._settle("Read the stored recall")

    def _hear(self, uav: str, voltage: float, *, flying: bool) -> None:
        if is_reading(voltage, hardware=True):
            self._heard_at[uav] = time.monotonic()
        self._recall.hear(uav, voltage, flying=flying)
        self._settle(f"{uav} reads {voltage:.3f} V")

    def _on_phase(self, message: String) -> None:
        if not (heard := read_phase(message)):
            return
        phase, run = heard
        self.runs_in_flight.pop(run, None)
        if phase is Phase.IN_FLIGHT:
            self.runs_in_flight[run] = 0
        if phase is Phase.ENDED_IN_FLIGHT:
            self._recall.run_ended_in_flight(run)
            self._settle("The run has ended with UAVs in the air")
        elif phase is not Phase.ENDED_ON_GROUND:
            self._recall.run_goes_on(run, in_flight=phase is Phase.IN_FLIGHT)
            self._settle("A run is being judged")

    def _on_officer(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._poll()
        if request.data:
            self._recall.raise_by_hand()
        else:
            self._recall.clear_by_hand()
        self._uses.publish(Bool(data=request.data))
        news = f"The safety officer {'raised' if request.data else 'cleared'} the recall"
        response.success, response.message = True, self._announce(news)
        return response

    def _repeat(self) -> None:
        self._poll()
        self._miss_referees()
        self._publish()
        silent = {uav for uav, heard_at in self._heard_at.items() if time.monotonic() - heard_at > _SILENCE}
        if lost := silent - self._silent:
            say(f"No voltage from {', '.join(sorted(lost))}: a low battery there would not raise {self._topic}.")
        if back := self._silent - silent:
            say(f"Hearing the voltage of {', '.join(sorted(back))}.")
        self._silent = silent

    def _miss_referees(self) -> None:
        for run in list(self.runs_in_flight):
            self.runs_in_flight[run] += 1
            if self.runs_in_flight[run] > _REFEREE_SILENCE:
                del self.runs_in_flight[run]
                self._recall.run_ended_in_flight(run)
                self._settle("The referee fell silent with UAVs in the air")

    def _settle(self, news: str) -> None:
        """After anything that may have changed the recall."""
        if self._recall.state.causes == self._causes:
            self._files.store(self._recall.state)
        else:
            self._announce(news)

    def _announce(self, news: str) -> str:
        """The state is stored first, so that nobody hears a recall that a kill would undo."""
        self._causes = self._recall.state.causes
        self._files.store(self._recall.state)
        self._publish()
        text = f"{news}: {self._topic} is {self._recall.active}."
        text += f" Cause: {'; '.join(self._causes)}." if self._causes else ""
        self._files.log(text)
        return text

    def _publish(self) -> None:
        self._publisher.publish(Bool(data=self._recall.active))


def _watch(runtime: Runtime) -> None:
    settings = runtime.settings
    if not settings.hardware:
        raise InputError("mode: hardware_safety_node watches real batteries, so the mode must be hardware")
    readings: queue.SimpleQueue[tuple[str, float]] = queue.SimpleQueue()
    by_radio = settings.voltage_source == "radio"
    with radio_links(settings, lambda uav, volts: readings.put((uav, volts))) if by_radio else nullcontext():
        safety = HardwareSafety(runtime, readings)
        runtime.spin()
        # Ctrl+C stops the referee at the same moment, and its last word may be that UAVs are in the air.
        runtime.linger(_FAREWELL, until=lambda: not safety.runs_in_flight)
        safety.flush()


def main() -> int:
    """The console script."""
    sys.argv[1:1] = ["--ros-args", "-p", "mode:=hardware", "--"]  # the shipped file says sim; later arguments still win
    return run_node(SAFETY, _watch)
