"""Regions by the default NDGC. Each far-apart group has its own projection and its own scale."""

import numpy as np

from geogrid.base import progress
from geogrid.base.units import Length, length_text, metres
from geogrid.cluster.density.peaks import find_clusters
from geogrid.dataset.binning import Binned
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.stops import standing_still
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice
from geogrid.polygons.squares import outlines, rounded, without_pinholes
from geogrid.regions.groups import bin_groups, groups_of, spacing_sizes
from geogrid.regions.projected import ProjectedRegions


def by_ndgc(prepared: PreparedInput, cell_size: Length | None = None) -> list[ProjectedRegions]:
    """Bin, cluster and outline each group."""
    data, size = prepared.data, None if cell_size is None else metres(cell_size, "cell_size")
    if data.schema.about.weighted_by_time:
        data = data.map(standing_still)
    groups = groups_of(prepared, size)
    sizes = [size] * len(groups.projections) if size else spacing_sizes(data, groups)
    grids = bin_groups(data, groups, sizes)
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
    each = zip(grids, map(Lattice.square, sizes), groups.projections)
    return [_regions(grid, lattice, plane) for grid, lattice, plane in each]


def _regions(binned: Binned, lattice: Lattice, projection: Projection) -> ProjectedRegions:
    if not binned.n_weighted:
        return ProjectedRegions.of(
            np.empty(0, object), np.empty((0, 2)), lattice, projection, binned.near
        )
    cells, label, peaks, _ = find_clusters(binned.grid, binned.n_weighted)
    polygons = rounded(without_pinholes(outlines(cells, label, len(peaks))))
    return ProjectedRegions.of(
        polygons, lattice.centres(cells[peaks]), lattice, projection, binned.near
    )
