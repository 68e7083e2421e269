"""What a team may know of a stage."""

from typing import TYPE_CHECKING

import numpy as np

from icuas26_evaluation.common.arrays import Bools
from icuas26_evaluation.edges.links import LinkFinder, LinkState, pairs
from icuas26_evaluation.geometry.points import as_points
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.stage import Stage
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class _LinkTable:
    def __init__(self, world: World, settings: Settings) -> None:
        self._finder = LinkFinder(world, settings)

    def __call__(self, positions: "ArrayLike") -> Bools:
        points = as_points(positions)
        table = np.zeros((len(points), len(points)), dtype=bool)
        table[pairs(len(points))] = self._finder.find(points).status == LinkState.VALID
        both_ways: Bools = table | table.T
        return both_ways


def brief(scenario: Scenario, stage: Stage, seed: int) -> Briefing:
    """Nothing in it leads back to the stage."""
    settings, world = scenario.settings, stage.world
    return Briefing(
        uav_count=settings.num_robots,
        comm_range=settings.comm_range,
        map=stage.map,
        links=_LinkTable(World("", world.base, voxels=world.voxels), settings),
        base=world.base,
        bounds=world.bounds,
        ceiling=settings.ceiling,
        has_agv=len(stage.route) > 0,
        min_battery=settings.critical_battery,
        time_limit=settings.mission_timeout,
        step_time=1 / settings.eval_rate,
        target_ids=range(settings.target_id_min, settings.target_id_max + 1),
        landing_ids=range(settings.landing_id_min, settings.landing_id_max + 1),
        simulator=scenario.simulator,
        seed=seed,
    )
