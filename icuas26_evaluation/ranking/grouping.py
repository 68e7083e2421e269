"""Sorting logs into flights."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from icuas26_evaluation.jury.matching import has_trace, look_alike, same_flight, team_keys
from icuas26_evaluation.record.run import Run


@dataclass(frozen=True)
class Grouping:
    """Runs are given by their index."""

    flights: list[dict[int, float]]
    """Each flight's runs, with what to add to a run's times to get the first one's."""
    lookalikes: dict[int, int]
    """Runs of different flights that hold the same noisy poses or the same file, which no two real flights do."""


def group(runs: Sequence[Run]) -> Grouping:
    """Two fragments that share nothing are one flight if a third log overlaps both."""
    shifts: dict[int, dict[int, float]] = defaultdict(dict)
    suspects = []
    for one, other in _candidates(runs):
        if (shift := same_flight(runs[one], runs[other])) is not None:
            shifts[one][other], shifts[other][one] = shift, -shift
        elif look_alike(runs[one], runs[other]):
            suspects += [(one, other), (other, one)]
    flight_of: dict[int, dict[int, float]] = {}
    flights = []
    for first in range(len(runs)):
        if first not in flight_of:
            flights.append(flight := _linked_to(first, shifts))
            flight_of |= dict.fromkeys(flight, flight)
    return Grouping(flights, {one: other for one, other in suspects if other not in flight_of[one]})


def _candidates(runs: Sequence[Run]) -> list[tuple[int, int]]:
    """The pairs that are worth comparing, so that the work does not grow with the square of the runs."""
    sharing: dict[object, list[int]] = defaultdict(list)
    teams: dict[str, list[int]] = defaultdict(list)
    for index, run in enumerate(runs):
        sharing[run.header.flight or run.header.source].append(index)
        if not run.header.practice:
            for digest in set(run.summary.trace.digests if run.summary.trace else ()):
                sharing[digest].append(index)
            for team in team_keys(run):
                teams[team].append(index)
    by_calls = [team for team in teams.values() if any(runs[i].header.hardware or not has_trace(runs[i]) for i in team)]
    return sorted({pair for each in set(map(tuple, [*sharing.values(), *by_calls])) for pair in combinations(each, 2)})


def _linked_to(first: int, shifts: dict[int, dict[int, float]]) -> dict[int, float]:
    flight, waiting = {first: 0.0}, [first]
    while waiting:
        one = waiting.pop()
        for other in sorted(shifts[one].keys() - flight.keys()):
            flight[other] = flight[one] + shifts[one][other]
            waiting.append(other)
    return dict(sorted(flight.items()))
