"""What a method finds in one projection."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice
from geogrid.polygons.edges import collect_by_label, polygon_parts
from geogrid.polygons.squares import to_plane, tolerance_for


class ProjectedRegions(NamedTuple):
    """Regions in the plane, their peaks, and what reprojection needs to keep counts true.

    ``parent`` is the row of the region that holds each one, which is a later row; or -1.
    """

    polygons: Shapes
    peaks: Floats
    projection: Projection
    tolerance: float
    near: Floats
    cell_sizes: Floats
    parent: Ints

    @classmethod
    def of(
        cls, outlines: Shapes, peaks: Floats, lattice: Lattice, projection: Projection, near: Floats
    ) -> "ProjectedRegions":
        """Scale outlines of cells that have one size."""
        sizes = np.full(len(peaks), np.sqrt(lattice.size.prod()))
        no_parent = np.full(len(peaks), -1)
        polygons = on_earth(to_plane(outlines, lattice), projection)
        return cls(polygons, peaks, projection, tolerance_for(lattice), near, sizes, no_parent)

    @property
    def level(self) -> Ints:
        """How many regions hold each one."""
        level = np.full(len(self.parent) + 1, -1)
        for row in reversed(range(len(self.parent))):
            level[row] = level[self.parent[row]] + 1
        return level[:-1]


def on_earth(polygons: Shapes, projection: Projection) -> Shapes:
    """Polygons that reach the far side of the Earth end there."""
    if np.abs(shapely.get_coordinates(polygons)).max(initial=0) <= 8e6:
        return polygons
    inside = shapely.intersection(polygons, projection.domain())
    return collect_by_label(*polygon_parts(inside), len(polygons))
