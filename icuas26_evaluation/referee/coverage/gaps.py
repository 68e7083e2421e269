"""The referee's watch on itself: which seconds were judged, and W1 for those that were not.

A gap opens when the edge evaluator's answers stop, or when it restarts. It closes when every agent
that was live has been heard again, or has had its time. Within it, links and silence go unjudged.
"""

from collections.abc import Sequence

from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence, Finding, InterruptionCause
from icuas26_evaluation.record.measured import BlindSpot, Span
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.record.spans import length, without
from icuas26_evaluation.referee.agents import Agent
from icuas26_evaluation.referee.coverage.silence import LONG_SILENCE, SilenceRule
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

_LONG_GAP = 30.0
"""Enough for a whole sortie between two sightings in the base."""
_DISCOVERY_TIME = 10.0
_CATCH_UP_TIME = 1.0


class GapRule:
    def __init__(self, agents: Sequence[Agent], settings: Settings, queue: EventQueue) -> None:
        self._streams = [agent.poses for agent in agents]
        self._longest_wait = max(min(1.0, settings.timeout_threshold / 2), 3 / settings.eval_rate)
        self._queue = queue
        self._closed: list[Span] = []
        self._answered_at = self._answered_at_real_time = 0.0
        self._warned = False
        self._open_since: float | None = None
        self._cause = InterruptionCause.NO_ANSWER
        self._awaited: list[SilenceRule] = []
        self._awaited_until = 0.0

    def start(self, time: float, real_time: float) -> None:
        self._answered_at, self._answered_at_real_time = time, real_time

    def unanswered(self, time: float, real_time: float) -> None:
        waited, limit = real_time - self._answered_at_real_time, self._longest_wait
        if waited > limit and not self._warned:
            self._warned = True
            finding = Finding(time).measuring("time without an answer", waited, limit, "s")
            self._queue.add(Kind.NO_ANSWER, finding, seconds=waited)

    def answered(self, time: float, real_time: float, *, restarted: bool) -> float | None:
        """The seconds since the last answer that count as watched, or None within a gap."""
        since = self._answered_at
        # Nothing was missed unless both clocks say so: the simulator may be slow or fast.
        waited = min(time - since, real_time - self._answered_at_real_time)
        self._answered_at, self._answered_at_real_time, self._warned = time, real_time, False
        if restarted:
            self._open(since, InterruptionCause.EVALUATOR_RESTARTED, time + _DISCOVERY_TIME)
        elif self._open_since is None:
            if waited <= self._longest_wait:
                return time - since
            self._open(since, InterruptionCause.NO_ANSWER, time + _CATCH_UP_TIME)
        else:
            self._awaited = [stream for stream in self._awaited if not stream.heard_in_this_tick]
            if not self._awaited or time >= self._awaited_until:
                self.close(time)
                return 0.0
        return None

    def _open(self, since: float, cause: InterruptionCause, awaited_until: float) -> None:
        if self._open_since is None:
            self._open_since = since
        self._cause, self._awaited_until = cause, awaited_until
        self._awaited = [stream for stream in self._streams if stream.heard and not stream.silent]

    def close(self, time: float) -> None:
        if self._open_since is None:
            return
        since, self._open_since = self._open_since, None
        self._closed.append((since, time))
        self._answered_at, self._warned = time, False
        finding = Finding(since).measuring("time not judged", time - since, None, "s")
        self._queue.add(Kind.GAP, Evidence((finding,), cause=self._cause), seconds=time - since)

    def until(self, time: float) -> list[Span]:
        """The gaps, if the run ends at this time."""
        if self._open_since is not None:
            return [*self._closed, (self._open_since, time)]
        return [*self._closed, (self._answered_at, time)] if self._warned else self._closed

    def blind_spots(self, time: float, all_in_base: Sequence[Span]) -> list[BlindSpot]:
        """The gaps that could hide a flight from rest, or else an outage.

        Those with a UAV out also cost the team mission time, so they add up.
        """
        spots = [
            ReviewReason.NOTHING_JUDGED.at(start, seconds=end - start)
            for start, end in self.until(time)
            if end - start > (LONG_SILENCE if end == time else _LONG_GAP)
        ]
        uav_out = without(self.until(time), all_in_base)
        if not spots and length(uav_out) > LONG_SILENCE:
            return [ReviewReason.LINKS_UNJUDGED.at(uav_out[0][0], seconds=length(uav_out))]
        return spots
