"""Many points as fewer: those within a centimetre as one, or one for each cell of a grid."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import (
    Floats,
    Ints,
    bounds,
    centroids,
    floats,
    sorted_with_rows,
    sums,
    take_rows,
)
from geogrid.base.threads import batches, in_threads
from geogrid.grid import Grid, Lattice, bin_points, link_within
from geogrid.solvers.balanced.locations import Locations

# In metres. Points in one cell of the first size, or nearer than the second, are one location.
EXACT = 2.0**-7
SAME_LOCATION = 0.01
# The length of a strip in sorting keys. It is large and irregular, so that strips seldom collide.
_STRIP = 0x1E3779B97F4A7C15
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)


class Thinned(NamedTuple):
    """Points of the input, and the size of the cells that they stand for."""

    xy: Floats
    weight: Floats
    size: float = EXACT

    def on(self, size: float) -> "Thinned":
        """Keep each cell's point with the least hash, so that chunks agree in any order."""
        grid, cell = Grid.of(self.xy, Lattice.square(size), self.weight)
        bits = floats(self.xy).view(np.uint64)
        code = (bits[:, 0] * _MIX[0] ^ bits[:, 1]) * _MIX[1]
        least = np.full(len(grid.cells), 2**64 - 1, np.uint64)
        np.minimum.at(least, cell, code)
        kept = np.flatnonzero(code == least[cell])
        xy = np.empty((len(least), 2))
        xy[cell[kept]] = self.xy[kept]
        return Thinned(xy, grid.weight, size)

    def at_most(self, n: int, finest: float, coarsest: float = np.inf) -> "Thinned":
        """The distinct points if they are n or fewer; or else cells, doubled from the finest."""
        thinned = self.on(self.size)
        while len(thinned.xy) > n and 2 * thinned.size <= coarsest:
            thinned = thinned.on(max(2 * thinned.size, 2.0 ** np.floor(np.log2(finest))))
        return thinned


def merge_within_a_centimetre(found: Locations) -> Locations:
    """Replace each group of nearly identical locations by its centroid."""
    rows = _may_have_neighbours(found.X, SAME_LOCATION)
    near = found.take(rows)
    # Half-centimetre cells first, or nearly identical points could make billions of pairs.
    cells, cell = bin_points(near.X, *Lattice.square(SAME_LOCATION / 2))
    first = np.sort(np.unique(cell, return_index=True)[1])
    group = np.empty(len(cells), np.int64)
    group[cell[first]] = link_within(near.X[first], SAME_LOCATION * 0.999)
    group, n = group[cell], int(group.max()) + 1
    if n == len(rows):
        return found
    leaders = rows[np.unique(group, return_index=True)[1]]
    kept = np.ones(len(found.X), bool)
    kept[rows], kept[leaders] = False, True
    left = np.flatnonzero(kept)
    X, weight = (take_rows(column, left) for column in found)
    at = np.searchsorted(left, leaders)
    X[at], weight[at] = centroids(group, *near, n), sums(group, near.weight, n)
    return Locations(X, weight)


def _may_have_neighbours(X: Floats, distance: float) -> Ints:
    """All rows that have another within a distance, and a few more. Sorting beats a tree here.

    Two such points share a strip of twice that height, in one of two staggered sets of strips.
    """
    corner, bits = bounds(X)[0], len(X).bit_length()

    def in_strips(shift: int) -> Ints:
        keys = np.empty(len(X), np.int64)
        for rows in batches(len(X), 30_000):
            column, row = ((X[rows] - corner) / distance).astype(np.int64).T
            # Strips are laid end to end and wrapped around, to leave room for the row.
            keys[rows] = ((row + shift >> 1) * _STRIP + column) & (1 << 63 - bits) - 1
        packed = sorted_with_rows(keys)
        close = np.flatnonzero(np.diff(packed) < 2 << bits)
        return np.asarray(packed[np.concatenate([close, close + 1, [0, -1]])] & (1 << bits) - 1)

    return np.unique(np.concatenate(in_threads(in_strips, (0, 1))))
