"""Chunks of an input to one grid in the plane: the step that cells and regions share."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, side_by_side
from geogrid.base.errors import InputError
from geogrid.earth.projection import Projection
from geogrid.grid import Grid, Lattice, round_for_exact_sums
from geogrid.points import Points
from geogrid.polygons.patches import Patches
from geogrid.polygons.squares import near_lines
from geogrid.solvers.balanced.locations import along_curve


class Binned(NamedTuple):
    """A grid of weights and of numbers of points, and the points that lie near its lines."""

    grid: Grid
    near: Floats

    @classmethod
    def of(cls, projection: Projection, lattice: Lattice, points: Points) -> "Binned":
        """Bin a chunk. Polygons and pixels are shared out among the cells by area."""
        if points.areas is not None:
            xy, people, _ = patches_of(points, projection).dice(lattice.size[0])
            grid, _ = Grid.of(xy, lattice, round_for_exact_sums(people, points.weights.sum()), None)
            return cls(grid, xy[:0])
        xy = in_plane(points, projection)
        grid, _ = Grid.of(xy, lattice, points.weight, None)
        return cls(grid, near_lines(xy, lattice))

    @classmethod
    def merge(cls, parts: list["Binned"]) -> "Binned":
        """The grid of several chunks together."""
        grids, near = zip(*parts)
        distinct = np.unique(np.vstack(near), axis=0)
        return cls(Grid.merge(list(grids)), distinct)


def patches_of(points: Points, projection: Projection) -> Patches:
    """The populated areas of some rows, in the order of their positions and not the input's."""
    assert points.areas is not None
    order = along_curve(side_by_side(points.x, points.y), points.weights)
    order = order[points.weights[order] > 0]
    patches = Patches.of(points.areas.take(order, 0), points.weights[order], points.crs, projection)
    return patches._replace(row=order[patches.row])


def in_plane(points: Points, projection: Projection) -> Floats:
    """The positions of some points in metres."""
    if points.crs == projection.crs:
        xy = projection.from_crs(points.x, points.y, points.crs)
    else:
        xy = projection.forward(*points.lonlat)
    if not np.isfinite(xy.sum()):
        lon, lat = (values[~np.isfinite(xy).all(axis=1)][0] for values in points.lonlat)
        raise InputError(
            f"The point at {lat:g}, {lon:g} is beyond the grid's projection.",
            "Leave it out with {bbox}.",
        )
    return xy
