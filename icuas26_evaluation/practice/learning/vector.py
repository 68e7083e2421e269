"""Many worlds as one Gymnasium `VectorEnv`."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any, ClassVar, cast

import numba
import numpy as np
from gymnasium import error, spaces
from gymnasium.utils import EzPickle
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
from icuas26_evaluation.practice.suites import SUITES, TEST_SEEDS
from icuas26_evaluation.settings.layers import from_mapping
from icuas26_evaluation.settings.schema import PARAMETERS
from icuas26_evaluation.world.generation.arena import DECOY_IDS
from icuas26_evaluation.world.generation.families import Family

_HEEDED = (
    "num_robots", "comm_range", "eval_rate", "mission_timeout", "start_timeout",
    "disconnection_timeout", "ceiling", "min_battery",
)  # fmt: skip
"""Of the referee's settings. The estimate of the score knows no others."""
_STEP, _TIME_LIMIT = batch.Task.STEP.value, Ending.TIME_LIMIT.value
RENDERING = {"render_modes": ["rgb_array"], "render_fps": 5}


def in_shape(name: str, values: object, shape: tuple[int, ...]) -> Floats:
    """As an array. Each environment checks what its own caller gave."""
    if (array := np.asarray(values)).shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {array.shape}")
    return array


class SwarmVectorEnv(VectorEnv[Floats, Floats, Any], EzPickle):
    """Observations are (worlds, UAVs, features), and actions (worlds, UAVs, 4).

    An episode's rewards add up to an estimate of its score. `info` has that `score` so far, the
    `ending` and the `arena`'s seed. A world that has ended starts anew with its next step. A
    pickled copy has the same arguments, and no episode.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP, **RENDERING}  # type: ignore[misc]
    _executor: ThreadPoolExecutor | None = None

    def __init__(
        self,
        num_envs: int = 1,
        *,
        suite: str = "distributed-v1",
        family: str | None = None,
        arenas: int = 16,
        steps_per_arena: int = 100_000,
        threads: int = 1,
        render_mode: str | None = None,
        **settings: object,
    ) -> None:
        """`settings` override the suite's, and `num_robots` is 5 unless it is given.

        Episodes draw from a pool of `arenas`, which gains a new one every `steps_per_arena`.
        With -1 `threads`, there is one for each core.
        """
        pool = {"arenas": arenas, "steps_per_arena": steps_per_arena}
        options = {"suite": suite, "family": family, "threads": threads, "render_mode": render_mode}
        EzPickle.__init__(self, num_envs, **pool, **options, **settings)
        threads = numba.config.NUMBA_NUM_THREADS if threads == -1 else threads
        counts = {"num_envs": num_envs, "threads": threads, **pool}
        for (name, count), least in zip(counts.items(), (1, 1, 2, 0), strict=True):
            if not isinstance(count, Integral) or count < least:
                raise InputError(f"{name}: must be a whole number from {least} up, not {count!r}")
        if suite not in SUITES or family not in (None, *Family):
            raise InputError(f"suite is {' or '.join(SUITES)}, and family {' or '.join(Family)}")
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode: must be rgb_array or None, not {render_mode!r}")
        if fixed := (settings.keys() & PARAMETERS.keys()) - set(_HEEDED):
            raise InputError(f"{min(fixed)}: of the referee's, training takes {', '.join(_HEEDED)}")
        given = from_mapping({"num_robots": 5} | settings, "SwarmVectorEnv()")
        kind = Family(family) if family else None
        self.scenario = partial(SUITES[suite].scenario, given=given, family=kind)
        """Gives the scenario of an arena's seed, for the referee."""
        self.num_envs, self.render_mode = num_envs, render_mode
        # These have every kind of scenario, so settings that suit only some fail now, not later.
        (self.uav_count,) = {self.scenario(seed).settings.num_robots for seed in TEST_SEEDS}
        self.single_observation_space = spaces.Box(-1, 1, (self.uav_count, FEATURES), np.float32)
        self.single_action_space = spaces.Box(-1, 1, (self.uav_count, ACTIONS), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._new_pool = partial(ArenaPool, self.scenario, arenas, steps_per_arena)
        self._actions = np.zeros((num_envs, self.uav_count, ACTIONS), np.float32)
        self._seeds = np.zeros(num_envs, np.int64)
        self._arenas: list[TrainingArena | None] = []
        self._kernel: Callable[..., None] | None = None
        self._sightings = np.empty((threads, self.uav_count * DECOY_IDS.stop, 3))
        self._executor = ThreadPoolExecutor(threads) if threads > 1 else None
        # Gymnasium marks the worlds for which each key of `info` holds.
        self._masks = dict.fromkeys(("_score", "_ending", "_arena"), np.ones(num_envs, bool))

    @property
    def worlds(self) -> batch.Worlds:
        """The simulator's truth."""
        if not self._arenas:
            raise error.ResetNeeded("no episode is under way; call reset()")
        return self._worlds

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """The option `reset_mask` has a flag for each world that is to start anew."""
        if unknown := set(options or ()) - {"reset_mask"}:
            raise InputError(f"reset(): the only option is reset_mask, not {min(unknown)}")
        chosen = np.arange(self.num_envs)
        if options:
            if np.shape(options["reset_mask"]) != chosen.shape or seed is not None:
                raise InputError(f"reset(): reset_mask takes {len(chosen)} flags, and no seed")
            chosen = np.flatnonzero(options["reset_mask"])
        elif seed is not None or not self._arenas:
            super().reset(seed=seed)
            self._pool = self._new_pool(self.np_random)
            self._worlds = batch.blank_worlds(self.num_envs, self.uav_count, self.np_random)
            tallies = self._worlds.tallies
            self._endings, self._scores = tallies["ending"], tallies["score"]
            self._arenas = [None] * self.num_envs
        self.worlds.tasks.fill(batch.Task.NOTHING.value)
        self._restart(chosen)
        return self._advance()

    def step(self, actions: Floats) -> tuple[Floats, Floats, Bools, Bools, dict[str, Any]]:
        """Actions are clipped to -1 to 1. The time limit truncates, and all else terminates."""
        self.worlds.tasks.fill(_STEP)
        actions = in_shape("actions", actions, self._actions.shape)
        if not np.isfinite(actions).all():
            raise ValueError("actions must be finite")
        self._actions[:] = actions
        self._pool.steps += self.num_envs
        if len(ended := self._endings.nonzero()[0]):
            self._restart(ended)
        before = self._scores.copy()
        observations, info = self._advance()
        rewards, endings = info["score"] - before, info["ending"]
        return observations, rewards, endings > _TIME_LIMIT, endings == _TIME_LIMIT, info

    def render(self) -> Any:
        """With the `render_mode` rgb_array, a picture of each world from above."""
        if self.render_mode is None:
            return None
        from icuas26_evaluation.practice.frames import draw_swarm

        network, arenas = self.worlds.network, cast(list[TrainingArena], self._arenas)
        return tuple(
            draw_swarm(arena.map, step * arena.constants.step_time, nodes, np.argwhere(linked))
            for arena, step, nodes, linked in zip(
                arenas, self.worlds.steps, network.anchors, network.linked, strict=True
            )
        )

    def close_extras(self, **_: Any) -> None:
        if self._executor:
            self._executor.shutdown()

    def _restart(self, chosen: Ints) -> None:
        batch.restart(self._worlds, chosen)
        uavs = self._worlds.uavs.view(np.uint8)
        for index in chosen.tolist():
            arena = self._arenas[index] = self._pool.draw(self._arenas[index])
            self._seeds[index], uavs[index] = arena.seed, arena.parked
            if count := arena.scenario.simulator.uav_failures:
                self._worlds.failures[index, :count] = draw_failures(arena.scenario, self.np_random)
        # A call of the kernel steps worlds that are in one arena. Each thread gets as many worlds.
        order, threads = np.argsort(self._seeds, kind="stable"), len(self._sightings)
        shares = np.array_split(order, threads) if threads > 1 else [order]
        self._calls = [
            [self._arguments(group, found) for group in self._by_arena(share)]
            for share, found in zip(shares, self._sightings, strict=True)
            if len(share)
        ]
        self._kernel = self._kernel or specialise(batch.advance, *self._calls[0][0])

    def _by_arena(self, order: Ints) -> list[Ints]:
        seeds = self._seeds[order]
        starts = (seeds[1:] != seeds[:-1]).nonzero()[0] + 1
        return [order[start:end] for start, end in pairwise([0, *starts.tolist(), None])]

    def _arguments(self, group: Ints, found: Floats) -> tuple[Any, ...]:
        arena = cast(TrainingArena, self._arenas[group[0]])
        return arena.constants, self._worlds, group, self._actions, found

    def _advance(self) -> tuple[Floats, dict[str, Any]]:
        list((self._executor.map if self._executor else map)(self._call_kernel, self._calls))
        score, ending, arena = self._scores.copy(), self._endings.copy(), self._seeds.copy()
        info = {"score": score, "ending": ending, "arena": arena, **self._masks}
        return self._worlds.features.copy(), info

    def _call_kernel(self, calls: list[tuple[Any, ...]]) -> None:
        for arguments in calls:
            self._kernel(*arguments)  # type: ignore[misc]
