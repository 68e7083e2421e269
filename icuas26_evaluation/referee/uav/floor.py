"""Where the floor is for one UAV, and when it touches the floor outside the base."""

from math import dist, hypot, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.hull import HALF_HEIGHT, HALF_WIDTH, reach
from icuas26_evaluation.edges.samples import Quaternion
from icuas26_evaluation.edges.track import GROUND_HEIGHT
from icuas26_evaluation.record.evidence import DetectionMethod, Finding, GroundFinding
from icuas26_evaluation.referee.uav.surfaces import Surfaces
from icuas26_evaluation.world.model import Rectangle

_USUAL_ERROR = 0.05
"""A floor that reads within this of zero shifts no threshold."""
_TOUCHING = 0.002
_CLEAR_AGAIN = 0.1
_UNSET = 1e-3
_JUMP = 0.3
_MOST_TOUCHES = 200


class Floor:
    """Positioning systems put the floor anywhere, so it is where the UAV stood before take-off."""

    def __init__(self, uav: str, base: Rectangle, surfaces: Surfaces) -> None:
        self.standing = HALF_HEIGHT
        """The height of the UAV's pose when it stands on the floor."""
        self.shift = 0.0
        """What to add to a threshold of height."""
        self.touches: list[Finding] = []
        self._uav = uav
        self._base = base
        self._surfaces = surfaces
        self._lowest = inf
        self._before: Point | None = None
        self._is_clear = False

    def learn(self, pose: Point) -> None:
        """From a pose before take-off. The lowest height that two poses in a row show counts."""
        if pose[2] > GROUND_HEIGHT or hypot(*pose) < _UNSET:
            return
        before, self._before = self._before, pose
        if before is None or dist(before, pose) > _JUMP:  # the estimate has only now settled
            before, self._lowest = pose, inf
        if (height := max(pose[2], before[2])) < self._lowest - _UNSET:
            self._lowest = height
            top = self._surfaces.top_under(pose, 0.0) or 0.0
            self.standing = height - top if top > _USUAL_ERROR else height
            self.shift = self.standing if abs(self.standing) > _USUAL_ERROR else 0.0

    def note_base(self) -> None:
        """A UAV that leaves the base can touch the floor outside without first getting clear."""
        self._is_clear = True

    def look_for_touch(self, time: float, pose: Point, orientation: Quaternion) -> None:
        """In flight. A UAV must get well clear of the floor before it can touch it again."""
        # On a true floor a pose at half the hull's height is on it, also if it parked at z = 0.
        lift = pose[2] - (self.shift or max(self.standing, HALF_HEIGHT))
        if lift > _CLEAR_AGAIN:
            self._is_clear = True
        elif self._is_clear and len(self.touches) < _MOST_TOUCHES:
            outside_by = self._base.overshoot(pose[0], pose[1])
            # Half the tilt's worth: the lowest moment and the steepest one seldom coincide.
            gap = lift - (reach(orientation, (0.0, 0.0, -1.0)) - HALF_HEIGHT) / 2
            if gap <= _TOUCHING and outside_by > HALF_WIDTH:
                self._is_clear = False
                finding = GroundFinding(
                    time, self._uav, pose, method=DetectionMethod.FLOOR, outside_base_by=outside_by
                ).measuring("gap between hull and floor", gap, _TOUCHING, "m")
                self.touches.append(finding)
