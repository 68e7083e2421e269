import csv
from functools import cache

import numpy as np
import pytest
from scipy.stats import spearmanr

from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.forecasting.forecast import forecast_test
from icuas26_evaluation.rulebooks.uav_testing.judging import judge_run
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Obstacle, blocks_path
from icuas26_evaluation.rulebooks.uav_testing.similarity import footprint_similarity
from icuas26_evaluation.rulebooks.uav_testing.trajectory import read_trajectory
from icuas26_evaluation.rulebooks.uav_testing.warping import dtw_distance
from support.paths import REAL_DATA, needs_real_data

pytestmark = needs_real_data
FOLDER = REAL_DATA / "uav_testing"
flight = cache(lambda name: read_trajectory(FOLDER / name))
layout = cache(lambda name: read_case(FOLDER / name).obstacles)


def records(name, count):
    with (FOLDER / name).open() as file:
        found = list(csv.DictReader(file))
    assert len(found) == count
    return found


@pytest.mark.slow
def test_every_value_that_aerialist_gave():
    for row in records("expected.csv", 108):
        expected = float(row["aerialist_v1"]), float(row["aerialist_head"])
        if row["kind"] == "dtw":
            assert (
                dtw_distance(flight(row["a"]).points, flight(row["b"]).points),
            ) * 2 == pytest.approx(expected, 1e-6)
        else:
            first, later = (
                judge_run(layout(row["b"]), flight(row["a"]), version)
                for version in ("1.0", "later")
            )
            assert first.min_distance == pytest.approx(expected[0], abs=1e-6), row
            assert later.min_distance == pytest.approx(expected[1], abs=2e-4), row
            assert first.points == int(row["points_v1"])


def test_every_test_file_breaks_the_rules_that_it_is_labelled_with(cli):
    rows = records("validity.csv", 51)
    reports = cli.json("uav-testing", "check", *(FOLDER / row["test"] for row in rows))["tests"]
    for row, report in zip(rows, reports, strict=True):
        assert (
            ";".join(sorted({violation["rule"] for violation in report["violations"]}))
            == row["violations"]
        ), row
        assert report["obstacles"] == int(row["obstacles"])
        assert any("h = 10" in note for note in report["notes"]) == (row["has_h_exactly_10"] == "1")


def test_a_log_whose_estimator_had_no_position_gets_no_verdict(cli):
    case = REAL_DATA / "cases/ulog_no_position"
    assert "xy_valid" in cli.error("uav-testing", "judge", case / "test.yaml", case / "run.ulg")


@pytest.mark.slow
def test_the_forecast_follows_real_px4_flights():
    """The pilot was fitted to these. scripts/benchmarks/uav_pilot.py measures it on others."""
    waypoints = read_mission(FOLDER / "px4_results/mission1.plan")
    real, forecast = [], []
    for row in records("px4_results/rilast_random.csv", 876):
        boxes = [
            Obstacle(
                *(float(row[f"{key}{box}"]) for key in "lwhxy"), rotation=float(row[f"r{box}"])
            )
            for box in range(1, int(row["boxes"]) + 1)
        ]
        if blocks_path(boxes, waypoints):
            real.append(float(row["min_distance"]))
            forecast.append(forecast_test(boxes, waypoints).min_distance)
    fails, forecast = np.less(real, 1.5), np.array(forecast)
    assert spearmanr(real, forecast)[0] > 0.8
    assert (forecast[fails, None] < forecast[~fails]).mean() > 0.8


def test_every_footprint_similarity():
    for row in records("similarity.csv", 435):
        assert footprint_similarity(layout(row["a"]), layout(row["b"])) == pytest.approx(
            float(row["iou"]), abs=1e-9
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["m0.ulg", "m1.ulg", "mission1.ulg"])
def test_a_real_log_passes_only_if_it_shows_the_end(cli, files, name):
    far, whole = files.test((2, 2, 15, 28, 12, 0, 0)), FOLDER / "logs" / name
    (run,) = cli.json("uav-testing", "judge", far, whole)["runs"]
    assert (run["verdict"], run["notes"]) == ("pass", [])
    data, end = whole.read_bytes(), 16
    for share in (0.3, 0.9):
        while end < share * len(data):
            end += 3 + int.from_bytes(data[end : end + 2], "little")
        for size in (end, end + 1):
            cut = files.write("cut.ulg", data[:size])
            message = cli.error("uav-testing", "judge", far, cut)
            assert "flown to its end" in message or "holds no flight" in message
