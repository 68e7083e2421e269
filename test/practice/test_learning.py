"""The training environments, and how they agree with the referee."""

import pickle
from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import ClipAction, NormalizeObservation
from gymnasium.wrappers import vector as wrappers
from pettingzoo.test import parallel_api_test, parallel_seed_test
from scipy.stats import spearmanr

from icuas26_evaluation import InputError
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.practice import Policy, SwarmEnv, SwarmVectorEnv, parallel_env, play
from icuas26_evaluation.practice.distributed import flying_form
from icuas26_evaluation.practice.simulation.estimate import Ending
from icuas26_evaluation.practice.suites import TRAINING_SEEDS

pytestmark = pytest.mark.slow
HEIGHT, TIME, INDEX, RAYS = 9, 16, 17, slice(22, 30)
ONE_WORLD = "icuas26_evaluation.practice.learning:icuas26/SwarmTraining-v0"
SHORT = {
    "num_robots": 3,
    "mission_timeout": 20,
    "disconnection_timeout": 8,
    "drain_time": 30,
    "camera_range": 7,
    "pose_noise": 0,
    "uav_failures": 0,
}


def random_plans(count, seed):
    """For each world, UAV and fifth of the episode: a velocity, a height and a turn."""
    random = np.random.default_rng(seed)
    plans = random.uniform((-0.3, -0.3, 0.1, -1), (0.7, 0.7, 0.9, 1), (count, 3, 5, 4))
    plans[..., :2] *= random.uniform(0, 1.2, (count, 1, 1, 1))
    plans[..., 2] = np.where(random.random((count, 3, 5)) < 0.04, -0.1, plans[..., 2])
    plans[..., 2] *= random.choice((0, 1, 1.2), (count, 1, 1), p=(0.05, 0.75, 0.2))
    return plans


def follow_plan(plan, rows):
    uav, leg = np.rint(rows[:, INDEX] * 2).astype(int), (rows[:, TIME] * 4.99).astype(int)
    actions = plan[uav, leg]
    actions[:, 2] = 3 * (actions[:, 2] - rows[:, HEIGHT])
    return actions


def train(env, plans, seed=0):
    """Each world's first episode: its observations, the sum of its rewards and its last info."""
    observations, info = env.reset(seed=seed)
    seen, returns, endings = [observations], np.zeros(len(plans)), np.zeros(len(plans), int)
    while not endings.all():
        actions = list(map(follow_plan, plans, seen[-1]))
        observations, rewards, *_, latest = env.step(np.array(actions))
        seen.append(observations)
        returns += rewards * (endings == 0)
        endings = np.where(endings, endings, latest["ending"])
    return np.array(seen), returns, endings, info["arena"].tolist()


def judge(env, plan, seen=None):
    class Planned(Policy):
        def predict(self, observations):
            if seen is not None:
                seen.extend(observations)
            return follow_plan(plan, observations)

    observation, _ = env.reset(seed=0)
    swarm = flying_form(Planned, {}, radio=env.briefing.simulator.has_radio)(env.briefing)
    ended = False
    while not ended:
        observation, _, terminated, truncated, _ = env.step(swarm.act(observation))
        ended = terminated or truncated
    return env.finish().run


def test_the_rewards_agree_with_the_referee_over_200_episodes():
    estimates, endings, runs = [], [], []
    for seed, suite in enumerate(("central-v1", "distributed-v1")):
        vector, plans = SwarmVectorEnv(100, suite=suite, arenas=3, **SHORT), random_plans(100, seed)
        _, returns, ended_by, arenas = train(vector, plans, seed)
        scenarios = {arena: vector.scenario(arena) for arena in arenas}
        envs = {key: SwarmEnv(s, control="velocity", onboard=True) for key, s in scenarios.items()}
        runs += [judge(envs[arena], plan) for arena, plan in zip(arenas, plans, strict=True)]
        estimates, endings = np.append(estimates, returns), np.append(endings, ended_by)
    valid = np.array([run.verdict.valid for run in runs])
    scores = np.array([run.summary.score.total for run in runs]) * valid
    agreement = np.mean(valid == (endings < Ending.NO_TAKE_OFF))
    overall, among_valid = (spearmanr(estimates[of], scores[of])[0] for of in (..., valid))
    error = np.abs(estimates - scores).mean()
    print(f"{valid.sum()} valid, {agreement=}, {overall=:.3f}, {among_valid=:.3f}, {error=:.3f}")
    assert set(endings) >= set(Ending) - {Ending.NONE, Ending.LOW_BATTERY}
    assert 60 < valid.sum() < 140
    assert agreement >= 0.98
    assert min(overall, among_valid) >= 0.95
    assert error < 0.6


