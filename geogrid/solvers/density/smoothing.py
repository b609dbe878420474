"""Gaussian smoothing on a sparse grid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, kernel
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_CELLS

# A Gaussian with a standard deviation of one cell, in powers of two so that sums are exact.
KERNEL = np.array([1, 4, 6, 4, 1]) / 16
# In cells: how far smoothing carries a point's weight.
REACH = len(KERNEL) // 2
# The free cells on each side of the points, so that smoothing never runs into the next row.
_MARGIN = 4


class Surface(NamedTuple):
    """The density in the cells that some points reach, and each point's ``row`` among them.

    A cell's key is its index from the ``corner``, times the ``strides``. Keys are sorted. There
    are none where the cells would be too many.
    """

    keys: Ints
    density: Floats
    row: Ints
    corner: Ints
    strides: Ints

    def cells(self, rows: Ints | slice = slice(None)) -> Ints:
        """The indices of some cells."""
        spans = np.append(2**62, self.strides[:-1] // self.strides[1:])
        return np.asarray(self.keys[rows, None] // self.strides % spans + self.corner)

    def checked(self) -> "Surface":
        """Refuse a surface that needs too many cells."""
        if not len(self.keys):
            raise InputError(
                f"Smoothing needs over {MAX_CELLS:,} cells.", "Use a larger {cell_size}."
            )
        return self


@kernel
def smooth_points(X: Floats, weight: Floats, size: float) -> Surface:
    """Smooth weighted points in cells of some size.

    Each is first shared among the middles of the cells around it (linear binning), so that it
    hardly matters where the grid's lines fall.
    """
    n, dimensions = X.shape
    corner, strides = _frame(X, size)
    below, own, beyond = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(X.shape)
    keys, density, row = below[:0], weight[:0], np.empty(n, np.int64)
    if strides[0] == 0:
        return Surface(keys, density, row, corner, strides)
    for i in range(n):
        for axis in range(dimensions):
            # In more than three dimensions, the cells around a point would be too many.
            place = X[i, axis] / size - 0.5 if dimensions <= 3 else np.floor(X[i, axis] / size)
            beyond[i, axis] = place - np.floor(place)
            below[i] += (int(np.floor(place)) - corner[axis]) * strides[axis]
            own[i] += (beyond[i, axis] >= 0.5) << axis
    order, offsets = radix_order(below), np.zeros(1 << dimensions, np.int64)
    for side in range(len(offsets)):
        for axis in range(dimensions):
            offsets[side] += (side >> axis & 1) * strides[axis]
        blocks, shares = _shares(below, order, beyond, weight, side)
        keys, density = _added(keys, density, blocks, shares, offsets[side], 1.0)
    for stride in strides:  # The kernel is four means of two neighbours.
        for shift in (stride, -stride, stride, -stride):
            keys, density = _added(keys, density, keys, density, shift, 0.5)
            if len(keys) > MAX_CELLS:
                return Surface(keys[:0], density[:0], row, corner, strides)
    found = np.zeros(len(offsets), np.int64)
    for i in order:
        while keys[found[own[i]]] < below[i] + offsets[own[i]]:
            found[own[i]] += 1
        row[i] = found[own[i]]
    return Surface(keys, density, row, corner, strides)


@kernel
def _frame(X: Floats, size: float) -> tuple[Ints, Ints]:
    """The corner and strides of the cells' keys. The first stride is 0 if they would overflow."""
    corner, strides, n_cells = np.zeros(X.shape[1], np.int64), np.zeros(X.shape[1], np.int64), 1
    for axis in range(X.shape[1] - 1, -1, -1):
        low = high = X[0, axis]
        for i in range(len(X)):
            low, high = min(low, X[i, axis]), max(high, X[i, axis])
        span = (high - low) / size + 2 * _MARGIN + 2
        if span * n_cells > 2.0**62:
            break
        corner[axis], strides[axis] = int(np.floor(low / size)) - _MARGIN, n_cells
        n_cells *= int(span)
    return corner, strides


@kernel
def _shares(
    below: Ints, order: Ints, beyond: Floats, weight: Floats, side: int
) -> tuple[Ints, Floats]:
    """For each distinct key, what its points give to one of the cells around them."""
    keys, shares, n = np.empty(len(order), np.int64), np.zeros(len(order)), 0
    for i in order:
        part = 1.0
        for axis in range(beyond.shape[1]):
            part *= beyond[i, axis] if side >> axis & 1 else 1 - beyond[i, axis]
        if part > 0:
            n += n == 0 or keys[n - 1] != below[i]
            keys[n - 1] = below[i]
            shares[n - 1] += part * weight[i]
    return keys[:n], shares[:n]


@kernel
def _added(
    keys: Ints, values: Floats, other_keys: Ints, others: Floats, shift: int, scale: float
) -> tuple[Ints, Floats]:
    """The scaled sum of two sparse vectors, of which the second is shifted."""
    most, i, j, n = len(keys) + len(others), 0, 0, 0
    merged, total = np.empty(most, np.int64), np.empty(most)
    while i + j < most:
        one = keys[i] if i < len(keys) else 2**62
        other = other_keys[j] + shift if j < len(others) else 2**62
        value = (values[i] if one <= other else 0.0) + (others[j] if other <= one else 0.0)
        merged[n], total[n] = min(one, other), value * scale
        i, j, n = i + (one <= other), j + (other <= one), n + 1
    return merged[:n], total[:n]


@kernel
def adjacent_cells(surface: Surface) -> NDArray[np.int32]:
    """For each cell and side, the row of the cell beside it, or -1."""
    keys = surface.keys
    found = np.full((len(keys), 2 * len(surface.strides)), -1, np.int32)
    for axis, stride in enumerate(surface.strides):
        before = 0
        for cell in range(len(keys)):
            while keys[before] + stride < keys[cell]:
                before += 1
            if keys[before] + stride == keys[cell]:
                found[cell, 2 * axis], found[before, 2 * axis + 1] = before, cell
    return found


@kernel
def radix_order(keys: Ints) -> Ints:
    """The stable order of keys from 0 up. numba's own ``argsort`` takes several times as long."""
    order, spare, rest = np.arange(len(keys)), np.empty(len(keys), np.int64), 0
    for key in keys:
        rest |= key
    shift = 0
    while rest >> shift:
        starts = np.zeros(257, np.int64)
        for key in keys:
            starts[(key >> shift & 255) + 1] += 1
        for digit in range(256):
            starts[digit + 1] += starts[digit]
        for i in order:
            digit = keys[i] >> shift & 255
            spare[starts[digit]] = i
            starts[digit] += 1
        order, spare, shift = spare, order, min(shift + 8, 63)
    return order
