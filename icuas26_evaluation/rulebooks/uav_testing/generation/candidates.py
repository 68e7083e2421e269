"""Layouts that the pilot has flown, and the search on the pilot for those that bring it closest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import shapely

from icuas26_evaluation.rulebooks.uav_testing.forecasting.forecast import forecast_test
from icuas26_evaluation.rulebooks.uav_testing.generation.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, covered_area
from icuas26_evaluation.rulebooks.uav_testing.rules import TESTS_JUDGED, points_at
from icuas26_evaluation.rulebooks.uav_testing.similarity import area_similarities

MAX_SIMILARITY = 0.6
"""Of two tests whose footprints overlap more than this, only the better is kept."""

_LAYOUTS_PER_TEST = 80
_MAX_LAYOUTS = 4000
_EFFORT_BY_BOXES = {1: 0.6, 2: 0.3, 3: 0.1}  # a failure with two boxes scores a quarter as much
BOX_COUNTS = tuple(_EFFORT_BY_BOXES)
_GENERATIONS = 4
_FRESH_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Candidate:
    """A valid layout, with the least distance that the pilot forecasts for it."""

    layout: Layout
    forecast: float

    @cached_property
    def area(self) -> shapely.Geometry:
        """What its boxes cover."""
        return covered_area(self.layout)

    def resembles(self, others: Sequence["Candidate"], limit: float = MAX_SIMILARITY) -> bool:
        """Whether it overlaps any of them by more than the limit."""
        return bool((area_similarities(self.area, [other.area for other in others]) > limit).any())


def rank_key(boxes: int, distance: float) -> tuple[float, float]:
    """Sorts tests best first: by points / boxes^2 as the test score does, then by distance."""
    return -points_at(distance) / boxes**2, distance


def by_forecast(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Best first."""
    return sorted(
        candidates, key=lambda candidate: rank_key(len(candidate.layout), candidate.forecast)
    )


def varied(best_first: Iterable[Candidate], count: int) -> list[Candidate]:
    """The first `count` that resemble no better one."""
    chosen: list[Candidate] = []
    for candidate in best_first:
        if len(chosen) < count and not candidate.resembles(chosen):
            chosen.append(candidate)
    return chosen


def variations(placer: Placer, parents: Iterable[Candidate]) -> list[Candidate]:
    """A changed copy of each, where one is valid."""
    return _forecast_each(placer, (placer.changed(parent.layout) for parent in parents))


def explore(placer: Placer, boxes: int, tests_wanted: int) -> list[Candidate]:
    """Random layouts of that many boxes, then generations of changes to the best varied ones."""
    effort = _EFFORT_BY_BOXES[boxes] * min(_LAYOUTS_PER_TEST * tests_wanted, _MAX_LAYOUTS)
    pool = _forecast_each(
        placer, (placer.fresh(boxes) for _ in range(round(effort * _FRESH_SHARE)))
    )
    children = round(effort * (1 - _FRESH_SHARE) / _GENERATIONS)
    for _ in range(_GENERATIONS if pool else 0):
        parents = varied(by_forecast(pool), min(tests_wanted, TESTS_JUDGED))
        pool += variations(placer, placer.random.choices(parents, k=children))
    return pool


def best_by_forecast(placer: Placer, count: int) -> list[Candidate]:
    """The best varied layouts. More boxes are tried only while they could make the list."""
    found: list[Candidate] = []
    best: list[Candidate] = []
    for boxes in BOX_COUNTS:
        if len(best) == count and rank_key(len(best[-1].layout), best[-1].forecast) < rank_key(
            boxes, 0.0
        ):
            break
        found += explore(placer, boxes, count)
        best = varied(by_forecast(found), count)
    return best


def _forecast_each(placer: Placer, layouts: Iterable[Layout | None]) -> list[Candidate]:
    return [
        Candidate(layout, forecast_test(layout, placer.waypoints).min_distance)
        for layout in layouts
        if layout
    ]
