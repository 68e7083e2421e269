"""Steps a second of the training environments, and of VMAS and MPE where they are installed."""

import os
import statistics
import time
from collections.abc import Callable
from importlib.util import find_spec
from itertools import count
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

from icuas26_evaluation.practice import SwarmVectorEnv

TURNS, SECONDS = 5, 1.0
Step = Callable[[], object]


def ours(worlds: int, **settings: Any) -> Step:
    """The UAVs hold five heights and wander, so they fly among the obstacles."""
    env, steps = SwarmVectorEnv(worlds, **settings), count()
    for _ in range(1 if worlds > 1 else 16):  # fills the pool
        observations, _ = env.reset()
    plans = np.random.default_rng(0).uniform(-0.2, 0.3, (64, worlds, 5, 4)).astype(np.float32)
    heights = np.linspace(0.2, 0.8, 5, dtype=np.float32)

    def step() -> None:
        nonlocal observations
        actions = plans[next(steps) // 10 % len(plans)]
        actions[..., 2] = 3 * (heights - observations[..., 9])
        observations = env.step(actions)[0]

    return step


def vmas_navigation(worlds: int) -> Step:
    import vmas

    env = vmas.make_env("navigation", worlds, n_agents=5)
    actions = [env.get_random_action(agent) for agent in env.agents]
    return lambda: env.step(actions)


def mpe_spread() -> Step:
    from mpe2 import simple_spread_v3

    env = simple_spread_v3.parallel_env(N=5, continuous_actions=True)
    env.reset()
    actions = {agent: env.action_space(agent).sample() for agent in env.agents}
    return lambda: env.step(actions) if env.agents else env.reset()


def calls_a_second(step: Step) -> float:
    start, calls = time.process_time(), 0
    while time.process_time() - start < SECONDS:
        step()
        calls += 1
    return calls / (time.process_time() - start)


def main() -> None:
    cases = [
        ("`distributed-v1`", 1024, ours(1024)),
        ("`central-v1`", 1024, ours(1024, suite="central-v1")),
        ("`distributed-v1`", 1, ours(1)),
        ("`distributed-v1`, `steps_per_arena=0`", 1, ours(1, steps_per_arena=0)),
    ]
    cases += [("VMAS `navigation`", 1024, vmas_navigation(1024))] if find_spec("vmas") else []
    cases += [("MPE `simple_spread`", 1, mpe_spread())] if find_spec("mpe2") else []
    turns = [[worlds * calls_a_second(step) for _, worlds, step in cases] for _ in range(TURNS)]
    print("| Five agents in | Worlds | Steps a second | Slowest to fastest |\n|---|--:|--:|--:|")
    for (name, worlds, _), rates in zip(cases, zip(*turns, strict=True), strict=True):
        figures = f"{statistics.median(rates):,.0f} | {min(rates):,.0f} to {max(rates):,.0f}"
        print(f"| {name} | {worlds:,} | {figures} |")


if __name__ == "__main__":
    main()
