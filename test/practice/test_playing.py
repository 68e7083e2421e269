"""An episode is an ordinary run."""

import pickle

import pytest

from icuas26_evaluation import InputError, judge, load_run
from icuas26_evaluation.practice import Action, Algorithm, play
from icuas26_evaluation.practice.playing import play_scenario
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.settings.layers import from_assignments


def test_an_episode_leaves_logs_and_a_recording_that_judges_the_same(tmp_path):
    episode = play("follow", "pillars_1", seed=3, out=tmp_path, mission_timeout=40, agv_speed=0.7)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".mcap", ".txt"]
    assert load_run(episode.paths["JSON log"]) == episode.run
    again = judge(episode.paths["Recording"])
    assert (again.events, again.summary) == (episode.run.events, episode.run.summary)
    header = episode.run.header
    assert (header.team, header.practice.seed, header.practice.settings["agv_speed"]) == ("follow", 3, 0.7)


def test_a_seed_repeats_a_run_and_another_changes_the_noise():
    scenario = pickle.loads(pickle.dumps(Scenario.of(0, from_assignments(["mission_timeout=60", "camera_range=5"]))))
    first, second, other = (play_scenario("follow", scenario, seed).run for seed in (1, 1, 2))
    assert (first.events, first.summary) == (second.events, second.summary)
    assert first.events != other.events


def test_an_algorithm_that_raises_leaves_no_files(tmp_path):
    class Brittle(Algorithm):
        def act(self, observation):
            return Action(observation.positions * (1 / (120 - round(float(observation.time)))))

    with pytest.raises(ZeroDivisionError):
        play(Brittle, "empty", out=tmp_path, num_robots=1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("algorithm", "settings", "message"),
    [
        ("folow", {}, "module:Class"),
        ("no_such_module:Mine", {}, "No module named"),
        ("json:Mine", {}, "has no class Mine"),
        ("follow", {"agv_sped": 1}, "did you mean agv_speed"),
        ("follow", {"comm_rang": 1}, "did you mean comm_range"),
        ("follow", {"camera_fov": 400}, "camera_fov"),
        ("follow", {"arena_size": 21}, "even"),
        ("follow", {"mode": "hardware"}, "must be sim"),
        ("follow", {"num_robots": 200}, "has room for"),
    ],
)
def test_bad_input_is_refused_with_its_cause(algorithm, settings, message):
    with pytest.raises(InputError, match=message):
        play(algorithm, "empty", **settings)
