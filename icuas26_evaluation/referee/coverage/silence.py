"""W1 for a stream that has been quiet for `timeout_threshold`, once until it is heard again."""

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.track import ROUNDING
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

LONG_SILENCE = 5.0
"""Enough to fall, or to land outside, and to fly on."""


class SilenceRule:
    def __init__(
        self, agent: str, kind: Kind, settings: Settings, queue: EventQueue, *, required: bool
    ) -> None:
        """A stream that is not `required` cannot be missed before it was first heard."""
        self.heard = self.heard_in_this_tick = self.silent = False
        self.heard_at = 0.0
        self._agent = agent
        self._kind = kind
        self._timeout = settings.timeout_threshold
        self._queue = queue
        self._required = required
        self._quiet_for = 0.0

    @property
    def heard_lately(self) -> bool:
        return self._quiet_for <= min(self._timeout, 1.0)

    def hear(self, time: float) -> None:
        self.heard = self.heard_in_this_tick = True
        self.heard_at = time

    def judge(self, time: float, watched: float, position: Point | None) -> None:
        """Only `watched` seconds count: while the referee stalled, it could hear nothing."""
        if self.heard_in_this_tick:
            self._quiet_for = min(watched, time - self.heard_at)
            self.heard_in_this_tick = self.silent = False
        elif self.heard or self._required:
            self._quiet_for += watched
        if self._quiet_for > self._timeout + ROUNDING and not self.silent:
            self.silent, agent, seconds = True, self._agent, self._quiet_for
            quantity = "silence" if self.heard else "time unheard"
            finding = Finding(time, agent, position).measuring(
                quantity, seconds, self._timeout, "s"
            )
            self._queue.add(self._kind, finding, agent=agent, uav=agent, seconds=seconds)
