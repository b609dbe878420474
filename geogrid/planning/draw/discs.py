"""Service areas: the ground for which each station is the cheapest of those that reach it.

The cost is the squared distance, plus a price at stations that are full. A station's disc has the
radius of its range, or the distance at which it turns people away. Each disc is clipped at its
borders with the stations that cost at least as much at their rim, and is laid over their discs.
"""

import numpy as np
import shapely
from pyproj import Geod

from geogrid.base.arrays import Floats, Ints, Shapes, floats, ranges
from geogrid.earth.crs import geodetic
from geogrid.grid import kd_tree
from geogrid.model.thinning import EXACT
from geogrid.model.travel import LEEWAY, arc, chord, in_strips
from geogrid.planning.problem import Problem
from geogrid.polygons.clipping import clip_convex
from geogrid.polygons.edges import make_valid
from geogrid.polygons.locate import Locator, first_holder
from geogrid.polygons.mosaic import faces_between, joined
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import UNLIMITED, DemandArrays, SiteArrays

_SIDES = 128
# The edges of the cells that merge points lie on this grid.
_SNAP = EXACT / 64
_FIRST_NEIGHBOURS = 24
# The ground that goes with a point outside its station's cell, as a share of the range: where it
# was moved to fit a capacity, and where it only lies just beyond a border.
_MOVED_SPOT, _BORDER_SPOT = 1 / 4, 1 / 50
_SPOT_NEIGHBOURS = 12
_GEOD = Geod(ellps="WGS84")


def service_areas(
    problem: Problem, demand: DemandArrays, stations: SiteArrays, found: Matching, cut_off: Floats
) -> Shapes:
    """Polygons in the plane that hold the people as they are matched: exactly, unless sampled.

    Each ends at its ``cut_off`` in metres, if that is finite, and no other gains that ground.
    """
    is_exact, k = not problem.demand.cell, len(stations.reach)
    price, penalty = found.prices or (np.zeros(k), np.inf)
    squared = np.minimum(stations.reach**2, np.maximum(penalty - price, 0)) * (stations.room > 0)
    radius, served = arc(np.sqrt(squared)), np.flatnonzero((found.station >= 0) & is_exact)
    discs = _discs(problem, stations, radius, found.station[served], demand.strips.xyz, served)
    label = np.argsort(price + squared, kind="stable")
    own = _cut_back(problem, stations, radius, price, *discs)
    cells = own[label]
    if is_exact:
        spots, owner = _exceptions(problem, demand, stations, found, cells, label)
        cells, label = np.append(spots, cells), np.append(owner, label)
    if shapely.is_empty(cells).all():
        return np.full(k, shapely.MultiPolygon(), object)
    edge = [problem.boundary.around(problem.demand.xy)] if problem.boundary else []
    cut, none = np.flatnonzero(np.isfinite(cut_off)), served[:0]
    ends = _polygons(*_discs(problem, stations.take(cut), cut_off[cut], none, stations.xyz, none))
    # Only the arcs within a station's own cell can matter.
    arcs = shapely.intersection(shapely.boundary(ends), shapely.buffer(own[cut], 1, quad_segs=1))
    lines = np.append(shapely.boundary(np.append(cells, edge)), arcs)
    faces, inner = faces_between(lines[~shapely.is_empty(lines)], _SNAP)
    top = first_holder(cells, inner)
    station = np.append(label, -1)[top]
    station[top < 0] = _in_gaps(problem, stations, radius, inner[top < 0])
    rows = np.flatnonzero(np.isin(station, cut))
    is_beyond = ~shapely.contains_xy(ends[np.searchsorted(cut, station[rows])], *inner[rows].T)
    station[rows[is_beyond]] = -1
    if edge:
        station[first_holder(np.array(edge), inner) < 0] = -1
    return joined(faces, station, k)


