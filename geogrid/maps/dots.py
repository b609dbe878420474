"""The input as a faint layer of dots. Where points are many, near ones become one dot."""

from typing import NamedTuple

import numpy as np
from pyproj import CRS

from geogrid.base.arrays import Floats, floats
from geogrid.dataset.inputs import Input, Source
from geogrid.grid import Grid, Lattice
from geogrid.points import Points

MOST_DOTS = 40_000
_FINEST = 2.0**-17


class Dots(NamedTuple):
    """Positions, and how many points each stands for."""

    lonlat: Floats
    n_points: Floats

    @classmethod
    def of(cls, source: Source, crs: CRS) -> "Dots | None":
        """Read points. Those with no CRS that are not degrees share the result's."""
        data = Input.of(source, {}).open(fallback_crs=crs)
        if data.schema.areas is not None and data.schema.areas.ndim == 3:
            return None  # A dot for each pixel would show the raster's grid, and not its people.
        _, grid = data.reduce(_bin, _merge, "Drawing the points")
        return cls(grid.sums[:, 1:] / grid.sums[:, :1], grid.weight)


def _bin(points: Points) -> tuple[float, Grid]:
    lonlat = np.column_stack(points.lonlat)
    # A sample shows which sizes are too fine, at a fraction of the cost.
    sample = lonlat[:: len(lonlat) // (3 * MOST_DOTS) + 1]
    size, _ = _coarsen(_FINEST, Grid.of(sample, Lattice.square(_FINEST), None)[0])
    # Rounded, so that their sums are the same in any order.
    lon, lat = (np.rint(lonlat / _FINEST) * _FINEST).T
    return _coarsen(size, Grid.of(lonlat, Lattice.square(size), None, lon, lat)[0])


def _merge(parts: list[tuple[float, Grid]]) -> tuple[float, Grid]:
    size = max(part[0] for part in parts)
    return _coarsen(size, Grid.merge([_rebin(grid, size / own) for own, grid in parts]))


def _coarsen(size: float, grid: Grid) -> tuple[float, Grid]:
    while len(grid.cells) > MOST_DOTS:
        size, grid = 2 * size, _rebin(grid, 2)
    return size, grid


def _rebin(grid: Grid, factor: float) -> Grid:
    return Grid.of(floats(grid.cells), Lattice.square(factor), *grid.sums.T)[0]
