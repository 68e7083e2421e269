"""Where the markers are, from their sightings."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.interface import Sighting

_LEAST_MOVE = 0.005
"""An estimate that has moved less is not reported again."""


@dataclass
class MarkerEstimate:
    """A marker's sightings, averaged so that near ones count most."""

    weight: float = 0.0
    position: Floats = field(default_factory=lambda: np.zeros(3))
    facing: Floats = field(default_factory=lambda: np.zeros(3))
    reported: "Floats | None" = None


class MarkerMap:
    """The markers seen so far."""

    def __init__(self) -> None:
        self.by_id: dict[int, MarkerEstimate] = defaultdict(MarkerEstimate)

    def add(self, seen: Sighting, camera: Floats) -> None:
        marker = self.by_id[seen.marker_id]
        weight = 1 / max(math.dist(seen.position, camera), 0.3) ** 2
        marker.weight += weight
        share = weight / marker.weight
        marker.position = marker.position + (seen.position - marker.position) * share
        marker.facing = marker.facing + (seen.normal - marker.facing) * share

    def new_reports(self) -> list[tuple[int, Floats]]:
        """The estimates that have changed since they were last given."""
        reports = []
        for marker_id, marker in self.by_id.items():
            if marker.reported is None or math.dist(marker.reported, marker.position) > _LEAST_MOVE:
                marker.reported = marker.position
                reports.append((marker_id, marker.position))
        return reports
