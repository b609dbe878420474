"""Zones as final polygons, with stations, and with figures counted from those polygons."""

import numpy as np
import shapely

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes, centroids, sums
from geogrid.dataset import tally
from geogrid.dataset.tally import Stations, Tally
from geogrid.earth.crs import geocentric
from geogrid.polygons.edges import add_vertices_near
from geogrid.polygons.locate import Locator
from geogrid.polygons.patches import Patches
from geogrid.polygons.reproject import metres_per_unit, unproject
from geogrid.zones.problem import Plan, Zoning, ZoningProblem
from geogrid.zones.tiling import tile


def _draw(plan: Plan, problem: ZoningProblem) -> tuple[Shapes, Shapes, float]:
    """The zones in the plane and in the input's CRS, and how far their edges may differ."""
    progress.report("Drawing zones")
    projected, crs = tile(plan, problem.area), problem.prepared.data.crs
    tolerance = max(1e-5 * float(np.median(np.sqrt(shapely.area(projected)))), 1e-3)
    # Vertices are treated like points, so that the sides of a narrow tip cannot cross.
    vertices = np.unique(shapely.get_coordinates(projected), axis=0)
    near = np.vstack([problem.people.positions, vertices])
    near = near[Locator.of(projected, 2 * tolerance).find(*near.T)[1]]
    return projected, unproject(projected, problem.projection, crs, tolerance, near), tolerance


def count_points(plan: Plan, problem: ZoningProblem) -> Zoning:
    """Draw a plan, and count the input's points in its polygons."""
    return count_drawn(plan, *_draw(plan, problem), problem)


def count_drawn(
    plan: Plan, projected: Shapes, polygons: Shapes, metres: float, problem: ZoningProblem
) -> Zoning:
    """Count the input's points in polygons whose edges may move by some metres."""
    data = problem.prepared.data
    xy, lonlat = _stations(*plan.locations, plan.label, projected, problem)
    tolerance = 2 * metres / metres_per_unit(data.crs)
    counts = tally.count(data, polygons, _with_range(lonlat, problem), tolerance)
    # Add vertices near all counted points, so that reprojection moves none into another zone.
    polygons = add_vertices_near(polygons, counts.near, tolerance)
    return Zoning(plan, projected, polygons, xy, lonlat, counts)


def count_by_area(patches: Patches, plan: Plan, problem: ZoningProblem) -> Zoning:
    """Draw a plan, and share out the people of some areas among its polygons."""
    projected, polygons, _ = _draw(plan, problem)
    return count_pieces(*patches.cut(projected), plan, projected, polygons, problem)


def count_pieces(
    pieces: Patches,
    label: Ints,
    plan: Plan,
    projected: Shapes,
    polygons: Shapes,
    problem: ZoningProblem,
) -> Zoning:
    """Count the people of areas that each lie in one zone."""
    total, k = pieces.people.sum(), len(projected)
    fine = max((problem.request.range or np.inf) / 20, np.sqrt(pieces.measures()[:, 0].sum() / 2e6))
    at, people, ring = pieces.samples(total / (2000 * k), fine)
    xy, lonlat = _stations(at, people, label[ring], projected, problem)
    stations = _with_range(lonlat, problem)
    counts = Tally.of(label[ring], people, k, *problem.projection.rough_inverse(at), stations)
    # The farthest person of an area stands at one of its corners.
    corner_label = np.repeat(label, np.diff(pieces.starts))
    distance = np.hypot(*(pieces.xy - xy[corner_label]).T)
    farthest = np.zeros(k)
    np.maximum.at(farthest, corner_label, distance)
    far = distance >= 0.9 * farthest[corner_label]
    ends = problem.projection.rough_inverse(pieces.xy[far])
    corners = Tally.of(corner_label[far], np.ones(far.sum()), k, *ends, stations)
    weight = np.append(sums(label, pieces.people, k), max(problem.prepared.total - total, 0))
    # Seven digits hide the noise of the overlay, so that 250 people do not show as 250.0000001,
    # nor as over a capacity of 250.
    digits = 7 - int(np.ceil(np.log10(total / k)))
    most = np.append(plan.capacity, np.inf)
    weight = np.minimum(weight.round(digits), np.where(weight > most * (1 + 1e-6), np.inf, most))
    counts = counts._replace(weight=weight, farthest=corners.farthest)
    return Zoning(plan, projected, polygons, xy, lonlat, counts)


def _with_range(lonlat: Floats, problem: ZoningProblem) -> Stations:
    xyz = geocentric(lonlat[:, 0].copy(), lonlat[:, 1].copy())
    return Stations(xyz, problem.request.range or np.inf, problem.prepared.total)


def _stations(
    at: Floats, people: Floats, label: Ints, projected: Shapes, problem: ZoningProblem
) -> tuple[Floats, Floats]:
    """Sites stay put. A new station is at its zone's centre of population, or just inside."""
    k, n_sites = len(projected), len(problem.sites.xy)
    load = sums(label, people, k)
    xy = centroids(label, at, people, k)
    outside = ~shapely.contains_xy(projected, *xy.T) & problem.stations_inside
    for zone in np.flatnonzero((outside | (load == 0)) & ~shapely.is_empty(projected)):
        xy[zone] = _nearest_inside(projected[zone], xy[zone])
    xy[:n_sites] = problem.sites.xy
    lonlat = np.column_stack(problem.projection.inverse(xy))
    lonlat[:n_sites] = problem.sites.lonlat
    return xy, lonlat


def _nearest_inside(zone: shapely.Geometry, xy: Floats) -> Floats:
    core = zone.buffer(-1e-3 * np.sqrt(zone.area), quad_segs=1)
    core = zone.point_on_surface() if core.is_empty else core
    return np.asarray(shapely.get_coordinates(shapely.shortest_line(core, shapely.Point(xy)))[0])
