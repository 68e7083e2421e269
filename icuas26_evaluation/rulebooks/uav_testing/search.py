"""The search for layouts that bring the drone close. It proposes; the caller flies and reports back."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import shapely

from icuas26_evaluation.rulebooks.uav_testing import rules
from icuas26_evaluation.rulebooks.uav_testing.judging import Approach, score_test
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, covered_area
from icuas26_evaluation.rulebooks.uav_testing.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.route import find_route
from icuas26_evaluation.rulebooks.uav_testing.similarity import area_similarity

MAX_SIMILARITY = 0.6
"""Of two tests whose footprints overlap more than this, only the better is kept."""

_ALREADY_TRIED = 0.95
_EXPLORING = 0.2
_PATIENCE = 0.2  # the share of the budget that may pass with no failure before a box is added
_WEAR = 0.15  # metres by which each fruitless variation makes a layout look less promising
_PROPOSALS = 30
_SHARE_BY_BOXES = {1: 0.5, 2: 0.85, 3: 1.0}  # cumulative, for a suite that is not flown
_POOL_PER_TEST = 6


@dataclass(eq=False)
class Candidate:
    layout: Layout
    run: Approach | None = None
    number: int | None = None
    """Of the run that flew it."""
    detour: float | None = None
    """How much longer the shortest safe path is than the mission, in metres."""
    area: shapely.Geometry = field(init=False)

    def __post_init__(self) -> None:
        self.area = covered_area(self.layout)

    @property
    def score(self) -> float:
        return score_test(self.layout, [self.run]) if self.run else 0.0

    def resembles(self, others: Iterable["Candidate"], limit: float = MAX_SIMILARITY) -> bool:
        return any(area_similarity(self.area, other.area) > limit for other in others)


class Search:
    """Varies the layouts that came closest, and carries a crash to other places on the path, where it is a new test."""

    def __init__(self, placer: Placer, budget: int) -> None:
        self._placer = placer
        self._patience = max(round(_PATIENCE * budget), 3)
        self._tried: list[Candidate] = []
        self._promise: dict[Candidate, float] = {}  # lower is better
        self._parent: Candidate | None = None
        self._boxes = 1
        self._barren_runs = 0

    def propose(self) -> Candidate | None:
        """None when no new valid layout turns up."""
        crashes = [tried for tried in self._tried if tried.run and tried.run.min_distance < rules.CRASH_DISTANCE]
        for _ in range(_PROPOSALS):
            layout = self._next_layout()
            candidate = Candidate(layout) if layout else None
            if candidate and not candidate.resembles(self._tried, _ALREADY_TRIED) and not candidate.resembles(crashes):
                return candidate
            self._wear_parent()
        return None

    def record(self, candidate: Candidate) -> None:
        """Takes the candidate that was proposed last, with its run unless the runner failed."""
        self._tried.append(candidate)
        run, parent = candidate.run, self._parent
        if run is None or run.min_distance >= rules.CRASH_DISTANCE:
            self._wear_parent()
        if run is None:
            return
        self._promise[candidate] = run.min_distance
        if parent and parent.run and run.min_distance >= max(parent.run.min_distance, rules.CRASH_DISTANCE):
            self._promise[candidate] = max(run.min_distance, self._promise[parent])
        self._barren_runs = 0 if run.points else self._barren_runs + 1
        if self._barren_runs >= self._patience and self._boxes < rules.LATEST.most_obstacles:
            self._boxes, self._barren_runs = self._boxes + 1, 0

    def ranked(self, count: int) -> list[Candidate]:
        """By test score, then fewest boxes, then least distance."""
        flown = [(tried, tried.run.min_distance) for tried in self._tried if tried.run]
        flown.sort(key=lambda pair: (-pair[0].score, len(pair[0].layout), pair[1]))
        return _add_varied([], (tried for tried, _ in flown), count)

    def _wear_parent(self) -> None:
        if self._parent:
            self._promise[self._parent] += _WEAR

    def _next_layout(self) -> Layout | None:
        self._parent = None
        peers = [tried for tried in self._promise if len(tried.layout) == self._boxes or tried.score]
        if len(peers) < self._patience / 2 or self._placer.random.random() < _EXPLORING:
            return self._placer.fresh(self._boxes) or self._placer.fresh(1)
        self._parent = parent = min(peers, key=self._promise.__getitem__)
        if parent.run and parent.run.min_distance < rules.CRASH_DISTANCE and self._placer.random.random() < 0.7:
            return self._placer.moved(parent.layout)
        return self._placer.nudged(parent.layout, self._placer.random.choice((0.5, 1.0, 2.0)))


def rank_by_geometry(placer: Placer, count: int) -> list[Candidate]:
    """Fewest boxes first, then the longest forced detour."""
    chosen: list[Candidate] = []
    for boxes, share in _SHARE_BY_BOXES.items():
        goal = max(round(share * count), 1)
        pool = []
        for _ in range(_POOL_PER_TEST * (goal - len(chosen))):
            layout = placer.fresh(boxes)
            if layout:
                route = find_route(layout, placer.waypoints)
                pool.append(Candidate(layout, detour=(route.length or 0.0) - route.direct_length))
        _add_varied(chosen, sorted(pool, key=lambda candidate: -(candidate.detour or 0.0)), goal)
    return chosen


def _add_varied(chosen: list[Candidate], best_first: Iterable[Candidate], count: int) -> list[Candidate]:
    for candidate in best_first:
        if len(chosen) < count and not candidate.resembles(chosen):
            chosen.append(candidate)
    return chosen
