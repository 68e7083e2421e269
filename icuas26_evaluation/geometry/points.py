"""Points as the kernels take them."""

from typing import TYPE_CHECKING

import numpy as np

from icuas26_evaluation.common.arrays import Floats

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def as_points(points: "ArrayLike") -> Floats:
    """An (n, 3) array of doubles in C order, as kernels need. It may be the argument itself."""
    array = np.ascontiguousarray(points, np.float64)
    if array.ndim == 2 and array.shape[1] == 3:
        return array
    if array.shape not in {(0,), (3,)}:
        raise ValueError(f"points must have the shape (n, 3), not {array.shape}")
    return array.reshape(-1, 3)


def as_segments(starts: "ArrayLike", ends: "ArrayLike") -> tuple[Floats, Floats]:
    """`as_points` of both, which must be equally long."""
    first, second = as_points(starts), as_points(ends)
    if len(first) != len(second):
        raise ValueError(f"there are {len(first)} starts but {len(second)} ends")
    return first, second
