"""`uav-testing predict`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.rulebooks.output import strict_json
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.commands.check import tests_and_mission
from icuas26_evaluation.rulebooks.uav_testing.forecasting.forecast import (
    DRONES,
    FLIGHT_HEIGHT,
    PilotForecast,
    forecast_test,
    mission_to_fly,
)
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, blocks_path
from icuas26_evaluation.rulebooks.uav_testing.rules import SAFE_DISTANCE, verdict_at


@dataclass(frozen=True)
class _Prediction:
    test: str
    min_distance: float
    verdict: str
    blocks_path: bool
    failing_share: float
    lowest: float
    highest: float
    notes: list[str]


def run(arguments: Namespace) -> int:
    """Prints a forecast for each test, in the order given."""
    tests, mission = tests_and_mission(arguments)
    predictions = [_predict(path, mission) for path in tests]
    print(strict_json(list(map(asdict, predictions))) if arguments.json else _text(predictions))
    return 0


def _predict(path: Path, plan: Path | None) -> _Prediction:
    case = read_case(path)
    layout = case.require_obstacles()
    waypoints = mission_to_fly(case, plan, advice="give --mission")
    forecast = forecast_test(layout, waypoints)

    return _Prediction(
        test=str(path),
        min_distance=forecast.min_distance,
        verdict=verdict_at(forecast.min_distance),
        blocks_path=blocks_path(layout, waypoints),
        failing_share=float((forecast.distances < SAFE_DISTANCE).mean()),
        lowest=float(forecast.distances.min()),
        highest=float(forecast.distances.max()),
        notes=list(_caveats(layout, forecast)),
    )


def _caveats(layout: Layout, forecast: PilotForecast) -> Iterator[str]:
    if 2 * forecast.stuck > len(forecast.paths):
        yield "the pilot does not finish the mission, so a real drone may come closer further on"
    for number, obstacle in enumerate(layout, 1):
        if not obstacle.z < FLIGHT_HEIGHT < obstacle.z + obstacle.height:
            yield f"a real drone may fly over or under obstacle {number}; the pilot goes around it"


def _text(predictions: list[_Prediction]) -> str:
    header = "test", "least distance", "verdict", "range", "failing", "blocks the path"
    rows = [
        (
            prediction.test,
            f"{prediction.min_distance:.2f} m",
            prediction.verdict,
            f"{prediction.lowest:.2f} to {prediction.highest:.2f} m",
            f"{prediction.failing_share:.0%}",
            "yes" if prediction.blocks_path else "no",
        )
        for prediction in predictions
    ]
    notes = [
        f"note: {prediction.test}: {note}"
        for prediction in predictions
        for note in prediction.notes
    ]
    basis = f"A forecast, from {len(DRONES)} flights of a model of PX4-Avoidance. PX4 was not run."
    return "\n".join([table_text(header, rows, right=("least distance", "failing")), *notes, basis])
