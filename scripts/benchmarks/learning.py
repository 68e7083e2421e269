"""The training environments' speed, beside those of vmas, crazyflow and mpe2 that are installed.

Each rate is the mean of five turns of a CPU second, which all cases take in rotation. Ours include
their resets and new arenas.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib.util import find_spec
from itertools import count
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["SCIPY_ARRAY_API"] = "1"  # or Crazyflow refuses to be imported after scipy

import numpy as np
from meter import cell, command_cost, print_heading, print_row

from icuas26_evaluation.practice import SwarmVectorEnv, parallel_env

TURNS, SECONDS = 5, 1.0
HEIGHT = 9
Step = Callable[[], object]


def wandering(worlds: int, uavs: int) -> Callable[[Any], Any]:
    """A policy whose UAVs keep to their own heights, so they fly among the obstacles."""
    plans = np.random.default_rng(0).uniform(-0.2, 0.3, (32, worlds, uavs, 4)).astype(np.float32)
    heights, steps = np.linspace(0.2, 0.8, uavs, dtype=np.float32), count()

    def act(observations: Any) -> Any:
        actions = plans[next(steps) // 10 % len(plans)]
        actions[..., 2] = 3 * (heights - observations[..., HEIGHT])
        return actions

    return act


def vector(worlds: int, uavs: int, **settings: Any) -> Step:
    env, act = SwarmVectorEnv(worlds, num_robots=uavs, **settings), wandering(worlds, uavs)
    observations, _ = env.reset(seed=0)

    def step() -> None:
        nonlocal observations
        observations = env.step(act(observations))[0]

    return step


def at_random(worlds: int, uavs: int) -> Step:
    env = SwarmVectorEnv(worlds, num_robots=uavs)
    env.reset(seed=0)
    return lambda: env.step(env.action_space.sample())


def parallel(worlds: int, uavs: int) -> Step:
    env, act = parallel_env(num_robots=uavs), wandering(worlds, uavs)
    observations, _ = env.reset(seed=0)

    def step() -> None:
        nonlocal observations
        rows = act(np.array([*observations.values()]))[0]
        actions = dict(zip(observations, rows, strict=True))
        observations = (env.step(actions) if env.agents else env.reset())[0]

    return step


def vmas(worlds: int, agents: int) -> Step:
    from vmas import make_env

    env = make_env("navigation", worlds, n_agents=agents)
    actions = [env.get_random_action(agent) for agent in env.agents]
    return lambda: env.step(actions)


def crazyflow(worlds: int, drones: int) -> Step:
    """Only its physics and controllers, holding a position."""
    from crazyflow import Control, Sim  # type: ignore[import-not-found]

    sim = Sim(worlds, drones, control=Control.state)
    commands = np.array(sim.data.controls.state.cmd)
    commands[..., :3] = sim.data.states.pos + np.array([0, 0, 1])

    def step() -> None:
        sim.state_control(commands)
        sim.step(sim.freq // 50)
        sim.data.states.pos.block_until_ready()

    return step


def mpe(_: int, agents: int) -> Step:
    from mpe2.simple_spread import simple_spread

    env = simple_spread.parallel_env(N=agents, continuous_actions=True)
    env.reset()
    actions = {agent: env.action_space(agent).sample() for agent in env.agents}
    return lambda: env.step(actions) if env.agents else env.reset()


CASES: list[tuple[str, str, Callable[[int, int], Step], int, int]] = [
    ("`SwarmVectorEnv`", "gymnasium", vector, 1024, 5),
    ("The same, in `central-v1`", "gymnasium", partial(vector, suite="central-v1"), 1024, 5),
    ("The same, with random actions", "gymnasium", at_random, 1024, 5),
    ("VMAS `navigation`", "vmas", vmas, 1024, 5),
    ("Crazyflow, in steps of 0.02 s", "crazyflow", crazyflow, 1024, 5),
    ("`SwarmVectorEnv`", "gymnasium", vector, 1, 5),
    ("The same, with `steps_per_arena=0`", "gymnasium", partial(vector, steps_per_arena=0), 1, 5),
    ("`parallel_env`", "pettingzoo", parallel, 1, 5),
    ("MPE `simple_spread`", "mpe2", mpe, 1, 5),
    ("`SwarmVectorEnv`", "gymnasium", vector, 10240, 5),
    ("VMAS `navigation`", "vmas", vmas, 10240, 5),
    ("`SwarmVectorEnv`", "gymnasium", vector, 1024, 50),
]


def calls_a_second(step: Step, clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    for calls in count(1):
        step()
        # Reading the CPU clock costs a good part of one world's step.
        if (calls < 100 or calls % 100 == 0) and clock() - start > SECONDS:
            break
    return calls / (clock() - start)


def print_rates() -> None:
    cases = [case for case in CASES if find_spec(case[1])]
    with redirect_stdout(sys.stderr):
        steps = [make(worlds, agents) for _, _, make, worlds, agents in cases]
    for step in steps:
        step()  # some compile
    turns = [list(map(calls_a_second, steps)) for _ in range(TURNS)]
    print_heading(["Environment", "Worlds", "Agents", "Steps a CPU second", "Slowest to fastest"])
    for (name, _, _, worlds, agents), calls in zip(cases, zip(*turns, strict=True), strict=True):
        rates = [worlds * rate for rate in calls]
        mean, spread = statistics.mean(rates), f"{min(rates):,.0f} to {max(rates):,.0f}"
        print_row([name, f"{worlds:,}", str(agents), f"{mean:,.0f}", spread])


def print_threads() -> None:
    steps = [vector(1024, 5, threads=threads) for threads in (1, -1)]
    turns = [[1024 * calls_a_second(step, time.monotonic) for step in steps] for _ in range(TURNS)]
    one, every = np.mean(turns, axis=0)
    print(f"\nBy the wall clock, 1,024 worlds make {one:,.0f} steps a second on one core,", end=" ")
    print(f"and {every:,.0f} with `threads=-1`.\n")


def print_starts() -> None:
    program = "from icuas26_evaluation.practice import SwarmVectorEnv as Env; "
    program += (
        "env = Env({}, num_robots={}); env.reset(seed=0); env.step(env.action_space.sample())"
    )
    print_heading(["From Python's start to the first step", "Worlds", "UAVs", "Cost"])
    with tempfile.TemporaryDirectory() as cache:
        python = ("env", f"NUMBA_CACHE_DIR={cache}", sys.executable, "-c")
        for use, size in enumerate(((1, 5), (1, 5), (1024, 5), (10240, 5), (1024, 50))):
            cost = cell(partial(command_cost, *python, program.format(*size)), rounds=1)
            print_row(["Later" if use else "The first time", *(f"{n:,}" for n in size), cost])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # MuJoCo leaves a log
        print_rates()
        print_threads()
        print_starts()
