"""The input as a limited number of weighted positions, each with its spacing."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, centroids, floats, sums
from geogrid.grid import Grid, Lattice, bin_points
from geogrid.solvers.density.scale import neighbour_distances

# With fewer distinct locations, and some rows at each, every one is a place of its own.
_FEW_STACKS, _STACK = 60, 5
# Light cells of a large input are merged until there are about this many positions.
_POSITIONS = 25_000


class SpacedPoints(NamedTuple):
    """Distinct positions, the points that each counts for, and how it lies among the others.

    ``spacing`` is the distance to the second neighbour, and ``width`` that of the ground that the
    position stands for. The mean of ``irregularity`` is 1 for random points, 0 on a lattice and
    4/3 for random points along a curve.
    """

    X: Floats
    weight: Floats
    width: Floats
    spacing: Floats
    irregularity: Floats

    @classmethod
    def of(
        cls, grid: Grid, count: Floats, lattice: Lattice, finest: float
    ) -> tuple["SpacedPoints", Ints]:
        """Measure the occupied cells of a lattice, and give the location of each.

        The grid's last sum is the number of rows, and ``count`` what each cell counts for.
        """
        # From a corner, so that doubling brings all cells together in the end.
        cells, rows = grid.cells - [axis.min() for axis in grid.cells.T], floats(grid.sums[:, -1])
        X, location = lattice.centres(grid.cells), np.arange(len(cells))
        width = np.full(len(cells), lattice.size[0])
        if len(cells) > _POSITIONS and 4 * lattice.size[0] > finest:
            location = _merge_light_cells(cells, count)
            n, mass = location.max() + 1, count + 1e-9  # Cells with no weight need a position too.
            middle = centroids(location, X, mass, n)
            squares = np.einsum("ij,ij->i", *[X - np.take(middle, location, axis=0)] * 2)
            variance = sums(location, mass * squares, n) / sums(location, mass, n) / X.shape[1]
            X, width = middle, np.sqrt(12 * variance + lattice.size[0] ** 2)
            count, rows = sums(location, count, n), sums(location, rows, n)
        weighted = X[count > 0]
        if len(weighted) < 3 or len(weighted) < min(_FEW_STACKS, count.sum() / _STACK + 1):
            return cls(X, count, width, np.zeros(len(X)), np.ones(len(X))), location
        first, second = neighbour_distances(weighted, X)
        # Among random points, the ratio of the two neighbours' volumes is uniform.
        evenness = 2 * (first / second) ** X.shape[1] - 1
        # The number of rows at a position varies however evenly the positions lie.
        evenness /= rows
        return cls(X, count, width, second, 1 - evenness), location

    def take(self, rows: Ints) -> "SpacedPoints":
        """Some of the locations."""
        return SpacedPoints(*(np.take(column, rows, axis=0) for column in self))


def _merge_light_cells(cells: Ints, count: Floats) -> Ints:
    """Number the cells by the widest block around each that is still light."""
    most, steps, n_in_heavy = 3 * count.sum() / _POSITIONS, [], 0
    is_light = count <= most
    # Doubling stops early, so that small clusters on their own keep their place.
    while is_light.sum() > max(_POSITIONS - n_in_heavy, _POSITIONS / 4):
        cells, block = bin_points(floats(cells), *Lattice.square(2, cells.shape[1]))
        count = sums(block.astype(np.int64), count, len(cells))
        n_in_heavy += int((is_light & (count > most)[block]).sum())
        is_light = count <= most
        steps.append((block, is_light))
    location, n = np.arange(len(cells)), len(cells)
    for block, is_light in reversed(steps):
        split = np.flatnonzero(~is_light[block])
        location = location[block]
        location[split], n = n + np.arange(len(split)), n + len(split)
    return np.asarray(np.cumsum(np.bincount(location) > 0)[location] - 1)
