"""Regions by the default NDGC: at one scale for each far-apart group, or nested at all scales."""

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes
from geogrid.base.errors import InputError
from geogrid.base.units import Length, length_text, metres
from geogrid.cluster.density.peaks import Clusters, find_clusters
from geogrid.cluster.density.pyramid import Pyramid, effective_points
from geogrid.dataset.binning import Binned
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.stops import standing_still
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice
from geogrid.polygons.squares import outlines, rounded, to_plane, tolerance_for, without_pinholes
from geogrid.regions.groups import (
    GPS_RESOLUTION,
    WIDEST_CELL,
    bin_groups,
    groups_of,
    pyramid_sizes,
    spacing_sizes,
)
from geogrid.regions.nesting import nested
from geogrid.regions.projected import ProjectedRegions, on_earth


def by_ndgc(
    prepared: PreparedInput, cell_size: Length | None = None, levels: bool = False
) -> list[ProjectedRegions]:
    """Bin, cluster and outline each far-apart group."""
    data, size = prepared.data, None if cell_size is None else metres(cell_size, "cell_size")
    if size and levels:
        raise InputError(
            "One cell size gives one level.", "Give {levels} or {cell_size}, not both."
        )
    if data.schema.about.weighted_by_time:
        data = data.map(standing_still)
    groups = groups_of(prepared, size)
    if levels:
        sizes, finest = map(list, zip(*pyramid_sizes(data, groups)))
    else:
        sizes = finest = [size] * len(groups.projections) if size else spacing_sizes(data, groups)
    grids = bin_groups(data, groups, sizes)
    how = "as given" if size else "chosen from the spacing of the points"
    note = f"NDGC with cells of {length_text(finest[0])}{' and up' if levels else ''}, {how}."
    if len(sizes) > 1:
        own = "projection" if size else "projection and scale"
        note += f" {len(sizes)} far-apart groups each have their own {own}."
    projections = [projection.crs.srs for projection in groups.projections]
    data.summary.say(
        note, method="ndgc", cell_size=finest[0], cell_sizes=finest, projections=projections
    )
    progress.report("Finding regions")
    found = []
    for binned, lattice, least, plane in zip(
        grids, map(Lattice.square, sizes), finest, groups.projections
    ):
        if not binned.n_weighted:
            none = np.empty((0, 2))
            found.append(ProjectedRegions.of(np.empty(0, object), none, lattice, plane, none))
        elif levels:
            by_time = data.schema.about.weighted_by_time
            found.append(_tree(_pyramid(binned, lattice, least, by_time), plane))
        else:
            clusters = find_clusters(binned.grid, binned.n_weighted)
            polygons, peaks = _outlined(clusters, np.arange(len(clusters.peaks)), lattice)
            found.append(ProjectedRegions.of(polygons, peaks, lattice, plane, binned.near))
    return found


def _pyramid(binned: Binned, lattice: Lattice, finest: float, by_time: bool) -> Pyramid:
    grid, filled = binned.grid, binned.grid.weight > 0
    # One long silence weighs as much as thousands of fixes, but makes them no less sure.
    n = binned.n_weighted if by_time else effective_points(grid.weight.sum(), binned.squares)
    X = lattice.centres(grid.cells[filled])
    return Pyramid.of(X, grid.sums[filled], n, finest, GPS_RESOLUTION, WIDEST_CELL)


def _tree(pyramid: Pyramid, projection: Projection) -> ProjectedRegions:
    nodes, parent = pyramid.tree()
    polygons, peaks = np.empty(len(nodes), object), np.empty((len(nodes), 2))
    sizes = np.empty(len(nodes))
    for index in np.unique(pyramid.scale[nodes]):
        (lattice, clusters, first), rows = pyramid.scales[index], pyramid.scale[nodes] == index
        shapes, peaks[rows] = _outlined(clusters, nodes[rows] - first, lattice)
        polygons[rows], sizes[rows] = to_plane(shapes, lattice), lattice.size[0]
    tolerance = tolerance_for(Lattice.square(sizes.min(initial=WIDEST_CELL)))
    polygons = on_earth(nested(polygons, sizes, parent, 100 * tolerance), projection)
    return ProjectedRegions(polygons, peaks, projection, tolerance, np.empty((0, 2)), sizes, parent)


def _outlined(clusters: Clusters, which: Ints, lattice: Lattice) -> tuple[Shapes, Floats]:
    """The outlines of some clusters in index space, and their peaks in the plane."""
    place = np.full(len(clusters.peaks) + 1, -1)
    place[which] = np.arange(len(which))
    polygons = rounded(
        without_pinholes(outlines(clusters.cells, place[clusters.label], len(which)))
    )
    return polygons, lattice.centres(clusters.cells[clusters.peaks[which]])
