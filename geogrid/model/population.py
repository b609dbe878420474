"""The people of an input who are inside a boundary: at points, or spread over areas."""

import numpy as np

from geogrid.base.arrays import Floats
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_SPREAD_POINTS
from geogrid.dataset.binning import in_plane, patches_of
from geogrid.dataset.chunks import Dataset
from geogrid.earth.projection import Projection
from geogrid.model.study_area import Boundary
from geogrid.points import Points
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.locations import Locations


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
    return _clipped(patches_of(data.points, projection), boundary)


def discs_inside(centres: Locations, radius: float, boundary: Boundary | None) -> Patches:
    """The parts of discs around some locations that are inside a boundary."""
    require_few_to_spread(len(centres.X))
    return _clipped(Patches.discs(*centres, radius), boundary)


def _clipped(patches: Patches, boundary: Boundary | None) -> Patches:
    if boundary:
        patches, _ = patches.cut(np.array([boundary.shape]))
    require_people(patches.people)
    return patches


def require_people(weight: Floats) -> None:
    """Refuse a study area with nobody in it."""
    if not weight.sum() > 0:
        raise InputError(
            "Nobody is inside the boundary.", "Check the extent and CRS of {boundary}."
        )


def require_few_to_spread(n_locations: float) -> None:
    """Refuse to make discs of more locations than the limit."""
    if n_locations > MAX_SPREAD_POINTS:
        limit = f"takes up to {MAX_SPREAD_POINTS:,} locations. Run without it."
        raise InputError(limit, about="spread")
