"""`autopilot-bench` beside Swarm's own loop: their CPU times, and whether their flights match.

In the environment of the extra `swarm`, with Swarm's pinned simulator in a folder of its own:

    pip install --no-deps --target PINNED swarm-bullet3==2.0.0.3
    python scripts/benchmarks/swarm_flights.py SWARM_CHECKOUT PINNED

Swarm's side is its environment, actions and reward around the policy in one process, so it pays
nothing for Docker or RPC. It renders on one thread, as we do: its default of two costs more CPU
time. Our side is all that the command does, with its pictures. An untimed run before both finds
the pads for the policy, and fills the checkout's caches.
"""

import argparse
import importlib
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

FIGURES = ("score", "time", "target_time", "min_clearance")
# A map's fifth slot has the middle distance, and a pad that moves only where most of them do.
SLOTS = slice(24, 30)
# It passes the check of the contract, in empty air, and ends each flight at once.
SCOUT = """
class DroneFlightController:
    def reset(self):
        pass

    def act(self, observation):
        return [0] * 5 if observation["depth"].min() == 1 else []
"""


def timed_flight(*arguments: Any) -> Any:
    """The worker's job, with its CPU seconds as the last line of the flight's log."""
    from icuas26_evaluation.rulebooks.autopilot.bench.flying import fly

    began = time.process_time()
    flown = fly(*arguments)
    return replace(flown, printed=flown.printed + f"{time.process_time() - began}\n".encode())


def our_loop(policy: Path, swarm: Path, seed: int) -> dict[str, Any]:
    """What `autopilot-bench --json` does, on SLOTS."""
    from icuas26_evaluation.rulebooks.autopilot.bench import benchmark, checkout, slots
    from icuas26_evaluation.rulebooks.autopilot.scoring import ENVIRONMENTS

    # By this module's name, since a worker has another __main__.
    vars(benchmark)["fly"] = importlib.import_module(Path(__file__).stem).timed_flight
    order = benchmark.BenchRequest(
        policy=policy,
        checkout=checkout.find_checkout(swarm),
        slots=slots.choose_slots(seed, 5, ENVIRONMENTS)[SLOTS],
        out=Path(tempfile.mkdtemp(dir=policy.parent)),
        champion=None,
        worst=5,
        speed_factor=100,
        workers=1,
        scheduler=None,
    )
    return benchmark.run_benchmark(order).as_json()


def swarms_loop(policy_folder: Path, flights: list[dict[str, Any]]) -> list[Any]:
    """Flies our slots again, with nothing of ours."""
    families = importlib.import_module("swarm.challenge_families")
    factory = importlib.import_module("swarm.utils.env_factory")
    canonical = importlib.import_module("swarm.core.action").canonicalize_action
    policy = runpy.run_path(str(policy_folder / "drone_agent.py"))["DroneFlightController"]()
    results = []
    for flight in flights:
        began = time.process_time()
        (task,) = families.build_benchmark_tasks(
            sim_dt=0.02, seeds=[flight["seed"]], offset=flight["slot"] - 300
        )
        env, observation = factory.make_env_with_initial_obs(task)
        low, high = env.action_space.low.ravel(), env.action_space.high.ravel()
        policy.reset()
        flown, over = 0.0, False
        while not over:
            action = canonical(policy.act(observation), low, high, act_dim=5)
            observation, _, terminated, truncated, info = env.step(action[None])
            flown, over = flown + 0.02, terminated or truncated
        facts = {
            key: info[key] for key in ("success", "min_clearance", "collision", "failure_reason")
        }
        reward = families.evaluate_rollout(task=task, t=flown, horizon=task.horizon, **facts)
        outcome = "LANDED" if info["success"] else info["failure_reason"]
        figures = (
            reward.score,
            flown,
            reward.metrics["target_time_sec"],
            max(info["min_clearance"], 0),
        )
        env.close()
        seen = f"{policy.steps} {policy.seen.hexdigest()}"
        results.append([seen, outcome, figures, time.process_time() - began])
    return results


def write_policy(folder: Path, swarm: Path, seed: int) -> None:
    """swarm_pilot.py, with the place of each pad."""
    for name in ("scout", "pilot"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "scout" / "drone_agent.py").write_text(SCOUT)
    flights = our_loop(folder / "scout", swarm, seed)["flights"]
    tables = [flight["flight"] for flight in flights]
    rows = np.array([np.loadtxt(table, delimiter=",", skiprows=1, max_rows=1) for table in tables])
    (folder / "pilot" / "pads.json").write_text(json.dumps(rows[:, [1, 2, 3, 10, 11, 12]].tolist()))
    shutil.copy(Path(__file__).with_name("swarm_pilot.py"), folder / "pilot" / "drone_agent.py")


def timed(side: str, folder: Path, **variables: str) -> tuple[Any, float]:
    """The results of one side, and the CPU seconds of its process and all that it starts."""
    before = sum(os.times()[2:4])
    command = [sys.executable, *sys.argv, "--out", str(folder), "--side", side]
    subprocess.run(command, stdout=subprocess.DEVNULL, env=os.environ | variables, check=True)
    return json.loads((folder / f"{side}.json").read_text()), sum(os.times()[2:4]) - before


def compare(folder: Path, swarm: Path, pinned: Path) -> bool:
    """Prints the figures, and says whether all flights were identical."""
    flights, ours = timed("ours", folder)
    one_thread = {"SWARM_RENDER_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    references, theirs = timed("swarms", folder, PYTHONPATH=f"{pinned}:{swarm}", **one_thread)
    matches = []
    for flight, (seen, outcome, figures, seconds) in zip(flights, references, strict=True):
        *_, our_seen, our_seconds = (
            Path(flight["flight"]).with_suffix(".log").read_text().splitlines()
        )
        same = (our_seen, flight["outcome"]) == (seen, outcome)
        same &= all(
            abs(flight[key] - figure) < 1e-9 for key, figure in zip(FIGURES, figures, strict=True)
        )
        matches.append(same)
        ending = f"{flight['environment']:10} {flight['outcome']} at {flight['time']:.2f} s"
        costs = f"our worker {float(our_seconds):.1f} s, Swarm's loop {seconds:.1f} s"
        print(f"{ending}: {'identical' if same else 'DIFFERENT'}; {costs}")
    print(f"CPU time in all: ours {ours:.1f} s, Swarm's loop {theirs:.1f} s: {ours / theirs:.0%}")
    return all(matches)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("swarm", type=Path)
    parser.add_argument("pinned", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep the files here")
    parser.add_argument("--side", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        folder, policy = arguments.out, arguments.out / "pilot"
        if arguments.side == "ours":
            results = our_loop(policy, arguments.swarm, arguments.seed)["flights"]
        else:
            results = swarms_loop(policy, json.loads((folder / "ours.json").read_text()))
        (folder / f"{arguments.side}.json").write_text(json.dumps(results))
        return

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        write_policy(folder, arguments.swarm, arguments.seed)
        sys.exit(0 if compare(folder, arguments.swarm, arguments.pinned) else 1)


if __name__ == "__main__":
    main()
