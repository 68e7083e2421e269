"""The score of a suite of tests, and the ranking of generators, under each year's scheme.

In 2024 a suite scores the sum of its judged tests, plus half their mean for each test that was not
judged. That is cut by the share of tests that fly like an earlier one. The spec's scheme is the
same, with every test judged.

In 2025 generators are ranked twice, by the sum of their test scores and by how little their tests'
footprints overlap. The two ranks are weighted 3 to 1, and the lowest sum wins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.uav_testing.judging import ClosestApproach, score_test
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout
from icuas26_evaluation.rulebooks.uav_testing.similarity import diversity, footprint_similarity
from icuas26_evaluation.rulebooks.uav_testing.warping import average_trajectory, dtw_distance

_IDENTICAL = 1 - 1e-9
_FAILURE_WEIGHT, _DIVERSITY_WEIGHT = 0.75, 0.25


@dataclass(frozen=True)
class JudgedTest:
    """A test that was picked for judging."""

    name: str
    layout: Layout
    broken_rules: Sequence[str]
    runs: Sequence[ClosestApproach]

    @property
    def score(self) -> float:
        """The test score; 0 if it is invalid or was not flown."""
        return score_test(self.layout, self.runs) if self.runs and not self.broken_rules else 0.0


@dataclass(frozen=True)
class Suite2024:
    """A suite's score and its terms."""

    score: float = 0.0
    test_sum: float = 0.0
    rest_score: float = 0.0
    similarity_penalty: float = 1.0
    similar: dict[str, tuple[str, float]] = field(default_factory=dict)
    """A test that flies like an earlier one, with that test's name and the DTW distance."""

    @property
    def notes(self) -> list[str]:
        """What the penalty is for."""
        return [
            f"{test} flies like {like} (DTW {gap:.1f})"
            for test, (like, gap) in self.similar.items()
        ]


@dataclass(frozen=True)
class Suite2025:
    """A suite's two scores. With no pair of tests it has no diversity."""

    failure: float = 0.0
    diversity: float | None = None
    duplicates: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """Which tests were dropped."""
        return [
            f"{test} duplicates {original} and is dropped"
            for test, original in self.duplicates.items()
        ]


@dataclass(frozen=True)
class Standing2024:
    """A generator's place, by the sum over its case studies."""

    rank: int
    generator: str
    score: float


@dataclass(frozen=True)
class Standing2025:
    """A generator's place, by its ranks summed over the case studies."""

    rank: int
    generator: str
    weighted_ranks: float
    failure_ranks: int
    diversity_ranks: int


def score_2024(tests: Sequence[JudgedTest], submitted: int, similar_below: float) -> Suite2024:
    """`tests` are those picked for judging, of the `submitted`."""
    distinct: dict[str, Floats] = {}
    similar = {}
    for test in tests:
        if test.runs and not test.broken_rules:
            path = average_trajectory([run.trajectory.points for run in test.runs])
            gaps = {name: dtw_distance(path, earlier) for name, earlier in distinct.items()}
            if close := [(name, gap) for name, gap in gaps.items() if gap < similar_below]:
                similar[test.name] = min(close, key=lambda pair: pair[1])
            else:
                distinct[test.name] = path
    total = sum(test.score for test in tests)
    rest = (submitted - len(tests)) * total / len(tests) / 2
    penalty = 1 - len(similar) / len(tests)
    return Suite2024((total + rest) * penalty, total, rest, penalty, similar)


def score_2025(tests: Sequence[JudgedTest]) -> Suite2025:
    """Invalid tests and duplicates are dropped."""
    kept: list[JudgedTest] = []
    duplicates = {}
    valid = [test for test in tests if not test.broken_rules]
    # Of two duplicates, keep one that was flown.
    for test in sorted(valid, key=lambda test: not test.runs):
        for other in kept:
            if footprint_similarity(test.layout, other.layout) >= _IDENTICAL:
                duplicates[test.name] = other.name
                break
        else:
            kept.append(test)
    return Suite2025(
        sum((test.score for test in kept), 0.0),
        diversity([test.layout for test in kept]),
        duplicates,
    )


def rank_2024(suites: Mapping[str, Mapping[str, Suite2024]]) -> list[Standing2024]:
    """`suites` is by generator, then by case study."""
    totals = {
        name: sum(suite.score for suite in studies.values()) for name, studies in suites.items()
    }
    return [Standing2024(rank, name, totals[name]) for name, rank in _ranks(totals).items()]


def rank_2025(suites: Mapping[str, Mapping[str, Suite2025]]) -> list[Standing2025]:
    """A generator with no suite for a case study has no failures and the least diversity there."""
    failure, diversity_ranks = dict.fromkeys(suites, 0), dict.fromkeys(suites, 0)
    for study in {study for studies in suites.values() for study in studies}:
        entered = {name: studies.get(study, Suite2025()) for name, studies in suites.items()}
        by_failure = _ranks({name: suite.failure for name, suite in entered.items()})
        by_diversity = _ranks({name: suite.diversity or 0.0 for name, suite in entered.items()})
        for name in suites:
            failure[name] += by_failure[name]
            diversity_ranks[name] += by_diversity[name]
    weighted = {
        name: _FAILURE_WEIGHT * failure[name] + _DIVERSITY_WEIGHT * diversity_ranks[name]
        for name in suites
    }
    ranks = _ranks({name: -value for name, value in weighted.items()})
    return [
        Standing2025(rank, name, weighted[name], failure[name], diversity_ranks[name])
        for name, rank in ranks.items()
    ]


def _ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """Highest first. Equals share the better rank, as in the organisers' tables."""
    ranks = {
        name: 1 + sum(other > score + 1e-9 for other in scores.values())
        for name, score in scores.items()
    }
    return dict(sorted(ranks.items(), key=lambda pair: (pair[1], pair[0])))
