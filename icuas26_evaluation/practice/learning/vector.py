"""Many worlds as one Gymnasium `VectorEnv`."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ClassVar, cast

import numpy as np
from gymnasium import error, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.geometry.kernels import specialise
from icuas26_evaluation.practice.learning.arenas import ArenaPool, TrainingArena
from icuas26_evaluation.practice.simulation import batch
from icuas26_evaluation.practice.simulation.estimate import Ending
from icuas26_evaluation.practice.simulation.failures import draw_failures
from icuas26_evaluation.practice.simulation.features import ACTIONS, FEATURES
from icuas26_evaluation.practice.suites import SUITES, TRAINING_SEEDS
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.settings.schema import PARAMETERS
from icuas26_evaluation.world.generation.arena import DECOY_IDS
from icuas26_evaluation.world.generation.families import Family

_HEEDED = (
    "num_robots", "comm_range", "eval_rate", "mission_timeout", "start_timeout",
    "disconnection_timeout", "ceiling", "min_battery",
)  # fmt: skip
"""Of the referee's settings. The estimate of the score knows no others."""


class SwarmVectorEnv(VectorEnv[Floats, Floats, Any]):
    """Observations are (worlds, UAVs, features), and actions (worlds, UAVs, 4).

    An episode's rewards add up to an estimate of its score. `info` has that `score` so far, the
    `ending` and the `arena`'s seed. A world that has ended starts anew with its next step.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        *,
        suite: str = "distributed-v1",
        family: str | None = None,
        arenas: int = 16,
        steps_per_arena: int = 100_000,
        threads: int = 1,
        **settings: object,
    ) -> None:
        """`settings` override the suite's, and `num_robots` is 5 unless it is given.

        Episodes draw from a pool of `arenas`, which gains a new one every `steps_per_arena`.
        """
        if suite not in SUITES or family not in (None, *Family):
            raise InputError(f"suite is {' or '.join(SUITES)}, and family {' or '.join(Family)}")
        if min(num_envs, threads, arenas - 1, steps_per_arena + 1) < 1:
            least = "num_envs and threads at least 1, arenas 2 and steps_per_arena 0"
            raise InputError(f"SwarmVectorEnv() needs {least}")
        if fixed := (settings.keys() & PARAMETERS.keys()) - set(_HEEDED):
            raise InputError(f"{min(fixed)}: of the referee's, training takes {', '.join(_HEEDED)}")
        given = from_mapping({"num_robots": 5} | settings, "SwarmVectorEnv()")
        kind = Family(family) if family else None
        self.scenario = partial(SUITES[suite].scenario, given=given, family=kind)
        """Gives the scenario of an arena's seed, for the referee."""
        self.num_envs, self._pool_shape, self._threads = (
            num_envs,
            (arenas, steps_per_arena),
            threads,
        )
        self.uav_count = self.scenario(TRAINING_SEEDS[0]).settings.num_robots
        self.single_observation_space = spaces.Box(-1, 1, (self.uav_count, FEATURES), np.float32)
        self.single_action_space = spaces.Box(-1, 1, (self.uav_count, ACTIONS), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._actions = np.zeros((num_envs, self.uav_count, ACTIONS), np.float32)
        self._seeds = np.zeros(num_envs, np.int64)
        self._arenas: list[TrainingArena | None] = []
        self._sightings = np.empty((threads, self.uav_count * DECOY_IDS.stop, 3))
        self._kernel: Callable[..., None] | None = None
        self._executor = ThreadPoolExecutor(threads)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """The option `reset_mask` has a flag for each world that is to start anew."""
        super().reset(seed=seed)
        mask = (options or {}).get("reset_mask")
        if not self._arenas or seed is not None:
            if mask is not None:
                raise error.ResetNeeded("reset_mask is for worlds under way, and takes no seed")
            self._pool = ArenaPool(self.scenario, *self._pool_shape, self.np_random)
            self.worlds = batch.blank_worlds(self.num_envs, self.uav_count, self.np_random)
            """The simulator's truth."""
            self._endings, self._scores = (
                self.worlds.tallies["ending"],
                self.worlds.tallies["score"],
            )
            self._arenas = [None] * self.num_envs
        self.worlds.tasks.fill(batch.Task.NOTHING)
        self._restart(
            np.arange(self.num_envs)[slice(None) if mask is None else np.asarray(mask, bool)]
        )
        return self._advance()

    def step(self, actions: Floats) -> tuple[Floats, Floats, Bools, Bools, dict[str, Any]]:
        """Actions are clipped to -1 to 1. The time limit truncates, and all else terminates."""
        if not self._arenas:
            raise error.ResetNeeded("no episode is under way; call reset()")
        if np.shape(actions) != self._actions.shape or not np.isfinite(actions).all():
            raise ValueError(f"actions must be finite, and of the shape {self._actions.shape}")
        self._actions[:] = actions
        self.worlds.tasks.fill(batch.Task.STEP.value)
        self._pool.steps += self.num_envs
        if len(ended := self._endings.nonzero()[0]):
            self._restart(ended)
        before = self._scores.copy()
        observations, info = self._advance()
        truncated = self._endings == Ending.TIME_LIMIT.value
        terminated = self._endings > Ending.TIME_LIMIT.value
        return observations, self._scores - before, terminated, truncated, info

    def close_extras(self, **_: Any) -> None:
        self._executor.shutdown()

    def _restart(self, chosen: Ints) -> None:
        batch.restart(self.worlds, chosen)
        uavs = self.worlds.uavs.view(np.uint8)
        for index in chosen.tolist():
            arena = self._arenas[index] = self._pool.draw(self._arenas[index])
            self._seeds[index], uavs[index] = arena.seed, arena.parked
            if count := arena.scenario.simulator.uav_failures:
                self.worlds.failures[index, :count] = draw_failures(arena.scenario, self.np_random)
        order = np.argsort(self._seeds, kind="stable")
        self._groups = np.split(order, np.flatnonzero(np.diff(self._seeds[order])) + 1)

    def _advance(self) -> tuple[Floats, dict[str, Any]]:
        if self._threads == 1:
            self._advance_share(0)
        else:
            list(self._executor.map(self._advance_share, range(self._threads)))
        info = {"score": self._scores, "ending": self._endings, "arena": self._seeds}
        return self.worlds.features.copy(), {key: values.copy() for key, values in info.items()}

    def _advance_share(self, thread: int) -> None:
        """A call of the kernel steps the worlds that are in one arena."""
        for group in self._groups[thread :: self._threads]:
            arena = cast(TrainingArena, self._arenas[group[0]]).constants
            arguments = (arena, self.worlds, group, self._actions, self._sightings[thread])
            self._kernel = self._kernel or specialise(batch.advance, *arguments)
            self._kernel(*arguments)
