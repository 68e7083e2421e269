"""`eval_node`: asks for edges at each tick, and hands them to the logger and the visualization."""

import time
import uuid
from datetime import datetime, timezone
from math import ceil, inf

from rclpy.clock import Clock, ClockType

from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.nodes.announcements import Announcements
from icuas26_evaluation.nodes.compute_edges import SERVICE, fingerprint
from icuas26_evaluation.nodes.edges_client import EdgesClient
from icuas26_evaluation.nodes.startup import Runtime, run_node, say
from icuas26_evaluation.nodes.visualization_manager import VisualizationManager
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.summary_text import printable, summary_text
from icuas26_evaluation.referee.logger import Logger
from icuas26_evaluation.results.header import run_header
from icuas26_evaluation.results.run_files import RunFiles
from icuas26_evaluation.results.scoring_file import read_scoring
from icuas26_evaluation.settings.schema import topic_of
from icuas26_evaluation.world.files import find_world_files
from icuas26_evaluation.world.loading import load_world

_PATIENCE = 2.0
_SAVE_INTERVAL = 0.5
_SUMMARY_INTERVAL = 2.0
_REMINDER_INTERVAL = 10.0


class EvalNode:
    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        files = find_world_files(settings)
        world = load_world(files, settings)
        origin = Origin("live", uuid.uuid4().hex, datetime.now(timezone.utc).isoformat(timespec="seconds"))
        header = run_header(settings, files, world, read_scoring(settings.scoring_file), origin)
        self.logger = Logger(world, settings)
        self._settings = settings
        self._base = world.base_position
        self._files = RunFiles(header, settings, files, self.logger)
        self._announcements = Announcements(node, settings)
        self._visualization = VisualizationManager(node, world, settings)
        patience = max(ceil(_PATIENCE * settings.eval_rate), 2)
        self._edges = EdgesClient(node, fingerprint(settings, files), patience, self._on_snapshot)
        self._epoch = time.monotonic()
        self._saved_at = self._summarised_at = self._reminded_at = -inf
        self._status = ""
        self._drawing = True
        self._disk_trouble: OSError | None = None
        node.create_timer(1 / settings.eval_rate, self._on_timer, clock=Clock(clock_type=ClockType.STEADY_TIME))
        say(printable(f"Judging team {settings.team_name} in {world.name}, mode {settings.mode}."))
        for note in world.notes:
            say(printable(note))

    def close(self) -> None:
        if not self.logger.started:
            say("Stopped before time zero; no log was written.")
            return
        try:
            if not self.logger.ended:
                self._step(None)  # takes in the last reports
                self._publish(None, self.logger.finish())
        finally:
            say(summary_text(self._files.close(), self._files.paths))

    def _on_timer(self) -> None:
        if not self._edges.ask(self._base, self.logger.known_positions()):
            self._step(None)

    def _on_snapshot(self, snapshot: Snapshot) -> None:
        self._step(snapshot)
        try:
            if self._drawing and (situation := self.logger.situation()):
                self._visualization.update(situation)
        except Exception as error:  # noqa: BLE001 - a picture is never worth a run
            self._drawing = False
            say(f"RViz is no longer updated ({error!r}); judging goes on.")

    def _step(self, snapshot: Snapshot | None) -> None:
        reports, mission_done, notices = self._announcements.take()
        tick = Tick(
            time.monotonic() - self._epoch, snapshot.batch if snapshot else None, reports, mission_done, notices
        )
        events = self.logger.step(tick, snapshot)
        self._show_status(tick.time)
        if snapshot or reports or mission_done or notices or self.logger.started:
            self._publish(tick, events)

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


def _judge(runtime: Runtime) -> None:
    referee = EvalNode(runtime)
    try:
        runtime.spin(until=lambda: referee.logger.ended)
    finally:
        referee.close()


def main() -> int:
    return run_node("eval_node", _judge)
