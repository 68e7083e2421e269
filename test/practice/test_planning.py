"""The planning helpers and the Fiedler gradient, against brute force."""

from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.practice import DistanceField, Roadmap, SwarmEnv
from icuas26_evaluation.practice.algorithms.fiedler.gradient import connectivity_gradient
from icuas26_evaluation.practice.planning.roadmap import WALL_MARGIN
from icuas26_evaluation.world.model import Rectangle

SIDE, CELLS = 0.2, 30
ORIGIN = np.array([-3.0, -3.0, 0.0])


def scattered(seed, count=8):
    """Single voxels at any height, and one too low and one too high to be a wall."""
    random = np.random.default_rng(seed)
    occupied = np.zeros((CELLS, CELLS, 25), bool)
    cells = random.integers((0, 0, 2), (CELLS, CELLS, 20), (count, 3))
    occupied[tuple(cells.T)] = occupied[10, 10, 0] = occupied[20, 20, 24] = True
    return VoxelMap(occupied, ORIGIN, SIDE), cells[:, :2] * SIDE + ORIGIN[:2]


def distances(points, corners):
    """In the plane, from points of any shape to the nearest square with such a low corner."""
    offsets = points[..., None, :2] - corners
    return np.linalg.norm(offsets - offsets.clip(0, SIDE), axis=-1).min(axis=-1)


def margins(starts, ends, corners, samples):
    return distances(np.linspace(starts, ends, samples), corners).min(axis=0)


@pytest.fixture(scope="module")
def briefing():
    env = SwarmEnv("empty")
    env.reset(seed=0)
    env.discard()
    return replace(env.briefing, base=Rectangle(-2.5, -2.5, -2, -2), bounds=Rectangle(-3, -3, 3, 3))


@pytest.mark.parametrize("seed", range(5))
def test_distances_and_margins_are_those_of_brute_force(seed):
    voxels, corners = scattered(seed)
    field = DistanceField(voxels)
    starts, ends = np.random.default_rng(seed).uniform(-4, 4, (2, 60, 3))
    nearest, walls = field.nearest(starts)
    assert nearest == pytest.approx(distances(starts, corners))
    assert np.hypot(*(walls - starts)[:, :2].T) == pytest.approx(nearest)

    sight = field.sight(starts, ends)
    assert sight.margins == pytest.approx(margins(starts, ends, corners, 1500), abs=0.004)
    assert 0 < (sight.margins == 0).sum() < len(starts)
    closest = starts + sight.shares[:, None] * (ends - starts)
    assert np.hypot(*(closest - sight.walls)[:, :2].T) == pytest.approx(sight.margins, abs=1e-9)
    assert distances(sight.walls, corners) == pytest.approx(0, abs=1e-9)
    assert field.sight(starts, ends, 0.5).margins == pytest.approx(sight.margins.clip(max=0.5))


def test_open_space_has_no_wall_and_a_point_that_is_nowhere_no_distance():
    field = DistanceField(VoxelMap.open_space())
    assert field.nearest((0, 0, 1))[0] == field.sight((0, 0, 1), (5, 0, 1)).margins == np.inf
    assert np.isnan(field.sight((np.nan, 0, 1), (5, 0, 1)).margins)


@pytest.mark.parametrize("seed", range(3))
def test_a_path_is_the_shortest_that_keeps_clear_of_walls(briefing, seed):
    voxels, corners = scattered(seed, count=5)
    roadmap = Roadmap(replace(briefing, map=voxels))
    nodes, graph = roadmap.nodes, nx.Graph()
    pairs = np.array(list(combinations(range(len(nodes)), 2)))
    lengths = np.linalg.norm(nodes[pairs[:, 0]] - nodes[pairs[:, 1]], axis=1)
    pairs, lengths = (array[lengths < 1.9 * roadmap.spacing] for array in (pairs, lengths))
    clear = margins(*nodes[pairs.T], corners, 50) >= WALL_MARGIN
    graph.add_weighted_edges_from(zip(*pairs[clear].T, lengths[clear], strict=True))
    for start, goal in np.random.default_rng(seed).integers(len(nodes), size=(10, 2)):
        path = roadmap.path(nodes[start], nodes[goal])
        assert path[[0, -1]] == pytest.approx(nodes[[start, goal]])
        assert (margins(path[:-1], path[1:], corners, 50) >= WALL_MARGIN).all()
        length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
        assert length == pytest.approx(nx.dijkstra_path_length(graph, start, goal))


@pytest.mark.parametrize(("door_cells", "is_open"), [(7, True), (4, False)])
def test_a_path_takes_a_door_only_if_it_is_wide_enough(briefing, door_cells, is_open):
    occupied = np.zeros((CELLS, CELLS, 10), bool)
    occupied[15] = True
    occupied[15, 20 : 20 + door_cells] = False
    roadmap = Roadmap(replace(briefing, map=VoxelMap(occupied, ORIGIN, SIDE)))
    path = roadmap.path((-2, -2, 1), (2, -2, 1))
    assert (path[-1, 0] > 0, path[:, 1].max() > 1) == (is_open, is_open)


@pytest.mark.parametrize("goal", [(np.nan, 0, 1), (1, 2), [(0, 0, 1)] * 2])
def test_a_path_needs_two_points(briefing, goal):
    with pytest.raises(ValueError, match="three finite numbers"):
        Roadmap(briefing).path((0, 0, 1), goal)


@pytest.mark.parametrize("seed", range(5))
def test_the_gradient_of_the_algebraic_connectivity_is_its_slope(seed):
    field = DistanceField(scattered(seed, count=4)[0])
    points = np.random.default_rng(seed).uniform((-3, -3, 1), (3, 3, 2), (7, 3))

    def log_value(shift):
        return np.log(connectivity_gradient(points + shift, field, 5.0, 0.8)[0])

    shifts = 1e-6 * np.eye(points.size).reshape(-1, *points.shape)
    slopes = [(log_value(shift) - log_value(-shift)) / 2e-6 for shift in shifts]
    gradient = connectivity_gradient(points, field, 5.0, 0.8)[1]
    assert gradient.ravel() == pytest.approx(slopes, abs=1e-4)


def test_the_algebraic_connectivity_of_a_pair_is_twice_their_weight_and_zero_out_of_range():
    field, pair = DistanceField(VoxelMap.open_space()), np.array([(0, 0, 1), (2.5, 0, 1)])
    assert connectivity_gradient(pair, field, 5.0, 0.8)[0] == pytest.approx(1.0)
    value, gradient = connectivity_gradient(pair, field, 2.0, 0.8)
    assert (value, gradient.any()) == (0, False)
