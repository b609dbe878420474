"""Polygons between the working plane and any CRS, over the antimeridian and the poles too."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import Floats, Ints, Shapes, floats, ranges, sums
from geogrid.base.errors import InputError
from geogrid.earth.crs import EARTH_RADIUS, METRES_PER_DEGREE, WGS84, from_lonlat, to_lonlat
from geogrid.earth.projection import Projection
from geogrid.polygons.edges import (
    Ragged,
    add_vertices_near,
    collect_by_label,
    densify,
    from_ragged,
    make_valid,
    polygon_parts,
    ragged,
)

_WORLD = shapely.box(-180, -90, 180, 90)


def metres_per_unit(crs: CRS) -> float:
    """Roughly how long one unit of a CRS is."""
    return METRES_PER_DEGREE if crs.is_geographic else crs.axis_info[0].unit_conversion_factor


def unproject(
    polygons: Shapes, projection: Projection, crs: CRS, tolerance: float, near: Floats
) -> Shapes:
    """Take polygons from the plane to a CRS, with edges that move by ``tolerance`` at most.

    The points in ``near``, which lie that close to an edge, stay on their side of it.
    """

    def longest(low: Floats, high: Floats) -> Floats:
        ends, end = _distinct(np.vstack([low, high]))
        lat = np.abs(projection.rough_inverse(ends)[1])[end].reshape(2, -1).max(axis=0)
        # An edge may pass nearer to a pole than its ends do.
        lat = np.minimum(lat + np.hypot(*(high - low).T) / (2 * METRES_PER_DEGREE), 90)
        return _longest_segment(lat, tolerance)

    def move(target: CRS) -> Shapes:
        vertices, vertex = _distinct(dense[0])
        moved = _require_finite(projection.to_crs(vertices, target), target)
        return from_ragged(np.take(moved, vertex, axis=0), *dense[1:])

    dense = densify(_oriented(*ragged(polygons)), longest)
    if len(near):
        dense = ragged(add_vertices_near(from_ragged(*dense), near, 2 * tolerance))
    return _transform_shapes(polygons, move, projection.crs, crs)


def _oriented(xy: Floats, rings: Ints, parts: Ints, wholes: Ints) -> Ragged:
    """As shapely's `orient_polygons`, without the cost of making each polygon again."""
    ring, step = ranges(np.diff(rings))
    x, y = (xy - np.take(xy, rings[ring], axis=0)).T
    is_ccw = sums(ring[1:], x[:-1] * y[1:] - x[1:] * y[:-1], len(rings) - 1) > 0
    if (wrong := is_ccw != np.isin(np.arange(len(is_ccw)), parts)).any():
        xy = xy[np.where(wrong[ring], rings[ring + 1] - 1 - step, rings[ring] + step)]
    return xy, rings, parts, wholes


def _distinct(xy: Floats) -> tuple[Floats, Ints]:
    """The distinct positions, and which each row is. Polygons share most of their vertices."""
    which, positions = pd.factorize(floats(xy).view(complex).ravel(), use_na_sentinel=False)
    return positions.view(float).reshape(-1, 2), which


def project(polygons: Shapes, crs: CRS, projection: Projection, tolerance: float) -> Shapes:
    """Take polygons from a CRS to the plane. Edges move by about ``tolerance`` at most."""

    def longest(low: Floats, high: Floats) -> Floats:
        x, y = ((low + high) / 2).T
        lat, (dx, dy) = np.abs(to_lonlat(x, y, crs)[1]), (high - low).T
        units = _longest_segment(lat, tolerance) / metres_per_unit(crs)
        if not crs.is_geographic:
            return units
        # Near a pole, many degrees of longitude are a short way.
        on_ground = np.hypot(dx * np.cos(np.radians(np.maximum(lat - np.abs(dy) / 2, 0))), dy)
        return np.asarray(units * (np.hypot(dx, dy) + 1e-12) / (on_ground + 1e-12))

    xy, rings, parts, wholes = densify(ragged(polygons), longest)
    # Both sides of a cut at 180° must project to one line, so that they join again.
    x = np.where(crs.is_geographic & (xy[:, 0] == -180), 180, xy[:, 0])
    moved = _require_finite(projection.from_crs(x, xy[:, 1], crs), projection.crs)
    return make_valid(from_ragged(moved, rings, parts, wholes))


def to_crs(shapes: Shapes, source: CRS, target: CRS) -> Shapes:
    """Take finished points or polygons to another CRS, vertex by vertex, as any GIS would."""
    if source.equals(target, ignore_axis_order=True):
        return shapes

    def step(xy: Floats, crs: CRS) -> Floats:
        moved = np.column_stack(from_lonlat(*to_lonlat(xy[:, 0], xy[:, 1], source), crs))
        on_cut = source.is_geographic & (xy[:, 0] == -180)
        if source.is_geographic and crs.is_geographic:
            turns = np.round((xy[:, 0] - moved[:, 0]) / 360)
            moved[:, 0] = np.clip(moved[:, 0] + 360 * turns, -180, 180)
        elif on_cut.any() and not _ends_at_antimeridian(crs):
            moved[on_cut] = step(xy[on_cut] * [-1, 1], crs)  # Both sides must meet exactly.
        return _require_finite(moved, crs)

    def move(crs: CRS) -> Shapes:
        oriented = shapely.orient_polygons(shapes)
        return np.asarray(shapely.transform(oriented, lambda xy: step(xy, crs)))

    return _transform_shapes(shapes, move, source, target)


