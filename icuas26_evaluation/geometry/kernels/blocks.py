"""Sweeps over a whole grid, done once per map."""

from icuas26_evaluation.common.arrays import Bools, Ints
from icuas26_evaluation.geometry.kernels import kernel, subroutine

LONGEST_LEAP = 255


@kernel
def grow_free_cubes(sides: Ints) -> None:
    """Lower each cell to the side of the free cube that extends from it along +x, +y and +z.

    On entry an occupied cell is 0. Free ones, and the last plane on each axis, are `LONGEST_LEAP`.
    """
    for x in range(sides.shape[0] - 2, -1, -1):
        for y in range(sides.shape[1] - 2, -1, -1):
            for z in range(sides.shape[2] - 2, -1, -1):
                side = int(sides[x, y, z])
                for corner in range(1, 8):
                    side = min(
                        side, sides[x + (corner >> 2), y + (corner >> 1 & 1), z + (corner & 1)] + 1
                    )
                sides[x, y, z] = side


@subroutine
def _take(cells: Bools, x: int, y: int, y_end: int, z: int, z_end: int) -> bool:
    """Clear a rectangle of one plane if it is full."""
    for j in range(y, y_end):
        for k in range(z, z_end):
            if not cells[x, j, k]:
                return False
    for j in range(y, y_end):
        for k in range(z, z_end):
            cells[x, j, k] = False
    return True


@kernel
def merge_cells(cells: Bools, boxes: Ints) -> int:
    """Move the occupied cells into disjoint boxes, and count those; -1 if `boxes` is too short."""
    size_x, size_y, size_z = cells.shape
    count = 0
    for x in range(size_x):
        for y in range(size_y):
            for z in range(size_z):
                if not cells[x, y, z]:
                    continue
                if count == len(boxes):
                    return -1
                x_end, y_end, z_end = x + 1, y + 1, z
                while z_end < size_z and _take(cells, x, y, y_end, z_end, z_end + 1):
                    z_end += 1
                while y_end < size_y and _take(cells, x, y_end, y_end + 1, z, z_end):
                    y_end += 1
                while x_end < size_x and _take(cells, x_end, y, y_end, z, z_end):
                    x_end += 1
                for column, value in enumerate((x, y, z, x_end, y_end, z_end)):
                    boxes[count, column] = value
                count += 1
    return count
