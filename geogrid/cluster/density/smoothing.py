"""Gaussian smoothing on a sparse grid."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, floats, kernel
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_CELLS

# A Gaussian with a standard deviation of one cell, in powers of two so that sums are exact.
KERNEL = np.array([1, 4, 6, 4, 1]) / 16


def smooth(cells: Ints, count: Floats) -> tuple[Ints, Floats, Ints]:
    """Blur one axis at a time. Return the cells reached, their density, and the rows of the old."""
    density, occupied = count, np.arange(len(cells))
    for _ in range(cells.shape[1]):
        cells, density, moved = _blur_last_axis(np.ascontiguousarray(cells), floats(density))
        if len(cells) == 0:
            raise InputError(
                f"Smoothing needs over {MAX_CELLS:,} cells.", "Use a larger {cell_size}."
            )
        order = np.argsort(cells[:, -1], kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        cells, density, occupied = (
            np.roll(cells[order], 1, axis=1),
            density[order],
            rank[moved[occupied]],
        )
    return cells, density, occupied


@kernel
def _blur_last_axis(cells: Ints, values: Floats) -> tuple[Ints, Floats, Ints]:
    n, last = len(cells), cells.shape[1] - 1
    radius = len(KERNEL) // 2
    moved = np.empty(n, np.int64)
    for i in range(n):
        gap = cells[i, last] - cells[i - 1, last]
        for axis in range(last):
            if cells[i, axis] != cells[i - 1, axis]:
                gap = len(KERNEL)
        moved[i] = moved[i - 1] + min(gap, len(KERNEL)) if i else radius
    size = moved[-1] + radius + 1
    if size > MAX_CELLS:
        return cells[:0], values[:0], moved
    reached, blurred = np.empty((size, last + 1), np.int64), np.zeros(size)
    for i in range(n):
        for step in range(-radius, radius + 1):
            for axis in range(last):
                reached[moved[i] + step, axis] = cells[i, axis]
            reached[moved[i] + step, last] = cells[i, last] + step
            blurred[moved[i] + step] += values[i] * KERNEL[radius + step]
    return reached, blurred, moved
