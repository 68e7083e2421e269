"""E1 and E2: the edge of the allowed volume.

Leaving is exact, since it voids the run. Only the return waits out the noise of the positions.
"""

from math import inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.track import Track
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World


class BoundsRule:
    def __init__(self, uav: str, world: World, settings: Settings, queue: EventQueue) -> None:
        self.started_outside = False
        self._uav = uav
        self._area = world.bounds
        self._ceiling = inf if settings.ceiling is None else settings.ceiling
        self._queue = queue
        self._outside: bool | None = None

    def update(self, time: float, pose: Point, track: Track) -> None:
        x, y, z = pose
        is_inside = z <= self._ceiling and (self._area is None or self._area.holds(x, y))
        if self._outside is None:
            self._outside = self.started_outside = self._excess(pose) > 0
        elif not self._outside and not is_inside:
            self._outside = True
            self._queue.add_jointly(Kind.LEFT_BOUNDS, self._finding(time, pose))
        elif self._outside and track.has_crossed(lambda seen: -self._excess(seen)):
            self._outside = False
            self._queue.add_jointly(Kind.ENTERED_BOUNDS, self._finding(time, pose))

    def _finding(self, time: float, pose: Point) -> Finding:
        finding, excess = Finding(time, self._uav, pose), self._excess(pose)
        if excess == pose[2] - self._ceiling:
            return finding.measuring("height", pose[2], self._ceiling, "m")
        return finding.measuring("distance outside the bounds", excess, 0.0, "m")

    def _excess(self, pose: Point) -> float:
        sideways = self._area.overshoot(pose[0], pose[1]) if self._area else -inf
        return max(sideways, pose[2] - self._ceiling)
