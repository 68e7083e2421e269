"""All that the referee shows: the arena and the scoreboard in RViz, and the diagnostics."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import inf

import numpy as np
from rclpy.node import Node

from icuas26_evaluation.common.text import printable
from icuas26_evaluation.edges.snapshot import Snapshot
from icuas26_evaluation.nodes.display.diagnostics import Diagnostics
from icuas26_evaluation.nodes.display.rviz_window import RvizWindow
from icuas26_evaluation.nodes.display.scoreboard import (
    LastEvents,
    Scoreboard,
    flight_alerts,
    input_alerts,
)
from icuas26_evaluation.nodes.display.standing import StandingVerdict, standing_of
from icuas26_evaluation.nodes.display.stream_health import Health, Stream, StreamHealth
from icuas26_evaluation.nodes.launch_plan import OPEN_RVIZ
from icuas26_evaluation.nodes.runtime import say
from icuas26_evaluation.nodes.visualization_manager import VisualizationManager
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.referee.logger import Logger
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

_NO_ANSWER = 2.5  # seconds; longer than a tick at the lowest eval_rate


class Displays:
    """A fault in here is reported, and never stops the run."""

    def __init__(
        self,
        node: Node,
        world: World,
        settings: Settings,
        logger: Logger,
        run_so_far: Callable[[], Run],
    ) -> None:
        self._logger = logger
        self._run_so_far = run_so_far
        self._team = printable(settings.team_name)
        self._health = StreamHealth(settings)
        self._last_events = LastEvents()
        self._diagnostics = Diagnostics(node)
        self._situation: Situation | None = None
        self._final: StandingVerdict | None = None
        self._missing: set[str] = set()
        self._answered_at = -inf
        self._second = -1
        self._broken = False
        self._visualization: VisualizationManager | None = None
        self._window: RvizWindow | None = None
        self._leaves_window_open = False
        with self._guard():
            self._visualization = VisualizationManager(node, world, settings)
            if os.environ.get(OPEN_RVIZ) == "1":
                self._window = RvizWindow(*self._visualization.view)

    @property
    def watched(self) -> bool:
        """Whether anybody is looking at the picture."""
        return bool(self._visualization and self._visualization.watched)

    def update(self, snapshot: Snapshot | None, events: Iterable[Event], *, recall: bool) -> None:
        """Call at each tick. The scoreboard, the bars and the diagnostics follow once a second."""
        now = time.monotonic()
        with self._guard():
            if snapshot:
                self._answered_at = now
                self._health.hear(now, snapshot.batch)
                self._situation = self._situation_after(snapshot)
            self._last_events.add(events, self._situation)
            if snapshot and self._situation and self._visualization:
                self._visualization.update(self._situation)
            if int(now) != self._second:
                self._second = int(now)
                self._show_standing(recall)

    def end(self, run: Run, events: Iterable[Event], *, recall: bool) -> None:
        """Show the final verdict at once, since the node may be about to go."""
        with self._guard():
            self._final = standing_of(run, final=True)
            # In any other case it is Ctrl+C, or the end of the launch, that stops the referee.
            self._leaves_window_open = run.verdict.finished and not run.header.hardware
            self._situation = self._logger.situation()
            self._last_events.add(events, self._situation)
            self._show_standing(recall)

    def close(self) -> None:
        """Remove RViz's files, and close it unless the run came to its end in simulation."""
        if self._window:
            self._window.close(leave_open=self._leaves_window_open)
        if self._visualization:
            self._visualization.close()

    def _situation_after(self, snapshot: Snapshot) -> Situation | None:
        if self._final is None or self._situation is None:
            return self._logger.situation()
        # The logger has stopped, but the drones are still to be watched on their way home.
        batteries = np.array(snapshot.batteries, dtype=np.float64)
        return replace(
            self._situation, positions=snapshot.positions, batteries=batteries, links=snapshot.links
        )

    def _show_standing(self, recall: bool) -> None:
        streams, situation = self._health.report(), self._situation
        self._name_missing(streams)
        if self._window:
            self._window.report_exit()
        if not (self.watched or self._diagnostics.watched):
            return
        standing = self._final or StandingVerdict()
        if self._logger.started and not self._final:
            standing = standing_of(self._run_so_far(), final=False)
        board = Scoreboard(
            team=self._team,
            time=self._logger.time if self._logger.started else None,
            standing=standing,
            hearing=time.monotonic() - self._answered_at < _NO_ANSWER,
            cut_off=situation.cut_off if situation else (),
            outage_left=situation.outage_left if situation else None,
            recall=recall,
            alerts=(
                *flight_alerts(standing, situation),
                *input_alerts(streams, self._logger.clock),
            ),
            events=self._last_events.lines(standing.x1_grades),
        )
        self._diagnostics.publish(board, streams)
        if self._visualization:
            self._visualization.show_arena()
            self._visualization.show_scoreboard(board)
            if situation:
                self._visualization.show_batteries(situation)

    def _name_missing(self, streams: list[Stream]) -> None:
        """The log warns only of a stream that stops, not of one that never starts."""
        missing = [stream.name for stream in streams if stream.health is Health.MISSING]
        if new := [name for name in missing if name not in self._missing]:
            advice = "Check the connection before the team starts."
            say(f"Warning: nothing has come from {', '.join(new)}. {advice}")
        if found := self._missing.difference(missing):
            say(f"Now hearing {', '.join(sorted(found))}.")
        self._missing = set(missing)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - a picture is never worth a run
            if not self._broken:
                news = f"RViz and the diagnostics may be out of date from now on ({error!r})"
                say(f"{news}; judging goes on.")
            self._broken = True
