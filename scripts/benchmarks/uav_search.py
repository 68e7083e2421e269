"""Count the real failures among the 20 tests that `generate` ranks first, against chance."""

from collections.abc import Sequence

import numpy as np
from px4_results import RealFlight, read_flights
from uav_pilot import cross_validated, data_folder, fly_tried

from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.rulebooks.uav_testing.generation.candidates import (
    Candidate,
    by_forecast,
    varied,
)
from icuas26_evaluation.rulebooks.uav_testing.obstacle import blocks_path
from icuas26_evaluation.rulebooks.uav_testing.rules import TESTS_JUDGED, points_at

DRAWS = 200


def worth(flights: Sequence[RealFlight]) -> tuple[int, float]:
    """The failures, and the sum of points / obstacles^2."""
    points = [points_at(flight.min_distance) / len(flight.layout) ** 2 for flight in flights]
    return np.count_nonzero(points), sum(points)


def compare(pool: dict[Candidate, RealFlight]) -> list[str]:
    """Both choices keep only varied tests, by the same rule."""
    candidates = list(pool)
    ours = worth([pool[test] for test in varied(by_forecast(candidates), TESTS_JUDGED)])

    random = np.random.RandomState(0)
    shuffles = (
        [candidates[index] for index in random.permutation(len(pool))] for _ in range(DRAWS)
    )
    chance = np.array(
        [worth([pool[test] for test in varied(order, TESTS_JUDGED)]) for order in shuffles]
    )
    return [
        f"{len(pool)}, of which {worth(list(pool.values()))[0]} fail",
        f"{ours[0]}",
        f"{chance[:, 0].mean():.1f} (sd {chance[:, 0].std():.1f})",
        f"{ours[1]:.1f}",
        f"{chance[:, 1].mean():.1f}",
    ]


def main() -> None:
    flights = read_flights(data_folder(__doc__))
    forecasts = cross_validated(flights, fly_tried(flights))
    known = {
        Candidate(flight.layout, forecast): flight
        for flight, forecast in zip(flights, forecasts, strict=True)
    }

    random = {test: flight for test, flight in known.items() if flight.source == "random"}
    blocking = {
        test: flight
        for test, flight in random.items()
        if blocks_path(flight.layout, flight.waypoints)
    }
    searched = {test: flight for test, flight in known.items() if flight.source == "searched"}
    rows = [
        ["random", *compare(random)],
        ["random, blocking the path", *compare(blocking)],
        ["searched", *compare(searched)],
    ]
    failures, points = ("failures: ours", "at random"), ("points / obstacles^2: ours", "at random")
    print(table_text(("pool", "tests", *failures, *points), rows))


if __name__ == "__main__":
    main()