def both_scores(plans, **settings):
    """The sums of the rewards, and the referee's runs."""
    vector = SwarmVectorEnv(len(plans), suite="central-v1", family="rooms", arenas=2, **settings)
    _, returns, _, arenas = train(vector, plans)
    envs = {arena: SwarmEnv(vector.scenario(arena), control="velocity") for arena in set(arenas)}
    return returns, [judge(envs[arena], plan) for arena, plan in zip(arenas, plans, strict=True)]


def test_hovering_at_the_top_of_the_base_earns_only_what_the_referee_pays():
    plans = np.zeros((3, 3, 5, 4))
    plans[..., 2] = np.reshape((0.262, 0.29, 0.4), (3, 1, 1)) / 3
    returns, runs = both_scores(plans, **SHORT | {"camera_range": 0, "comm_range": 20})
    assert [run.verdict.status for run in runs] == ["no_start", "valid", "valid"]
    assert returns == pytest.approx([run.summary.score.total for run in runs], abs=0.03)


def test_noisy_poses_cost_as_much_precision_as_under_the_referee():
    plans = np.zeros((8, 3, 5, 4))
    plans[..., 2:] = 0.5, 1
    settings = {"camera_range": 9, "camera_noise": 0, "pose_noise": 0.5, "mission_timeout": 8}
    returns, runs = both_scores(plans, **SHORT | settings)
    scores = [run.summary.score.total for run in runs]
    assert np.mean(scores) > 3
    assert returns.mean() == pytest.approx(np.mean(scores), rel=0.15)


@pytest.mark.parametrize("suite", ["central-v1", "distributed-v1"])
def test_a_policy_sees_under_the_referee_what_it_saw_in_training(suite):
    settings = SHORT | {"radio_loss": 0, "camera_noise": 0, "camera_range": 12, "comm_range": 2.5}
    settings["disconnection_timeout"] = 60
    vector = SwarmVectorEnv(suite=suite, **settings)
    plan = np.tile([[(0.2, 0.1, 0.3, 0.3)], [(0, 0.2, 0.5, 1)], [(0, 0, 0.7, -1)]], (1, 5, 1))
    trained_on, _, _, (arena,) = train(vector, [plan])
    seen = []
    judge(SwarmEnv(vector.scenario(arena), control="velocity", onboard=True), plan, seen)
    trained_on = trained_on[:-1].reshape(-1, 62)
    assert np.array(seen) == pytest.approx(trained_on, abs=1e-4)
    assert (np.ptp(trained_on[:, :46], axis=0) > 0).mean() > 0.85


def test_a_ray_ends_where_the_map_or_the_bounds_block_it():
    env = SwarmVectorEnv(suite="central-v1", family="rooms", num_robots=1)
    _, info = env.reset(seed=0)
    briefing = SwarmEnv(env.scenario(info["arena"].item()))._world.briefing(0)
    angles = np.arange(8) * np.pi / 4
    ways = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    start = env.worlds.uavs["position"][0, 0] = np.array([2.03, -1.41, 1.0])
    env.worlds.uavs["grounded"] = True
    lengths = 3 * env.step(np.zeros((1, 1, 4)))[0][0, 0, RAYS, None]

    def is_blocked(ends):
        outside = [not briefing.bounds.holds(x, y) for x, y, _ in ends]
        return briefing.map.blocked([start] * 8, ends) | outside

    assert not is_blocked(start + ways * (lengths - 0.01)).any()
    assert (is_blocked(start + ways * (lengths + 0.01)) == (lengths[:, 0] < 3)).all()
    assert 2 < (lengths < 3).sum() < 8


