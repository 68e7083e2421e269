"""The suites are frozen, can be done, and pay nothing for idling."""

import hashlib
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csgraph

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.practice.suites import SUITES, TEST_SEEDS, TRAINING_SEEDS
from support.idlers import IDLERS, CampOnAPad, play_idler

CENTRAL = SUITES["central-v1"]
RULES = (
    "num_robots", "comm_range", "eval_rate", "mission_timeout", "start_timeout", "ceiling",
    "disconnection_timeout", "height_sensitivity", "landing_dwell", "critical_battery", "x1_voids",
    "collision_method", "collision_geometry", "collision_radius", "hull_radius", "min_obstacle_z",
    "bounds", "target_id_min", "target_id_max", "landing_id_min", "landing_id_max",
)  # fmt: skip


def digest(*values):
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def test_the_arenas_never_change():
    arenas = (CENTRAL.scenario(seed).world.build() for seed in (*TEST_SEEDS, *TRAINING_SEEDS[:4]))
    parts = [(asdict(a.area), a.blocks, a.route, sorted(a.markers.items())) for a in arenas]
    assert digest(parts) == "91e6bbd4b5192358"


@pytest.mark.parametrize(
    ("name", "pinned"), [("central-v1", "f314b1df7c0efba4"), ("distributed-v1", "9035cb4143364c6b")]
)
def test_the_settings_never_change(name, pinned):
    """If a default has changed, give the suites its old value. Never change these hashes."""
    scenarios = [SUITES[name].scenario(seed) for seed in TEST_SEEDS]
    values = [
        ([getattr(each.settings, rule) for rule in RULES], each.simulator, each.scoring, each.world)
        for each in scenarios
    ]
    assert digest(values) == pinned


def test_the_distributed_suite_has_the_same_arenas_and_fails_only_a_spare_uav():
    hardships = set()
    for seed in TEST_SEEDS:
        scenario = SUITES["distributed-v1"].scenario(seed)
        simulator, recipe = scenario.simulator, scenario.world
        assert recipe == CENTRAL.scenario(seed).world
        assert scenario.settings.num_robots - simulator.uav_failures >= recipe.hops
        hardships.add((recipe.family, simulator.pose_noise, simulator.uav_failures))
    assert len(hardships) == 4 * 2 * 2


def test_every_family_has_every_size_of_swarm_and_training_has_its_own_seeds():
    scenarios = [CENTRAL.scenario(seed) for seed in TEST_SEEDS]
    kinds = {(scenario.world.family, scenario.settings.num_robots) for scenario in scenarios}
    assert len(kinds) == 4 * 6
    assert {count for _, count in kinds} == {3, 5, 6, 8, 12, 20}
    with pytest.raises(InputError, match="1000 up for training"):
        CENTRAL.scenario(24)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [4, 5, 6, 7, 1008, 1009, 1010, 1011])
def test_a_scenario_can_be_done(seed):
    """By the referee's links and the simulator's cameras, on a grid that the generator lacks."""
    scenario = CENTRAL.scenario(seed)
    world, arena = SimulatedWorld(scenario), scenario.world.build()
    briefing, route = world.briefing(0), np.array(arena.route)
    legs = np.linalg.norm(np.diff(route, axis=0), axis=1)
    assert legs.sum() > scenario.simulator.agv_speed * briefing.time_limit
    assert Mesh(arena.triangles()).nearest(route[:-1], route[1:]).distance.min() > 0.2

    area = arena.area
    grid = np.mgrid[area.x_min + 1 : area.x_max, area.y_min + 1 : area.y_max, 1:2].reshape(3, -1).T
    grid = grid[world.map.clearance(grid, above_z=0.3) > 0.4] * (1, 1, 0.7)
    lanes = sorted(set(pairwise(arena.route)))
    agv = [np.average(lane, axis=0, weights=(1, 2)) for lane in lanes]
    markers = world.markers.values()
    viewpoints = np.array([np.add(marker.position, marker.normal) for marker in markers])
    links = briefing.links([world.model.base_position, *grid, *agv, *viewpoints])
    links[1 + len(grid) :] = False  # only the grid relays
    hops = csgraph.shortest_path(links, unweighted=True, indices=0)[1 + len(grid) :]
    assert hops[: len(agv)].max() - 1 <= scenario.world.hops <= briefing.uav_count
    assert hops[len(agv) :].max() <= briefing.uav_count

    simulator = PracticeSimulator(world, np.random.default_rng(0))
    for (marker_id, marker), viewpoint in zip(world.markers.items(), viewpoints, strict=True):
        simulator.uavs["position"][0] = viewpoint
        simulator.uavs["yaw"][0] = np.arctan2(-marker.normal[1], -marker.normal[0])
        assert (0, marker_id) in [sighting[:2] for sighting in simulator.sightings()]


@pytest.mark.slow
@pytest.mark.parametrize("idler", IDLERS)
def test_an_idler_stays_under_15(idler):
    """In each family, with the smaller swarms. Idling pays least in the large arenas."""
    runs = [play_idler(idler, CENTRAL.scenario(seed)) for seed in (4, 9, 2, 15)]
    assert idler is not CampOnAPad or all("B4" in [e.code for e in run.events] for run in runs)
    assert np.mean([run.summary.score.total * run.verdict.valid for run in runs]) < 15
