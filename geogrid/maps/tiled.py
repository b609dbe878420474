"""Many cells, as their middles and a few shapes that each stand for those around it."""

from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, floats
from geogrid.grid import Grid, Lattice, bin_points

# The most cells that fit in a page of 5 MB, beside its dots.
_MOST_CELLS = 450_000
# How many cells wide the ground is over which they are taken to have one shape.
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
        density, weight = (
            floats(cells.get(name, np.ones(len(low)))) for name in ("density_km2", "weight")
        )
        for merged in count(2) if len(middle) > _MOST_CELLS else ():
            lattice = Lattice(np.zeros(2), merged * size)
            blocks, totals = Grid.of(middle, lattice, None, density, weight)[0]
            if len(blocks) <= _MOST_CELLS:
                square = lattice.size / 2 * np.array([[[-1, -1], [1, -1], [1, 1], [-1, 1]]])
                values = totals[:, 1] / totals[:, 0], totals[:, 2]
                return cls(lattice.centres(blocks), 0 * blocks[:, 0], square, *values, merged)
        shape = bin_points(middle, np.zeros(2), _BLOCK * size)[1].astype(np.int64)
        if (n_blocks := int(shape.max()) + 1) > 5_000:  # Sparse cells need no more exact shape.
            shape = bin_points(middle, np.zeros(2), _BLOCK * size * n_blocks / 500)[1].astype(
                np.int64
            )
        first = np.unique(shape, return_index=True)[1]
        corners = _corners(polygons[first], float(size.min())) - middle[first, None]
        return cls(middle, shape, corners, density, weight, 1)

    @property
    def height(self) -> float:
        """Of a typical cell, in degrees."""
        return float(np.median(np.ptp(self.shapes[:, :, 1], axis=1)))


def _corners(polygons: Shapes, size: float) -> Floats:
    """Six corners of each: the last repeats where there are fewer."""
    hulls = shapely.simplify(shapely.convex_hull(polygons), size / 20)
    start = np.append(0, np.cumsum(n := shapely.get_num_coordinates(hulls)))[:-1]
    return floats(
        shapely.get_coordinates(hulls)[start[:, None] + np.minimum(np.arange(6), n[:, None] - 1)]
    )
