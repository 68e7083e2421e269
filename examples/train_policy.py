"""Train one policy for all UAVs with PPO, and let the referee score it on unseen arenas.

pip install stable-baselines3
python train_policy.py    # writes policy.zip and learning_curve.png
"""

import argparse
import time
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from matplotlib.figure import Figure
from scipy.stats import bootstrap
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from icuas26_evaluation.practice import Briefing, Policy, SwarmVectorEnv
from icuas26_evaluation.practice.playing import play_scenario
from icuas26_evaluation.practice.suites import TEST_SEEDS

# Three slow UAVs, for two minutes, with one action a second.
TASK: dict[str, Any] = {"num_robots": 3, "mission_timeout": 120, "eval_rate": 1, "uav_speed": 1}
HEIGHT = 9  # its column in an observation

torch.set_num_threads(1)  # the network is too small to gain from more


class EachUav(VecEnv):  # type: ignore[misc]
    """Shows Stable-Baselines3 every UAV as an environment of its own, with its team's reward."""

    def __init__(self, env: SwarmVectorEnv) -> None:
        self.env = env
        self.scores: list[float] = []
        rows = env.observation_space.sample()[0, 0], env.action_space.sample()[0, 0]
        boxes = (spaces.Box(-1, 1, row.shape) for row in rows)
        super().__init__(env.num_envs * env.uav_count, *boxes)

    def reset(self) -> Any:
        return self.env.reset(seed=self._seeds[0])[0].reshape(self.num_envs, -1)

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


class Trained(Policy):
    """`bench` and `pilot_node` know it as train_policy:Trained."""

    weights = "policy.zip"

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.model = PPO.load(self.weights, device="cpu")

    def predict(self, observations: Any) -> Any:
        return self.model.predict(observations, deterministic=True)[0]


class Untrained(Trained):
    weights = "untrained.zip"


class Hovering(Policy):
    """Climbs to 1.5 m and stays there."""

    def predict(self, observations: Any) -> Any:
        return np.outer(0.5 - observations[:, HEIGHT], (0, 0, 1, 0))


def train(env: SwarmVectorEnv, steps: int, seed: int) -> list[tuple[float, float]]:
    """Saves the weights, and gives the mean estimated score by the millions of steps so far."""
    uavs, start, curve = EachUav(env), time.process_time(), []
    model = PPO(
        "MlpPolicy",
        uavs,
        learning_rate=1e-3,
        n_steps=64,
        batch_size=2048,
        n_epochs=4,
        policy_kwargs={"log_std_init": -1.2},
        seed=seed,
        device="cpu",
    )
    model.save(Untrained.weights)
    while model.num_timesteps < steps:
        model.learn(min(steps, 140_000), reset_num_timesteps=False)
        minutes, score = (time.process_time() - start) / 60, float(np.mean(uavs.scores))
        print(f"{minutes:4.1f} min, {model.num_timesteps:,} steps: {score:.1f}", flush=True)
        curve.append((model.num_timesteps / 1e6, score))
        uavs.scores.clear()
    model.save(Trained.weights)
    return curve


def judged_score(policy: type[Policy], env: SwarmVectorEnv, seed: int) -> float:
    """A run that is not valid scores nothing."""
    run = play_scenario(policy, env.scenario(seed), seed).run
    return run.summary.score.total if run.summary.score and run.verdict.valid else 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=8_000_000, help="of one UAV, to train for")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    env = SwarmVectorEnv(128, suite="central-v1", steps_per_arena=10_000, **TASK)
    curve = train(env, arguments.steps, arguments.seed)

    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(*zip(*curve, strict=True), label="Estimated, in training")
    policies, end = (Untrained, Hovering, Trained), curve[-1][0]
    table = [[judged_score(policy, env, seed) for policy in policies] for seed in TEST_SEEDS]
    print(f"The referee's mean score in {len(table)} unseen arenas, with its 95% interval:")
    for policy, scores, at in zip(policies, np.transpose(table), (0, end, end), strict=True):
        name, mean = policy.__name__, scores.mean()
        resampled = bootstrap([scores], np.mean, method="percentile", random_state=0)
        low, high = resampled.confidence_interval
        print(f"{name}: {mean:.1f} ({low:.1f} to {high:.1f})")
        axes.errorbar(at, mean, [[mean - low], [high - mean]], fmt="o", label=f"{name}, judged")
    axes.set(xlabel="Millions of steps", ylabel="Mean score")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=2, frameon=False)
    figure.savefig("learning_curve.png", dpi=110)


if __name__ == "__main__":
    main()
