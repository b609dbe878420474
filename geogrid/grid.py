"""The sparse grid behind every method. Memory follows the occupied cells, never the extent."""

from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from geogrid.base.arrays import Floats, Ints, floats, inner_kernel, kernel, stable_order, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_CELLS
from geogrid.base.threads import in_threads, row_ranges

_MIX = np.uint64(0x9E3779B97F4A7C15)


class Lattice(NamedTuple):
    """Where cells begin and how large they are, for each axis."""

    origin: Floats
    size: Floats

    @classmethod
    def square(cls, size: float, dimensions: int = 2) -> "Lattice":
        """Square cells that start at the origin."""
        return cls(np.zeros(dimensions), np.full(dimensions, float(size)))

    @classmethod
    def dividing(cls, low: Floats, high: Floats, divisions: int | Ints) -> "Lattice":
        """Equal parts of each axis from its minimum to its maximum, both of which lie inside."""
        span = high - low
        # An axis along which the points do not spread takes the width of the widest.
        flat = span <= 1e-9 * span.max()
        span = np.where(flat, span.max() or 1.0, span)
        size = span / divisions
        size += (np.abs(low) + np.abs(high) + span) * 1e-15 / divisions
        return cls(np.where(flat, low - size / 2, low), size)

    def centres(self, index: Ints) -> Floats:
        """The middle of some cells."""
        return self.origin + (index + 0.5) * self.size


class Grid(NamedTuple):
    """The occupied cells, in the order of their indices, and what each holds.

    ``sums`` has a column for each quantity, the weight first. Grids of chunks add up.
    """

    cells: Ints
    sums: Floats

    @classmethod
    def of(
        cls, X: Floats, lattice: Lattice, *values: Floats | None
    ) -> tuple["Grid", NDArray[np.int32]]:
        """Bin points and add up each of the values (None counts them). Give each one's cell too."""
        cells, cell = bin_points(X, *lattice)
        return cls.summing(cells, cell, *values), cell

    @classmethod
    def summing(cls, cells: Ints, cell: NDArray[np.int32], *values: Floats | None) -> "Grid":
        """Add up values of points that are already binned."""
        return cls(cells, np.column_stack([sums(cell, own, len(cells)) for own in values]))

    @classmethod
    def merge(cls, parts: list["Grid"]) -> "Grid":
        """The grid of several chunks together."""
        if len(parts) == 1:
            return parts[0]
        cells, held = map(np.concatenate, zip(*parts))
        return cls.of(floats(cells), Lattice.square(1, cells.shape[1]), *held.T)[0]

    @property
    def weight(self) -> Floats:
        """The first sum of each cell."""
        return floats(self.sums[:, 0])


def round_for_exact_sums(values: Floats, total: float) -> Floats:
    """Round values to the finest step at which sums up to ``total`` are exact in any order."""
    if total <= 0:
        return values
    # The irregular factor keeps the step stable at round totals, such as shares that sum to 1.
    step = 2.0 ** (np.frexp(total * 1.37)[1] - 53)
    return np.asarray(np.rint(values / step) * step)


def bin_points(X: Floats, origin: Floats, size: Floats) -> tuple[Ints, NDArray[np.int32]]:
    """Return the (m, d) indices of the occupied cells, sorted, and each point's row among them."""
    # As tuples, the number of axes is known when the kernel is compiled.
    X, lattice = floats(X), (tuple(map(float, origin)), tuple(map(float, size)))
    cell, ranges = np.empty(len(X), np.int32), row_ranges(len(X))
    found = in_threads(lambda rows: _checked(*_bin(X[rows], *lattice, cell[rows])), ranges)
    cells = np.concatenate(found)
    order = _sort_order(cells)
    cells, rank = np.take(cells, order, axis=0), np.empty(len(order), np.int32)
    if len(found) == 1:
        rank[order] = np.arange(len(order))
    else:  # Several threads may have found one cell.
        is_new = np.append(True, np.diff(cells, axis=0).any(axis=1))
        cells, rank[order] = cells[is_new], np.cumsum(is_new) - 1
    ranks = np.split(rank, np.cumsum([len(own) for own in found[:-1]], dtype=int))
    in_threads(lambda i: _renumber(cell[ranges[i]], ranks[i]), range(len(found)))
    return _checked(cells, True), cell


def _checked(cells: Ints, is_whole: bool) -> Ints:
    if not is_whole or len(cells) > MAX_CELLS:
        raise InputError(
            f"The points need more than {MAX_CELLS:,} cells, or cells too small for their "
            "coordinates.",
            "Use a larger {cell_size}.",
        )
    return cells


