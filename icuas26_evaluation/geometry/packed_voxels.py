"""Voxels with eight layers to a byte, so that `&`, `|` and `~` take an eighth of the time."""

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Ints


def pack(voxels: Bools) -> Ints:
    """The last axis is height. The lowest layer of a byte is its highest bit."""
    packed: Ints = np.packbits(voxels, axis=-1)
    return packed


def unpack(packed: Ints, layers: int) -> Bools:
    """The inverse of `pack`."""
    voxels: Bools = np.unpackbits(packed, axis=-1, count=layers).view(bool)
    return voxels


def count_voxels(packed: Ints) -> int:
    """How many are set."""
    return np.count_nonzero(np.unpackbits(packed[packed != 0]))


def grown(packed: Ints, steps: int = 1) -> Ints:
    """The voxels and all that touch them, also by a corner, `steps` times over."""
    for _ in range(steps):
        taller = packed | packed >> 1 | packed << 1
        taller[:, :, 1:] |= packed[:, :, :-1] << 7
        taller[:, :, :-1] |= packed[:, :, 1:] >> 7
        packed = taller
        for turned in (packed, packed.swapaxes(0, 1)):
            turned[1:] |= turned[:-1]
            turned[:-1] |= turned[1:]
    return packed


def spread(seeds: Ints, within: Ints, steps: int) -> Ints:
    """The seeds, grown step by step without leaving `within`."""
    for _ in range(steps):
        seeds = grown(seeds) & within
    return seeds


def exposed(packed: Ints) -> Ints:
    """The voxels that touch free space, which surrounds the array except from below."""
    free = ~np.pad(packed, ((1, 1), (1, 1), (0, 1)))
    surface: Ints = packed & grown(free)[1:-1, 1:-1, :-1]
    return surface


def filled_downwards(seeds: Ints, within: Ints) -> Ints:
    """The seeds, and the unbroken run of `within` below each."""
    columns, layers = seeds.any(axis=2), 8 * seeds.shape[2]
    filled, allowed = unpack(seeds[columns], layers), unpack(within[columns], layers)
    for layer in reversed(range(layers - 1)):
        filled[:, layer] |= filled[:, layer + 1] & allowed[:, layer]
    result = np.zeros_like(seeds)
    result[columns] = pack(filled)
    return result
