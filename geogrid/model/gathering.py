"""From an input to its demand: distinct locations, areas, whole units, or sums in cells."""

from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from geogrid.base.arrays import (
    Floats,
    Ints,
    Shapes,
    bounds,
    centroids,
    floats,
    sorted_with_rows,
    sums,
    take_rows,
)
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_SPREAD_POINTS
from geogrid.base.threads import batches, in_threads
from geogrid.dataset.binning import in_plane, patches_of
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice, bin_points, link_within
from geogrid.model.demand import Demand
from geogrid.model.sites import SAME_LOCATION
from geogrid.model.sketch import Cuts, Sketch
from geogrid.model.study_area import Boundary, hull_vertices, require_people
from geogrid.model.units import around_locations, of_areas
from geogrid.points import Points
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.density.scale import Sample

# Up to this many distinct locations, a partitioned input is gathered as it is.
GATHERED_LOCATIONS = 1_000_000
# Stretches of the curve. With this many, none holds a whole zone unless its people coincide.
_STRETCHES = 250_000
# The length of a strip in sorting keys. It is large and irregular, so that strips seldom collide.
_STRIP = 0x1E3779B97F4A7C15


def gather(
    prepared: PreparedInput, projection: Projection, boundary: Boundary | None, spread: float | None
) -> Demand:
    """Collect the people of an input who are inside the boundary."""
    data = prepared.data
    if data.has_areas:
        empty = data.points.take(data.points.weights == 0)
        x, y = shapely.get_coordinates(shapely.convex_hull(empty.geometry())).T
        corners = projection.from_crs(x, y, data.crs)
        return _over_areas(areas_inside(data, projection, boundary, spread), boundary, corners)
    if not data.in_memory and (sample := _sample_if_many(prepared, boundary, spread)) is not None:
        return _in_cells(data, projection, boundary, sample)
    step = partial(_locations, projection, None if spread else boundary)
    found, hull = data.reduce(step, _merge_locations, "Projecting")
    if spread:
        return _over_areas(discs_inside(found, spread, boundary), boundary, hull)
    require_people(found.weight)
    whole = _merge_within_a_centimetre(found)
    return Demand(whole.X, whole.weight[:, None], hull=hull, positions=found.X)


def in_units(
    demand: Demand, data: Dataset, projection: Projection, boundary: Boundary | None, areas: Shapes
) -> Demand:
    """The same people in whole units. Only the input's own polygons can cross an area's border."""
    if demand.is_summed:
        raise InputError(
            f"With Dask, connected zones take up to {GATHERED_LOCATIONS:,} locations.",
            "Sum them up with {grid_cells} first, or use the default method.",
        )
    if data.has_areas:
        units, patches = of_areas(data.points, projection, boundary and boundary.shape, areas)
    else:
        units, patches = around_locations(demand.locations(), areas, projection), None
    xy, weights, members = units.graph.X, units.graph.weight[:, None], np.arange(len(units.row))
    return replace(demand, xy=xy, weights=weights, patches=patches, units=units, members=members)


def points_inside(
    projection: Projection, boundary: Boundary | None, points: Points
) -> tuple[Floats, Floats]:
    """The positions in the plane, and the weights, of a chunk's rows inside a boundary."""
    xy = in_plane(points, projection)
    if boundary is None:
        return xy, points.weights
    inside = boundary.holds(points)
    return xy[inside], points.weights[inside]


def areas_inside(
    data: Dataset, projection: Projection, boundary: Boundary | None, spread: float | None
) -> Patches:
    """The parts of an input's polygons or pixels that are inside a boundary."""
    if spread:
        raise InputError("is for points, and these people have areas.", about="spread")
    return _clip(patches_of(data.points, projection), boundary)


def discs_inside(centres: Locations, radius: float, boundary: Boundary | None) -> Patches:
    """The parts of discs around some locations that are inside a boundary."""
    require_few_to_spread(len(centres.X))
    return _clip(Patches.discs(centres.X, centres.weight, radius), boundary)


def _clip(patches: Patches, boundary: Boundary | None) -> Patches:
    if boundary:
        patches, _ = patches.cut(np.array([boundary.shape]))
    require_people(patches.people)
    return patches


def require_few_to_spread(n_locations: float) -> None:
    """Refuse to make discs of more locations than the limit."""
    if n_locations > MAX_SPREAD_POINTS:
        limit = f"takes up to {MAX_SPREAD_POINTS:,} locations. Run without it."
        raise InputError(limit, about="spread")


def _over_areas(patches: Patches, boundary: Boundary | None, also_in_hull: Floats) -> Demand:
    hull = also_in_hull if boundary else np.vstack([hull_vertices(patches.xy), also_in_hull])
    return Demand(patches=patches, hull=hull)


