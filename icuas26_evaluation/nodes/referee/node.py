"""`eval_node`: asks for edges at each tick, and hands them to the logger and the displays."""

import time
import uuid
from contextlib import closing
from datetime import datetime, timezone
from math import inf
from typing import cast

from std_msgs.msg import String

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.edges.samples import Notice, Tick
from icuas26_evaluation.edges.sessions import SHORTEST_BACKLOG_TICK
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.run_files import RunFiles
from icuas26_evaluation.nodes.check.running import RunningNode
from icuas26_evaluation.nodes.compute_edges import SERVICE, check_interface, world_key
from icuas26_evaluation.nodes.display.displays import Displays
from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.nodes.launch_plan import REFEREE
from icuas26_evaluation.nodes.referee.announcements import Announcements
from icuas26_evaluation.nodes.referee.edges_client import EdgesClient
from icuas26_evaluation.nodes.referee.practice_notice import hear_practice
from icuas26_evaluation.nodes.roll_call import answer_roll_call, take_roll_call
from icuas26_evaluation.nodes.runtime import Runtime, run_node, say
from icuas26_evaluation.nodes.safety_link import SafetyLink
from icuas26_evaluation.nodes.world_loader import load_world_in_child
from icuas26_evaluation.ranking.plan import plan_warnings
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.summary_text import summary_text
from icuas26_evaluation.referee.logger import Logger
from icuas26_evaluation.settings.schema import topic_of
from icuas26_evaluation.sources.ros.topics import FLIGHT_ID_TOPIC, misplaced_note
from icuas26_evaluation.world.files import find_world_files

_SAVE_INTERVAL = 0.5
_JSON_INTERVAL = 2.0
_REMINDER_INTERVAL = 10.0
_GRAPH_INTERVAL = 0.25
_MOST_NOTES = 20