def _discs(
    problem: Problem, stations: SiteArrays, radius: Floats, owner: Ints, xyz: Floats, rows: Ints
) -> tuple[Floats, Ints]:
    """Rings inside the circles on the ground, with a vertex beyond each row that is near a rim."""
    away = np.take(xyz, rows, axis=0) - np.take(stations.xyz, owner, axis=0)
    squared, rim = np.einsum("ij,ij->i", away, away), chord(radius + LEEWAY)[owner] ** 2
    is_near = (squared > rim * np.cos(4 / _SIDES) ** 2) & (squared <= rim)
    owner, on_rim = owner[is_near], xyz[rows[is_near]]
    lon, lat = geodetic(stations.xyz)
    station, step = ranges(np.full(len(radius), _SIDES))
    ends = [lon[owner], lat[owner], *geodetic(on_rim)]
    towards = _GEOD.inv(*np.array(ends).tolist())
    bearing = np.append(step * 360 / _SIDES, np.mod(towards[0], 360))
    station = np.append(station, owner)
    order = np.lexsort((bearing, station))
    station, bearing = station[order], bearing[order]
    corners = _GEOD.fwd(lon[station], lat[station], bearing, radius[station] + 3 * LEEWAY)
    starts = np.searchsorted(station, np.arange(len(radius) + 1))
    return problem.projection.forward(*corners[:2]), starts


def _cut_back(
    problem: Problem, stations: SiteArrays, radius: Floats, price: Floats, xy: Floats, starts: Ints
) -> Shapes:
    """Clip the discs: by the nearest stations first, which shows how far others can matter."""

    k, tree, at_rim = len(radius), kd_tree(stations.xyz), price + chord(radius) ** 2
    near = tree.query(stations.xyz, np.arange(min(_FIRST_NEIGHBOURS, k)) + 1)[1].tolist()
    for is_first in (True, False):
        i, j = ranges(np.array([*map(len, near)]))[0], np.concatenate(near).astype(np.int64)
        distance = np.linalg.norm(stations.xyz[i] - stations.xyz[j], axis=1)
        cuts = (i != j) & (at_rim[j] >= at_rim[i] * (1 - 1e-12)) & (radius[i] * radius[j] > 0)
        cuts &= distance**2 + price[j] - price[i] < 2.01 * radius[i] * distance
        lines = _borders(problem, stations, i[cuts], j[cuts], radius, price)
        xy, starts = clip_convex(xy, starts, lines, np.searchsorted(i[cuts], np.arange(k + 1)))
        if is_first:
            farthest, owner = np.zeros(k), ranges(np.diff(starts))[0]
            away = np.linalg.norm(problem.travel.in_space(xy) - stations.xyz[owner], axis=1)
            np.maximum.at(farthest, owner, away)
            rival = np.minimum(np.sqrt(farthest**2 + price), radius.max())
            reach = 1.01 * (farthest + rival)
            near = tree.query_ball_point(stations.xyz, reach, return_sorted=True)
    return np.where(radius > 0, _polygons(xy, starts), shapely.Polygon())


def _polygons(xy: Floats, starts: Ints) -> Shapes:
    ring, rings = ranges(np.diff(starts))[0], np.full(len(starts) - 1, None, object)
    has_area = (np.diff(starts) > 2)[ring]
    shapely.linearrings(xy[has_area], indices=ring[has_area], out=rings)
    polygons = np.where(shapely.is_missing(rings), shapely.Polygon(), shapely.polygons(rings))
    return make_valid(polygons)


