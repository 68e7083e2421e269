"""Which layouts to spend real runs on. The search proposes; the caller flies and reports back.

A layout's expected distance is its forecast plus two corrections: the mean error of the forecasts
with as many boxes, and the remaining error of the flown layouts that overlap it. The layout that
promises the highest score is flown next.
"""

from dataclasses import dataclass

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.uav_testing.generation.candidates import (
    BOX_COUNTS,
    Candidate,
    explore,
    rank_key,
    variations,
    varied,
)
from icuas26_evaluation.rulebooks.uav_testing.generation.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.judging import ClosestApproach, score_test
from icuas26_evaluation.rulebooks.uav_testing.rules import points_at
from icuas26_evaluation.rulebooks.uav_testing.similarity import area_similarities

_ALREADY_TRIED = 0.85  # similarity
_WORTH_VARYING = 2.5  # metres
_VARIATIONS = 8
_MAX_ERROR = 1.5  # metres; one odd run must not outweigh the rest
# What the forecast itself counts for: in runs with as many boxes, and in summed similarity.
_PRIOR_RUNS = 2.0
_PRIOR_SIMILARITY = 0.3


@dataclass(frozen=True, eq=False)
class FlownTest:
    """A candidate, and how the runner's flight went."""

    candidate: Candidate
    run_number: int
    approach: ClosestApproach

    @property
    def score(self) -> float:
        """The test score."""
        return score_test(self.candidate.layout, [self.approach])

    @property
    def forecast_error(self) -> float:
        """Metres by which it stayed farther off than forecast."""
        error = self.approach.min_distance - self.candidate.forecast
        return min(max(error, -_MAX_ERROR), _MAX_ERROR)


class Search:
    """Proposes the best forecast, corrected by the real runs of tests like it."""

    def __init__(self, placer: Placer, tests_wanted: int) -> None:
        self._placer = placer
        self._tests_wanted = tests_wanted
        self._proposed: list[Candidate] = []
        self._flown: list[FlownTest] = []
        self._untried: dict[Candidate, Floats] = {}  # with its similarity to each flown test

    def propose(self) -> Candidate | None:
        """None when no new valid layout turns up."""
        candidate = self._most_promising()
        if candidate is None:
            for boxes in BOX_COUNTS:
                self._add(explore(self._placer, boxes, self._tests_wanted))
            candidate = self._most_promising()
        if candidate:
            self._proposed.append(candidate)
        return candidate

    def record(self, test: FlownTest) -> None:
        """Learns from a run, and adds variations of a test that came close."""
        self._flown.append(test)
        similarities = area_similarities(
            test.candidate.area, [other.area for other in self._untried]
        )
        for candidate, similarity in zip(self._untried, similarities, strict=True):
            self._untried[candidate] = np.append(self._untried[candidate], similarity)
        if test.approach.min_distance < _WORTH_VARYING:
            self._add(variations(self._placer, [test.candidate] * _VARIATIONS))

    def failing_tests(self, count: int) -> list[FlownTest]:
        """The best varied ones, by test score."""
        failing = [test for test in self._flown if test.approach.points]
        failing.sort(key=lambda test: (-test.score, test.approach.min_distance))
        by_candidate = {test.candidate: test for test in failing}
        return [by_candidate[candidate] for candidate in varied(by_candidate, count)]

    def _add(self, candidates: list[Candidate]) -> None:
        flown_areas = [test.candidate.area for test in self._flown]
        for candidate in candidates:
            self._untried[candidate] = area_similarities(candidate.area, flown_areas)

    def _most_promising(self) -> Candidate | None:
        expected = self._expected_distances()
        for candidate in sorted(
            expected, key=lambda other: rank_key(len(other.layout), expected[other])
        ):
            del self._untried[candidate]
            # Only the better of two similar tests is listed, so this must promise more points.
            points = max(points_at(expected[candidate]), 1)
            as_good = [test.candidate for test in self._flown if test.approach.points >= points]
            if not candidate.resembles(as_good) and not candidate.resembles(
                self._proposed, _ALREADY_TRIED
            ):
                return candidate
        return None

    def _expected_distances(self) -> dict[Candidate, float]:
        errors = np.array([test.forecast_error for test in self._flown])
        boxes = np.array([len(test.candidate.layout) for test in self._flown])
        biases = {
            count: errors[boxes == count].sum() / ((boxes == count).sum() + _PRIOR_RUNS)
            for count in {len(candidate.layout) for candidate in self._untried}
        }
        expected = {}
        for candidate, similarities in self._untried.items():
            bias = biases[len(candidate.layout)]
            nearby = similarities @ (errors - bias) / (similarities.sum() + _PRIOR_SIMILARITY)
            expected[candidate] = candidate.forecast + bias + nearby
        return expected