class EvalNode:
    """Judges one run. After `finish` it only draws.

    A timer asks the edge evaluator for a snapshot at `eval_rate`. Each answer is one tick, and so
    is each turn of the timer at which no answer can be had. A tick is judged, recorded and drawn.
    After a stall the answers are the ticks that were missed, and each is asked for at once.
    """

    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        flight_id = uuid.uuid4().hex  # random, so it tells nothing of the world
        node.create_publisher(String, FLIGHT_ID_TOPIC, latched()).publish(String(data=flight_id))
        check_interface()
        files = find_world_files(settings)
        world = load_world_in_child(files, settings)
        practice = hear_practice(runtime)
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        origin = Origin("live", flight_id, now, practice=practice)
        header = run_header(settings, files, world, read_scoring(settings.scoring_file), origin)
        self.logger = Logger(world, settings)
        self._settings = settings
        self._base = world.base_position
        self._files = RunFiles(header, settings, files, self.logger)
        self._announcements = Announcements(node, settings)
        self._safety = SafetyLink(node, settings, flight_id) if settings.hardware else None
        speed = cast("float", practice.settings.get("speed", 1)) if practice else 1
        tick_rate = settings.eval_rate * max(speed, 1)
        self._edges = EdgesClient(node, settings, tick_rate, world_key(files), self._on_snapshot)
        self._ourselves = answer_roll_call(node, REFEREE, settings)
        take_roll_call(node, self._name_other_node)
        self.displays = Displays(node, world, settings, self.logger, self._files.run_so_far)
        self._node = node
        self._epoch, self._tick_time = time.monotonic(), 0.0
        self._behind = False
        """Whether a backlog is being judged."""
        self._notices: tuple[Notice, ...] = (Notice.REFEREE_STARTED,)
        self._unsaid: list[Event | str] = []
        self._saved_at = self._json_saved_at = self._reminded_at = -inf
        self._status = ""
        self._finished = False
        self._disk_error: OSError | None = None
        runtime.every(1 / tick_rate, self._on_timer)
        runtime.every(_GRAPH_INTERVAL, self._look_for_misplaced_topics)
        say(printable(f"Judging team {settings.team_name} in {world.name}, mode {settings.mode}."))
        for warning in plan_warnings(settings, self._files.folder):
            say(f"WARNING: {warning}. Settle that before the team starts.")
        for note in world.notes:
            say(printable(note))

    def finish(self, *, on_purpose: bool) -> None:
        """End the run, close its files and print the verdict."""
        if not self.logger.started:
            say("Stopped before time zero; no log was written.")
            return
        last_events: list[Event] = []
        try:
            if not self.logger.ended:
                self._notices += (Notice.REFEREE_STOPPED,) * on_purpose
                self._step(None, time.monotonic())  # takes in the last reports
                last_events = self.logger.finish()
                self._record(None, last_events)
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

    def _name_other_node(self, other: RunningNode) -> None:
        if other != self._ourselves and other.executable == REFEREE:
            say(f"Warning: another referee is running: {other}. To stop it: kill {other.process}")
        elif other.launch != self._ourselves.launch:
            say(f"Also running, from another launch: {other}.")

    def _look_for_misplaced_topics(self) -> None:
        for topic, types in () if self._finished else self._node.get_topic_names_and_types():
            if not any(misplaced_note(self._settings, topic, known) for known in types):
                continue
            for publisher in self._node.get_publishers_info_by_topic(topic):
                note = printable(misplaced_note(self._settings, topic, publisher.topic_type))
                notes = self._files.header.notes
                if note and note not in notes and len(notes) < _MOST_NOTES:
                    self._files.add_note(note)
                    say(f"Warning: {note}")

    def _on_timer(self) -> None:
        known, flooded = self.logger.known_positions(), self._announcements.flooded
        now = time.monotonic()  # before the call, so that its answer is not older than this tick
        if not self._edges.ask(self._base, known, flooded=flooded):
            self._step(None, now)

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        self._step(snapshot, self._edges.closed_at)
        if self._behind and not self.logger.ended:
            self._on_timer()

    def _step(self, snapshot: Snapshot | None, closed_at: float) -> None:
        self._tick_time = max(closed_at - self._epoch, self._tick_time)
        events = [] if self._finished else self._judge(snapshot, closed_at)
        self.displays.update(snapshot, events, recall=self._recall)

    def _judge(self, snapshot: Snapshot | None, closed_at: float) -> list[Event]:
        self._announcements.listen(catching_up=snapshot is not None and self._behind)
        # Only now, since a stall may have begun while we listened.
        self._behind = snapshot is not None and self._edges.behind
        is_late = self._behind or time.monotonic() - closed_at > SHORTEST_BACKLOG_TICK
        reports, mission_done, notices = self._announcements.take(closed_at if is_late else inf)
        notices, self._notices = self._notices + notices, ()
        if self._safety and not self._behind:
            notices += self._safety.take_notices()
        batch = snapshot.batch if snapshot else None
        tick = Tick(self._tick_time, batch, reports, mission_done, notices)
        events = self.logger.step(tick, snapshot)
        self._show_status(tick.time)
        if snapshot or reports or mission_done or notices or self.logger.started:
            self._record(tick, events)
        if self._safety and self.logger.started and not self.logger.ended:
            self._safety.tell_running(in_flight=self._in_flight)
        return events

    def _record(self, tick: Tick | None, events: list[Event]) -> None:
        """An event is printed only after it has been saved. A backlog is saved less often."""
        self._files.add(tick, events)
        self._unsaid += [*events, *self.logger.remarks]
        self.logger.remarks.clear()
        is_urgent = self._unsaid and (self.logger.ended or not self._behind)
        if is_urgent or time.monotonic() - self._saved_at >= _SAVE_INTERVAL:
            if self.logger.started:
                self._save(has_news=bool(self._unsaid))
            for line in self._unsaid:
                say(str(line))
            self._unsaid.clear()

    def _save(self, *, has_news: bool) -> None:
        now = time.monotonic()
        json_too = has_news or bool(self._disk_error) or now - self._json_saved_at >= _JSON_INTERVAL
        if json_too:
            self._json_saved_at = now
        error = self._files.save(json_too=json_too)
        self._saved_at = time.monotonic()
        if error and not self._disk_error:
            folder = self._files.folder
            say(f"Cannot write to {folder}: {error.strerror}. Holding the logs in memory.")
        elif self._disk_error and not error:
            say("The logs are on disk again, with nothing lost.")
        self._disk_error = error

    def _show_status(self, now: float) -> None:
        if self._edges.mismatch:
            status = f"The edge evaluator was started with other settings: {self._edges.mismatch}."
            if not self._edges.answered:
                advice = "Stop it, or give both nodes the same settings."
                raise InputError(f"{SERVICE}: {status} {advice}")
        elif self.logger.started:
            status = "Judging since time zero."
        elif self._edges.answered:
            topics = (topic_of(self._settings.pose_topic, uav) for uav in self.logger.unheard_uavs)
            status = f"Waiting for {', '.join(topics)}, or for the first take-off."
        else:
            status = f"Waiting for the edge evaluator's service {SERVICE}."
        reminder_due = not self.logger.started and now - self._reminded_at >= _REMINDER_INTERVAL
        if status != self._status or reminder_due:
            self._status, self._reminded_at = status, now
            if self.logger.started:
                self._unsaid.append(status)  # so that the logs exist once the start is announced
            else:
                say(status)


def _referee(runtime: Runtime) -> None:
    def has_audience() -> bool:
        return bool(runtime.launch_pid) or referee.displays.watched

    runtime.end_with_launch()
    with closing(EvalNode(runtime)) as referee:
        try:
            runtime.spin(until=lambda: referee.logger.ended)
        finally:
            referee.finish(on_purpose=runtime.stopped_on_purpose)
        if runtime.settings.hardware and not runtime.stopping and has_audience():
            say(
                "The run has ended and its files are closed. "
                "RViz goes on showing the UAVs; Ctrl+C ends that."
            )
            runtime.spin(until=lambda: not has_audience())


def main() -> int:
    """The console script."""
    return run_node(REFEREE, _referee)
