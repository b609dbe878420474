"""Each person's stays to places: small polygons that hold their stays and never overlap."""

import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, centroids, floats, kernel, sums
from geogrid.earth.crs import EARTH_RADIUS, geodetic
from geogrid.grid import Lattice, bin_points, components, kd_tree
from geogrid.habits.stay_arrays import StayArrays

_MARGIN = 0.2


def group_stays(stays: StayArrays, radius: float) -> tuple[Ints, Floats]:
    """Give each stay's place, and each place's centre.

    Spots become seeds in the order of the hours around them, unless a seed is within the radius.
    Every stay then goes to the nearest seed.
    """

    # A fourth axis keeps people apart.
    position = np.column_stack([stays.xyz, stays.person * 10 * radius])
    weight = stays.hours + 1e-6
    spots, spot = bin_points(position, *Lattice.square(radius / 8, 4))
    spot_hours = sums(spot.astype(np.int64), weight, len(spots))
    at = centroids(spot.astype(np.int64), position, weight, len(spots))
    a, b = kd_tree(at, balanced_tree=False).query_pairs(radius, output_type="ndarray").T
    a, b = np.append(a, b), np.append(b, a)
    order = np.lexsort((b, a))
    a, b = a[order], b[order]
    closeness = np.exp(-((3 * np.linalg.norm(at[a] - at[b], axis=1) / radius) ** 2) / 2)
    around = spot_hours + sums(a, spot_hours[b] * closeness, len(spots))
    first_neighbour = np.searchsorted(a, np.arange(len(spots) + 1))
    seeds = _choose_seeds(np.argsort(-around, kind="stable"), first_neighbour, b)
    nearest = kd_tree(at[seeds], balanced_tree=False).query(position)[1]
    place = np.unique(nearest, return_inverse=True)[1]
    return place, centroids(place, stays.xyz, weight, place.max() + 1)


@kernel
def _choose_seeds(order: Ints, first_neighbour: Ints, neighbour: Ints) -> Ints:
    closed, seeds, n = np.zeros(len(order), np.bool_), np.empty(len(order), np.int64), 0
    for spot in order:
        if not closed[spot]:
            seeds[n] = spot
            n += 1
            for slot in range(first_neighbour[spot], first_neighbour[spot + 1]):
                closed[neighbour[slot]] = True
    return seeds[:n]


def draw_places(stays: StayArrays, place: Ints, centres: Floats, radius: float) -> Shapes:
    """The hull of each place's stays with a margin, cut back at its neighbours, in WGS84."""

    person = stays.person[np.unique(place, return_index=True)[1]]
    tree = kd_tree(np.column_stack([centres, person * 10 * radius]), balanced_tree=False)
    a, b = tree.query_pairs(5 * radius, output_type="ndarray").T
    # Places that could touch are drawn on one tangent plane.
    patch = components(len(centres), a, b)
    origin = centres[np.unique(patch, return_index=True)[1]][patch]
    east, north, up = tangent_axes(origin)
    offset = stays.xyz - origin[place]
    xy = np.column_stack([(offset * axis[place]).sum(axis=1) for axis in (east, north)])
    order = np.argsort(place, kind="stable")
    hulls = shapely.convex_hull(shapely.multipoints(xy[order], indices=place[order]))
    polygons = _separate(hulls, shapely.buffer(hulls, _MARGIN * radius, quad_segs=4), a, b, radius)
    # An edge that is straight in degrees is curved on the ground, most of all near a pole.
    to_pole = np.maximum(np.hypot(origin[:, 0], origin[:, 1]) - 20 * radius, 2)
    polygons = shapely.orient_polygons(shapely.segmentize(polygons, np.sqrt(0.008 * to_pole)))
    corners, owner = shapely.get_coordinates(polygons, return_index=True)
    drop = (corners**2).sum(axis=1, keepdims=True) / (2 * EARTH_RADIUS)
    along = origin[owner] + corners[:, :1] * east[owner] + corners[:, 1:] * north[owner]
    xyz = along - drop * up[owner]
    return np.asarray(shapely.set_coordinates(polygons, np.column_stack(geodetic(xyz))))


def tangent_axes(xyz: Floats) -> tuple[Floats, Floats, Floats]:
    """The directions east, north and up at some geocentric positions."""
    lon, lat = np.radians(geodetic(xyz))
    east = np.column_stack([-np.sin(lon), np.cos(lon), 0 * lon])
    up = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return east, np.cross(up, east), up


def _separate(hulls: Shapes, polygons: Shapes, a: Ints, b: Ints, radius: float) -> Shapes:
    """Cut neighbours apart, just short of the middle of the gap between their stays."""
    touching = shapely.dwithin(polygons[a], polygons[b], 0.1)
    order = np.lexsort((b[touching], a[touching]))
    a, b = a[touching][order], b[touching][order]
    ends = shapely.get_coordinates(shapely.shortest_line(hulls[a], hulls[b])).reshape(-1, 2, 2)
    for own, (here, there) in zip(np.append(a, b), np.vstack([ends, ends[:, ::-1]])):
        gap = float(np.hypot(*(there - here)))
        ahead = (there - here) / max(gap, 1e-300)
        edge = here + ahead * (gap / 2 - min(gap / 4, 0.05))
        side, behind = floats([-ahead[1], ahead[0]]) * 5 * radius, -ahead * 5 * radius
        corners = [edge - side, edge + side, edge + side + behind, edge - side + behind]
        if gap:
            polygons[own] = polygons[own].intersection(shapely.Polygon(corners))
    return polygons
