"""Far-apart groups of points, each binned in its own projection."""

from functools import partial
from typing import TypeVar

import numpy as np
import shapely

from geogrid.base.arrays import floats, side_by_side
from geogrid.dataset.binning import Binned
from geogrid.dataset.chunks import Dataset
from geogrid.earth.crs import geocentric, ground_distance, to_lonlat
from geogrid.earth.projection import FAR_APART, Extent, Groups
from geogrid.grid import Grid, Lattice
from geogrid.points import Points
from geogrid.solvers.density.sample import Sample

GPS_RESOLUTION = 25.0
# Groups lie this many cells apart or more, so that the regions of two never meet.
_CELLS_APART = 10
WIDEST_CELL = FAR_APART / _CELLS_APART

Part = TypeVar("Part", Sample, Binned, Grid)


def groups_of(
    data: Dataset, extent: Extent, cell_size: float | None
) -> tuple[Groups, list[Sample]]:
    """Split an input where it has wide gaps, and sample each group's distinct locations, in space.

    Polygons and pixels are one group.
    """
    groups = extent.groups(
        1e8 if data.has_areas else max(FAR_APART, _CELLS_APART * (cell_size or 0))
    )
    samples = data.reduce(partial(_sample, groups), merge_each, "Choosing the scale")
    # Each location counts once, so that neither weights nor repeated rows move the grid.
    projections = [
        Extent.of(*one.X.T).centred() if len(one.X) else projection
        for one, projection in zip(samples, groups.projections)
    ]
    in_space = [one._replace(X=geocentric(*map(floats, one.X.T))) for one in samples]
    return groups._replace(projections=projections), in_space


def width_of_areas(points: Points) -> float:
    """The median width in metres of the polygons or pixels that have weight."""
    points = _weighted(points)
    assert points.areas is not None
    is_pixel = points.areas.ndim > 1
    boxes = shapely.bounds(points.take(slice(1000 if is_pixel else None)).geometry()).T
    corners = (geocentric(*to_lonlat(x, y, points.crs)) for x, y in (boxes[:2], boxes[2:]))
    return float(f"{np.median(ground_distance(*corners)) / np.sqrt(2):.2g}")


def bin_groups(data: Dataset, groups: Groups, sizes: list[float]) -> list[Binned]:
    """Bin the rows of each group that have weight."""
    lattices = [Lattice.square(size) for size in sizes]
    return data.add_up(partial(_bin, groups, lattices), merge_each, "Binning")


def _sample(groups: Groups, points: Points) -> list[Sample]:
    points = _weighted(points)
    lonlat, weight = side_by_side(*points.lonlat), points.weight
    return [
        Sample.of(lonlat[rows], None if weight is None else weight[rows])
        for rows in groups.split(*points.lonlat)
    ]


def _bin(groups: Groups, lattices: list[Lattice], points: Points) -> list[Binned]:
    points = _weighted(points)
    members = groups.split(*points.lonlat)
    return [
        Binned.of(projection, lattice, points if isinstance(rows, slice) else points.take(rows))
        for projection, lattice, rows in zip(groups.projections, lattices, members)
    ]


def _weighted(points: Points) -> Points:
    is_whole = points.weight is None or points.weight.all()
    return points if is_whole else points.take(points.weights > 0)


def merge_each(chunks: list[list[Part]]) -> list[Part]:
    """Merge what several chunks give for each group."""
    return [type(group[0]).merge(list(group)) for group in zip(*chunks)]
