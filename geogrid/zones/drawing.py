"""Zones as final polygons, with stations, and with figures counted from those polygons."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes, centroids, sums
from geogrid.dataset import tally
from geogrid.dataset.inputs import PreparedInput
from geogrid.dataset.tally import Stations, Tally
from geogrid.earth.crs import geocentric
from geogrid.earth.projection import Projection
from geogrid.polygons.edges import add_vertices_near
from geogrid.polygons.locate import Locator
from geogrid.polygons.patches import Patches
from geogrid.polygons.reproject import metres_per_unit, unproject
from geogrid.zones.people import People
from geogrid.zones.plan import Plan
from geogrid.zones.sites import Sites
from geogrid.zones.tiling import tile


class ZoningProblem(NamedTuple):
    """What stays the same from one plan to the next."""

    prepared: PreparedInput
    projection: Projection
    people: People
    sites: Sites
    area: shapely.Geometry
    range: float
    stations_inside: bool


class Zoning(NamedTuple):
    """Zones in the plane and in the input's CRS, their stations likewise, and what they hold."""

    projected: Shapes
    polygons: Shapes
    xy: Floats
    lonlat: Floats
    counts: Tally


def draw_and_count(plan: Plan, problem: ZoningProblem) -> Zoning:
    """Draw a plan's zones, place their stations, and count the people."""
    progress.report("Drawing zones")
    prepared, projection, people = problem.prepared, problem.projection, problem.people
    crs, projected = prepared.data.head.crs, tile(plan, problem.area)
    tolerance = max(1e-5 * float(np.median(np.sqrt(shapely.area(projected)))), 1e-3)
    # Vertices are pinned like points, so that the sides of a narrow tip cannot cross.
    near = np.vstack([people.positions, np.unique(shapely.get_coordinates(projected), axis=0)])
    near = near[Locator.of(projected, 2 * tolerance).find(*near.T)[1]]
    polygons = unproject(projected, projection, crs, tolerance, near)
    if people.whole is None:
        assert people.patches is not None
        return Zoning(projected, polygons, *_by_area(people.patches, projected, problem))
    xy, lonlat = _stations(*plan.locations, plan.label, projected, problem)
    reach = 2 * tolerance / metres_per_unit(crs)
    counts = tally.count(prepared.data, polygons, _ranged(lonlat, problem), reach)
    # Points that had no say in the plan are pinned too, for the day the result is reprojected.
    return Zoning(projected, add_vertices_near(polygons, counts.near, reach), xy, lonlat, counts)


def _by_area(
    patches: Patches, projected: Shapes, problem: ZoningProblem
) -> tuple[Floats, Floats, Tally]:
    pieces, label = patches.cut(projected)
    total, k = pieces.people.sum(), len(projected)
    fine = max(problem.range / 20, np.sqrt(pieces.measures()[:, 0].sum() / 2e6))
    at, people, ring = pieces.samples(total / (2000 * k), fine)
    xy, lonlat = _stations(at, people, label[ring], projected, problem)
    stations = _ranged(lonlat, problem)
    counts = Tally.of(label[ring], people, k, *problem.projection.rough_inverse(at), stations)
    # The farthest person of an area stands at one of its corners.
    corner_label = np.repeat(label, np.diff(pieces.starts))
    reach = np.hypot(*(pieces.xy - xy[corner_label]).T)
    farthest = np.zeros(k)
    np.maximum.at(farthest, corner_label, reach)
    far = reach >= 0.9 * farthest[corner_label]
    corners = Tally.of(
        corner_label[far],
        np.ones(far.sum()),
        k,
        *problem.projection.rough_inverse(pieces.xy[far]),
        stations,
    )
    weight = np.append(sums(label, pieces.people, k), max(problem.prepared.total - total, 0))
    # Seven digits hide the noise of the overlay, so that 250 people do not show as 250.0000001.
    digits = 7 - int(np.ceil(np.log10(total / k)))
    return xy, lonlat, counts._replace(weight=weight.round(digits), farthest=corners.farthest)


def _ranged(lonlat: Floats, problem: ZoningProblem) -> Stations:
    return Stations(
        geocentric(lonlat[:, 0].copy(), lonlat[:, 1].copy()), problem.range, problem.prepared.total
    )


def _stations(
    at: Floats, people: Floats, label: Ints, projected: Shapes, problem: ZoningProblem
) -> tuple[Floats, Floats]:
    """Sites stay put. A new station is at its zone's centre of population, or just inside."""
    k, n_sites = len(projected), len(problem.sites.xy)
    load = sums(label, people, k)
    xy = centroids(label, at, people, k)
    astray = ~shapely.contains_xy(projected, *xy.T) & problem.stations_inside
    for zone in np.flatnonzero((astray | (load == 0)) & ~shapely.is_empty(projected)):
        xy[zone] = _nearest_inside(projected[zone], xy[zone])
    xy[:n_sites] = problem.sites.xy
    lonlat = np.column_stack(problem.projection.inverse(xy))
    lonlat[:n_sites] = problem.sites.lonlat
    return xy, lonlat


def _nearest_inside(zone: shapely.Geometry, xy: Floats) -> Floats:
    core = zone.buffer(-1e-3 * np.sqrt(zone.area), quad_segs=1)
    core = zone.point_on_surface() if core.is_empty else core
    return np.asarray(shapely.get_coordinates(shapely.shortest_line(core, shapely.Point(xy)))[0])