def from_degrees(polygons: Shapes, crs: CRS) -> Shapes:
    """Take small polygons in WGS84, which may have edges that jump across 180°, to any CRS."""
    if _ends_at_antimeridian(crs) and len(polygons):
        west, _, east, _ = shapely.bounds(polygons).T
        polygons = polygons.copy()
        for i in np.flatnonzero((east - west > 180) & (east - west < 360)):
            polygons[i] = _cut_at_antimeridian(polygons[i])
    return to_crs(polygons, WGS84, crs)


def lines_through(lonlat: Floats, line: Ints, crs: CRS) -> Shapes:
    """Lines in any CRS from numbered vertices in WGS84. Those across 180° are cut there."""
    lines = np.asarray(shapely.linestrings(lonlat, indices=line) if len(line) else [], object)
    # GIS programs reject a line of no length, so such a one gets a few millimetres.
    still = np.flatnonzero(shapely.length(lines) == 0)
    start = lonlat[line.searchsorted(still)]
    end = start - [0, 5e-8] * np.copysign(1, start)
    lines[still] = shapely.linestrings(np.stack([start, end], axis=1))
    crosses = (np.abs(np.diff(lonlat[:, 0])) > 180) & (np.diff(line) == 0)
    for i in np.unique(line[1:][crosses]) if _ends_at_antimeridian(crs) else ():
        own, parts = shapely.get_coordinates(lines[i]), []
        while len(cuts := np.flatnonzero(np.abs(np.diff(own[:, 0])) > 180)):
            (here, there), edge = own[cuts[0] : cuts[0] + 2], 180 * np.sign(own[cuts[0], 0])
            lat = np.interp(0, [-abs(edge - here[0]), abs(edge + there[0])], [here[1], there[1]])
            parts.append([*own[: cuts[0] + 1], (edge, lat)])
            own = np.vstack([(-edge, lat), own[cuts[0] + 1 :]])
        lines[i] = shapely.MultiLineString([*parts, own])
    return to_crs(lines, WGS84, crs)


def _longest_segment(lat: Floats, tolerance: float) -> Floats:
    """The bow of a segment is its squared length, times its curvature, over eight."""
    curvature = (2 + 1.5 * np.tan(np.radians(lat))) / EARTH_RADIUS
    return np.asarray(np.maximum(np.sqrt(8 * tolerance / curvature), tolerance))


def _require_finite(xy: Floats, crs: CRS) -> Floats:
    if not np.isfinite(xy).all():
        raise InputError(f"Part of the area lies where {crs.name} cannot show it. Use another CRS.")
    return xy


def _ends_at_antimeridian(crs: CRS) -> bool:
    """Whether a CRS ends at 180°, as degrees and world maps such as Web Mercator do."""
    x, _ = from_lonlat(np.array([-180.0, 180.0]), np.array([10.0, 10.0]), crs)
    return bool(np.isfinite(x).all() and x[1] - x[0] > 100)


def _transform_shapes(
    shapes: Shapes, move: Callable[[CRS], Shapes], source: CRS, target: CRS
) -> Shapes:
    """``move`` gives the shapes in a CRS vertex by vertex, with their insides to the left."""
    is_between_maps = source.is_projected and target.is_projected and source != target
    if is_between_maps and _ends_at_antimeridian(target):  # The cut at 180° is made in degrees.
        return to_crs(_transform_shapes(shapes, move, source, WGS84), WGS84, target)
    moved = move(target)
    areal = shapely.get_dimensions(shapes) == 2
    if target.is_geographic and not source.is_geographic:
        west, _, east, _ = shapely.bounds(moved).T
        # A polygon that holds both poles can come out as a small ring that runs the wrong way.
        vast = shapely.area(shapes) * metres_per_unit(source) ** 2 > 1e14
        for i in np.flatnonzero(areal & ((east - west > 180) | vast)):
            moved[i] = _cut_at_antimeridian(moved[i])
    moved[areal] = make_valid(moved[areal])
    return np.asarray(moved)


def _cut_at_antimeridian(shape: shapely.Geometry) -> shapely.Geometry:
    """A polygon is what lies to the left of all its rings, wherever on the globe they run."""
    parts = [
        shapely.intersection_all([_left_of(ring) for ring in shapely.get_rings(part)])
        for part in shapely.get_parts(shape)
    ]
    return collect_by_label(*polygon_parts(np.array([shapely.union_all(parts)])), 1)[0]


def _left_of(ring: shapely.LinearRing) -> shapely.Geometry:
    lon, lat = shapely.get_coordinates(ring).T
    turns = np.append(0, -np.cumsum(np.round(np.diff(lon) / 360)))
    laps = [np.column_stack([lon + 360 * (turns + lap), lat]) for lap in range(-2, 3)]
    if turns[-1]:
        line = np.vstack([lap[:-1] for lap in laps[:: int(turns[-1])]])
        pole = 90 * turns[-1]
        laps = [np.vstack([line, [line[-1, 0], pole], [line[0, 0], pole]])]
    copies = np.array([shapely.Polygon(lap) for lap in laps])
    inside = shapely.union_all(polygon_parts(shapely.intersection(make_valid(copies), _WORLD))[0])
    return inside if turns[-1] or copies[0].exterior.is_ccw else _WORLD.difference(inside)
