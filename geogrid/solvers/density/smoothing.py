"""Gaussian smoothing on a sparse grid."""

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, floats, kernel, stable_order
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_CELLS
from geogrid.grid import Grid, Lattice, bin_points

# A Gaussian with a standard deviation of one cell, in powers of two so that sums are exact.
KERNEL = np.array([1, 4, 6, 4, 1]) / 16


def smooth_points(X: Floats, count: Floats) -> tuple[Ints, Floats, Ints]:
    """As `smooth`, for points with coordinates in cells. The rows are those of their own cells.

    Each is first shared among the middles of the cells around it (linear binning), so that it
    hardly matters where the grid's lines fall.
    """
    dimensions = X.shape[1]
    if dimensions > 3:  # The corners would be too many.
        X = np.floor(X) + 0.5
    below, block = bin_points(X, np.full(dimensions, 0.5), np.ones(dimensions))
    shares, own = _corner_shares(floats(X), floats(count), block, len(below))
    used = np.flatnonzero(shares >= 0)
    steps = np.arange(2**dimensions)[:, None] >> np.arange(dimensions) & 1
    corners = below[used >> dimensions] + steps[used & len(steps) - 1]
    grid, cell = Grid.of(floats(corners), Lattice.square(1, dimensions), shares[used])
    cells, density, occupied = smooth(grid.cells, grid.weight)
    row = np.empty(len(shares), np.int64)
    row[used] = occupied[cell]
    return cells, density, row[own]


@kernel
def _corner_shares(
    X: Floats, count: Floats, block: NDArray[np.int32], n: int
) -> tuple[Floats, Ints]:
    """What each corner of each block gets (-1 if no point reaches it), and each point's nearest."""
    corners = 1 << X.shape[1]
    shares, own, parts = np.full(n * corners, -1.0), np.empty(len(X), np.int64), np.empty(corners)
    for i in range(len(X)):
        parts[0], own[i] = 1.0, block[i] * corners
        for axis in range(X.shape[1]):
            beyond = X[i, axis] - 0.5 - np.floor(X[i, axis] - 0.5)
            own[i] += (beyond >= 0.5) << axis
            for corner in range(1 << axis):
                parts[corner + (1 << axis)] = parts[corner] * beyond
                parts[corner] *= 1 - beyond
        for corner in range(corners):
            if parts[corner] > 0:
                place = block[i] * corners + corner
                shares[place] = max(shares[place], 0.0) + parts[corner] * count[i]
    return shares, own


def smooth(cells: Ints, count: Floats) -> tuple[Ints, Floats, Ints]:
    """Blur one axis at a time. Return the cells reached, their density, and the rows of the old."""
    density, occupied = count, np.arange(len(cells))
    for _ in range(cells.shape[1]):
        # The axes rotate before each blur, while the cells are fewer. The last leaves them sorted.
        order = stable_order(cells[:, -1])
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        cells = np.roll(np.take(cells, order, axis=0), 1, axis=1)
        cells, density, moved = _blur_last_axis(np.ascontiguousarray(cells), floats(density[order]))
        if len(cells) == 0:
            raise InputError(
                f"Smoothing needs over {MAX_CELLS:,} cells.", "Use a larger {cell_size}."
            )
        occupied = moved[rank[occupied]]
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
