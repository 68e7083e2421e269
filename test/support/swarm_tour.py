"""What Swarm observes as the drone is carried about each map.

Importing Swarm changes a process, so run it as `python swarm_tour.py CHECKOUT plain|fast OUT`.
"""

import hashlib
import json
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np

from icuas26_evaluation.rulebooks.autopilot.bench import simulator
from icuas26_evaluation.rulebooks.autopilot.bench.checkout import find_checkout
from icuas26_evaluation.rulebooks.autopilot.bench.slots import choose_slots

STOPS, STEPS_AT_STOP = 10, 6
WIDEST = {
    "city": 70,
    "open": 40,
    "mountain": 100,
    "village": 60,
    "warehouse": 25,
    "forest": 170,
}  # m


def tour(flight, bullet, widest):
    """Jumps far, then drifts a little, so that both a new view and a kept one are seen."""
    draws, env, seen = np.random.default_rng(0), flight._env, []
    for stop in range(STOPS):
        spread = widest if stop % 2 else 10
        x, y = np.array(flight.task.goal[:2]) * (spread == 10) + draws.uniform(-spread, spread, 2)
        hit = bullet.rayTest((x, y, 9 if widest < 40 else 300), (x, y, -20))[0]
        position, angles = (
            np.array([x, y, hit[3][2] + draws.uniform(1, 5)]),
            draws.uniform(-1, 1, 3) * (0.4, 0.6, 3),
        )
        for _ in range(STEPS_AT_STOP):
            position, angles = (
                position + draws.uniform(-0.2, 0.2, 3),
                angles + draws.uniform(-0.01, 0.01, 3),
            )
            bullet.resetBasePositionAndOrientation(
                flight._drone, position, bullet.getQuaternionFromEuler(angles)
            )
            env._time_alive += 0.3  # a moving pad goes all the way round
            flight.step([0] * 5)
            depth = flight.observation["depth"]
            seen.append(
                [
                    hashlib.sha256(depth.tobytes()).hexdigest(),
                    float((depth < 1).mean()),
                    flight.row(),
                ]
            )
    return seen


if __name__ == "__main__":
    checkout = find_checkout(Path(sys.argv[1]))
    if sys.argv[2] == "plain":
        simulator.speed_up_process = lambda _: None
        simulator.build_fast = lambda _bullet, build, _environment: build()
    bullet, tours = simulator._load(checkout), {}
    for environment, widest in WIDEST.items():
        slots = (choose_slots(seed, 1, [environment])[0] for seed in count())
        moves = environment in ("city", "mountain", "village")
        slot = next(
            slot for slot in slots if not moves or simulator._task(checkout, slot).moving_platform
        )
        with closing(simulator.BulletSimulation(checkout, slot)) as flight:
            tours[environment] = tour(flight, bullet, widest)
    Path(sys.argv[3]).write_text(json.dumps(tours))