def _locations(
    projection: Projection, boundary: Boundary | None, points: Points
) -> tuple[Locations, Floats]:
    xy, weight = points_inside(projection, boundary, points)
    return Locations.distinct(xy, weight), hull_vertices(xy)


def _merge_locations(parts: list[tuple[Locations, Floats]]) -> tuple[Locations, Floats]:
    locations, hulls = zip(*parts)
    merged = Locations.distinct(*map(np.concatenate, zip(*locations)))
    return merged, hull_vertices(np.vstack(hulls))


def _merge_within_a_centimetre(found: Locations) -> Locations:
    rows = _may_have_neighbours(found.X, SAME_LOCATION)
    near = found.take(rows)
    # Half-centimetre cells first, or nearly identical points could make billions of pairs.
    cells, cell = bin_points(near.X, *Lattice.square(SAME_LOCATION / 2))
    first = np.sort(np.unique(cell, return_index=True)[1])
    group = np.empty(len(cells), np.int64)
    group[cell[first]] = link_within(near.X[first], SAME_LOCATION * 0.999)
    group, n = group[cell], int(group.max()) + 1
    if n == len(rows):
        return found
    leaders = rows[np.unique(group, return_index=True)[1]]
    kept = np.ones(len(found.X), bool)
    kept[rows], kept[leaders] = False, True
    left = np.flatnonzero(kept)
    X, weight = (take_rows(column, left) for column in found)
    at = np.searchsorted(left, leaders)
    X[at], weight[at] = centroids(group, *near, n), sums(group, near.weight, n)
    return Locations(X, weight)


def _may_have_neighbours(X: Floats, distance: float) -> Ints:
    """All rows that have another within a distance, and a few more. Sorting beats a tree here.

    Two such points share a strip of twice that height, in one of two staggered sets of strips.
    """
    corner, bits = bounds(X)[0], len(X).bit_length()

    def in_strips(shift: int) -> Ints:
        keys = np.empty(len(X), np.int64)
        for rows in batches(len(X), 30_000):
            column, row = ((X[rows] - corner) / distance).astype(np.int64).T
            # Strips are laid end to end and wrapped around, to leave room for the row.
            keys[rows] = ((row + shift >> 1) * _STRIP + column) & (1 << 63 - bits) - 1
        packed = sorted_with_rows(keys)
        close = np.flatnonzero(np.diff(packed) < 2 << bits)
        return np.asarray(packed[np.concatenate([close, close + 1, [0, -1]])] & (1 << bits) - 1)

    return np.unique(np.concatenate(in_threads(in_strips, (0, 1))))


def _sample_if_many(
    prepared: PreparedInput, boundary: Boundary | None, spread: float | None
) -> Floats | None:
    """Positions to cut the curve at, if there are too many distinct ones to gather."""
    if (n_rows := prepared.extent.counts.sum()) <= GATHERED_LOCATIONS:
        return None
    share, merge = _STRETCHES / n_rows, partial(Sample.merge, size=2 * _STRETCHES)
    step = partial(_sample, None if spread else boundary)
    sample = prepared.data.reduce(partial(step, share), merge, "Sampling").X
    # The count is an estimate, so it must be over the limit by four standard errors.
    if (len(sample) - 4 * np.sqrt(len(sample))) / share <= GATHERED_LOCATIONS:
        return None
    require_few_to_spread(len(sample) / share if spread else 0)
    if len(sample) < 0.8 * _STRETCHES:  # Many rows are outside, or share a location.
        share *= _STRETCHES / len(sample)
        sample = prepared.data.reduce(partial(step, share), merge, "Sampling").X
    return floats(sample)


def _sample(boundary: Boundary | None, share: float, points: Points) -> Sample:
    lonlat = np.column_stack(points.lonlat)
    return Sample.below(lonlat[boundary.holds(points)] if boundary else lonlat, share)


def _in_cells(
    data: Dataset, projection: Projection, boundary: Boundary | None, sample: Floats
) -> Demand:
    step = partial(_sketch, projection, boundary, Cuts.of(projection.forward(*sample.T)))
    sketch = data.reduce(step, Sketch.merge, "Binning")
    require_people(sketch.sums[:, 0])
    cells, boxes = sketch.cells()
    data.summary.say(f"The points are summed up in {len(cells.X):,} cells.")
    return Demand(cells.X, cells.weight[:, None], boxes, is_summed=True, hull=sketch.hull)


def _sketch(
    projection: Projection, boundary: Boundary | None, cuts: Cuts, points: Points
) -> Sketch:
    return Sketch.of(*points_inside(projection, boundary, points), cuts)
