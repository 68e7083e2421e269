"""The built-in algorithms, as the referee judges them."""

from dataclasses import replace

import numpy as np
import pytest

from icuas26_evaluation.practice import Action, play
from icuas26_evaluation.practice.algorithms import BUILT_IN, load_algorithm
from icuas26_evaluation.practice.algorithms.follow import Follow
from icuas26_evaluation.practice.algorithms.relay import Relay
from icuas26_evaluation.practice.algorithms.relay.forecast import AgvForecast
from icuas26_evaluation.practice.playing import play_scenario
from icuas26_evaluation.practice.suites import SUITES
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.settings.layers import from_mapping
from support.paths import REAL_DATA, needs_real_data

RADIO = {"radio_delay": 0.1, "radio_loss": 0.1}


def assert_clean_and_home(run):
    verdict = run.verdict
    assert (verdict.status, run.summary.ended_by, verdict.touches, verdict.violations) == (
        "valid",
        "M2",
        (),
        (),
    )


@pytest.mark.parametrize(
    ("world", "settings"),
    [(0, {}), (0, {"pose_noise": 0.05}), (1, {"ceiling": 1.6}), ("empty", {"num_robots": 10})],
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
    [
        ("relay", {"mission_timeout": 120}),
        ("fiedler", {"mission_timeout": 120}),
        ("follow", {"min_battery": 65}),
    ],
)
def test_all_fly_in_real_worlds(package, world, algorithm, settings):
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


def short_suite_run(algorithm, suite, seed, seconds):
    scenario = SUITES[suite].scenario(seed, from_mapping({"mission_timeout": seconds}, "test"))
    return play_scenario(algorithm, scenario, 0).run


def link_calls(run):
    return [event.code for event in run.events if event.code.startswith("C")]


@pytest.mark.slow
@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("name", BUILT_IN)
def test_every_baseline_flies_both_suites(name, suite):
    run = short_suite_run(load_algorithm(name), suite, 1013, 100)
    assert (run.verdict.status, run.verdict.touches) == ("valid", ())
    assert run.summary.mission.mission_time > (3 if name == "follow" else 40)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["relay", "fiedler"])
def test_the_others_fly_on_and_come_home_when_a_uav_fails(name):
    hardships = {"uav_failures": 1, "pose_noise": 0.05, **RADIO}
    run = play(name, 3, comm_range=6, mission_timeout=150, **hardships).run
    assert Kind.UAV_FAILED in [event.kind for event in run.events]
    assert_clean_and_home(run)
    assert run.summary.mission.mission_time > 90


@pytest.mark.slow
@pytest.mark.parametrize(("fetch", "ending"), [(True, "M2"), (False, "C4")])
def test_relay_fetches_the_uavs_that_a_failure_cuts_off(fetch, ending):
    class Broken(Relay):
        """A pretended AGV draws the chain out, and is back at the base once a UAV has failed."""

        is_broken = False

        def __init__(self, briefing):
            super().__init__(replace(briefing, has_agv=True))

        def act(self, observation):
            self.is_broken |= observation.ages[:-1].max() > 2
            observation.agv[:], observation.ages[-1] = (0 if self.is_broken else 9, 0, 0.2), 0
            return super().act(observation)

    mission = {"num_robots": 6, "comm_range": 4, "mission_timeout": 180, "uav_failures": 1, **RADIO}
    run = play(Broken, "empty", seed=0, parameters={"fetch": fetch}, **mission).run
    assert link_calls(run)
    assert (run.verdict.status, run.summary.ended_by) == ("valid", ending)


@pytest.mark.slow
def test_relay_finds_an_agv_that_has_driven_out_of_range():
    class Late(Relay):
        def act(self, observation):
            is_waiting = observation.time < 25
            return Action(observation.positions - 0.3) if is_waiting else super().act(observation)

    run = short_suite_run(Late, "distributed-v1", 1016, 130)
    assert link_calls(run)[:2] == ["C2", "C3"]
    assert run.summary.mission.mission_time > 20


@pytest.mark.slow
@pytest.mark.parametrize("radio", [{}, RADIO], ids=["central", "distributed"])
def test_fiedlers_uavs_take_turns_to_outlast_a_battery(radio):
    batteries = {"drain_time": 200, "charge_time": 100, "num_robots": 6}
    run = play("fiedler", 3, comm_range=12, **batteries, **radio).run
    assert_clean_and_home(run)
    assert run.summary.mission.mission_time > 300
    assert [uav.recharges for uav in run.summary.uavs.values()] == [1] * 6


@pytest.mark.slow
def test_fiedlers_gradient_holds_links_that_its_opposite_breaks():
    towards, against = (
        play("fiedler", 3, comm_range=6, mission_timeout=100, parameters={"gain": gain}).run
        for gain in (0.2, -1.0)
    )
    assert towards.summary.connectivity.connected_share > 0.9
    assert against.summary.connectivity.connected_share < 0.8
