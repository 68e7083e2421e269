"""Touching a pad's shelf from the side or from below.

A shelf is no obstacle for X1, since UAVs land on it and an estimate dips into it when they do. So
each contact with it is judged by how it began: from above it is a landing, and otherwise a touch.
"""

from collections.abc import Sequence
from itertools import islice
from math import dist, hypot, inf

from icuas26_evaluation.edges.hull import BOUNCE, ESTIMATE_ERROR, FARTHEST_TOUCH, HALF_HEIGHT, reach
from icuas26_evaluation.record.evidence import DetectionMethod, ObstacleFinding, Place
from icuas26_evaluation.referee.coverage.dropouts import SeenPose
from icuas26_evaluation.referee.uav.obstacles import BETWEEN_PASSES, ObstacleRule, touch_margin
from icuas26_evaluation.referee.uav.stance import SETTLING
from icuas26_evaluation.referee.uav.surfaces import Shelf


class ShelfRule:
    def __init__(self, uav: str, obstacles: ObstacleRule) -> None:
        self._uav = uav
        self._obstacles = obstacles
        self._in_contact_at = -inf

    def follow(self, shelf: Shelf, path: Sequence[SeenPose]) -> None:
        """Judge the last step of a path that ends near the shelf."""
        last = list(islice(reversed(path), 3))[::-1]
        start, end = last[-2:][0], last[-1]
        over_top = shelf.top + HALF_HEIGHT - SETTLING
        if min(start.pose[2], end.pose[2]) >= over_top:
            return
        # The path is within `flown` of its end, and a bounce hides only a share of that.
        flown = dist(last[0].pose, start.pose) + dist(start.pose, end.pose)
        if dist(end.pose, shelf.centre) > shelf.radius + FARTHEST_TOUCH + (1 + BOUNCE) * flown:
            return
        found = shelf.mesh.nearest([start.pose], [end.pose])
        here, there = tuple(found.on_path[0].tolist()), tuple(found.on_surface[0].tolist())
        x, y, z = (b - a for a, b in zip(here, there, strict=True))
        # A shelf has level faces and upright sides, so a gap along any of these parts the two.
        gaps = []
        for offset in ((x, y, z), (x, y, 0.0), (0.0, 0.0, z)):
            if (length := hypot(*offset)) > 1e-6:
                direction = offset[0] / length, offset[1] / length, offset[2] / length
                hull = max(reach(seen.orientation, direction) for seen in (start, end))
                gaps.append((length - hull, touch_margin([seen.pose for seen in last], direction)))
        gap, margin = max(gaps, key=lambda pair: pair[0] - pair[1], default=(0.0, ESTIMATE_ERROR))
        if gap > margin:
            return
        is_new, self._in_contact_at = end.time - self._in_contact_at > BETWEEN_PASSES, end.time
        is_landing = here[2] >= over_top or (start.pose[2] >= shelf.top and hypot(x, y) < 1e-6)
        if is_new and not is_landing and start.place is not Place.PAD:  # a pad may read low
            finding = ObstacleFinding(
                end.time, self._uav, here, method=DetectionMethod.HULL, nearest=there
            ).measuring("gap between hull and shelf", gap, margin, "m")
            self._obstacles.note_touch(finding)
