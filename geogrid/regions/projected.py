"""What a method finds in one projection."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Shapes
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice
from geogrid.polygons.edges import collect_by_label, polygon_parts
from geogrid.polygons.squares import to_plane, tolerance_for


class ProjectedRegions(NamedTuple):
    """Regions in the plane, their peaks, and what reprojection needs to keep counts true."""

    polygons: Shapes
    peaks: Floats
    projection: Projection
    tolerance: float
    near: Floats
    cell_size: float

    @classmethod
    def of(
        cls, outlines: Shapes, peaks: Floats, lattice: Lattice, projection: Projection, near: Floats
    ) -> "ProjectedRegions":
        """Scale outlines of cells. Those that reach the far side of the Earth end there."""
        polygons = to_plane(outlines, lattice)
        if np.abs(shapely.get_coordinates(polygons)).max(initial=0) > 8e6:
            inside = shapely.intersection(polygons, projection.domain())
            polygons = collect_by_label(*polygon_parts(inside), len(polygons))
        return cls(
            polygons,
            peaks,
            projection,
            tolerance_for(lattice),
            near,
            float(np.sqrt(lattice.size.prod())),
        )
