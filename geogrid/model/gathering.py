"""From an input to its demand: distinct locations, areas, whole units, or sums in cells."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from geogrid.base.arrays import (
    Floats,
    Shapes,
    floats,
)
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_SPREAD_POINTS
from geogrid.dataset.binning import in_plane, patches_of
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.model.demand import Demand
from geogrid.model.sketch import Cuts, Sketch
from geogrid.model.study_area import Boundary, hull_vertices, require_people
from geogrid.model.thinning import merge_within_a_centimetre
from geogrid.model.units import around_locations, of_areas
from geogrid.points import Points
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.density.sample import Sample

# The positions in the plane, and the weights, of a chunk's people in the study area.
Inside = Callable[[Points], tuple[Floats, Floats]]

# Up to this many distinct locations, a partitioned input is gathered as it is.
GATHERED_LOCATIONS = 1_000_000
# Stretches of the curve. With this many, none holds a whole zone unless its people coincide.
_STRETCHES = 250_000


def gather(prepared: PreparedInput, boundary: Boundary | None, spread: float | None) -> Demand:
    """Collect the people of an input who are inside the boundary."""
    data, projection = prepared.data, prepared.projection
    if data.has_areas:
        empty = data.points.take(data.points.weights == 0)
        x, y = shapely.get_coordinates(shapely.convex_hull(empty.geometry())).T
        corners = projection.from_crs(x, y, data.crs)
        return _over_areas(areas_inside(prepared, boundary, spread), boundary, corners)
    if not data.in_memory and (sample := _sample_if_many(prepared, boundary, spread)) is not None:
        return _in_cells(prepared, boundary, sample)
    step = partial(_locations, partial(points_inside, projection, None if spread else boundary))
    found, hull = data.reduce(step, _merge_locations, "Projecting")
    if spread:
        return _over_areas(discs_inside(found, spread, boundary), boundary, hull)
    require_people(found.weight)
    whole = merge_within_a_centimetre(found)
    return Demand(whole.X, whole.weight[:, None], hull=hull, positions=found.X)


def in_units(
    demand: Demand, prepared: PreparedInput, boundary: Boundary | None, areas: Shapes
) -> Demand:
    """The same people in whole units. Only the input's own polygons can cross an area's border."""
    if demand.is_summed:
        raise InputError(
            f"With Dask, connected zones take up to {GATHERED_LOCATIONS:,} locations.",
            "Sum them up with {grid_cells} first, or use the default method.",
        )
    data, projection = prepared.data, prepared.projection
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


def areas_inside(prepared: PreparedInput, edge: Boundary | None, spread: float | None) -> Patches:
    """The parts of an input's polygons or pixels that are inside a boundary."""
    if spread:
        raise InputError("is for points, and these people have areas.", about="spread")
    return _clip(patches_of(prepared.data.points, prepared.projection), edge)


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


def _locations(inside: Inside, points: Points) -> tuple[Locations, Floats]:
    xy, weight = inside(points)
    return Locations.distinct(xy, weight), hull_vertices(xy)


def _merge_locations(parts: list[tuple[Locations, Floats]]) -> tuple[Locations, Floats]:
    locations, hulls = zip(*parts)
    merged = Locations.distinct(*map(np.concatenate, zip(*locations)))
    return merged, hull_vertices(np.vstack(hulls))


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


def _in_cells(prepared: PreparedInput, boundary: Boundary | None, sample: Floats) -> Demand:
    data, projection = prepared.data, prepared.projection
    inside = partial(points_inside, projection, boundary)
    cuts = Cuts.of(projection.forward(*sample.T))
    sketch = data.reduce(partial(_sketch, inside, cuts), Sketch.merge, "Binning")
    require_people(sketch.sums[:, 0])
    cells, boxes = sketch.cells()
    data.summary.say(f"The points are summed up in {len(cells.X):,} cells.")
    return Demand(cells.X, cells.weight[:, None], boxes, is_summed=True, hull=sketch.hull)


def _sketch(inside: Inside, cuts: Cuts, points: Points) -> Sketch:
    return Sketch.of(*inside(points), cuts)
