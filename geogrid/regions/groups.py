"""Far-apart groups of points, each binned in its own projection."""

from functools import partial
from typing import TypeVar

import numpy as np
import shapely

from geogrid.base.arrays import floats, side_by_side
from geogrid.dataset.binning import Binned
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.crs import geocentric, ground_distance, to_lonlat
from geogrid.earth.projection import FAR_APART, Groups
from geogrid.grid import Lattice
from geogrid.points import Points
from geogrid.solvers.density.sample import Sample, finest_sizes, size_for_areas

GPS_RESOLUTION = 25.0
# Groups lie this many cells apart or more, so that the regions of two never meet.
_CELLS_APART = 10
WIDEST_CELL = FAR_APART / _CELLS_APART

Part = TypeVar("Part", Sample, Binned)


def groups_of(prepared: PreparedInput, cell_size: float | None) -> Groups:
    """Split an input where it has wide gaps. Polygons and pixels are one group."""
    gap = 1e8 if prepared.data.has_areas else max(FAR_APART, _CELLS_APART * (cell_size or 0))
    # Each occupied tile counts once, so that neither weights nor repeated rows move the grid.
    return prepared.extent._replace(counts=np.ones(len(prepared.extent.tiles))).groups(gap)


def first_sizes(data: Dataset, groups: Groups) -> list[tuple[float, float]]:
    """For each group, the cell sizes of the first binning and of the finest scale."""
    samples = samples_of(data, groups)
    if data.has_areas:  # They fill every cell, however small.
        sizes = np.clip(list(map(size_for_areas, samples)), GPS_RESOLUTION, WIDEST_CELL)
        return [(size / 2, size) for size in sizes.tolist()]
    pairs = (finest_sizes(sample, GPS_RESOLUTION) for sample in samples)
    return [(min(first, WIDEST_CELL / 2), min(finest, WIDEST_CELL)) for first, finest in pairs]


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
    return data.add_up(partial(_bin, groups, lattices), _merge_each, "Binning")


def _sample(groups: Groups, points: Points) -> list[Sample]:
    points = _weighted(points)
    lonlat, weight = side_by_side(*points.lonlat), points.weight
    return [
        Sample.of(lonlat[rows], None if weight is None else weight[rows])
        for rows in groups.split(*points.lonlat)
    ]


def samples_of(data: Dataset, groups: Groups) -> list[Sample]:
    """A sample of each group's distinct locations, in space."""
    samples = data.reduce(partial(_sample, groups), _merge_each, "Choosing the scale")
    return [one._replace(X=geocentric(floats(one.X[:, 0]), floats(one.X[:, 1]))) for one in samples]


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


def _merge_each(chunks: list[list[Part]]) -> list[Part]:
    return [type(group[0]).merge(list(group)) for group in zip(*chunks)]
