"""The score of a suite of tests, and the ranking of generators, under each year's scheme."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.rulebooks.uav_testing.judging import Approach, score_test
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout
from icuas26_evaluation.rulebooks.uav_testing.similarity import diversity, footprint_similarity
from icuas26_evaluation.rulebooks.uav_testing.warping import average_trajectory, dtw_distance

_IDENTICAL = 1 - 1e-9
_FAILURE_WEIGHT, _DIVERSITY_WEIGHT = 0.75, 0.25


@dataclass(frozen=True)
class Entry:
    """A test that was picked for judging."""

    name: str
    layout: Layout
    broken_rules: Sequence[str]
    runs: Sequence[Approach]

    @property
    def score(self) -> float:
        return score_test(self.layout, self.runs) if self.runs and not self.broken_rules else 0.0


@dataclass(frozen=True)
class Suite2024:
    score: float = 0.0
    test_sum: float = 0.0
    rest_score: float = 0.0
    similarity_penalty: float = 1.0
    similar: dict[str, tuple[str, float]] = field(default_factory=dict)
    """A test that flies like an earlier one, with that test's name and the DTW distance."""


@dataclass(frozen=True)
class Suite2025:
    failure: float = 0.0
    diversity: float | None = None
    duplicates: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Standing2024:
    rank: int
    generator: str
    score: float


@dataclass(frozen=True)
class Standing2025:
    rank: int
    generator: str
    weighted_ranks: float
    failure_ranks: int
    diversity_ranks: int


def score_2024(entries: Sequence[Entry], submitted: int, similar_below: float) -> Suite2024:
    distinct: dict[str, Floats] = {}
    similar = {}
    for entry in entries:
        if entry.runs and not entry.broken_rules:
            path = average_trajectory([run.trajectory.points for run in entry.runs])
            distances = [(name, dtw_distance(path, earlier)) for name, earlier in distinct.items()]
            nearest = min(distances, key=lambda pair: pair[1], default=None)
            if nearest and nearest[1] < similar_below:
                similar[entry.name] = nearest
            else:
                distinct[entry.name] = path
    total = sum(entry.score for entry in entries)
    rest = (submitted - len(entries)) * total / len(entries) / 2
    penalty = 1 - len(similar) / len(entries)
    return Suite2024((total + rest) * penalty, total, rest, penalty, similar)


def score_2025(entries: Sequence[Entry]) -> Suite2025:
    kept: list[Entry] = []
    duplicates = {}
    valid = [entry for entry in entries if not entry.broken_rules]
    for entry in sorted(valid, key=lambda entry: not entry.runs):  # of two twins, keep one that was flown
        twin = next((other for other in kept if footprint_similarity(entry.layout, other.layout) >= _IDENTICAL), None)
        if twin:
            duplicates[entry.name] = twin.name
        else:
            kept.append(entry)
    return Suite2025(sum((entry.score for entry in kept), 0.0), diversity([entry.layout for entry in kept]), duplicates)


def rank_2024(suites: Mapping[str, Mapping[str, Suite2024]]) -> list[Standing2024]:
    """`suites` is by generator, then by case study."""
    totals = {name: sum(suite.score for suite in studies.values()) for name, studies in suites.items()}
    return [Standing2024(rank, name, totals[name]) for name, rank in _ranks(totals).items()]


def rank_2025(suites: Mapping[str, Mapping[str, Suite2025]]) -> list[Standing2025]:
    """A generator with no suite for a case study has no failures and the least diversity there."""
    failure, variety = dict.fromkeys(suites, 0), dict.fromkeys(suites, 0)
    for study in {study for studies in suites.values() for study in studies}:
        entered = {name: studies.get(study, Suite2025()) for name, studies in suites.items()}
        by_failure = _ranks({name: suite.failure for name, suite in entered.items()})
        by_variety = _ranks({name: suite.diversity or 0.0 for name, suite in entered.items()})
        for name in suites:
            failure[name] += by_failure[name]
            variety[name] += by_variety[name]
    weighted = {name: _FAILURE_WEIGHT * failure[name] + _DIVERSITY_WEIGHT * variety[name] for name in suites}
    ranks = _ranks({name: -value for name, value in weighted.items()})
    return [Standing2025(rank, name, weighted[name], failure[name], variety[name]) for name, rank in ranks.items()]


def _ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """Highest first. Equals share the better rank, as in the organisers' tables."""
    ranks = {name: 1 + sum(other > score + 1e-9 for other in scores.values()) for name, score in scores.items()}
    return dict(sorted(ranks.items(), key=lambda pair: (pair[1], pair[0])))
