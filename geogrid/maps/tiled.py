"""Many cells in little space: their centres, and a few outlines that nearby cells share."""

from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, floats
from geogrid.grid import Grid, Lattice, bin_points

# The most cells that fit in a page of 5 MB, beside its dots.
_MOST_CELLS = 450_000
# Cells share one outline within blocks this many cells wide.
_BLOCK = 100


class Tiled(NamedTuple):
    """Cells in degrees. Each is a ``shapes`` row of corners around its middle.

    Where they are too many, each stands for a block of ``merged`` by ``merged`` of them.
    """

    middle: Floats
    shape: Ints
    shapes: Floats
    density: Floats
    weight: Floats
    merged: int

    @classmethod
    def of(cls, polygons: Shapes, cells: pd.DataFrame) -> "Tiled":
        """Take squares or hexagons."""
        low, high = np.hsplit(shapely.bounds(polygons), 2)
        middle, size = (low + high) / 2, np.median(high - low, axis=0)
        ones = np.ones(len(middle))
        density, weight = floats(cells.get("density_km2", ones)), floats(cells.get("weight", ones))
        for merged in count(2) if len(middle) > _MOST_CELLS else ():
            lattice = Lattice(np.zeros(2), merged * size)
            blocks, totals = Grid.of(middle, lattice, None, density, weight)[0]
            if len(blocks) <= _MOST_CELLS:
                square = lattice.size / 2 * np.array([[[-1, -1], [1, -1], [1, 1], [-1, 1]]])
                values = totals[:, 1] / totals[:, 0], totals[:, 2]
                return cls(lattice.centres(blocks), 0 * blocks[:, 0], square, *values, merged)
        blocks, shape = bin_points(middle, np.zeros(2), _BLOCK * size)
        if len(blocks) > 5_000:  # Sparse cells can share outlines over larger blocks.
            _, shape = bin_points(middle, np.zeros(2), _BLOCK * size * len(blocks) / 500)
        first = np.unique(shape, return_index=True)[1]
        corners = _corners(polygons[first], float(size.min())) - middle[first, None]
        return cls(middle, shape.astype(np.int64), corners, density, weight, 1)

    @property
    def height(self) -> float:
        """The height of a typical cell, in degrees."""
        return float(np.median(np.ptp(self.shapes[:, :, 1], axis=1)))


def _corners(polygons: Shapes, size: float) -> Floats:
    """Six corners of each polygon. The last repeats where there are fewer."""
    hulls = shapely.simplify(shapely.convex_hull(polygons), size / 20)
    n = shapely.get_num_coordinates(hulls)[:, None]
    rows = np.cumsum(n, axis=0) - n + np.minimum(np.arange(6), n - 1)
    return floats(shapely.get_coordinates(hulls)[rows])
