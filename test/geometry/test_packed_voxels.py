import numpy as np
import pytest
from scipy import ndimage

from icuas26_evaluation.geometry.packed_voxels import (
    count_voxels,
    exposed,
    filled_downwards,
    grown,
    pack,
    unpack,
)

CUBE = np.ones((3, 3, 3))
pytestmark = pytest.mark.parametrize("layers", [1, 7, 8, 9, 24])


def scattered(layers, share, seed=0):
    return np.random.RandomState(seed).rand(22, 21, layers) < share


def test_growing_is_dilation(layers):
    voxels = scattered(layers, 0.01)
    packed = pack(voxels)
    assert (unpack(grown(packed, 2), layers) == ndimage.binary_dilation(voxels, CUBE, 2)).all()
    assert count_voxels(packed) == voxels.sum() > 0


def test_the_surface_is_what_erosion_takes(layers):
    voxels = scattered(layers, 0.99)
    on_solid_ground = np.concatenate([np.ones_like(voxels[:, :, :1]), voxels], axis=2)
    inside = ndimage.binary_erosion(on_solid_ground, CUBE)[:, :, 1:]
    assert (unpack(exposed(pack(voxels)), layers) == voxels & ~inside).all()


def test_filling_goes_down_to_the_first_gap(layers):
    within = scattered(layers, 0.8)
    seeds = within & scattered(layers, 0.05, seed=1)
    expected = ndimage.binary_propagation(seeds, np.array([[[1, 1, 0]]]), within)
    assert (unpack(filled_downwards(pack(seeds), pack(within)), layers) == expected).all()
