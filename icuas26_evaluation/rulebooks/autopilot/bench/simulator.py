"""Swarm's own environment. Importing Swarm changes the process, so only a worker may do it."""

import os
import sys
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import locked
from icuas26_evaluation.rulebooks.autopilot.bench.checkout import (
    SPEC_VERSION,
    Checkout,
    find_checkout,
)
from icuas26_evaluation.rulebooks.autopilot.bench.policy import ALTITUDE
from icuas26_evaluation.rulebooks.autopilot.bench.slots import (
    BENCHMARK_SLOTS,
    SCREENING_SLOTS,
    Slot,
)
from icuas26_evaluation.rulebooks.autopilot.bench.speedups.patches import (
    build_fast,
    speed_up_process,
)
from icuas26_evaluation.rulebooks.autopilot.flight import STEP
from icuas26_evaluation.rulebooks.autopilot.scoring import CLEARANCE_CAP, ENVIRONMENTS, EpisodeEnd
from icuas26_evaluation.rulebooks.autopilot.shapes import ring

ALTITUDE_RANGE = 20.0  # m, of the ray that looks down
_SCAN_RANGE = 8.0  # m
_MIN_CONTACT_FORCE = 0.01  # N
# The fields of a contact point of PyBullet's.
_BODY, _POINT, _DISTANCE, _FORCE = 2, 6, 8, 9


@cache
def _load(checkout: Checkout) -> Any:
    """Makes Swarm importable, and returns its PyBullet."""
    if find_checkout(checkout.package) != checkout:
        raise InputError(
            f"{checkout.package}: holds another version of Swarm on one of the machines"
        )
    checkout.check_libraries()
    os.environ["SWARM_RENDER_THREADS"] = "1"  # the other cores fly other seeds
    sys.path.insert(0, str(checkout.package.parent))
    bullet: Any = import_module("pybullet")
    speed_up_process(bullet)
    return bullet


def _task(checkout: Checkout, slot: Slot) -> Any:
    kind = ENVIRONMENTS.index(slot.environment) + 1
    if checkout.version != SPEC_VERSION:  # it has no templates
        tasks = import_module("swarm.validator.task_gen")
        return tasks.task_for_seed_and_type(STEP, seed=slot.seed, challenge_type=kind)
    families = import_module("swarm.challenge_families")
    if slot.index < SCREENING_SLOTS:
        build, first, total = families.build_screening_tasks, 0, SCREENING_SLOTS
    else:
        build, first, total = families.build_benchmark_tasks, SCREENING_SLOTS, BENCHMARK_SLOTS
    (task,) = build(
        sim_dt=STEP,
        seeds=[slot.seed],
        family_id="cf_autopilot",
        offset=slot.index - first,
        total_seed_count=total,
    )
    if task.challenge_type != kind:
        raise InputError(
            f"{checkout.package}: its seed template is not that of Swarm {SPEC_VERSION}"
        )
    return task


class BulletSimulation:
    """One episode. The outcome and the clearance are Swarm's own.

    Call `nearest` and `scan` only once the flight is over.
    """

    def __init__(self, checkout: Checkout, slot: Slot) -> None:
        self._bullet, self._quantises = _load(checkout), checkout.version == SPEC_VERSION
        factory, task = import_module("swarm.utils.env_factory"), _task(checkout, slot)
        # Swarm rewrites meshes as it builds a map, and another worker would load half a file.
        with locked(checkout.package / "state" / f"building_{slot.environment}.lock", wait=True):
            self._env = build_fast(self._bullet, partial(factory.make_env, task), slot.environment)
        self.observation = self._env._computeObs()
        self.task = self._env.task  # the map's builder may have moved its start and goal
        self.search_centre = tuple(map(float, self._env._search_area_center))
        self.ending: EpisodeEnd | None = None
        self.min_clearance = CLEARANCE_CAP
        self._client = {"physicsClientId": self._env.CLIENT}
        self._drone = int(self._env.DRONE_IDS[0])
        self._pads = {*self._env._end_platform_uids, *self._env._start_platform_uids}

    def close(self) -> None:
        """Frees the world."""
        self._env.close()

    def row(self) -> list[float]:
        """The drone's position, angles and velocity, the pad's position, and the altitude."""
        state = np.ravel(self.observation["state"]).tolist()
        return [
            *state[:9],
            *map(float, self._env._current_platform_pos),
            state[ALTITUDE] * ALTITUDE_RANGE,
        ]

    def step(self, action: Sequence[float]) -> None:
        """Advances by one step of control."""
        low, high = self._env.action_space.low.ravel(), self._env.action_space.high.ravel()
        command = np.clip(np.array(action, dtype=np.float32), low, high)
        if self._quantises:
            command = import_module("swarm.core.action").canonicalize_action(
                command, low, high, act_dim=len(low)
            )
        self.observation, _, terminated, truncated, info = self._env.step(command[None])
        self.min_clearance = max(float(info["min_clearance"]), 0.0)
        if terminated:
            self.ending = EpisodeEnd.COLLISION if info["collision"] else EpisodeEnd.LANDED
        elif truncated:
            tilted = np.abs(self._env.rpy[0, :2]).max() > self._env.MAX_TILT_RAD
            self.ending = EpisodeEnd.TILT if tilted else EpisodeEnd.TIMEOUT

    def collision(self) -> tuple[str, tuple[float, ...]]:
        """What the drone has just collided with, and where."""
        contacts = self._bullet.getContactPoints(bodyA=self._drone, **self._client)
        contact = next(
            point
            for point in contacts
            if point[_BODY] not in self._pads and point[_FORCE] > _MIN_CONTACT_FORCE
        )
        name = "the ground" if contact[_BODY] == self._env.PLANE_ID else f"body {contact[_BODY]}"
        return name, contact[_POINT]

    def nearest(self, position: Floats, angles: Floats) -> tuple[str, tuple[float, ...]]:
        """What set the least clearance at this pose, and where. It moves the drone."""
        self._env._restore_culled_bodies()
        bullet, ignored = self._bullet, {self._drone, self._env.PLANE_ID, *self._pads}
        rotation = bullet.getQuaternionFromEuler(angles)
        bullet.resetBasePositionAndOrientation(self._drone, position, rotation, **self._client)
        reach = 2 * CLEARANCE_CAP
        around = (
            bullet.getOverlappingObjects(position - reach, position + reach, **self._client) or ()
        )
        bodies = sorted({body for body, _ in around} - ignored)
        closest_points = partial(bullet.getClosestPoints, self._drone, **self._client)
        points = [point for body in bodies for point in closest_points(body, reach)]
        # Not simply the nearest: a floor under the pad may not have counted.
        point = min(points, key=lambda point: abs(point[_DISTANCE] - self.min_clearance))
        return f"body {point[_BODY]}", point[_POINT]

    def scan(self, position: Floats, rays: int) -> list[list[float]]:
        """The x and y of what level rays from a place hit. It moves the drone."""
        self._env._restore_culled_bodies()
        self._bullet.resetBasePositionAndOrientation(
            self._drone, (0, 0, 1e4), (0, 0, 0, 1), **self._client
        )
        ends = position + np.column_stack([ring(rays) * _SCAN_RANGE, np.zeros(rays)])
        hits = self._bullet.rayTestBatch([position.tolist()] * rays, ends.tolist(), **self._client)
        return [[x, y] for body, _, _, (x, y, _), _ in hits if body >= 0 and body not in self._pads]
