"""Train one policy for all UAVs with PPO, and let the referee score it on unseen arenas.

pip install stable-baselines3
python train_policy.py    # writes policy.zip and learning_curve.png
"""

import argparse
import time
from functools import cache
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from matplotlib.figure import Figure
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from icuas26_evaluation.practice import Policy, SwarmVectorEnv
from icuas26_evaluation.practice.playing import play_scenario
from icuas26_evaluation.practice.suites import TEST_SEEDS

# Three slow UAVs among pillars, for two minutes, with one action a second.
TASK: dict[str, Any] = {
    "suite": "central-v1",
    "family": "pillars",
    "num_robots": 3,
    "mission_timeout": 120,
    "eval_rate": 1,
    "uav_speed": 1,
}


class EachUav(VecEnv):  # type: ignore[misc]
    """Shows Stable-Baselines3 every UAV as an environment of its own, with its team's reward."""

    def __init__(self, env: SwarmVectorEnv) -> None:
        self.env = env
        self.scores: list[float] = []
        rows = env.observation_space.sample()[0, 0], env.action_space.sample()[0, 0]
        boxes = (spaces.Box(-1, 1, row.shape) for row in rows)
        super().__init__(env.num_envs * env.uav_count, *boxes)

    def reset(self) -> Any:
        return self.env.reset(seed=0)[0].reshape(self.num_envs, -1)

    def step_async(self, actions: Any) -> None:
        self.actions = actions.reshape(self.env.num_envs, self.env.uav_count, -1)

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.env.step(self.actions)
        ended = terminated | truncated  # the time is a feature, so nothing follows its limit
        if ended.any():
            self.scores += info["score"][ended].tolist()
            observations, _ = self.env.reset(options={"reset_mask": ended})
        shared = (values.repeat(self.env.uav_count) for values in (rewards / 10, ended))
        return observations.reshape(self.num_envs, -1), *shared, [{}] * self.num_envs

    def get_attr(self, *_: Any) -> list[None]:
        return [None] * self.num_envs

    def close(self) -> None:
        self.env.close()

    set_attr = env_method = env_is_wrapped = get_attr  # required, and never used here


load = cache(PPO.load)


class Trained(Policy):
    """`bench` and `pilot_node` know it as train_policy:Trained."""

    weights = "policy.zip"

    def predict(self, observations: Any) -> Any:
        return load(self.weights).predict(observations, deterministic=True)[0]


def judged_scores(env: SwarmVectorEnv, model: PPO) -> list[float]:
    """The referee's, on the test seeds. A run that is not valid scores nothing."""

    class Judged(Policy):
        def predict(self, observations: Any) -> Any:
            return model.predict(observations, deterministic=True)[0]

    runs = [play_scenario(Judged, env.scenario(seed), seed).run for seed in TEST_SEEDS]
    return [run.summary.score.total * run.verdict.valid for run in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5, help="of CPU time to train for")
    budget = parser.parse_args().minutes
    torch.set_num_threads(1)
    env = SwarmVectorEnv(128, steps_per_arena=20_000, **TASK)
    uavs = EachUav(env)
    model = PPO(
        "MlpPolicy",
        uavs,
        learning_rate=1e-3,
        n_steps=64,
        batch_size=2048,
        n_epochs=4,
        policy_kwargs={"log_std_init": -1.2},
        seed=0,
    )
    untrained = judged_scores(env, model)

    start, curve = time.process_time(), []
    while (minutes := (time.process_time() - start) / 60) < budget:
        model.learn(100_000, reset_num_timesteps=False)
        curve.append((minutes, np.mean(uavs.scores)))
        print(f"{minutes:4.1f} min, {model.num_timesteps:,} steps: {curve[-1][1]:.1f}", flush=True)
        uavs.scores.clear()
    model.save(Trained.weights)

    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(*zip(*curve, strict=True), label="estimated, in training")
    for name, scores, at in (
        ("untrained", untrained, 0.0),
        ("trained", judged_scores(env, model), minutes),
    ):
        mean, error = np.mean(scores), np.std(scores, ddof=1) / len(scores) ** 0.5
        axes.errorbar(at, mean, error, fmt="o", label=f"{name}, by the referee")
        print(f"{name}: {mean:.1f} ± {error:.1f}, {np.count_nonzero(scores)} runs above zero")
    axes.set(xlabel="CPU minutes", ylabel="Mean score")
    axes.legend()
    figure.savefig("learning_curve.png", dpi=110)


if __name__ == "__main__":
    main()
