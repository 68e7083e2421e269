"""`autopilot-bench` beside Swarm's own loop: the CPU time of one flight on each map, and whether the flights match.

In the environment of the extra `swarm`, with Swarm's pinned simulator in a folder of its own:

    pip install --no-deps --target PINNED swarm-bullet3==2.0.0.3
    python scripts/benchmarks/swarm_flights.py SWARM_CHECKOUT PINNED

Swarm's side is its environment, actions and reward around the policy in one process, so it pays nothing for Docker
or RPC. Ours is the whole command, with its pictures. Swarm renders on two threads, which waste more CPU time the busier
the machine is; set SWARM_RENDER_THREADS=1 to leave that out of the comparison.
"""

import argparse
import importlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FIGURES = ("score", "time", "target_time", "min_clearance")
# It steers by the depth image, and prints a digest of everything that it has seen. After 18 s it flips over.
POLICY = """
import hashlib
import numpy as np

class DroneFlightController:
    def reset(self):
        self.steps, self.seen = 0, hashlib.sha256()

    def act(self, observation):
        depth, state = observation["depth"], observation["state"]
        self.steps += 1
        self.seen.update(depth.tobytes() + state.tobytes())
        print(self.steps, self.seen.hexdigest())
        heading = np.arctan2(state[139], state[138])
        if self.steps > 900:
            return [(-1) ** (self.steps // 20), 0, -1, 1, 0]
        blocked = self.steps < 75 or depth[40:88, 40:88].min() < 0.2
        ahead, climb = (0.05, 1.0) if blocked else (1.0, 0.3 * (state[137] < 0.1))
        wanted = 0.8 * np.array([ahead * np.cos(heading), ahead * np.sin(heading), climb])
        self.velocity = 0.97 * getattr(self, "velocity", 0) * (self.steps > 1) + 0.03 * wanted
        return [*self.velocity, np.linalg.norm(self.velocity), heading / np.pi]
"""


def swarms_loop(folder: Path) -> None:
    """Flies the slots of `ours.json` again, with nothing of ours."""
    families = importlib.import_module("swarm.challenge_families")
    factory = importlib.import_module("swarm.utils.env_factory")
    canonical = importlib.import_module("swarm.core.action").canonicalize_action
    policy, results = runpy.run_path(str(folder / "drone_agent.py"))["DroneFlightController"](), []
    for flight in json.loads((folder / "ours.json").read_text())["flights"]:
        (task,) = families.build_benchmark_tasks(sim_dt=0.02, seeds=[flight["seed"]], offset=flight["slot"] - 300)
        env, observation = factory.make_env_with_initial_obs(task)
        low, high = env.action_space.low.ravel(), env.action_space.high.ravel()
        policy.reset()
        time, over = 0.0, False
        while not over:
            action = canonical(policy.act(observation), low, high, act_dim=5)
            observation, _, terminated, truncated, info = env.step(action[None])
            time, over = time + 0.02, terminated or truncated
        facts = {key: info[key] for key in ("success", "min_clearance", "collision", "failure_reason")}
        reward = families.evaluate_rollout(task=task, t=time, horizon=task.horizon, **facts)
        outcome = "LANDED" if info["success"] else info["failure_reason"]
        figures = reward.score, time, reward.metrics["target_time_sec"], max(info["min_clearance"], 0)
        results.append([f"{policy.steps} {policy.seen.hexdigest()}", outcome, figures])
        env.close()
    (folder / "theirs.json").write_text(json.dumps(results))


def timed(command: list[Any], output: Path, **variables: str) -> float:
    """CPU seconds of the command and all that it starts."""
    before = sum(os.times()[2:4])
    with output.open("w") as file:
        subprocess.run(command, stdout=file, env=os.environ | variables, check=True)
    return sum(os.times()[2:4]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("swarm", type=Path)
    parser.add_argument("pinned", type=Path)
    parser.add_argument("--seed", default="0")
    parser.add_argument("--out", type=Path, help="keep the files here")
    parser.add_argument("--swarms-loop", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.swarms_loop:
        swarms_loop(arguments.swarms_loop)
        return

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        folder.mkdir(exist_ok=True)
        (folder / "drone_agent.py").write_text(POLICY)
        bench = [sys.executable, "-m", "icuas26_evaluation", "autopilot-bench", folder, "--swarm", arguments.swarm]
        options = ["--seeds-per-group", "1", "--seed", arguments.seed, "--workers", "1", "--speed-factor", "100"]
        ours = timed([*bench, *options, "--out", folder, "--json"], folder / "ours.json")
        again = [sys.executable, __file__, arguments.swarm, arguments.pinned, "--swarms-loop", folder]
        theirs = timed(again, folder / "theirs.log", PYTHONPATH=f"{arguments.pinned}:{arguments.swarm}")
        flights = json.loads((folder / "ours.json").read_text())["flights"]
        references = json.loads((folder / "theirs.json").read_text())
        for flight, (seen, outcome, figures) in zip(flights, references, strict=True):
            same = Path(flight["flight"]).with_suffix(".log").read_text().splitlines()[-1] == seen
            same &= flight["outcome"] == outcome
            same &= all(abs(flight[key] - figure) < 1e-9 for key, figure in zip(FIGURES, figures, strict=True))
            verdict = "identical" if same else "DIFFERENT"
            print(f"{flight['environment']:10} {flight['outcome']} at {flight['time']:.2f} s: {verdict}")
    print(f"CPU time: ours {ours:.1f} s, Swarm's loop {theirs:.1f} s: {ours / theirs:.0%}")


if __name__ == "__main__":
    main()
