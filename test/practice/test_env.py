"""SwarmEnv, as Gymnasium and an algorithm see it."""

import gc
import pickle
import subprocess
import sys
from types import FunctionType, ModuleType

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from icuas26_evaluation import InputError, load_run
from icuas26_evaluation.edges.links import LinkFinder
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.practice import Action, SwarmEnv
from icuas26_evaluation.practice.algorithms.follow import Follow
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.generation.generator import generate_arena
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.model import Pad, World


@pytest.mark.filterwarnings("ignore:.*normalized space", "ignore:.*not having a spec")
@pytest.mark.parametrize(("world", "control"), [(0, "position"), ("empty", "velocity")])
def test_it_passes_gymnasiums_check(world, control):
    check_env(SwarmEnv(world, control=control))


def test_gymnasium_makes_it_and_random_actions_stay_within_the_spaces():
    env = gymnasium.make(
        "icuas26_evaluation.practice.env:icuas26/Swarm-v0", world=1, camera_range=9, num_robots=3
    )
    env.reset(seed=0)
    env.action_space.seed(0)
    sightings = 0
    for _ in range(60):
        commands, reports, _ = env.action_space.sample()
        observation, *_ = env.step((commands, reports, False))
        assert observation in env.observation_space
        sightings += len(observation.sightings)
    assert sightings


def rewards_of(env, act):
    observation, _ = env.reset(seed=0)
    act, rewards, terminated, truncated = act or Follow(env.briefing).act, [], False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(act(observation))
        rewards.append(reward)
        assert info == {}
    return np.array(rewards), truncated, env.finish().run


def test_the_rewards_add_up_to_the_score_and_the_limit_truncates():
    rewards, truncated, run = rewards_of(SwarmEnv(0, comm_range=4, mission_timeout=30), None)
    assert truncated
    assert 10 < np.count_nonzero(rewards) < 140
    assert rewards.sum() == pytest.approx(run.summary.score.total)


@pytest.mark.parametrize(("height", "status"), [(0, "no_start"), (4, "void")])
def test_a_run_that_is_not_valid_earns_nothing(height, status):
    env = SwarmEnv("empty", num_robots=1, ceiling=3, mission_timeout=20)
    rewards, _, run = rewards_of(env, lambda _: Action([(0, 0, height)]))
    assert (run.verdict.status, rewards.sum()) == (status, pytest.approx(0))
    assert not rewards[50:].any()


@pytest.mark.slow
def test_without_a_world_each_episode_has_a_new_arena_and_an_option_chooses_one():
    env = pickle.loads(pickle.dumps(SwarmEnv(num_robots=2)))
    maps = []
    for arguments in ({"seed": 1}, {}, {"seed": 1}, {"options": {"world": "empty"}}, {}):
        assert len(env.reset(**arguments)[0].positions) == 2
        maps.append(env.briefing.map.digest())
    assert [maps.index(digest) for digest in maps] == [0, 1, 0, 3, 3]
    with pytest.raises(InputError, match="the only option is world"):
        env.reset(options={"arena": 1})


@pytest.mark.slow
def test_it_renders_the_links():
    name, greens = "icuas26_evaluation.practice.env:icuas26/Swarm-v0", []
    assert gymnasium.make(name, world=0, render_mode=None).unwrapped.render() is None
    for comm_range in (0.1, 70):
        env = gymnasium.make(name, world=0, comm_range=comm_range, render_mode="rgb_array")
        env.reset(seed=0)
        red, green, blue = env.render().astype(int).T
        greens.append((green > np.maximum(red, blue) + 50).sum())
    assert greens[1] > greens[0] + 50


def test_nothing_that_an_algorithm_is_given_leads_to_a_secret():
    env = SwarmEnv(7)
    observation, _ = env.reset(seed=0)
    arena, reached, unvisited = generate_arena(7), {}, [env.briefing, observation]
    while unvisited:
        value = unvisited.pop()
        if id(value) not in reached and not isinstance(value, type | ModuleType | FunctionType):
            reached[id(value)] = value
            unvisited += gc.get_referents(value)

    def all_of(kind):
        return [value for value in reached.values() if isinstance(value, kind)]

    assert all_of(LinkFinder)
    assert not all_of(World | WorldFiles | Mesh | Marker | Pad)
    assert not [text for text in all_of(str) if "generated_7" in text]
    secrets = [pad.square.x_min for pad in arena.pads]
    secrets += [marker.position[0] for marker in arena.markers.values()]
    tables = [array for array in all_of(np.ndarray) if array.dtype == float]
    assert len(tables) > 5
    assert not any(np.isin(table, secrets).any() for table in tables)
    shelves = np.array([pad.centre for pad in arena.pads]) - (0, 0, 0.14)
    assert env.briefing.map.clearance(shelves).min() > 0


def test_changing_an_observation_changes_nothing():
    env = SwarmEnv("empty", num_robots=1)
    first, _ = env.reset(seed=0)
    start = first.positions.copy()
    first.positions[:], first.batteries[:] = 5, 0
    second, *_ = env.step(Action(start))
    assert (second.positions.tolist(), second.batteries.tolist()) == (start.tolist(), [100])


def test_an_episode_that_is_cut_short_leaves_whole_logs_for_review(tmp_path):
    env = SwarmEnv("empty", num_robots=1, out=tmp_path)
    for _ in range(2):
        env.reset()
        for _ in range(20):
            env.step(Action([(0, 0, 1)]))
    env.close()
    runs = [load_run(path) for path in tmp_path.glob("*.json")]
    assert [(run.whole, run.verdict.status) for run in runs] == [(True, "review")] * 2
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(Action([(0, 0, 1)]))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (None, "expected Action"),
        (np.zeros((2, 3)), "expected Action"),
        (Action(np.zeros((3, 3))), r"shape \(2, 3\)"),
        (Action([(0, 0, 1), (0, np.nan, 1)]), "row 1"),
        (Action(np.zeros((2, 3)), [(1.5, (0, 0, 0))]), "whole number"),
        (Action(np.zeros((2, 3)), [(1, (0, 0))]), "a position"),
    ],
)
def test_a_bad_action_is_refused_and_takes_no_time(action, message):
    env = SwarmEnv("empty", num_robots=2)
    observation, _ = env.reset()
    with pytest.raises((TypeError, ValueError), match=message):
        env.step(action)
    assert env.step(Action(observation.positions))[0].time == 0.2


def test_an_unknown_control_is_refused():
    with pytest.raises(InputError, match="position or velocity"):
        SwarmEnv(control="thrust")


@pytest.mark.slow
def test_it_needs_no_ros():
    program = (
        "import sys; sys.modules['rclpy'] = None; from icuas26_evaluation.practice import play;"
        "print(play('follow', 'empty', mission_timeout=5).run.summary.ended_by)"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", program], capture_output=True, text=True, check=True
        ).stdout
        == "M1\n"
    )
