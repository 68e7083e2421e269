"""Where each training episode gets its arena.

Making an arena costs as much as thousands of steps, and a poor policy's episode lasts a few dozen.
So episodes draw from a pool, whose oldest arena gives way to a new one at a steady rate.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from icuas26_evaluation.common.arrays import Ints
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.batch import Arena, arena_of
from icuas26_evaluation.practice.simulation.state import parked_uavs
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.practice.suites import TRAINING_SEEDS
from icuas26_evaluation.world.generation.arena import BASE
from icuas26_evaluation.world.generation.missions import ArenaRecipe
from icuas26_evaluation.world.model import World


@dataclass(frozen=True, eq=False)
class TrainingArena:
    """A suite's scenario, ready for the kernels."""

    seed: int
    scenario: Scenario
    map: VoxelMap
    constants: Arena
    parked: Ints
    """The bytes of its UAVs' records at the start."""


def training_arena(seed: int, scenario: Scenario) -> TrainingArena:
    """Straight from its recipe. The referee reads the same arena from files, which is slower."""
    built = cast(ArenaRecipe, scenario.world).build()
    model = World(
        name=scenario.settings.world,
        base=BASE,
        pads=tuple(built.pads),
        markers={number: marker.position for number, marker in built.markers.items()},
        marker_normals={number: marker.normal for number, marker in built.markers.items()},
        bounds=built.area,
        voxels=built.voxel_map(),
        mesh=Mesh(built.triangles()),
        agv_route=built.route,
    )
    world = SimulatedWorld(scenario, model)
    parked = parked_uavs(world.spawns).view(np.uint8)
    return TrainingArena(seed, scenario, world.map, arena_of(world), parked)


class ArenaPool:
    """The newest `size` arenas. One is made whenever an episode begins and one is due."""

    def __init__(
        self,
        scenario_of: Callable[[int], Scenario],
        size: int,
        steps_each: int,
        random: np.random.Generator,
    ) -> None:
        """A new arena is due while the pool has room, and after every `steps_each` steps."""
        self.steps = 0
        """Of all worlds, that no new arena has been made for."""
        self._scenario_of, self._steps_each, self._random = scenario_of, steps_each, random
        self._arenas: deque[TrainingArena] = deque(maxlen=size)

    def draw(self, last: TrainingArena | None) -> TrainingArena:
        """Any other than `last`."""
        arenas = self._arenas
        if self.steps >= self._steps_each or len(arenas) != arenas.maxlen:
            self.steps = max(self.steps - self._steps_each, 0)
            seed = int(self._random.integers(TRAINING_SEEDS.start, TRAINING_SEEDS.stop))
            arenas.append(training_arena(seed, self._scenario_of(seed)))
            return arenas[-1]
        while (arena := arenas[int(self._random.random() * len(arenas))]) is last:
            pass
        return arena