@pytest.mark.parametrize("resolution", [0.07, 0.2, 0.625, 4.0])
def test_rays_agree_with_the_line_of_sight_in_and_around_any_map(resolution):
    random, seen = np.random.default_rng(0), []

    class Looking(Policy):
        def predict(self, observations):
            seen.extend(3 * observations[:, RAYS])
            return np.zeros((5, 4))

    voxels = VoxelMap(random.random((31, 40, 11)) < 0.03 + resolution / 9, (-1, 2, 0.1), resolution)
    env = SwarmEnv("empty", num_robots=5)
    observation, _ = env.reset()
    policy = Looking(replace(env.briefing, map=voxels, bounds=None))
    low, high = np.array(voxels.extent)
    starts = random.uniform(low - (4, 4, 0.1), high + np.array([4, 4, 0.3]), (100, 5, 3))
    starts[0, :2, :2] = (-500, 3), (500, 500)
    for positions in starts:
        policy.act(observation._replace(positions=positions))
    angles, lengths = np.tile(np.arange(8) * np.pi / 4, 500), np.ravel(seen)[:, None]
    ways = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    starts, lengths = starts.reshape(-1, 3).repeat(8, axis=0), lengths.astype(float)
    short, long = (voxels.blocked(starts, starts + ways * (lengths + by)) for by in (-1e-5, 1e-5))
    assert np.array_equal(short, lengths[:, 0] == 0)
    assert np.array_equal(long, lengths[:, 0] < 3)
    assert 0.03 < long.mean() < 0.9


def test_a_seed_repeats_on_any_number_of_threads_and_a_uav_fails():
    plans, settings = random_plans(8, 0), SHORT | {"uav_failures": 1, "pose_noise": 0.05}
    plans[..., :3], settings["disconnection_timeout"] = (0, 0, 0.5), 60
    envs = [SwarmVectorEnv(8, arenas=2, threads=threads, **settings) for threads in (1, 3, -1)]
    (seen, returns, endings, _), *others = (train(env, plans) for env in envs)
    assert all(np.array_equal(seen, again) for again, *_ in others)
    assert (endings < Ending.NO_TAKE_OFF).all()
    assert (returns > 0).all()
    silent = seen[80, :, :, 14] > 0.7
    assert silent.sum(axis=1).tolist() == [1] * 8


@pytest.mark.parametrize(("steps_per_arena", "arenas"), [(0, 6), (10**6, 2)])
def test_each_episode_has_another_training_arena(steps_per_arena, arenas):
    pool = {"arenas": 2, "steps_per_arena": steps_per_arena}
    env = SwarmVectorEnv(family="reach", start_timeout=1, **pool)
    env = wrappers.NormalizeObservation(wrappers.ClipAction(wrappers.RecordEpisodeStatistics(env)))
    env.reset(seed=0)
    steps = [env.step(np.zeros((1, 5, 4))) for _ in range(35)]
    seeds = [info["arena"].item() for _, _, ended, _, info in steps if ended]
    assert (len(seeds), len(set(seeds))) == (6, arenas)
    assert np.diff(seeds).all()
    assert all(seed in TRAINING_SEEDS for seed in seeds)


def test_episodes_end_and_start_anew_by_gymnasiums_conventions():
    env = SwarmVectorEnv(2, family="reach", arenas=2, mission_timeout=2, start_timeout=1)
    env.reset(seed=0)
    only_the_first_climbs = np.zeros((2, 5, 4))
    only_the_first_climbs[0, :, 2] = 1
    steps = [env.step(only_the_first_climbs) for _ in range(12)]
    seen, rewards, terminated, truncated, infos = map(np.array, zip(*steps, strict=True))
    assert np.argwhere(terminated).tolist() == [[4, 1], [10, 1]]
    assert np.argwhere(truncated).tolist() == [[9, 0]]
    assert seen[9:, 0, 0, TIME] == pytest.approx([1, 0, 0.1])
    assert rewards[:, 0].sum() == pytest.approx(infos[9]["score"][0])
    assert rewards[9, 0] > 0 == rewards[10, 0]
    assert all(infos[0][f"_{key}"].all() for key in ("score", "ending", "arena"))
    again, _ = env.reset(options={"reset_mask": np.array([True, False])})
    assert again[0, 0, TIME] == 0
    assert np.array_equal(again[1], seen[-1, 1])


