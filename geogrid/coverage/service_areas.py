"""Service areas: the ground that is nearest to each station, of those whose radius holds it.

A station's radius is its range, or the distance at which it is full. Its disc is cut back at the
bisectors to stations with as large a radius, and the smaller discs are laid over the larger.
"""

import numpy as np
import shapely
from pyproj import Geod

from geogrid.base.arrays import Floats, Ints, Shapes, floats, ranges
from geogrid.cluster.covering.matching import UNLIMITED, Demand, Matching, Places
from geogrid.coverage.setting import LEEWAY, Setting, chord
from geogrid.earth.crs import EARTH_RADIUS, geodetic
from geogrid.polygons.clipping import clip_convex
from geogrid.polygons.edges import make_valid
from geogrid.polygons.locate import Locator, first_holder
from geogrid.polygons.mosaic import faces_between, joined

_SIDES = 128
_SNAP = 1e-4
_FIRST_NEIGHBOURS = 24
# A station that turns one heavy point away may go on to admit this many lighter ones as islands.
_MOST_ISLANDS = 6
_GEOD = Geod(ellps="WGS84")


def service_areas(setting: Setting, demand: Demand, stations: Places, found: Matching) -> Shapes:
    """Polygons in the plane that hold the people as they are matched, exactly if those are."""
    is_exact, k = not setting.people.size, len(stations.reach)
    radius = _radii(demand, stations, found, _MOST_ISLANDS if is_exact else 0)
    if not (radius > 0).any():
        return np.full(k, shapely.MultiPolygon(), object)
    rim = np.flatnonzero((found.station >= 0) & is_exact)
    rim = rim[found.squared[rim] > (chord(radius) * np.cos(4 / _SIDES))[found.station[rim]] ** 2]
    discs = _discs(setting, stations, radius, found.station[rim], demand.strips.xyz[rim])
    label = np.argsort(radius, kind="stable")
    cells = _cut_back(setting, stations, radius, *discs)[label]
    if is_exact:
        spots, owner = _exceptions(setting, demand, stations, found, cells, label)
        cells, label = np.append(spots, cells), np.append(owner, label)
    edge = [setting.boundary.around(setting.people.xy)] if setting.boundary else []
    lines = shapely.boundary(np.append(cells[~shapely.is_empty(cells)], edge))
    faces, inner = faces_between(lines, _SNAP)
    top = first_holder(cells, inner)
    station = np.append(label, -1)[top]
    station[top < 0] = _in_gaps(setting, stations, radius, inner[top < 0])
    if edge:
        station[first_holder(np.array(edge), inner) < 0] = -1
    return joined(faces, station, k)


def _radii(demand: Demand, stations: Places, found: Matching, n_islands: int) -> Floats:
    """Metres on the ground: the range, or halfway from the last admitted to the first refused."""
    k, squared = len(stations.reach), stations.reach**2
    if (stations.room < UNLIMITED).any():
        rows = np.flatnonzero(found.station >= 0)
        rows = rows[np.lexsort((found.squared[rows], found.station[rows]))]
        station, distance = found.station[rows], found.squared[rows]
        beyond, admitted = np.zeros((2, k))
        is_inner = np.arange(len(rows)) < np.searchsorted(station, station, "right") - n_islands
        # The last value assigned is the largest.
        beyond[station[is_inner]] = distance[is_inner] * bool(n_islands)
        refused = found.first_refusals(demand, stations, beyond)
        admitted[station[distance <= refused[station]]] = distance[distance <= refused[station]]
        halfway = (np.sqrt(admitted) + np.sqrt(refused)) / 2
        squared = np.where(np.isfinite(refused), halfway**2, squared)
    return _arc(np.sqrt(squared)) * (stations.room > 0)


def _arc(chord: Floats) -> Floats:
    return 2 * EARTH_RADIUS * np.arcsin(chord / (2 * EARTH_RADIUS))


def _discs(
    setting: Setting, stations: Places, radius: Floats, owner: Ints, on_rim: Floats
) -> tuple[Floats, Ints]:
    """Rings inside the circles on the ground, with a corner beyond each point near the rim."""
    lon, lat = geodetic(stations.xyz)
    station, step = ranges(np.full(len(radius), _SIDES))
    towards = _GEOD.inv(
        lon[owner].tolist(), lat[owner].tolist(), *np.array(geodetic(on_rim)).tolist()
    )
    bearing = np.append(step * 360 / _SIDES, np.mod(towards[0], 360))
    station = np.append(station, owner)
    order = np.lexsort((bearing, station))
    station, bearing = station[order], bearing[order]
    corners = _GEOD.fwd(lon[station], lat[station], bearing, radius[station] + 3 * LEEWAY)
    starts = np.searchsorted(station, np.arange(len(radius) + 1))
    return setting.counter.projection.forward(*corners[:2]), starts


