"""How alike two tests are by their footprints."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

import shapely

from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, covered_area


def area_similarity(one: shapely.Geometry, other: shapely.Geometry) -> float:
    """Intersection over union."""
    shared = one.intersection(other).area
    return min(float(shared / (one.area + other.area - shared)), 1.0)


def footprint_similarity(one: Layout, other: Layout) -> float:
    return area_similarity(covered_area(one), covered_area(other))


def diversity(layouts: Sequence[Layout]) -> float | None:
    """None when there is no pair to compare."""
    similarities = [area_similarity(*pair) for pair in combinations(map(covered_area, layouts), 2)]
    return 1 - fmean(similarities) if similarities else None
