"""`eval_node`: asks for edges at each tick, and hands them to the logger and the displays."""

import time
import uuid
from contextlib import closing
from datetime import datetime, timezone
from math import inf

from rclpy.clock import Clock, ClockType

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.run_files import RunFiles
from icuas26_evaluation.nodes.check.running import REFEREE, RunningNode
from icuas26_evaluation.nodes.compute_edges import SERVICE, check_interface, world_key
from icuas26_evaluation.nodes.display.displays import Displays
from icuas26_evaluation.nodes.referee.announcements import Announcements
from icuas26_evaluation.nodes.referee.edges_client import EdgesClient
from icuas26_evaluation.nodes.roll_call import answer_roll_call, take_roll_call
from icuas26_evaluation.nodes.safety_link import SafetyLink
from icuas26_evaluation.nodes.startup import Runtime, run_node, say
from icuas26_evaluation.nodes.world_loader import load_world_apart
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.summary_text import summary_text
from icuas26_evaluation.referee.logger import Logger
from icuas26_evaluation.settings.schema import topic_of
from icuas26_evaluation.world.files import find_world_files

_SAVE_INTERVAL = 0.5
_SUMMARY_INTERVAL = 2.0
_REMINDER_INTERVAL = 10.0


class EvalNode:
    """Judges one run. After `finish` it only draws."""

    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        check_interface()
        files = find_world_files(settings)
        world = load_world_apart(files, settings)
        run_id = uuid.uuid4().hex
        origin = Origin("live", run_id, datetime.now(timezone.utc).isoformat(timespec="seconds"))
        header = run_header(settings, files, world, read_scoring(settings.scoring_file), origin)
        self.logger = Logger(world, settings)
        self._settings = settings
        self._base = world.base_position
        self._files = RunFiles(header, settings, files, self.logger)
        self._announcements = Announcements(node, settings)
        self._safety = SafetyLink(node, settings, run_id) if settings.hardware else None
        self._edges = EdgesClient(node, settings, world_key(files), self._on_snapshot)
        self._ourselves = answer_roll_call(node, REFEREE, settings)
        take_roll_call(node, self._name_other)
        self.displays = Displays(node, world, settings, self.logger, self._files.run_so_far)
        self._epoch = time.monotonic()
        self._saved_at = self._summarised_at = self._reminded_at = -inf
        self._status = ""
        self._finished = False
        self._disk_trouble: OSError | None = None
        node.create_timer(1 / settings.eval_rate, self._on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))
        say(printable(f"Judging team {settings.team_name} in {world.name}, mode {settings.mode}."))
        for note in world.notes:
            say(printable(note))

    def finish(self) -> None:
        """End the run, close its files and print the verdict."""
        if not self.logger.started:
            say("Stopped before time zero; no log was written.")
            return
        last_events: list[Event] = []
        try:
            if not self.logger.ended:
                self._step(None)  # takes in the last reports
                self._publish(None, last_events := self.logger.finish())
        finally:
            self._finished = True
            if self._safety:
                self._safety.tell_ended(in_flight=self._in_flight)
            run = self._files.close()
            self.displays.end(run, last_events, recall=self._recall)
            say(summary_text(run, self._files.paths))

    def close(self) -> None:
        """Call before the node goes."""
        self.displays.close()
        if self._safety:
            self._safety.flush()

    @property
    def _in_flight(self) -> bool:
        situation = self.logger.situation()
        return bool(situation and situation.airborne)

    @property
    def _recall(self) -> bool:
        return bool(self._safety and self._safety.recall)

    def _name_other(self, other: RunningNode) -> None:
        if other != self._ourselves and other.executable == REFEREE:
            say(f"Warning: another referee is running: {other}. To stop it: kill {other.process}")
        elif other.launch != self._ourselves.launch:
            say(f"Also running, from another launch: {other}.")

    def _on_timer(self) -> None:
        if not self._edges.ask(self._base, self.logger.known_positions()):
            self._step(None)

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        self._step(snapshot)

    def _step(self, snapshot: Snapshot | None) -> None:
        events = [] if self._finished else self._judge(snapshot)
        self.displays.update(snapshot, events, recall=self._recall)

    def _judge(self, snapshot: Snapshot | None) -> list[Event]:
        reports, mission_done, notices = self._announcements.take()
        notices += self._safety.take_notices() if self._safety else ()
        batch = snapshot.batch if snapshot else None
        tick = Tick(time.monotonic() - self._epoch, batch, reports, mission_done, notices)
        events = self.logger.step(tick, snapshot)
        self._show_status(tick.time)
        if snapshot or reports or mission_done or notices or self.logger.started:
            self._publish(tick, events)
        if self._safety and self.logger.started and not self.logger.ended:
            self._safety.tell_running(in_flight=self._in_flight)
        return events

    def _publish(self, tick: Tick | None, events: list[Event]) -> None:
        self._files.add(tick, events)
        now, remarks, self.logger.remarks = time.monotonic(), self.logger.remarks, []
        if self.logger.started and (events or remarks or now - self._saved_at >= _SAVE_INTERVAL):
            json_too = bool(events or remarks or self._disk_trouble) or now - self._summarised_at >= _SUMMARY_INTERVAL
            self._saved_at, self._summarised_at = now, now if json_too else self._summarised_at
            before, self._disk_trouble = self._disk_trouble, self._files.save(json_too=json_too)
            if self._disk_trouble and not before:
                say(f"Cannot write to {self._files.folder}: {self._disk_trouble.strerror}. Holding the logs in memory.")
            elif before and not self._disk_trouble:
                say("The logs are on disk again, with nothing lost.")
        for line in (*events, *remarks):
            say(str(line))

    def _show_status(self, now: float) -> None:
        if self._edges.mismatch:
            status = f"The edge evaluator was started with other settings: {self._edges.mismatch}."
            if not self._edges.answered:
                raise InputError(f"{SERVICE}: {status} Stop it, or give both nodes the same settings.")
        elif self.logger.started:
            status = "Judging since time zero."
        elif self._edges.answered:
            topics = ", ".join(topic_of(self._settings.pose_topic, uav) for uav in self.logger.unheard_uavs)
            status = f"Waiting for {topics}, or for the first take-off."
        else:
            status = f"Waiting for the edge evaluator's service {SERVICE}."
        if status != self._status or (not self.logger.started and now - self._reminded_at >= _REMINDER_INTERVAL):
            self._status, self._reminded_at = status, now
            say(status)


def _referee(runtime: Runtime) -> None:
    runtime.end_with_launch()
    with closing(EvalNode(runtime)) as referee:
        try:
            runtime.spin(until=lambda: referee.logger.ended)
        finally:
            referee.finish()
        if runtime.settings.hardware and not runtime.stopping and (runtime.launched or referee.displays.watched):
            say("The run has ended and its files are closed. RViz goes on showing the drones; Ctrl+C ends that.")
            runtime.spin(until=lambda: not (runtime.launched or referee.displays.watched))


def main() -> int:
    """The console script."""
    return run_node(REFEREE, _referee)
