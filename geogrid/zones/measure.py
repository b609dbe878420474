"""Zones as final polygons, with stations, and with figures counted from those polygons."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes, centroids, sums
from geogrid.dataset import tally
from geogrid.dataset.survey import Survey
from geogrid.dataset.tally import Stations, Tally
from geogrid.earth.crs import geocentric
from geogrid.earth.projection import Projection
from geogrid.polygons.edges import pin
from geogrid.polygons.locate import Locator
from geogrid.polygons.patches import Patches
from geogrid.polygons.reproject import metres_per_unit, unproject
from geogrid.zones.people import People
from geogrid.zones.plan import Plan
from geogrid.zones.sites import Sites
from geogrid.zones.tiling import tile


class Setting(NamedTuple):
    """What stays the same from one plan to the next."""

    seen: Survey
    projection: Projection
    people: People
    sites: Sites
    area: shapely.Geometry
    range: float
    stations_inside: bool


class Zoning(NamedTuple):
    """Zones in the plane and in the input's CRS, their stations likewise, and what they hold."""

    flat: Shapes
    polygons: Shapes
    xy: Floats
    lonlat: Floats
    held: Tally


def realise(plan: Plan, setting: Setting) -> Zoning:
    """Draw a plan's zones, place their stations, and count the people."""
    progress.report("Drawing zones")
    seen, projection, people = setting.seen, setting.projection, setting.people
    crs, flat = seen.data.head.crs, tile(plan, setting.area)
    tolerance = max(1e-5 * float(np.median(np.sqrt(shapely.area(flat)))), 1e-3)
    # Vertices are pinned like points, so that the sides of a narrow tip cannot cross.
    near = np.vstack([people.exact, np.unique(shapely.get_coordinates(flat), axis=0)])
    near = near[Locator.of(flat, 2 * tolerance).find(*near.T)[1]]
    polygons = unproject(flat, projection, crs, tolerance, near)
    if people.whole is None:
        assert people.patches is not None
        return Zoning(flat, polygons, *_by_area(people.patches, flat, setting))
    xy, lonlat = _stations(*plan.locations, plan.label, flat, setting)
    reach = 2 * tolerance / metres_per_unit(crs)
    held = tally.count(seen.data, polygons, _ranged(lonlat, setting), reach)
    # Points that had no say in the plan are pinned too, for the day the result is reprojected.
    return Zoning(flat, pin(polygons, held.near, reach), xy, lonlat, held)


def _by_area(patches: Patches, flat: Shapes, setting: Setting) -> tuple[Floats, Floats, Tally]:
    pieces, label = patches.cut(flat)
    total, k = pieces.people.sum(), len(flat)
    fine = max(setting.range / 20, np.sqrt(pieces.measures()[:, 0].sum() / 2e6))
    at, people, ring = pieces.samples(total / (2000 * k), fine)
    xy, lonlat = _stations(at, people, label[ring], flat, setting)
    stations = _ranged(lonlat, setting)
    held = Tally.of(label[ring], people, k, *setting.projection.rough_inverse(at), stations)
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
        *setting.projection.rough_inverse(pieces.xy[far]),
        stations,
    )
    weight = np.append(sums(label, pieces.people, k), max(setting.seen.total - total, 0))
    # Seven digits hide the noise of the overlay, so that 250 people do not show as 250.0000001.
    digits = 7 - int(np.ceil(np.log10(total / k)))
    return xy, lonlat, held._replace(weight=weight.round(digits), farthest=corners.farthest)


def _ranged(lonlat: Floats, setting: Setting) -> Stations:
    return Stations(
        geocentric(lonlat[:, 0].copy(), lonlat[:, 1].copy()), setting.range, setting.seen.total
    )


def _stations(
    at: Floats, people: Floats, label: Ints, flat: Shapes, setting: Setting
) -> tuple[Floats, Floats]:
    """Sites stay put. A new station is at its zone's centre of population, or just inside."""
    k, n_sites = len(flat), len(setting.sites.xy)
    load = sums(label, people, k)
    xy = centroids(label, at, people, k)
    astray = ~shapely.contains_xy(flat, *xy.T) & setting.stations_inside
    for zone in np.flatnonzero((astray | (load == 0)) & ~shapely.is_empty(flat)):
        xy[zone] = _nearest_inside(flat[zone], xy[zone])
    xy[:n_sites] = setting.sites.xy
    lonlat = np.column_stack(setting.projection.inverse(xy))
    lonlat[:n_sites] = setting.sites.lonlat
    return xy, lonlat


def _nearest_inside(zone: shapely.Geometry, xy: Floats) -> Floats:
    core = zone.buffer(-1e-3 * np.sqrt(zone.area), quad_segs=1)
    core = zone.point_on_surface() if core.is_empty else core
    return np.asarray(shapely.get_coordinates(shapely.shortest_line(core, shapely.Point(xy)))[0])