def _borders(
    problem: Problem, stations: SiteArrays, i: Ints, j: Ints, radius: Floats, price: Floats
) -> Floats:
    """Half-planes where i is cheaper than j, by distances on the ground. Both get one line."""
    first, second = np.minimum(i, j), np.maximum(i, j)
    a, b = stations.xyz[first], stations.xyz[second]
    length = np.linalg.norm(b - a, axis=1)
    limit = 2 * np.maximum(radius[i], radius[j])
    shift = np.clip((price[second] - price[first]) / (2 * length), -limit, limit)
    middle = (a + b) / 2 + (b - a) * (shift / length)[:, None]
    lon, lat = np.radians(geodetic(middle))
    up = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    along = np.cross(up, b - a) * (np.minimum(radius[i], radius[j]) / (2 * length))[:, None]
    p, q = (problem.projection.forward(*geodetic(middle + s * along)) for s in (-1, 1))
    normal = (q - p)[:, ::-1] * [1, -1] / np.hypot(*(q - p).T)[:, None]
    normal *= np.sign(np.einsum("ij,ij->i", normal, stations.xy[j] - stations.xy[i]))[:, None]
    return floats(np.column_stack([normal, np.einsum("ij,ij->i", normal, (p + q) / 2)]))


def _in_gaps(problem: Problem, stations: SiteArrays, radius: Floats, xy: Floats) -> Ints:
    """The station of faces in no cell. Three bisectors that meet on the ground leave a speck."""
    strips, order = in_strips(xy, problem.travel.in_space(xy), max(float(np.median(radius)), 1))
    inner = stations.unlimited()._replace(reach=0.995 * chord(radius))
    return Matching.of(DemandArrays(strips, 0 * order, order), inner).station[np.argsort(order)]


def _exceptions(
    problem: Problem,
    demand: DemandArrays,
    stations: SiteArrays,
    found: Matching,
    cells: Shapes,
    label: Ints,
) -> tuple[Shapes, Ints]:
    """Shapes that keep points with their stations where the cells would not, and those stations.

    A misplaced point gets the ground nearest to it. A point on a border gets the small square whose
    positions count as one with it.
    """
    xy, owner = demand.strips.xy, found.station
    top, is_near = Locator.of(cells, 2 * EXACT).find(*xy.T)
    is_misplaced = np.append(label, -1)[top] != owner
    if np.isin(stations.room, (0, UNLIMITED)).all():
        # Either side of a tie will do, where both stations reach well beyond it.
        is_tie = (found.second < (0.99 * stations.reach[owner]) ** 2) & (top >= 0)
        is_near, is_misplaced = is_near & ~is_tie, is_misplaced & ~is_tie
    spots = np.empty(0, object)
    if len(rows := np.flatnonzero(is_misplaced)):
        share = _MOVED_SPOT if found.prices else _BORDER_SPOT
        spots = _ground_nearest(xy, rows, share * float(np.median(stations.reach)))
        is_served, reach = owner[rows] >= 0, arc(stations.reach)
        served = rows[is_served]
        rings = _discs(problem, stations, reach, owner[served], demand.strips.xyz, served)
        spots[is_served] = shapely.intersection(spots[is_served], _polygons(*rings)[owner[served]])
        is_near |= Locator.of(spots, 2 * EXACT).find(*xy.T)[1]
    corners = np.floor(xy[is_near] / EXACT) * EXACT
    squares = shapely.box(*corners.T, *(corners + EXACT).T)
    return np.append(squares, spots), np.append(owner[is_near], owner[rows])


def _ground_nearest(xy: Floats, rows: Ints, radius: float) -> Shapes:
    """The Voronoi cells of some of the points, as far as a radius."""

    n = min(_SPOT_NEIGHBOURS, len(xy) - 1)
    distance, near = kd_tree(xy, balanced_tree=False).query(xy[rows], np.arange(n + 2) + 1)
    # No neighbour but those that are listed can cut a cell of this size.
    size = np.minimum(distance[:, -1] / 2, radius)
    angle = np.arange(16) * np.pi / 8
    rings = xy[rows, None] + size[:, None, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    own, other = xy[rows.repeat(n)], xy[near[:, 1:-1].ravel()]
    lines = np.column_stack([other - own, np.einsum("ij,ij->i", other - own, (other + own) / 2)])
    each = np.arange(len(rows) + 1)
    return _polygons(*clip_convex(floats(rings.reshape(-1, 2)), 16 * each, floats(lines), n * each))
