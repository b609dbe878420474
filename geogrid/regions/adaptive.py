"""Regions by the default NDGC. Each far-apart group has its own projection and its own scale."""

from functools import partial
from typing import TypeVar

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import floats
from geogrid.base.units import Length, length_text, metres
from geogrid.cluster.density.peaks import find_clusters
from geogrid.cluster.density.scale import Sample, choose_cell_size
from geogrid.dataset.binning import Binned
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.crs import geocentric
from geogrid.earth.projection import FAR_APART, Groups, Projection
from geogrid.grid import Lattice
from geogrid.points import Points
from geogrid.polygons.squares import outlines, without_pinholes
from geogrid.regions.projected import ProjectedRegions

GPS_RESOLUTION = 25.0
# Groups lie this many cells apart or more, so that the regions of two never meet.
_CELLS_APART = 10

Part = TypeVar("Part", Sample, Binned)


def by_ndgc(prepared: PreparedInput, cell_size: Length | None = None) -> list[ProjectedRegions]:
    """Bin, cluster and outline each group."""
    data, size = prepared.data, None if cell_size is None else metres(cell_size, "cell_size")
    gap = 1e8 if data.has_areas else max(FAR_APART, _CELLS_APART * (size or 0))
    groups = prepared.extent.groups(gap)
    if size is None:
        samples = data.reduce(partial(_sample, groups), _merge_each, "Choosing the scale")
        sizes = [_size_for(sample) for sample in samples]
    else:
        sizes = [size] * len(groups.projections)
    lattices = [Lattice.square(side) for side in sizes]
    grids = data.reduce(partial(_bin, groups, lattices), _merge_each, "Binning")
    how = "as given" if size else "chosen from the spacing of the points"
    note = f"NDGC with cells of {length_text(sizes[0])}, {how}."
    if len(sizes) > 1:
        own = "projection" if size else "projection and scale"
        note += f" {len(sizes)} far-apart groups each have their own {own}."
    projections = [projection.crs.srs for projection in groups.projections]
    data.summary.say(
        note, method="ndgc", cell_size=sizes[0], cell_sizes=sizes, projections=projections
    )
    progress.report("Finding regions")
    each = zip(grids, lattices, groups.projections)
    return [_regions(grid, lattice, plane) for grid, lattice, plane in each if grid.n_weighted]


def _sample(groups: Groups, points: Points) -> list[Sample]:
    lonlat, counts = np.column_stack(points.lonlat), points.weights > 0
    every = bool(counts.all())
    return [
        Sample.of(lonlat[rows] if every else lonlat[rows][counts[rows]])
        for rows in groups.split(*points.lonlat)
    ]


def _size_for(sample: Sample) -> float:
    xyz = geocentric(floats(sample.X[:, 0]), floats(sample.X[:, 1]))
    size = choose_cell_size(sample._replace(X=xyz), 2)
    return float(np.clip(size, GPS_RESOLUTION, FAR_APART / _CELLS_APART))


def _bin(groups: Groups, lattices: list[Lattice], points: Points) -> list[Binned]:
    members = groups.split(*points.lonlat)
    return [
        Binned.of(projection, lattice, points if isinstance(rows, slice) else points.take(rows))
        for projection, lattice, rows in zip(groups.projections, lattices, members)
    ]


def _merge_each(chunks: list[list[Part]]) -> list[Part]:
    return [type(group[0]).merge(list(group)) for group in zip(*chunks)]


def _regions(binned: Binned, lattice: Lattice, projection: Projection) -> ProjectedRegions:
    cells, label, peaks, _ = find_clusters(binned.grid, binned.n_weighted)
    polygons = without_pinholes(outlines(cells, label, len(peaks)))
    return ProjectedRegions.of(
        polygons, lattice.centres(cells[peaks]), lattice, projection, binned.near
    )
