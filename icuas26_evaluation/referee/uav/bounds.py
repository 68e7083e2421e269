"""E1 and E2: the edge of the allowed volume."""

from math import inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.track import Track
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World


class Bounds:
    def __init__(self, uav: str, world: World, settings: Settings, queue: EventQueue) -> None:
        self.started_outside = False
        self._uav = uav
        self._area = world.bounds
        self._ceiling = inf if settings.ceiling is None else settings.ceiling
        self._queue = queue
        self._outside: bool | None = None

    def update(self, time: float, pose: Point, track: Track) -> None:
        x, y, z = pose
        if self._outside is False and z <= self._ceiling and (self._area is None or self._area.holds(x, y)):
            return

        excess = self._excess(pose)
        if self._outside is None:
            self._outside = self.started_outside = excess > 0
        # Leaving is exact, since it voids the run. Only the return waits out the noise.
        elif not self._outside or track.has_crossed(lambda each: -self._excess(each)):
            self._outside = not self._outside
            finding = Finding(time, self._uav, pose)
            if excess == pose[2] - self._ceiling:
                finding = finding.measuring("height", pose[2], self._ceiling, "m")
            else:
                finding = finding.measuring("distance outside the bounds", excess, 0.0, "m")
            self._queue.add_jointly(Kind.LEFT_BOUNDS if self._outside else Kind.ENTERED_BOUNDS, finding)

    def _excess(self, pose: Point) -> float:
        return max(self._area.overshoot(pose[0], pose[1]) if self._area else -inf, pose[2] - self._ceiling)
