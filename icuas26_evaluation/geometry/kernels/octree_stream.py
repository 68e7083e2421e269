"""A check of an OctoMap file's body, since a damaged one can crash the library."""

from icuas26_evaluation.common.arrays import Ints
from icuas26_evaluation.geometry.kernels import kernel

DEPTH = 16
CUT_SHORT, TOO_DEEP = -1, -2


@kernel
def scan_octree(branches: Ints, solid: Ints, path: Ints, bounds: Ints) -> int:
    """Walk a tree's depth-first records. Returns how many it takes, `CUT_SHORT` or `TOO_DEEP`.

    Bit x + 2y + 4z of a record's `branches` says that this child has a record, and of its `solid`
    that this eighth is occupied. `bounds` grows to hold those, in keys. `path` is scratch: for each
    depth, the branches left and a corner.
    """
    depth = 0
    for record in range(len(branches)):
        size = 1 << (DEPTH - depth)
        path[depth, 0] = branches[record]
        for child in range(8):
            if solid[record] >> child & 1:
                for axis in range(3):
                    low = path[depth, 1 + axis] + (child >> axis & 1) * (size >> 1)
                    bounds[0, axis] = min(bounds[0, axis], low)
                    bounds[1, axis] = max(bounds[1, axis], low + max(size >> 1, 1))
        while path[depth, 0] == 0:
            depth -= 1
            if depth < 0:
                return record + 1
        if depth + 1 == len(path):
            return TOO_DEEP
        child = 0
        while not path[depth, 0] >> child & 1:
            child += 1
        path[depth, 0] ^= 1 << child
        for axis in range(3):
            offset = (child >> axis & 1) << (DEPTH - depth - 1)
            path[depth + 1, 1 + axis] = path[depth, 1 + axis] + offset
        depth += 1
    return CUT_SHORT