def _sort_order(cells: Ints) -> Ints:
    """Sort rows as one number each where they fit in one, which is ten times faster."""
    key, capacity = np.zeros(len(cells), np.int64), 2**62
    for index in np.ascontiguousarray(cells.T) if len(cells) else ():
        span = int(np.ptp(index)) + 1
        if not (capacity := capacity // span):
            return np.lexsort(cells.T[::-1])
        key = key * span + (index - index.min())
    return stable_order(key)


def neighbours(cells: Ints, steps: Ints) -> NDArray[np.int32]:
    """For each cell and step, the row of the cell that lies that step away; -1 if it is empty."""
    return _neighbours(np.ascontiguousarray(cells), np.ascontiguousarray(steps))


def steps_within(radius: float, dimensions: int) -> Ints:
    """All steps to other cells whose centres are nearer than ``radius`` cells."""
    most = int(radius)
    steps = np.indices((2 * most + 1,) * dimensions).reshape(dimensions, -1).T - most
    length = np.sqrt((steps**2).sum(axis=1))
    return np.asarray(steps[(length > 0) & (length < radius)])


def connected_cells(cells: Ints, steps: Ints) -> Ints:
    """Number the groups of cells that some steps, taken either way, connect."""
    beside = neighbours(cells, steps)
    cell, step = np.nonzero(beside >= 0)
    return components(len(cells), cell, beside[cell, step])


def kd_tree(X: Floats, **options: bool) -> Any:
    """scipy's index of nearest neighbours. It is slow to import, and not every job needs it."""
    return scipy.spatial.KDTree(X, **options)


def link_within(X: Floats, distance: float) -> Ints:
    """Number the groups of points that steps of at most ``distance`` connect."""

    pairs = kd_tree(X, balanced_tree=False).query_pairs(distance, output_type="ndarray")
    return components(len(X), pairs[:, 0], pairs[:, 1])


def components(n: int, a: ArrayLike, b: ArrayLike) -> Ints:
    """Number the connected parts of a graph, in the order of their first nodes."""
    parent, part = np.arange(n), np.empty(n, np.int64)
    _components(np.array(a, np.int64), np.array(b, np.int64), parent, part)
    return part


@inner_kernel
def find_root(parent: Ints, node: int) -> int:
    """Follow a disjoint-set forest to a node's root, and compress the path."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _components(a: Ints, b: Ints, parent: Ints, part: Ints) -> None:
    for edge in range(len(a)):
        one, other = find_root(parent, a[edge]), find_root(parent, b[edge])
        parent[max(one, other)] = min(one, other)
    count = 0
    for node in range(len(part)):
        root = find_root(parent, node)
        part[node] = count if root == node else part[root]
        count += root == node


def _bin(
    X: Floats, origin: tuple[float, ...], size: tuple[float, ...], cell: NDArray[np.int32]
) -> tuple[Ints, bool]:
    d = len(origin)
    cells = np.empty((1024, d), np.int64)
    done = found = 0
    while True:
        table = np.full(4 * len(cells), -1, np.int32)
        done, found = _bin_until_full(X, origin, size, table, cells, cell, done, found)
        if done == len(X) or found < len(cells) or found > MAX_CELLS:
            return cells[:found], done == len(X)
        cells, smaller = np.empty((4 * found, d), np.int64), cells
        cells[:found] = smaller


@kernel
def _bin_until_full(
    X: Floats,
    origin: tuple[float, ...],
    size: tuple[float, ...],
    table: NDArray[np.int32],
    cells: Ints,
    cell: NDArray[np.int32],
    done: int,
    found: int,
) -> tuple[int, int]:
    """Hash the cells found so far, and go on. Return the number of points done, and of cells."""
    last = len(table) - 1
    for row in range(found):
        code = np.uint64(0)
        for axis in range(len(origin)):
            code = _hash_step(code, cells[row, axis])
        slot = np.int64(code >> np.uint64(32)) & last
        while table[slot] >= 0:
            slot = (slot + 1) & last
        table[slot] = row
    for i in range(done, len(X)):
        if found == len(cells):
            return i, found
        code = np.uint64(0)
        for axis in range(len(origin)):
            index = np.floor((X[i, axis] - origin[axis]) / size[axis])
            if not abs(index) < 2.0**52:
                return i, found
            cells[found, axis] = np.int64(index)
            code = _hash_step(code, np.int64(index))
        slot = np.int64(code >> np.uint64(32)) & last
        while table[slot] >= 0:
            same = True
            for axis in range(len(origin)):
                same &= cells[table[slot], axis] == cells[found, axis]
            if same:
                break
            slot = (slot + 1) & last
        if table[slot] < 0:
            table[slot] = found
            found += 1
        cell[i] = table[slot]
    return len(X), found


@inner_kernel
def _hash_step(code: np.uint64, index: np.int64) -> np.uint64:
    return ((code ^ (code >> np.uint64(29))) + np.uint64(index)) * _MIX


@kernel
def _neighbours(cells: Ints, steps: Ints) -> NDArray[np.int32]:
    n, d = cells.shape
    found = np.full((n, len(steps)), -1, np.int32)
    # Shifted cells stay sorted, so one sweep finds them all.
    for s in range(len(steps)):
        row = other = 0
        while row < n and other < n:
            ahead = 0
            for axis in range(d):
                ahead = cells[other, axis] - cells[row, axis] - steps[s, axis]
                if ahead:
                    break
            if ahead == 0:
                found[row, s] = other
            other += ahead <= 0
            row += ahead >= 0
    return found


@kernel
def _renumber(cell: NDArray[np.int32], rank: NDArray[np.int32]) -> None:
    for i in range(len(cell)):
        cell[i] = rank[cell[i]]
