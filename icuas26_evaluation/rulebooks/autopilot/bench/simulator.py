"""Swarm's own environment, for one slot. Importing Swarm changes this process, so only a worker may do it."""

import fcntl
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import writing
from icuas26_evaluation.rulebooks.autopilot.bench.checkout import (
    SPEC_VERSION,
    Checkout,
    find_checkout,
)
from icuas26_evaluation.rulebooks.autopilot.bench.policy import ALTITUDE
from icuas26_evaluation.rulebooks.autopilot.bench.savings import build_sparing, spare_process
from icuas26_evaluation.rulebooks.autopilot.bench.slots import (
    BENCHMARK_SLOTS,
    SCREENING_SLOTS,
    Slot,
)
from icuas26_evaluation.rulebooks.autopilot.flight import STEP
from icuas26_evaluation.rulebooks.autopilot.scoring import CLEARANCE_CAP, ENVIRONMENTS, Ending
from icuas26_evaluation.rulebooks.autopilot.shapes import ring

ALTITUDE_RANGE = 20.0  # m, of the ray that looks down
_SCAN_RANGE = 8.0  # m
_FELT_FORCE = 0.01  # N


@cache
def _load(checkout: Checkout) -> Any:
    """Makes Swarm importable, and returns its PyBullet."""
    if find_checkout(checkout.package) != checkout:
        raise InputError(f"{checkout.package}: holds another version of Swarm on one of the machines")
    checkout.check_libraries()
    os.environ["SWARM_RENDER_THREADS"] = "1"  # the other cores fly other seeds
    sys.path.insert(0, str(checkout.package.parent))
    bullet: Any = import_module("pybullet")
    spare_process(bullet)
    return bullet


def _task(checkout: Checkout, slot: Slot) -> Any:
    kind = ENVIRONMENTS.index(slot.environment) + 1
    if checkout.version != SPEC_VERSION:  # it has no templates
        tasks = import_module("swarm.validator.task_gen")
        return tasks.task_for_seed_and_type(STEP, seed=slot.seed, challenge_type=kind)
    families = import_module("swarm.challenge_families")
    if slot.index < SCREENING_SLOTS:
        build, offset, total = families.build_screening_tasks, slot.index, SCREENING_SLOTS
    else:
        build, offset, total = families.build_benchmark_tasks, slot.index - SCREENING_SLOTS, BENCHMARK_SLOTS
    (task,) = build(sim_dt=STEP, seeds=[slot.seed], family_id="cf_autopilot", offset=offset, total_seed_count=total)
    if task.challenge_type != kind:
        raise InputError(f"{checkout.package}: its seed template is not that of Swarm {SPEC_VERSION}")
    return task


@contextmanager
def _alone_building(checkout: Checkout, environment: str) -> Iterator[None]:
    """Swarm rewrites meshes in its checkout while it builds a map, and another worker would load half a file."""
    path = checkout.package / "state" / f"building_{environment}.lock"
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        file = path.open("a")
    with file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


class Simulator:
    """One episode. The outcome and the clearance are the simulator's own."""

    def __init__(self, checkout: Checkout, slot: Slot) -> None:
        self._bullet, self._quantises = _load(checkout), checkout.version == SPEC_VERSION
        factory, task = import_module("swarm.utils.env_factory"), _task(checkout, slot)
        with _alone_building(checkout, slot.environment):
            self._env = build_sparing(self._bullet, partial(factory.make_env, task), slot.environment)
        self.observation = self._env._computeObs()
        self.task = self._env.task  # with the start and the goal where the map's builder has moved them
        self.search_centre = tuple(map(float, self._env._search_area_center))
        self.ending: Ending | None = None
        self.min_clearance = CLEARANCE_CAP
        self._client = {"physicsClientId": self._env.CLIENT}
        self._drone = int(self._env.DRONE_IDS[0])
        self._pads = {*self._env._end_platform_uids, *self._env._start_platform_uids}

    def close(self) -> None:
        """Frees the world."""
        self._env.close()

    def row(self) -> list[float]:
        """The drone's position, angles and velocity, the pad's position, and the drone's height above what is below."""
        state = np.ravel(self.observation["state"]).tolist()
        return [*state[:9], *map(float, self._env._current_platform_pos), state[ALTITUDE] * ALTITUDE_RANGE]

    def step(self, action: Sequence[float]) -> None:
        """Advances by one step of control."""
        low, high = self._env.action_space.low.ravel(), self._env.action_space.high.ravel()
        command = np.clip(np.array(action, dtype=np.float32), low, high)
        if self._quantises:
            command = import_module("swarm.core.action").canonicalize_action(command, low, high, act_dim=len(low))
        self.observation, _, terminated, truncated, info = self._env.step(command[None])
        self.min_clearance = max(float(info["min_clearance"]), 0.0)
        if terminated:
            self.ending = Ending.COLLISION if info["collision"] else Ending.LANDED
        elif truncated:
            tilted = np.abs(self._env.rpy[0, :2]).max() > self._env.MAX_TILT_RAD
            self.ending = Ending.TILT if tilted else Ending.TIMEOUT

    def struck(self) -> tuple[str, tuple[float, ...]]:
        """What the drone has just collided with, and where."""
        contacts = self._bullet.getContactPoints(bodyA=self._drone, **self._client)
        contact = next(each for each in contacts if each[2] not in self._pads and each[9] > _FELT_FORCE)
        return "the ground" if contact[2] == self._env.PLANE_ID else f"body {contact[2]}", contact[6]

    def nearest(self, position: Floats, angles: Floats) -> tuple[str, tuple[float, ...]]:
        """What set the least clearance at this pose, and where. It moves the drone, so the flight must be over."""
        self._env._restore_culled_bodies()
        bullet, ignored = self._bullet, {self._drone, self._env.PLANE_ID, *self._pads}
        turn = bullet.getQuaternionFromEuler(angles)
        bullet.resetBasePositionAndOrientation(self._drone, position, turn, **self._client)
        reach = 2 * CLEARANCE_CAP
        around = bullet.getOverlappingObjects(position - reach, position + reach, **self._client) or ()
        bodies = sorted({body for body, _ in around} - ignored)
        points = [each for body in bodies for each in bullet.getClosestPoints(self._drone, body, reach, **self._client)]
        point = min(points, key=lambda each: abs(each[8] - self.min_clearance))  # a nearer floor may be excused
        return f"body {point[2]}", point[6]

    def scan(self, position: Floats, rays: int) -> list[list[float]]:
        """The x and y of what level rays from a place hit. It moves the drone, so the flight must be over."""
        self._env._restore_culled_bodies()
        self._bullet.resetBasePositionAndOrientation(self._drone, (0, 0, 1e4), (0, 0, 0, 1), **self._client)
        ends = position + np.column_stack([ring(rays) * _SCAN_RANGE, np.zeros(rays)])
        hits = self._bullet.rayTestBatch([position.tolist()] * rays, ends.tolist(), **self._client)
        return [list(hit[3][:2]) for hit in hits if hit[0] >= 0 and hit[0] not in self._pads]
