"""The built-in algorithms, as the referee judges them."""

import numpy as np
import pytest

from icuas26_evaluation.practice import Action, play
from icuas26_evaluation.practice.algorithms.follow import Follow
from icuas26_evaluation.practice.algorithms.relay import Relay
from icuas26_evaluation.practice.algorithms.relay.forecast import AgvForecast
from support.paths import REAL_DATA, needs_real_data


def assert_clean_and_home(run):
    verdict = run.verdict
    assert (verdict.status, run.summary.ended_by, verdict.touches, verdict.violations) == (
        "valid",
        "M2",
        (),
        (),
    )


@pytest.mark.parametrize(
    ("world", "settings"), [(0, {}), (1, {"ceiling": 2.5}), ("empty", {"num_robots": 10})]
)
def test_follow_comes_home(world, settings):
    assert_clean_and_home(play("follow", world, min_battery=70, **settings).run)


@pytest.mark.slow
def test_follow_waits_for_a_clear_way_to_an_agv_that_has_driven_off():
    class Late(Follow):
        start = None

        def act(self, observation):
            hidden = self.briefing.map.blocked([(0, 0, 1)], [(*observation.agv[:2], 1)])[0]
            if hidden and self.start is None:
                Late.start = observation.time
            return Action(observation.positions) if self.start is None else super().act(observation)

    run = play(Late, 0, min_battery=72, disconnection_timeout=1000).run
    assert Late.start > 5
    assert_clean_and_home(run)


@pytest.mark.slow
def test_relay_flies_a_long_connected_mission_through_pads_and_one_recharge():
    run = play("relay", 2, comm_range=6).run
    assert_clean_and_home(run)
    assert run.summary.mission.mission_time > 25 * 60
    assert run.summary.connectivity.connected_share > 0.9
    assert len(run.summary.markers.targets_found) >= 3
    assert run.summary.markers.mean_target_error < 0.05
    assert "B4" in [event.code for event in run.events]
    assert [uav.recharges for uav in run.summary.uavs.values()] == [1] * 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ("empty", {}),
        (3, {"num_robots": 1}),
        (3, {"num_robots": 12, "comm_range": 3}),
        (5, {"eval_rate": 1, "ceiling": 2.5}),
        (5, {"camera_range": 0, "agv_speed": 0}),
    ],
)
def test_relay_is_home_before_the_time_limit(world, settings):
    run = play("relay", world, mission_timeout=90, **{"comm_range": 6, **settings}).run
    assert_clean_and_home(run)
    assert run.summary.mission.mission_time > 30


@pytest.mark.slow
@needs_real_data
@pytest.mark.parametrize(
    ("package", "world"), [("competition", "icuas26_1"), ("icuas25", "city_1")]
)
@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [("relay", {"mission_timeout": 120}), ("follow", {"min_battery": 65})],
)
def test_both_fly_in_real_worlds(package, world, algorithm, settings):
    assert_clean_and_home(
        play(algorithm, world, competition_dir=str(REAL_DATA / package), **settings).run
    )


def test_the_forecast_goes_straight_on_until_it_has_seen_the_corner():
    corners = np.array([(0, 0, 0), (10, 0, 0), (10, 10.3, 0), (0, 10.3, 0), (0, 0, 0)] * 2)
    passed = np.cumsum([0, *np.linalg.norm(np.diff(corners, axis=0), axis=1)])

    def at(time):
        return np.array([np.interp(time, passed, axis) for axis in corners.T])

    forecast, ahead = AgvForecast((0.0, 5.0)), []
    for time in range(50):
        forecast.add(time - 0.01, at(time - 0.01))
        forecast.add(time, at(time))
        ahead.append(forecast.positions(age=0)[1])
    assert ahead[8] == pytest.approx((13, 0, 0))
    assert ahead[48] == pytest.approx(at(53), abs=0.01)


@pytest.mark.slow
def test_follow_keeps_to_the_tracks_when_its_speed_carries_it_past_the_turning_point():
    assert_clean_and_home(play("follow", 1026).run)


@pytest.mark.slow
def test_relays_uavs_pass_each_other_on_crossing_courses():
    assert_clean_and_home(play("relay", 1034, seed=1000, comm_range=6, mission_timeout=130).run)


@pytest.mark.slow
def test_relay_keeps_clear_of_the_bounds_when_its_commands_come_a_step_late():
    waiting, reaches = [np.zeros((5, 4))], []

    class Late(Relay):
        def act(self, observation):
            reaches.append(np.abs(observation.positions[:, :2]).max())
            action = super().act(observation)
            waiting.append(action.commands)
            return Action(waiting.pop(0), action.reports, done=action.done)

    mission = {"bounds": [-5, -5, 5, 5], "mission_timeout": 150, "disconnection_timeout": 1000}
    assert_clean_and_home(play(Late, 3, comm_range=6, **mission).run)
    assert 4.4 < max(reaches) < 4.8
