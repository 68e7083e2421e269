"""How alike two tests are by their footprints."""

from collections.abc import Sequence

import numpy as np
import shapely

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, covered_area


def area_similarities(area: shapely.Geometry, others: Sequence[shapely.Geometry]) -> Floats:
    """The intersection over union with each of the others."""
    shared = shapely.area(shapely.intersection(area, others))
    return np.asarray(np.minimum(shared / (area.area + shapely.area(others) - shared), 1.0))


def footprint_similarity(one: Layout, other: Layout) -> float:
    """Intersection over union."""
    return float(area_similarities(covered_area(one), [covered_area(other)])[0])


def diversity(layouts: Sequence[Layout]) -> float | None:
    """1 minus the mean similarity of pairs; None when there is no pair."""
    areas = list(map(covered_area, layouts))
    rows = [area_similarities(areas[index], areas[:index]) for index in range(1, len(areas))]
    return 1 - float(np.concatenate(rows).mean()) if rows else None
