"""Regions by the default NDGC: each at its own scale, with or without those that hold them."""

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes, floats
from geogrid.base.summary import Summary
from geogrid.base.units import length_text
from geogrid.dataset.binning import Binned
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice
from geogrid.polygons.squares import outlines, rounded, to_plane, tolerance_for, without_pinholes
from geogrid.regions.groups import (
    WIDEST_CELL,
    bin_groups,
    first_sizes,
    groups_of,
)
from geogrid.regions.nesting import nested
from geogrid.regions.projected import ProjectedRegions, on_earth
from geogrid.solvers.density.descent import Scale, at_one_size, descend
from geogrid.solvers.density.locations import SpacedPoints
from geogrid.solvers.density.scale import effective_points
from geogrid.solvers.density.tree import nest
from geogrid.traces.stops import standing_still


def by_ndgc(
    prepared: PreparedInput, cell_size: float | None = None, levels: bool = False
) -> list[ProjectedRegions]:
    """Bin, cluster and outline each far-apart group."""
    data, size = prepared.data, cell_size
    if data.schema.about.weighted_by_time:
        data = data.map(standing_still)
    groups = groups_of(prepared, size)
    sizes = [(size, size)] * len(groups.projections) if size else first_sizes(data, groups)
    grids = bin_groups(data, groups, [first for first, _ in sizes])
    progress.report("Finding regions")
    found = []
    for binned, (first, finest), plane in zip(grids, sizes, groups.projections):
        count = _effective_counts(binned, bool(data.schema.about.weighted_by_time))
        cells, lattice = binned.grid.cells, Lattice.square(first)
        if not binned.n_weighted:
            scales = []
        elif size:
            scales = [at_one_size(cells, count, lattice)]
        else:
            locations = SpacedPoints.of(binned.grid, count, lattice, finest)[0]
            count, scales = locations.weight, list(descend(locations, finest, WIDEST_CELL, levels))
        found.append(_drawn(scales, count, plane))
    _say_sizes(data.summary, found, [finest for _, finest in sizes], bool(size))
    return found


def _effective_counts(binned: Binned, by_time: bool) -> Floats:
    weight = binned.grid.weight
    if not binned.n_weighted:
        return weight
    # One long silence weighs as much as thousands of fixes, but makes them no less sure.
    n = binned.n_weighted if by_time else effective_points(weight.sum(), binned.squares)
    return floats(weight * (n / weight.sum()))


def _drawn(scales: list[Scale], count: Floats, projection: Projection) -> ProjectedRegions:
    """Outline the clusters of every scale, and make them lie apart or one inside another."""
    which, labels, parent = nest(scales, count)
    polygons, peaks = np.empty(len(which), object), np.empty((len(which), 2))
    sizes = np.empty(len(which))
    for index in np.unique(which):
        scale, rows = scales[index], which == index
        polygons[rows] = to_plane(_outlined(scale, labels[rows]), scale.lattice)
        peaks[rows] = scale.lattice.centres(scale.peaks[labels[rows]])
        sizes[rows] = scale.lattice.size[0]
    tolerance = tolerance_for(Lattice.square(sizes.min(initial=WIDEST_CELL)))
    polygons = on_earth(nested(polygons, sizes, parent, 100 * tolerance), projection)
    return ProjectedRegions(polygons, peaks, projection, tolerance, np.empty((0, 2)), sizes, parent)


def _outlined(scale: Scale, labels: Ints) -> Shapes:
    """The outlines of some clusters, in index space."""
    place = np.full(len(scale.peaks), -1)
    place[labels] = np.arange(len(labels))
    return rounded(without_pinholes(outlines(scale.cells, place[scale.label], len(labels))))


def _say_sizes(
    summary: Summary, found: list[ProjectedRegions], finest: list[float], is_given: bool
) -> None:
    # Each group is known by the size of its finest region.
    least = [float(min(one.cell_sizes, default=size)) for one, size in zip(found, finest)]
    most = max(float(one.cell_sizes.max(initial=min(least))) for one in found)
    sizes = " to ".join(dict.fromkeys(length_text(size) for size in (min(least), most)))
    how = "as given" if is_given else "chosen from the spacing of each region's points"
    note = f"NDGC with cells of {sizes}, {how}."
    if len(found) > 1:
        note += f" {len(found)} far-apart groups each have their own projection."
    projections = [one.projection.crs.srs for one in found]
    summary.say(note, method="ndgc", cell_size=least[0], cell_sizes=least, projections=projections)