@pytest.mark.parametrize("make", [SwarmVectorEnv, parallel_env])
def test_a_pickled_copy_has_the_same_settings(make):
    env = make(family="reach", num_robots=2, threads=2, render_mode=None)
    first = env.reset(seed=3)
    np.testing.assert_equal(pickle.loads(pickle.dumps(env)).reset(seed=3), first)
    assert env.render() is None
    env.close()


def test_each_world_renders_its_links():
    envs = [
        SwarmVectorEnv(2, family="reach", render_mode="rgb_array"),
        parallel_env(family="reach", comm_range=0.1, render_mode="rgb_array"),
    ]
    for env in envs:
        env.reset(seed=0)
    red, green, blue = np.array([*envs[0].render(), envs[1].render()], int).T
    *linked, unlinked = (green > np.maximum(red, blue) + 50).sum(axis=(0, 1))
    assert min(linked) > unlinked + 50


def test_one_world_passes_gymnasiums_check_and_takes_its_wrappers():
    settings = {"family": "reach", "arenas": 2, "start_timeout": 1}
    check_env(gymnasium.make(ONE_WORLD, render_mode=None, **settings).unwrapped)
    assert isinstance(gymnasium.make_vec(ONE_WORLD, 2), SwarmVectorEnv)
    wrapped = [ClipAction, NormalizeObservation]
    env = gymnasium.make_vec(ONE_WORLD, 2, "async", wrappers=wrapped, **settings)
    env.reset(seed=0)
    ended = [env.step(np.zeros((2, 5, 4)))[2].all() for _ in range(11)]
    env.close()
    assert np.flatnonzero(ended).tolist() == [4, 10]


def test_bad_use_is_refused():
    bad = {"suite": "x", "family": "x", "arenas": 1, "num_envs": 2.5, "threads": 0}
    for name, value in (bad | {"render_mode": "human", "bounds": [0, 0, 1, 1]}).items():
        with pytest.raises(InputError, match=name):
            SwarmVectorEnv(**{name: value})
    with pytest.raises(InputError, match="uav_failures need a radio"):  # as in only some arenas
        SwarmVectorEnv(num_robots=6, radio_delay=0, radio_loss=0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        parallel_env().state()
    env = SwarmVectorEnv()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())
    assert env.reset()[0] in env.observation_space
    for options in ({"world": 3}, {"reset_mask": [True, False]}):
        with pytest.raises(InputError, match="reset_mask"):
            env.reset(options=options)
    with pytest.raises(ValueError, match="must be finite"):
        env.step(np.full((1, 5, 4), np.nan))


@pytest.mark.parametrize(
    ("make", "actions", "error"),
    [
        (SwarmVectorEnv, np.zeros((5, 4)), r"shape \(1, 5, 4\), not \(5, 4\)"),
        (partial(gymnasium.make, ONE_WORLD), np.zeros(20), r"shape \(5, 4\), not \(20,\)"),
        (parallel_env, {"cf_1": np.zeros(3)}, r"cf_1's .* shape \(4,\), not \(3,\)"),
        (parallel_env, {"cf_1": np.zeros(4)}, "cf_2's action"),
    ],
)
def test_a_misshapen_action_is_told_the_shape_that_its_environment_takes(make, actions, error):
    env = make(family="reach")
    env.reset(seed=0)
    with pytest.raises(ValueError, match=error):
        env.step(actions)


def test_a_policys_parameters_reach_both_forms():
    class Climb(Policy):
        rate = 0.0

        def predict(self, observations):
            return [(0, 0, self.rate, 0)] * len(observations)

    for delay in (0, 0.1):
        run = play(Climb, "empty", mission_timeout=3, radio_delay=delay, parameters={"rate": 1}).run
        assert run.summary.took_off


@pytest.mark.filterwarnings("error")
def test_it_passes_pettingzoos_tests():
    env = parallel_env(arenas=2)
    parallel_api_test(env, num_cycles=200)
    assert env.state() in env.state_space
    parallel_seed_test(parallel_env)
