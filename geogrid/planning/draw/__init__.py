"""From a solution to polygons. `tiles` follow borders, `discs` ranges, and `ground` labels."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes, sums
from geogrid.base.errors import InputError
from geogrid.model.study_area import TOLERANCE
from geogrid.planning.draw.ground import dissolve_units
from geogrid.planning.draw.tiles import tile
from geogrid.planning.problem import Problem
from geogrid.planning.solution import Solution
from geogrid.polygons.locate import Locator
from geogrid.polygons.patches import Patches
from geogrid.polygons.reproject import project, unproject


class Rows(NamedTuple):
    """Rows of the input, or parts of them: the polygon that each lies in or -1, and its people."""

    row: Ints
    label: Ints
    people: Floats


class Drawn(NamedTuple):
    """Polygons in the plane and in the input's CRS, and the metres by which the two may differ.

    Where people are counted by area, ``pieces`` are their patches, cut so that each lies in one
    polygon, and that polygon. ``rows``, if known, give populations with no error from the overlay.
    """

    projected: Shapes
    polygons: Shapes
    tolerance: float
    pieces: tuple[Patches, Ints] | None = None
    rows: Rows | None = None


def draw(problem: Problem, solution: Solution) -> Drawn:
    """A polygon for each station."""
    progress.report("Drawing")
    demand = problem.demand
    if solution.borders is not None:
        projected = tile(solution, problem.area)
    elif demand.patches is None:
        projected = dissolve_units(demand, solution)
    else:
        return _of_input_polygons(problem, solution)
    area = shapely.area(projected)
    tolerance = max(1e-5 * float(np.sqrt(np.median(area[area > 0]))) if area.any() else 0, 1e-3)
    # Points near an edge must stay on their side of it in the input's CRS. So must vertices, or the
    # sides of a narrow tip could cross.
    vertices = np.unique(shapely.get_coordinates(projected), axis=0)
    locator = Locator.of(projected, 2 * tolerance)
    near = np.vstack([xy[locator.find(*xy.T)[1]] for xy in (demand.positions, vertices)])
    polygons = unproject(projected, problem.projection, problem.data.crs, tolerance, near)
    pieces = demand.patches.cut(projected) if demand.patches and not demand.is_summed else None
    return Drawn(projected, polygons, tolerance, pieces)


def _of_input_polygons(problem: Problem, solution: Solution) -> Drawn:
    """Dissolve the input's own polygons in its own CRS, so that their vertices do not move."""
    demand, label = problem.demand, solution.label
    assert demand.units and demand.patches
    polygons = dissolve_units(demand, solution)
    projected = project(polygons, demand.units.crs, problem.projection, TOLERANCE)
    kept, own = shapely.area(projected).sum(), demand.units.graph.area @ (label >= 0)
    if kept < 0.99 * own:
        raise InputError(
            f"The input's polygons overlap, by {1 - kept / own:.0%} of their area, so they cannot"
            " stay whole. Remove the overlaps, or use a point for each."
        )
    pieces, rows = demand.patches.take(label[demand.patches.row] >= 0), None
    if problem.travel.table:
        unit, weight = demand.units.of_row, problem.data.points.weights
        inside = demand.weight / np.maximum(sums(unit, weight, len(label)), 1e-300)
        rows = Rows(np.arange(len(unit)), np.append(label, -1)[unit], weight * inside[unit])
    return Drawn(projected, polygons, TOLERANCE, (pieces, label[pieces.row]), rows)
