"""An episode is an ordinary run."""

import gzip
import pickle
import runpy

import numpy as np
import pytest

from icuas26_evaluation import InputError, judge, load_run
from icuas26_evaluation.practice import Action, Algorithm, play
from icuas26_evaluation.practice.algorithms.follow import Follow
from icuas26_evaluation.practice.playing import play_scenario
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.settings.layers import from_assignments
from icuas26_evaluation.sources.recording.algorithm_notes import NoteTaker, read_notes
from support.paths import REPO


def test_an_episode_leaves_logs_and_a_recording_that_judges_the_same(tmp_path):
    episode = play("follow", "pillars_1", seed=3, out=tmp_path, mission_timeout=40, agv_speed=0.7)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".mcap", ".txt"]
    assert load_run(episode.paths["JSON log"]) == episode.run
    again = judge(episode.paths["Recording"])
    assert again.header.practice == episode.run.header.practice is not None
    assert (again.events, again.summary) == (episode.run.events, episode.run.summary)
    header = episode.run.header
    assert (header.team, header.practice.seed, header.practice.settings["agv_speed"]) == (
        "follow",
        3,
        0.7,
    )


@pytest.mark.slow
def test_a_seed_repeats_a_run_and_another_changes_the_noise():
    scenario = pickle.loads(
        pickle.dumps(Scenario.of(0, from_assignments(["mission_timeout=60", "camera_range=5"])))
    )
    first, second, other = (play_scenario(Follow, scenario, seed).run for seed in (1, 1, 2))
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


@pytest.mark.slow
def test_the_example_finds_more_than_follow(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(REPO / "examples" / "my_swarm.py"), run_name="__main__")
    run = load_run(capsys.readouterr().out.split()[-1])
    plain = play("follow", 0, comm_range=10).run
    assert (run.verdict.status, run.summary.ended_by) == ("valid", "M2")
    assert len(run.summary.markers.targets_found) > len(plain.summary.markers.targets_found)


@pytest.mark.parametrize("world", [-1, 1.5, None, REPO / "worlds"])
def test_a_world_is_a_name_or_a_seed(world):
    with pytest.raises(InputError, match="neither a name nor"):
        play("follow", world)


def test_a_flood_of_notes_is_thinned_evenly_and_keeps_the_last():
    notes, path = NoteTaker(time_limit=100), np.random.default_rng(0).uniform(-9, 9, (999, 3))
    for step in range(100):
        for name in range(110):
            notes.add(name, f"{step} " * 99, path)
        notes.keep(step)
    (packed,) = notes.attachments(100).values()
    kept = read_notes(packed)
    assert len(gzip.decompress(packed)) < 3e6
    assert np.diff(sorted({note.time for note in kept})).max() < 15
    assert (kept[-1].name, kept[-1].text[:3]) == ("99", "99 ")
    assert kept[-1].points[-1] == pytest.approx(path[-1], abs=0.01)
    with pytest.raises(ValueError, match="shape"):
        notes.add("flat", points=[(1, 2)] * 3)


def test_parameters_change_one_episode_and_not_the_class():
    heights = []

    class Tuned(Algorithm):
        height = 1.0

        def act(self, observation):
            heights.append(self.height)
            return Action(observation.positions)

    play(Tuned, "empty", parameters={"height": "0,5"}, start_timeout=1, mission_timeout=1)
    assert (set(heights), Tuned.height) == ({0.5}, 1.0)
    with pytest.raises(InputError, match="the parameters are height"):
        play(Tuned, "empty", parameters={"control": "velocity"})


class LowHover(Algorithm):
    """Takes off at once, creeps out of the base at 0.18 m, and then keeps `height`."""

    control = "velocity"
    height = 0.12

    def act(self, observation):
        x, _, z = observation.positions[0]
        goal = 0.18 if observation.time < 3 or x < 1.5 else self.height
        return Action([(0.3 * (x < 2), 0, goal - z)])


@pytest.mark.parametrize(("height", "status"), [(0.04, "valid"), (0.12, "valid"), (-0.2, "void")])
def test_a_low_hover_right_after_the_start_is_told_from_a_landing(height, status, tmp_path):
    options = {"parameters": {"height": height}, "out": tmp_path}
    played = play(LowHover, "empty", num_robots=1, mission_timeout=15, **options)
    assert played.run.verdict.status == status
    assert judge(played.paths["Recording"]).verdict == played.run.verdict
