"""Areas that follow no line or circle: whole units, dissolved by their labels."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, rows_by_label
from geogrid.grid import kd_tree
from geogrid.model.demand import Demand
from geogrid.planning.solution import Solution
from geogrid.polygons.locate import first_holder
from geogrid.polygons.mosaic import faces_between, joined

# The least margin of an area around its people: in metres, and as a share of their extent.
_LEAST_MARGIN, _MARGIN = 10.0, 0.05


def dissolve_units(demand: Demand, solution: Solution) -> Shapes:
    """The union of each station's units, in the units' CRS."""
    assert demand.units
    if (solution.label < 0).all():
        return np.full(len(solution.load), shapely.MultiPolygon(), object)
    return demand.units.mosaic.dissolve(solution.label, len(solution.load))


def with_empty_units(demand: Demand, label: Ints) -> Ints:
    """Labels for all units from those of the inhabited: an empty one takes that of the nearest."""

    is_inhabited, found = demand.weight > 0, np.empty(len(demand.xy), np.int64)
    found[is_inhabited] = label
    _, nearest = kd_tree(demand.xy[is_inhabited]).query(demand.xy[~is_inhabited])
    found[~is_inhabited] = label[nearest]
    return found


def near_their_people(areas: Shapes, xy: Floats, label: Ints) -> Shapes:
    """Cut areas back to the hull of their own points, with a margin of the points' usual spacing.

    The ground nearest to a point may stretch far into land whose costs nobody knows.
    """

    if not len(used := np.flatnonzero(~shapely.is_empty(areas))):
        return areas
    spacing = float(np.median(kd_tree(xy).query(xy, 2)[0][:, 1])) if len(xy) > 1 else 0.0
    hulls = np.full(len(areas), None, object)
    for j, rows in enumerate(rows_by_label(label, len(areas))):
        if len(rows):
            margin = max(spacing, _MARGIN * np.ptp(xy[rows], axis=0).max(), _LEAST_MARGIN)
            hulls[j] = shapely.multipoints(xy[rows]).convex_hull.buffer(margin, quad_segs=4)
    # All are cut at once, so that neighbours keep the same vertices along their border.
    around = shapely.buffer(areas[used], 1, quad_segs=1)
    rims = shapely.intersection(shapely.boundary(hulls[used]), around)
    lines = np.append(shapely.boundary(areas[used]), rims[~shapely.is_empty(rims)])
    faces, inner = faces_between(lines)
    owner = first_holder(areas, inner)
    is_near = (owner >= 0) & shapely.contains_xy(hulls[owner], *inner.T)
    return joined(faces, np.where(is_near, owner, -1), len(areas))
