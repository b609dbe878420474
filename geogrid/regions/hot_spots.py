"""Hot spots: the densest ground, up to an area or a share of the weight."""

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints
from geogrid.base.errors import InputError
from geogrid.base.units import amount_text, length_text, list_text
from geogrid.dataset.binning import Binned
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.grid import Grid, Lattice, connected_cells
from geogrid.options.density import RegionOptions
from geogrid.polygons.squares import outlines
from geogrid.regions.groups import GPS_RESOLUTION, WIDEST_CELL, bin_groups, first_sizes, groups_of
from geogrid.regions.projected import ProjectedRegions
from geogrid.solvers.density.mixture import SPAN, densest_cells


def by_density(prepared: PreparedInput, options: RegionOptions) -> list[ProjectedRegions]:
    """Rank the cells of all groups together, and outline the best."""
    cell_size, area, share = options.cell_size, options.area, options.share
    data, groups = prepared.data, groups_of(prepared, cell_size)
    # Polygons and pixels say nothing of where their people are within them.
    size = cell_size or (first_sizes(data, groups)[0][1] if data.has_areas else GPS_RESOLUTION)
    if size < 1:
        raise InputError("must be 1 m or more for hot spots.", about="cell_size")
    if share is not None:
        amount = share * prepared.total
    elif (amount := (area or 0) / size**2) < 1:
        raise InputError(
            f"The area is less than one cell of {length_text(size)}.",
            "Give a larger {area}, such as 4km2, or a smaller {cell_size}.",
        )
    grids = bin_groups(data, groups, [size] * len(groups.projections))
    progress.report("Finding hot spots")
    n_widths = int(np.log2(max(WIDEST_CELL / size, 1))) + 1
    # The fixes of one stay share a cell, which does not show that the next stay will.
    repeats = not data.schema.about.weighted_by_time
    found = densest_cells(
        _side_by_side(grids), n_widths, amount, by_area=share is None, repeats=repeats
    )
    side, span = size * found.side, SPAN // found.side
    widths = np.append(0, size * 2.0 ** np.arange(n_widths))
    main_widths = list_text(map(length_text, widths[found.mix >= 0.05]))
    data.summary.say(
        f"The densest {amount_text(len(found.cells) * side**2 / 1e6)} km², in cells of"
        f" {length_text(side)}, smoothed mostly over {main_widths}.",
        method="ndgc",
        cell_size=side,
        bandwidths=widths[found.mix > 0].tolist(),
        bandwidth_shares=found.mix[found.mix > 0].tolist(),
    )
    group = (found.cells[:, 0] + span // 2) // span
    return [
        _regions(found.cells[group == i] - [i * span, 0], found.density[group == i], side, *own)
        for i, own in enumerate(zip(groups.projections, grids))
        if i in group
    ]


def _side_by_side(grids: list[Binned]) -> Grid:
    """The grids of all groups as one, too far apart for any smoothing to join them."""
    cells = [binned.grid.cells + np.array([i * SPAN, 0]) for i, binned in enumerate(grids)]
    return Grid(np.vstack(cells), np.vstack([binned.grid.sums for binned in grids]))


def _regions(
    cells: Ints, density: Floats, side: float, projection: Projection, binned: Binned
) -> ProjectedRegions:
    """A region for each connected set of cells."""
    label, lattice = connected_cells(cells, np.eye(2, dtype=np.int64)), Lattice.square(side)
    order = np.argsort(-density, kind="stable")
    peaks = lattice.centres(cells[order[np.unique(label[order], return_index=True)[1]]])
    polygons = outlines(cells, label, len(peaks))
    return ProjectedRegions.of(polygons, peaks, lattice, projection, binned.near)
