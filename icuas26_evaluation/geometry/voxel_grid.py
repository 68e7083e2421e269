"""The tables that the voxel kernels search, built from an array of occupied voxels."""

import math
from itertools import product

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Ints, Point
from icuas26_evaluation.geometry.kernels.blocks import LONGEST_LEAP, grow_free_cubes
from icuas26_evaluation.geometry.kernels.voxels import Grid

_MOST_BLOCKS = 1 << 18
"""Larger blocks shorten the leaps near obstacles, but more would not fit the processor's cache."""


def build_grid(
    occupied: Bools, packed: Ints, origin: Point, resolution: float, floor_layers: int
) -> Grid:
    """`packed` is `occupied` with eight layers to a byte."""
    masks = [_parents(occupied)]
    while masks[-1].size > 1:
        masks.append(_parents(masks[-1] != 0))
    starts = np.cumsum([0] + [level.size for level in masks])
    levels = [(0, *occupied.shape)] + [
        (start, *level.shape) for start, level in zip(starts, masks, strict=False)
    ]
    bits = max(bits_to_fit(occupied.shape, _MOST_BLOCKS), 1)
    leaps = _leaps(coarsen(packed, range(floor_layers, occupied.shape[2]), bits))
    flat = np.concatenate([level.ravel() for level in masks])
    return Grid(
        flat, np.array(levels, dtype=np.int64), leaps, origin, resolution, bits, floor_layers
    )


def bits_to_fit(shape: tuple[int, ...], most: int) -> int:
    """How often the grid must be halved to have at most this many cells."""
    return next(bits for bits in range(64) if math.prod(-(-side >> bits) for side in shape) <= most)


def coarsen(packed: Ints, layers: range, bits: int) -> Bools:
    """Which cubes of 2**bits voxels a side hold an occupied voxel of these layers."""
    for axis in (0, 1):
        packed = np.bitwise_or.reduceat(
            packed, np.arange(0, packed.shape[axis], 1 << bits), axis=axis
        )
    voxels = np.unpackbits(packed, axis=2)[:, :, layers.start : layers.stop].view(bool)
    blocks = np.zeros((*voxels.shape[:2], -(-len(layers) >> bits)), dtype=bool)
    for offset in range(1 << bits):
        part = voxels[:, :, offset :: 1 << bits]
        blocks[:, :, : part.shape[2]] |= part
    return blocks


def _parents(occupied: Bools) -> Ints:
    masks = np.zeros([(side + 1) // 2 for side in occupied.shape], dtype=np.uint8)
    for bit, (x, y, z) in enumerate(product((0, 1), repeat=3)):
        part = occupied[x::2, y::2, z::2]
        masks[: part.shape[0], : part.shape[1], : part.shape[2]] |= part * np.uint8(1 << bit)
    return masks


def _leaps(blocks: Bools) -> Ints:
    leaps = np.zeros((4, *blocks.shape[:2], blocks.shape[2] + 1), dtype=np.uint8)
    for heading, (x, y) in enumerate(product((1, -1), repeat=2)):
        sides = np.full(np.add(blocks.shape, 1), LONGEST_LEAP, dtype=np.uint8)
        sides[:-1, :-1, :-1][blocks[::x, ::y]] = 0
        grow_free_cubes(sides)
        leaps[heading, ::x, ::y, 1:] = sides[:-1, :-1, :-1]
    return leaps
