"""Fit the practice pilot to real PX4-Avoidance flights, and measure it on unseen flights.

Six figures are fitted: the view to each side, the weight of a wall, the speed and two lags. The
folds hold out only those. The pilot's form and their ranges were chosen with all flights in view.
Its cost terms follow PX4-Avoidance's source, from which it takes no code.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from px4_results import FOLDER, RealFlight, families, read_flights
from scipy.stats import mannwhitneyu, spearmanr

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.rulebooks.uav_testing.forecasting.avoidance import Drone
from icuas26_evaluation.rulebooks.uav_testing.forecasting.forecast import (
    drones_between,
    forecast_test,
)
from icuas26_evaluation.rulebooks.uav_testing.obstacle import blocks_path
from icuas26_evaluation.rulebooks.uav_testing.route import find_route
from icuas26_evaluation.rulebooks.uav_testing.rules import SAFE_DISTANCE

PLAUSIBLE_LOW = Drone(
    view_left=25.0, view_right=6.0, wall_weight=2.0, speed=0.5, turn_lag=0.2, velocity_lag=0.3
)
PLAUSIBLE_HIGH = Drone(
    view_left=55.0, view_right=30.0, wall_weight=10.0, speed=2.5, turn_lag=1.2, velocity_lag=1.5
)
TRIED = drones_between(PLAUSIBLE_LOW, PLAUSIBLE_HIGH, 256)
KEPT = 24
FOLDS = 5
LARGEST_ERROR = 1.0
"""In metres. A flight that took the other side, or was aborted, counts no more than this."""


def fly_tried(flights: Sequence[RealFlight]) -> Floats:
    """The least distances, as (flights, drones)."""
    return np.array(
        [forecast_test(flight.layout, flight.waypoints, TRIED).distances for flight in flights]
    )


def fit(tried: Floats, real: Floats) -> tuple[Drone, Drone]:
    """The range of each figure among the best drones, less its outer tenths."""
    errors = np.minimum(np.abs(tried - real[:, None]), LARGEST_ERROR)
    best = np.array(TRIED)[np.argsort(errors.mean(axis=0))[:KEPT]]
    low, high = np.quantile(best, [0.1, 0.9], axis=0).round(2).tolist()
    return Drone(*low), Drone(*high)


def cross_validated(flights: list[RealFlight], tried: Floats) -> Floats:
    """Each flight's forecast, by a fit that saw none of its family."""
    family = families(flights)
    by_size = Counter(family).most_common()
    fold_of = {number: rank % FOLDS for rank, (number, _) in enumerate(by_size)}
    folds = np.array([fold_of[number] for number in family])
    sizes = np.bincount(folds).tolist()
    print(f"{len(flights)} flights in {len(fold_of)} families, in folds of {sizes}")

    real = np.array([flight.min_distance for flight in flights])
    drones = [
        drones_between(*fit(tried[folds != fold], real[folds != fold])) for fold in range(FOLDS)
    ]
    return np.array(
        [
            forecast_test(flight.layout, flight.waypoints, drones[fold]).min_distance
            for flight, fold in zip(flights, folds, strict=True)
        ]
    )


def auc(real: Floats, predicted: Floats) -> float:
    """The chance that a failing flight is predicted closer than a passing one."""
    passing, failing = predicted[real >= SAFE_DISTANCE], predicted[real < SAFE_DISTANCE]
    return float(mannwhitneyu(passing, failing).statistic / (len(passing) * len(failing)))


def agreement(real: Floats, predicted: Floats) -> tuple[str, str]:
    """Rank correlation and AUC, each with its 95% bootstrap interval."""
    draws = np.random.RandomState(0).randint(len(real), size=(500, len(real)))
    cells = []
    for measure in (lambda *pair: spearmanr(*pair)[0], auc):
        low, high = np.quantile(
            [measure(real[draw], predicted[draw]) for draw in draws], [0.025, 0.975]
        )
        cells.append(f"{measure(real, predicted):.2f} ({low:.2f} to {high:.2f})")
    return cells[0], cells[1]


def detour(flight: RealFlight) -> float:
    """The metres that the obstacles add to the shortest safe path."""
    route = find_route(flight.layout, flight.waypoints)
    return (route.length or np.inf) - route.direct_length


def data_folder(description: str | None) -> Path:
    """From the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=FOLDER, help="the px4_results folder")
    folder: Path = parser.parse_args().data
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder; see docs/how-to/develop.md for the data")
    return folder


def failures_by_band(real: Floats, forecasts: Floats) -> str:
    """How often a forecast of so many metres came with a real failure."""
    rows = []
    for low, high in pairwise((0, 1, SAFE_DISTANCE, 2, np.inf)):
        within = real[(low <= forecasts) & (forecasts < high)]
        rows.append((f"{low:g} to {high:g} m", len(within), (within < SAFE_DISTANCE).sum()))
    return table_text(("forecast", "flights", "failures"), rows)


def main() -> None:
    flights = read_flights(data_folder(__doc__))
    real = np.array([flight.min_distance for flight in flights])
    tried = fly_tried(flights)
    print("FITTED_LOW = {}\nFITTED_HIGH = {}".format(*fit(tried, real)))
    forecasts = cross_validated(flights, tried)
    predictors = {
        "pilot": forecasts,
        "pilot, not fitted": np.median(tried, axis=1),
        "detour": -np.array([detour(flight) for flight in flights]),
    }

    sources = np.array([flight.source for flight in flights])
    blocking = np.array([blocks_path(flight.layout, flight.waypoints) for flight in flights])
    for source in ("random", "searched"):
        chosen = blocking & (sources == source)
        error = np.median(np.abs(forecasts - real)[chosen])
        print(f"\n{chosen.sum()} {source} tests block the path", end="; ")
        print(f"the pilot's median error is {error:.2f} m.")
        rows = [
            (name, *agreement(real[chosen], predicted[chosen]))
            for name, predicted in predictors.items()
        ]
        print(table_text(("predictor", "rank correlation", "AUC"), rows))
        print(failures_by_band(real[chosen], forecasts[chosen]))

    failing = forecasts[sources == "failing"]
    caught = (failing < SAFE_DISTANCE).sum()
    print(f"\nOf {len(failing)} failures on three missions it forecasts {caught}", end="; ")
    print(f"median {np.median(failing):.2f} m.")


if __name__ == "__main__":
    main()