def _cut_back(
    setting: Setting, stations: Places, radius: Floats, xy: Floats, starts: Ints
) -> Shapes:
    """Clip the discs: by the nearest stations first, which shows how far others can matter."""
    from scipy.spatial import KDTree

    k, tree = len(radius), KDTree(stations.xyz)
    near = tree.query(stations.xyz, np.arange(min(_FIRST_NEIGHBOURS, k)) + 1)[1].tolist()
    for is_first in (True, False):
        i, j = ranges(np.array([*map(len, near)]))[0], np.concatenate(near).astype(np.int64)
        distance = np.linalg.norm(stations.xyz[i] - stations.xyz[j], axis=1)
        cuts = (i != j) & (radius[j] >= radius[i]) & (distance < 2.01 * radius[i])
        lines = _bisectors(setting, stations, i[cuts], j[cuts], radius)
        xy, starts = clip_convex(xy, starts, lines, np.searchsorted(i[cuts], np.arange(k + 1)))
        owner = ranges(np.diff(starts))[0]
        if is_first:
            farthest = np.zeros(k)
            away = np.linalg.norm(setting.in_space(xy) - stations.xyz[owner], axis=1)
            np.maximum.at(farthest, owner, away)
            near = tree.query_ball_point(stations.xyz, 2.01 * farthest, return_sorted=True)
    rings, has_area = np.full(k, None, object), ((np.diff(starts) > 2) & (radius > 0))[owner]
    shapely.linearrings(xy[has_area], indices=owner[has_area], out=rings)
    return make_valid(
        np.where(shapely.is_missing(rings), shapely.Polygon(), shapely.polygons(rings))
    )


def _bisectors(setting: Setting, stations: Places, i: Ints, j: Ints, radius: Floats) -> Floats:
    """Half-planes that are nearer on the ground to i than to j. Both sides get one line."""
    a, b = stations.xyz[np.minimum(i, j)], stations.xyz[np.maximum(i, j)]
    middle, lon, lat = (a + b) / 2, *np.radians(geodetic((a + b) / 2))
    up = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    along, length = np.cross(up, b - a), np.linalg.norm(b - a, axis=1, keepdims=True)
    along *= np.minimum(radius[i], radius[j])[:, None] / (2 * length)
    p, q = (setting.counter.projection.forward(*geodetic(middle + s * along)) for s in (-1, 1))
    normal = (q - p)[:, ::-1] * [1, -1] / np.hypot(*(q - p).T)[:, None]
    normal *= np.sign(np.einsum("ij,ij->i", normal, stations.xy[j] - stations.xy[i]))[:, None]
    return floats(np.column_stack([normal, np.einsum("ij,ij->i", normal, (p + q) / 2)]))


def _in_gaps(setting: Setting, stations: Places, radius: Floats, xy: Floats) -> Ints:
    """The station of faces in no cell. Three bisectors that meet on the ground leave a speck."""
    strips, order = setting.strips(xy, setting.in_space(xy), max(float(np.median(radius)), 1))
    inner = stations._replace(reach=0.995 * chord(radius), room=np.full(len(radius), UNLIMITED))
    return Matching.of(Demand(strips, 0 * order), inner).station[np.argsort(order)]


def _exceptions(
    setting: Setting, demand: Demand, stations: Places, found: Matching, cells: Shapes, label: Ints
) -> tuple[Shapes, Ints]:
    """Small squares around the points that the cells would misplace, and the station of each."""
    from scipy.spatial import KDTree

    xy = demand.strips.xy
    top, is_near = Locator.of(cells, 2 * _SNAP).find(*xy.T)
    rows = np.flatnonzero((np.append(label, -1)[top] != found.station) | is_near)
    if not (stations.room < UNLIMITED).any():  # Either side of a tie will do.
        rows = rows[(top[rows] < 0) != (found.station[rows] < 0)]
    if len(rows) == 0:
        return np.empty(0, object), rows
    owner, most = found.station[rows], float(np.median(stations.reach)) / 50
    half = np.minimum(KDTree(xy, balanced_tree=False).query(xy[rows], [2])[0][:, 0] / 3, most)
    # An island stays within its station's range.
    spare = stations.reach[owner] + 3 * LEEWAY - np.sqrt(found.squared[rows])
    half = np.where(owner >= 0, np.minimum(half, spare / 2), half)[:, None]
    return shapely.box(*(xy[rows] - half).T, *(xy[rows] + half).T), owner
