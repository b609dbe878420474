"""Zones as final polygons, with stations, and with figures counted from those polygons."""

import numpy as np
import shapely

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes, centroids, sums
from geogrid.model.service import Drawn
from geogrid.planning.zones.problem import Plan, Zoning, ZoningProblem
from geogrid.planning.zones.tiling import tile
from geogrid.polygons.patches import Patches


def _draw(plan: Plan, problem: ZoningProblem) -> Drawn:
    progress.report("Drawing zones")
    return problem.counter.drawn(tile(plan, problem.area), problem.people.positions)


def count_points(plan: Plan, problem: ZoningProblem) -> Zoning:
    """Draw a plan, and count the input's points in its polygons."""
    return count_drawn(plan, _draw(plan, problem), problem)


def count_drawn(plan: Plan, drawn: Drawn, problem: ZoningProblem) -> Zoning:
    """Count the input's points in some polygons."""
    xy = _centres(*plan.locations, plan.label, drawn.projected, problem)
    return Zoning(plan, *problem.counter.of_points(drawn, *_with_sites(xy, problem)))


def count_by_area(patches: Patches, plan: Plan, problem: ZoningProblem) -> Zoning:
    """Draw a plan, and share out the people of some areas among its polygons."""
    drawn = _draw(plan, problem)
    return count_pieces(*patches.cut(drawn.projected), plan, drawn, problem)


def count_pieces(
    pieces: Patches, label: Ints, plan: Plan, drawn: Drawn, problem: ZoningProblem
) -> Zoning:
    """Count the people of areas that each lie in one zone."""
    xy = _centres(pieces.measures()[:, 1:3], pieces.people, label, drawn.projected, problem)
    if problem.prepared.data.has_areas and problem.request.method != "given":
        xy = _on_inhabited_ground(xy, pieces, label)
    stations = _with_sites(xy, problem)
    return Zoning(plan, *problem.counter.of_areas(drawn, *stations, pieces, label, plan.capacity))


def _centres(
    at: Floats, people: Floats, label: Ints, projected: Shapes, problem: ZoningProblem
) -> Floats:
    """Each zone's centre of population, or the nearest point inside it."""
    k = len(projected)
    load, xy = sums(label, people, k), centroids(label, at, people, k)
    outside = ~shapely.contains_xy(projected, *xy.T) & problem.stations_inside
    for zone in np.flatnonzero((outside | (load == 0)) & ~shapely.is_empty(projected)):
        xy[zone] = _nearest_inside(projected[zone], xy[zone])
    return xy


def _on_inhabited_ground(xy: Floats, pieces: Patches, label: Ints) -> Floats:
    """Move stations that stand where nobody lives, as in a lake, to the nearest who does."""
    is_lost = sums(label, pieces.hold(np.arange(len(label)), xy[label]), len(xy)) == 0
    own = pieces.take(is_lost[label])
    area = own.measures()[:, 0]
    at, _, ring = own.samples(np.inf, np.sqrt(area.sum() / (2000 * max(is_lost.sum(), 1))))
    rows = np.flatnonzero(own.hold(ring, at))
    zone = label[is_lost[label]][ring[rows]]
    order = np.argsort(-np.hypot(*(at[rows] - xy[zone]).T), kind="stable")
    xy[zone[order]] = at[rows[order]]  # The last value assigned is the nearest.
    return xy


def _with_sites(xy: Floats, problem: ZoningProblem) -> tuple[Floats, Floats]:
    """The stations in the plane and in degrees. Sites stay put."""
    n_sites = len(problem.sites.xy)
    xy[:n_sites] = problem.sites.xy
    lonlat = np.column_stack(problem.projection.inverse(xy))
    lonlat[:n_sites] = problem.sites.lonlat
    return xy, lonlat


def _nearest_inside(zone: shapely.Geometry, xy: Floats) -> Floats:
    core = zone.buffer(-1e-3 * np.sqrt(zone.area), quad_segs=1)
    core = zone.point_on_surface() if core.is_empty else core
    return np.asarray(shapely.get_coordinates(shapely.shortest_line(core, shapely.Point(xy)))[0])
