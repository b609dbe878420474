"""Many points as fewer: one from each cell of a grid, with the weight of all in it."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, floats
from geogrid.grid import Grid, Lattice

# Points in one cell of this size count as one location.
EXACT = 2.0**-7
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

    @classmethod
    def joined(cls, parts: list["Thinned"]) -> "Thinned":
        """The points of several chunks, to be thinned again."""
        xy, weight, sizes = zip(*parts)
        return cls(np.vstack(xy), np.concatenate(weight), max(sizes))
