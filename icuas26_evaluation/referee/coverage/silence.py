"""W1 for a stream that has stopped."""

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.event_queue import EventQueue


class Silence:
    def __init__(self, agent: str, kind: Kind, threshold: float, queue: EventQueue, *, required: bool) -> None:
        """A stream that is not `required` cannot be missed before it was first heard."""
        self.heard = False
        self.silent = False
        self._agent = agent
        self._kind = kind
        self._threshold = threshold
        self._queue = queue
        self._required = required
        self._quiet = 0.0
        self.heard_at = 0.0
        self.heard_in_this_tick = False

    @property
    def heard_lately(self) -> bool:
        return self._quiet <= min(self._threshold, 1.0)

    def hear(self, time: float) -> None:
        self.heard = self.heard_in_this_tick = True
        self.heard_at = time

    def judge(self, time: float, watched: float, position: Point | None) -> None:
        """Only `watched` seconds count: while the referee stalled, it could not have heard anything."""
        if self.heard_in_this_tick:
            since = time - self.heard_at
            self._quiet = min(watched, since)
            self.heard_in_this_tick = self.silent = False
        elif self.heard or self._required:
            self._quiet += watched
        if self._quiet > self._threshold + 1e-6 and not self.silent:
            self.silent = True
            quantity = "silence" if self.heard else "time unheard"
            finding = Finding(time, self._agent, position).measuring(quantity, self._quiet, self._threshold, "s")
            self._queue.add(self._kind, finding, agent=self._agent, uav=self._agent, seconds=self._quiet)
