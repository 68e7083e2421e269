import subprocess
import sys

import numpy as np
import pytest

from icuas26_evaluation.rulebooks.uav_testing.forecasting.forecast import forecast_test
from icuas26_evaluation.rulebooks.uav_testing.generation.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Obstacle
from support.paths import REPO

FAR, POST, SLANTED_WALL = (
    (4, 4, 20, -30, 25, 0, 0),
    (2, 2, 20, 0, 25, 0, 0),
    (14, 2, 20, 3, 25, 0, 30),
)


def predict(cli, files, *boxes, waypoints=((0, 50),)):
    tests = [files.test(box, name=f"{9 - at}.yaml") for at, box in enumerate(boxes)]
    forecasts = cli.json("uav-testing", "predict", *tests, "--mission", files.plan(*waypoints))
    assert [forecast["test"] for forecast in forecasts] == list(map(str, tests))
    return forecasts


def test_a_forecast_for_each_test_in_the_order_given(cli, files):
    far, post, wall = predict(cli, files, FAR, POST, SLANTED_WALL)
    assert (far["min_distance"], far["blocks_path"], far["failing_share"]) == (
        pytest.approx(28),
        False,
        0,
    )
    assert (post["blocks_path"], post["verdict"]) == (True, "pass")
    assert (wall["blocks_path"], wall["verdict"]) == (True, "soft fail")
    assert wall["lowest"] < wall["min_distance"] < wall["highest"]


def test_a_later_leg_counts(cli, files):
    (forecast,) = predict(cli, files, FAR, waypoints=[(0, 50), (-30, 50), (-30, 0)])
    assert forecast["blocks_path"]
    assert 1 < forecast["min_distance"] < 5


def test_the_tests_own_mission_is_used_and_the_text_says_what_was_not_run(cli, files):
    files.plan((0, 50))
    test = files.test((4, 4, 5, 0, 25, 0, 0), head="drone: {mission_file: mission.plan}\n")
    text = cli.text("uav-testing", "predict", test)
    assert "PX4 was not run" in text
    assert "may fly over or under obstacle 1" in text


def test_the_mission_may_stand_among_the_tests(cli, files):
    (forecast,) = cli.json("uav-testing", "predict", files.plan((0, 50)), files.test(POST))
    assert forecast["blocks_path"]


def test_bad_input_gives_no_list(cli, files):
    test, plan = files.test(POST), files.plan((0, 50))
    for words, cause in (
        ([test], "give --mission"),
        ([test, plan, "--mission", plan], "give one mission"),
        ([test, files.test(name="empty.yaml"), "--mission", plan], "no obstacles"),
        ([test, "--mission", files.plan((0, 20_000), name="long.plan")], "limit of 10,000 m"),
    ):
        printed = cli.run("uav-testing", "predict", *words, "--json", status=2)
        assert printed.out == ""
        assert cause in printed.err


def test_odd_tests_get_a_number(cli, files):
    on_the_start, on_the_goal, speck = (
        (4, 4, 20, 0, 0, 0, 0),
        (4, 4, 20, 0, 50, 0, 0),
        (1e-30, 1e-30, 20, 30, 25, 0, 0),
    )
    start, goal, tiny = predict(cli, files, on_the_start, on_the_goal, speck)
    assert (start["min_distance"], goal["blocks_path"], tiny["min_distance"]) == (
        0,
        True,
        pytest.approx(30),
    )
    assert "does not finish the mission" in goal["notes"][0]
    assert tiny["notes"] == []
    assert predict(cli, files, FAR, waypoints=[(0, 0.5)])[0]["min_distance"] == pytest.approx(
        np.hypot(28, 23)
    )


def test_a_cylinder_is_passed_much_as_a_box_of_its_size_is():
    waypoints = np.array([[0.0, 0], [0, 50]])
    box, cylinder = (
        forecast_test([Obstacle(4, 4, 20, 0, 25, radius=radius)], waypoints) for radius in (None, 2)
    )
    assert cylinder.min_distance == pytest.approx(box.min_distance, abs=0.7)


@pytest.mark.parametrize("seed", range(5))
def test_it_gets_around_a_box_at_a_drones_speed_whichever_way_the_mission_points(seed):
    waypoints = np.array([[0.0, 0], [3, 53]])
    (box,) = Placer(waypoints, seed).fresh(1)
    forecast = forecast_test([box], waypoints)
    assert 0.25 < forecast.min_distance < 6
    assert np.linalg.norm(forecast.typical_path[-1] - waypoints[1]) < 1
    assert np.linalg.norm(np.diff(forecast.typical_path, axis=0), axis=1).max() < 2 * 0.3

    turned = Obstacle(box.length, box.width, box.height, -box.y, box.x, rotation=box.rotation + 90)
    again = forecast_test([turned], np.array([[0.0, 0], [-53, 3]]))
    assert again.min_distance == pytest.approx(forecast.min_distance, abs=0.05)


@pytest.mark.slow
def test_the_pilots_log_is_judged_as_forecast(cli, files):
    files.plan((0, 50))
    test, log = (
        files.test(SLANTED_WALL, head="drone: {mission_file: mission.plan}\n"),
        files.folder / "a.ulg",
    )
    pilot = [
        sys.executable,
        "-m",
        "icuas26_evaluation.rulebooks.uav_testing.practice_pilot",
        test,
        log,
    ]
    subprocess.run(pilot, cwd=REPO, check=True)
    (run,), (forecast,) = (
        cli.json("uav-testing", "judge", test, log)["runs"],
        cli.json("uav-testing", "predict", test),
    )
    assert run["min_distance"] == pytest.approx(forecast["min_distance"], abs=0.05)
    assert run["notes"] == []
