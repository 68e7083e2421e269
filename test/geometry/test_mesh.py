import numpy as np
import pytest
from scipy.optimize import nnls

from icuas26_evaluation.geometry.mesh import Mesh
from support.shapes import mesh_of

CUBE = mesh_of([(0, 0, 0, 1, 1, 1)])


def by_least_squares(start, end, triangle):
    """From the origin to the hull of all differences, by non-negative least squares."""
    differences = np.vstack([triangle - start, triangle - end]).T
    weights, _ = nnls(np.vstack([differences, np.ones(6)]), np.array([0.0, 0, 0, 1]))
    return np.linalg.norm(differences @ weights / weights.sum())


@pytest.mark.parametrize(
    "on_a_lattice", [False, True], ids=["general", "parallel, coplanar and degenerate"]
)
def test_agrees_with_independent_mathematics(on_a_lattice):
    random = np.random.RandomState(1)
    triangles = random.uniform(-4, 4, (40, 1, 3)) + random.normal(0, 0.7, (40, 3, 3))
    starts = random.uniform(-4, 4, (150, 3))
    ends = starts + random.normal(size=(150, 3)) * random.choice([0, 0.3, 3], (150, 1))
    if on_a_lattice:
        triangles, starts, ends = np.rint(triangles), np.rint(starts), np.rint(ends)
    mesh = Mesh(triangles)
    distance, on_path, on_surface = mesh.nearest(starts, ends)
    expected = [
        min(by_least_squares(*ends, triangle) for triangle in triangles)
        for ends in zip(starts, ends, strict=True)
    ]
    assert distance == pytest.approx(expected, abs=1e-7)
    assert np.linalg.norm(on_path - on_surface, axis=1) == pytest.approx(distance, abs=1e-9)
    assert mesh.nearest(on_surface, on_surface).distance.max() < 1e-9
    detour = np.linalg.norm([on_path - starts, ends - on_path], axis=2).sum(axis=0)
    assert detour == pytest.approx(np.linalg.norm(ends - starts, axis=1))


def test_passing_through_is_exactly_zero():
    starts = np.random.RandomState(0).uniform(0.01, 0.99, (500, 3))
    starts[:100] = 0.5
    ends = starts + 3 * np.random.RandomState(1).choice([-1, 1], (500, 3))
    assert not CUBE.nearest(starts, ends).distance.any()


def test_the_tree_loses_no_triangle():
    random = np.random.RandomState(2)
    lopsided = random.normal(size=(300, 3, 3)) + 1.1 ** np.arange(300.0)[:, None, None]
    triangles = np.vstack([lopsided, lopsided[:1].repeat(50, axis=0)])
    corners = triangles[:, 0]
    assert Mesh(triangles).nearest(corners, corners).distance.max() < 1e-6


def test_wild_input():
    points = [(np.nan, 0, 0), (0, np.inf, 0), (1e30, 0, 0)]
    assert CUBE.nearest(points, points).distance == pytest.approx(
        [np.nan, np.nan, 1e30], nan_ok=True
    )
    assert Mesh([]).nearest([(0, 0, 0)], [(1, 1, 1)]).distance == [np.inf]
