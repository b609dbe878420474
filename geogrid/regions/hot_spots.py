"""Hot spots and home ranges: the densest ground, up to an area or a share of the weight."""

import numpy as np
import shapely

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes, floats
from geogrid.base.errors import InputError
from geogrid.base.units import amount_text, length_text, list_text
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.grid import Lattice, connected_cells
from geogrid.options.density import RegionOptions
from geogrid.polygons.squares import outlines, rounded
from geogrid.regions.groups import GPS_RESOLUTION, WIDEST_CELL, bin_groups, groups_of
from geogrid.regions.home_range import calibrate
from geogrid.regions.projected import ProjectedRegions
from geogrid.solvers.density.filling import Quota
from geogrid.solvers.density.mixture import SPAN, Layer, densest_cells, fit_mixture, layers_of
from geogrid.solvers.density.sample import size_for_areas

_FEWEST_EVENTS = 5
# Where the median cell holds more, the weights are totals of areas such as census blocks.
_MOST_AT_AN_ADDRESS = 20


def by_density(prepared: PreparedInput, options: RegionOptions) -> list[ProjectedRegions]:
    """Rank the cells of all groups together, and outline the best patches."""
    data, area = prepared.data, options.area
    groups, samples = groups_of(data, prepared.extent, options.cell_size)
    # Polygons and pixels say nothing of where their people are within them.
    usual_size = min(
        max(size_for_areas(samples[0]) if data.has_areas else 0, GPS_RESOLUTION), WIDEST_CELL
    )
    if (size := options.cell_size or usual_size) < 1:
        raise InputError("must be 1 m or more for hot spots.", about="cell_size")
    if area and area < size**2:
        raise InputError(
            f"The area is less than one cell of {length_text(size)}.",
            "Give a larger {area}, such as 4km2, or a smaller {cell_size}.",
        )
    grids = bin_groups(data, groups, [size] * len(groups.projections))
    progress.report("Finding hot spots")
    layers = layers_of([binned.grid for binned in grids], WIDEST_CELL / size)
    least = floats([options.min_weight, options.min_points or 0])
    if prepared.timing:
        mix, area = calibrate(prepared, groups, size, options)
    else:
        mix, least = _fit_events(data, layers, least, options)
    amount = area / size**2 if area else (options.share or 0) * prepared.total
    found = densest_cells(layers, mix, Quota(amount, bool(area), least))
    lattice, span, regions = Lattice.square(size * found.side), SPAN // found.side, []
    for i, (projection, binned) in enumerate(zip(groups.projections, grids)):
        is_own = (found.cells[:, 0] + span // 2) // span == i
        cells = found.cells[is_own] - [i * span, 0]
        polygons, densest = _patches(cells, found.density[is_own], bool(prepared.timing))
        peaks = lattice.centres(densest)
        regions.append(ProjectedRegions.of(polygons, peaks, lattice, projection, binned.near))
    widths = np.array([0, *(size * layer.side for layer in layers[1:])])
    km2 = sum(shapely.area(own.polygons).sum() for own in regions) / 1e6
    main_widths = [length_text(one) if one else "single addresses" for one in widths[mix >= 0.05]]
    data.summary.say(
        f"The densest {amount_text(km2)} km², in cells of {length_text(size * found.side)},"
        f" ranked mostly at the scale of {list_text(main_widths)}.",
        method="ndgc",
        cell_size=size * found.side,
        bandwidths=widths[mix > 0].tolist(),
        bandwidth_shares=mix[mix > 0].tolist(),
    )
    if not len(found.cells):
        advice = "Give a larger {area}, or a lower {min_points} or {min_weight}."
        data.summary.say("No patch within the limit holds enough.", advice)
    return regions


def _fit_events(
    data: Dataset, layers: list[Layer], least: Floats, options: RegionOptions
) -> tuple[Floats, Floats]:
    """The mixture, and the least weight and rows of a patch. Whole weights count events."""
    weight, rows = layers[0].grid.sums.T
    are_counts = not data.has_areas and not (weight % 1).any()
    n_events = weight if are_counts else rows
    if not (data.has_areas or options.min_weight) and options.min_points is None:
        least = floats([_FEWEST_EVENTS, 0] if are_counts else [0, _FEWEST_EVENTS])
        unit = "in weight" if are_counts and data.schema.weight is not None else "points"
        note = f"A hot spot must hold at least {_FEWEST_EVENTS} {unit}"
        if (n := round(n_events.sum())) < _FEWEST_EVENTS:
            note += f", but the input has only {n}"
        advice = "For single addresses, give {min_points:1}."
        if unit == "in weight":
            advice += " If the weights are scores and not counts, give {min_points:5}."
        data.summary.say(f"{note}.", advice)
    if are_counts and least.max() > 1 and np.median(weight) > _MOST_AT_AN_ADDRESS:
        n_events = np.ones(len(weight))  # A total does not recur, so it is left out whole.
    return fit_mixture(layers, n_events), least


def _patches(cells: Ints, density: Floats, are_round: bool) -> tuple[Shapes, Ints]:
    """The outline and the densest cell of each connected set of cells."""
    label = connected_cells(cells, np.eye(2, dtype=np.int64))
    order = np.argsort(-density, kind="stable")
    peaks = cells[order[np.unique(label[order], return_index=True)[1]]]
    polygons = outlines(cells, label, len(peaks))
    if are_round and len(cells):
        polygons = rounded(polygons)
        # Rounding can add a little area, which is taken off all around.
        excess = np.maximum(shapely.area(polygons) - np.bincount(label), 0)
        polygons = shapely.buffer(polygons, -2 * excess / shapely.length(polygons))
    return polygons, peaks
