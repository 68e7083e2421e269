import numpy as np
import pytest
from scipy.optimize import linprog

from icuas26_evaluation import VoxelMap
from icuas26_evaluation.geometry.voxelising import voxelise
from support.shapes import mesh_of


def gap(triangle, centre):
    """The least distance along the worst axis, by a linear programme."""
    offsets, ones = (triangle - centre).T, np.ones((3, 1))
    limits = np.block([[offsets, -ones], [-offsets, -ones]])
    return linprog([0, 0, 0, 1], limits, np.zeros(6), [[1, 1, 1, 0]], [1]).fun


@pytest.mark.parametrize("margin", [0, 0.75])
def test_agrees_with_linear_programming(margin):
    for triangle in np.random.RandomState(1).uniform(-1, 6, (4, 3, 3)):
        voxels = voxelise(triangle[None], (0, 0, 0), 1.0, (4, 5, 5), margin)
        beyond = (
            np.array([gap(triangle, np.add(cell, 0.5)) for cell in np.ndindex(voxels.shape)])
            - 0.5
            - margin
        )
        clear = np.abs(beyond) > 0.02
        assert voxels.any()
        assert (voxels.ravel() == (beyond < 0))[clear].all()


def test_a_box_on_the_lattice_takes_no_voxel_outside_it():
    voxels = voxelise(
        mesh_of([(0.2, 0.1, 0.3, 0.7, 0.5, 0.6)]).triangles, (0, 0, 0), 0.1, (9, 9, 9)
    )
    expected = np.zeros((9, 9, 9), dtype=bool)
    expected[2:7, 1:5, 3:6] = True
    expected[3:6, 2:4, 4] = False
    assert (voxels == expected).all()


def test_no_line_passes_through_a_triangle():
    random = np.random.RandomState(0)
    for triangle in random.uniform(0.5, 9.5, (30, 3, 3)):
        voxels = VoxelMap(voxelise(triangle[None], (0, 0, 0), 0.25, (40, 40, 40)), (0, 0, 0), 0.25)
        points, steps = random.dirichlet([2, 2, 2], 200) @ triangle, random.normal(size=(200, 3))
        assert voxels.blocked(points - steps, points + steps).all()
