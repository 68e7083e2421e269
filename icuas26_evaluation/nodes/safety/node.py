"""`hardware_safety_node` publishes `/return_to_base`.

It needs no world and no other node, so that neither can silence it.
"""

import os
import queue
import struct
import sys
import time
from contextlib import nullcontext, suppress

from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.messages import is_reading
from icuas26_evaluation.nodes.inbox import Inbox, best_effort, latched, message_class
from icuas26_evaluation.nodes.launch_plan import SAFETY
from icuas26_evaluation.nodes.roll_call import answer_roll_call
from icuas26_evaluation.nodes.runtime import Runtime, run_node, say
from icuas26_evaluation.nodes.safety.radio import radio_links
from icuas26_evaluation.nodes.safety.recall import Recall
from icuas26_evaluation.nodes.safety.recall_files import RecallFiles
from icuas26_evaluation.nodes.safety_link import (
    FLUSH_TIMEOUT,
    OFFICER_TOPIC,
    PHASE_TOPIC,
    QUEUE_DEPTH,
    Phase,
    read_phase,
)
from icuas26_evaluation.settings.schema import topic_of
from icuas26_evaluation.sources.ros import wire
from icuas26_evaluation.sources.ros.topics import STATUSES

_POLL_INTERVAL = 0.05
_REPEAT_INTERVAL = 1.0
_VOLTAGE_TIMEOUT = 5.0  # statuses come once a second, and discovery takes a few
_REFEREE_TIMEOUT = 10  # repeats; counted, not timed, so that our own stall is no timeout
_SHUTDOWN_GRACE = 3.0  # launch allows 5 s after Ctrl+C
_IS_FLYING = 16  # in `supervisor_info`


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
            self._statuses = {
                uav: Inbox(node, status, topic_of(settings.status_topic, uav), best_effort(500))
                for uav in settings.uavs
            }
        self._topic = topic_of(settings.return_topic)
        self._recall = Recall(settings.critical_battery, settings.battery_clear_voltage)
        self._files = RecallFiles(settings, os.environ.get("ROS_DOMAIN_ID") or "0", say)
        self._causes: list[str] = []
        self._heard_at = dict.fromkeys(settings.uavs, time.monotonic())
        self._silent: set[str] = set()

        self._publisher = node.create_publisher(Bool, self._topic, latched())
        self._officer_calls = node.create_publisher(Bool, OFFICER_TOPIC, QUEUE_DEPTH)
        node.create_subscription(String, PHASE_TOPIC, self._on_phase, latched(QUEUE_DEPTH))
        node.create_service(SetBool, f"{self._topic}/set", self._on_officer)
        answer_roll_call(node, SAFETY, settings)
        runtime.every(_POLL_INTERVAL, self._poll)
        runtime.every(_REPEAT_INTERVAL, self._repeat)
        say(f"{self._topic} turns True when a battery reads below {settings.critical_battery:g} V.")
        self._restore()

    def flush(self) -> None:
        """Call before the node goes."""
        self._publisher.wait_for_all_acked(FLUSH_TIMEOUT)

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
            self._store_or_announce("Read the stored recall")

    def _hear(self, uav: str, voltage: float, *, flying: bool) -> None:
        if is_reading(voltage, hardware=True):
            self._heard_at[uav] = time.monotonic()
        self._recall.hear(uav, voltage, flying=flying)
        self._store_or_announce(f"{uav} reads {voltage:.3f} V")

    def _on_phase(self, message: String) -> None:
        if not (heard := read_phase(message)):
            return
        phase, run = heard
        self.runs_in_flight.pop(run, None)
        if phase is Phase.IN_FLIGHT:
            self.runs_in_flight[run] = 0
        if phase is Phase.ENDED_IN_FLIGHT:
            self._recall.run_ended_in_flight(run)
            self._store_or_announce("The run has ended with UAVs in the air")
        elif phase is not Phase.ENDED_ON_GROUND:
            self._recall.run_goes_on(run, in_flight=phase is Phase.IN_FLIGHT)
            self._store_or_announce("A run is being judged")

    def _on_officer(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._poll()
        if request.data:
            self._recall.raise_by_hand()
        else:
            self._recall.clear_by_hand()
        self._officer_calls.publish(Bool(data=request.data))
        news = f"The safety officer {'raised' if request.data else 'cleared'} the recall"
        response.success, response.message = True, self._announce(news)
        return response

    def _repeat(self) -> None:
        self._poll()
        self._time_out_referees()
        self._publish()
        overdue = time.monotonic() - _VOLTAGE_TIMEOUT
        silent = {uav for uav, heard_at in self._heard_at.items() if heard_at < overdue}
        if lost := ", ".join(sorted(silent - self._silent)):
            say(f"No voltage from {lost}: a low battery there would not raise {self._topic}.")
        if back := self._silent - silent:
            say(f"Hearing the voltage of {', '.join(sorted(back))}.")
        self._silent = silent

    def _time_out_referees(self) -> None:
        for run in list(self.runs_in_flight):
            self.runs_in_flight[run] += 1
            if self.runs_in_flight[run] > _REFEREE_TIMEOUT:
                del self.runs_in_flight[run]
                self._recall.run_ended_in_flight(run)
                self._store_or_announce("The referee fell silent with UAVs in the air")

    def _store_or_announce(self, news: str) -> None:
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
        if self._causes:
            text += f" Cause: {'; '.join(self._causes)}."
        self._files.log(text)
        return text

    def _publish(self) -> None:
        self._publisher.publish(Bool(data=self._recall.active))


def _watch(runtime: Runtime) -> None:
    settings = runtime.settings
    if not settings.hardware:
        raise InputError(f"mode: {SAFETY} watches real batteries, so the mode must be hardware")
    readings: queue.SimpleQueue[tuple[str, float]] = queue.SimpleQueue()
    radio = radio_links(settings, lambda uav, volts: readings.put((uav, volts)))
    with radio if settings.voltage_source == "radio" else nullcontext():
        safety = HardwareSafety(runtime, readings)
        runtime.spin()
        # Ctrl+C stops the referee too, and its last message may be that UAVs are in the air.
        runtime.linger(_SHUTDOWN_GRACE, until=lambda: not safety.runs_in_flight)
        safety.flush()


def main() -> int:
    """The console script."""
    # The shipped file says sim. Later arguments still win over this one.
    sys.argv[1:1] = ["--ros-args", "-p", "mode:=hardware", "--"]
    return run_node(SAFETY, _watch)
