"""The referee's watch on itself: which seconds were judged, and W1 for those that were not."""

from collections.abc import Sequence

from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence, Finding
from icuas26_evaluation.record.measured import BlindSpot, Span
from icuas26_evaluation.referee.coverage.blind_spots import LONG_GAP, LONG_SILENCE
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.agents import Agent
from icuas26_evaluation.settings import Settings

_DISCOVERY_TIME = 10.0
_CATCH_UP_TIME = 1.0


class Gaps:
    """A gap opens when answers stop or the evaluator restarts, and closes when every live agent is heard again."""

    def __init__(self, agents: Sequence[Agent], settings: Settings, queue: EventQueue) -> None:
        self._agents = agents
        self._stall = max(min(1.0, settings.timeout_threshold / 2), 3 / settings.eval_rate)
        self._queue = queue
        self._gaps: list[Span] = []
        self._answered_at = self._answered_at_wall = 0.0
        self._open_since: float | None = None
        self._cause = ""
        self._announced = False
        self._awaited: list[Agent] = []
        self._wait_until = 0.0

    def until(self, time: float) -> list[Span]:
        if self._open_since is not None:
            return [*self._gaps, (self._open_since, time)]
        return [*self._gaps, (self._answered_at, time)] if self._announced else self._gaps

    def blind_spots(self, time: float) -> list[BlindSpot]:
        """A UAV in flight has its own account of what it was not seen doing. These could hide a flight from rest."""
        return [
            BlindSpot(start, None, f"Nothing was judged for {end - start:.1f} s, long enough to hide a flight.")
            for start, end in self.until(time)
            if end - start > (LONG_SILENCE if end == time else LONG_GAP)
        ]

    def start(self, time: float, wall: float) -> None:
        self._answered_at, self._answered_at_wall = time, wall

    def unanswered(self, time: float, wall: float) -> None:
        waited = wall - self._answered_at_wall
        if waited > self._stall and not self._announced:
            self._announced = True
            finding = Finding(time).measuring("time without an answer", waited, self._stall, "s")
            self._queue.add(Kind.NO_ANSWER, finding, seconds=waited)

    def answered(self, time: float, wall: float, *, fresh: bool) -> float | None:
        """The seconds since the last answer that count as watched, or None while links cannot be judged."""
        since, self._answered_at, self._announced = self._answered_at, time, False
        # In a pause no mission time is missed, and in a fast simulator no answer is.
        waited, self._answered_at_wall = min(time - since, wall - self._answered_at_wall), wall
        if fresh or (self._open_since is None and waited > self._stall):
            self._open_since = since if self._open_since is None else self._open_since
            self._cause = "the edge evaluator restarted" if fresh else "no answer in time"
            self._awaited = [agent for agent in self._agents if agent.poses.heard and not agent.poses.silent]
            self._wait_until = time + (_DISCOVERY_TIME if fresh else _CATCH_UP_TIME)
            return None
        if self._open_since is None:
            return time - since
        self._awaited = [agent for agent in self._awaited if not agent.poses.heard_in_this_tick]
        if self._awaited and time < self._wait_until:
            return None
        self.close(time)
        return 0.0

    def close(self, time: float) -> None:
        if self._open_since is None:
            return
        since, self._open_since = self._open_since, None
        self._gaps.append((since, time))
        self._answered_at, self._announced = time, False
        finding = Finding(since).measuring("time not judged", time - since, None, "s")
        self._queue.add(Kind.GAP, Evidence((finding,), cause=self._cause), seconds=time - since)
