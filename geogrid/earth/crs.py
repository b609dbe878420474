"""Coordinates to and from WGS84, and distances on the ground."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

import numpy as np
from pyproj import CRS, Transformer, network
from pyproj.exceptions import ProjError

from geogrid.base.arrays import Floats, floats, kernel
from geogrid.base.errors import InputError
from geogrid.base.threads import in_threads, row_ranges

WGS84 = CRS.from_epsg(4326)
EARTH_RADIUS = 6_371_008.8
METRES_PER_DEGREE = EARTH_RADIUS * np.pi / 180
_SEMI_MAJOR = 6_378_137.0
_ECCENTRICITY2 = 6.69437999014e-3

Pair = tuple[Floats, Floats]
CRSLike = CRS | str | int


def parse_crs(value: CRSLike, keyword: str = "") -> CRS:
    """Return the horizontal CRS that an option names; or, with no ``keyword``, that a file does."""
    try:
        crs = CRS.from_user_input(value).to_2d()
        with _offline():
            _transformer(crs.srs)
    except ProjError:
        crs = None
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise InputError(
            f"{str(value)[:60]!r} is no coordinate system that can be placed on Earth.",
            f"Give its EPSG code with {{{keyword or 'crs'}}}.",
        )
    return WGS84 if is_wgs84(crs) else crs


def crs_name(crs: CRS) -> str:
    """The CRS's code, or its name where it has none."""
    code = crs.to_authority(min_confidence=70)
    return ":".join(code) if code else crs.name


@contextmanager
def _offline() -> Iterator[None]:
    """Keep PROJ from fetching datum grids, as conda sets it to, and then restore the setting."""
    if enabled := network.is_network_enabled():
        network.set_network_enabled(False)
    try:
        yield
    finally:
        if enabled:
            network.set_network_enabled(True)


@lru_cache(maxsize=256)
def _transformer(definition: str) -> Transformer:
    return Transformer.from_crs(definition, WGS84, always_xy=True)


def is_wgs84(crs: CRS) -> bool:
    """Whether coordinates in this CRS are longitude and latitude with no change."""
    return crs.equals(WGS84, ignore_axis_order=True)


def to_lonlat(x: Floats, y: Floats, crs: CRS) -> Pair:
    """Transform coordinates to WGS84. Those that cannot be placed become infinite."""
    return (x, y) if is_wgs84(crs) else _transform(x, y, crs, "FORWARD")


def from_lonlat(lon: Floats, lat: Floats, crs: CRS) -> Pair:
    """Transform coordinates from WGS84. Those that cannot be placed become infinite."""
    return (lon, lat) if is_wgs84(crs) else _transform(lon, lat, crs, "INVERSE")


def box_in(box: tuple[float, float, float, float], crs: CRS) -> tuple[float, float, float, float]:
    """The bounds in a CRS of a box in WGS84."""
    with _offline():
        return _transformer(crs.srs).transform_bounds(*box, direction="INVERSE")


def _transform(x: Floats, y: Floats, crs: CRS, direction: str) -> Pair:
    u, v = np.empty(len(x)), np.empty(len(x))

    def some(rows: slice) -> None:
        u[rows], v[rows] = x[rows], y[rows]
        transform(u[rows], v[rows], inplace=True)

    with _offline():
        transform = partial(_transformer(crs.srs).transform, direction=direction)
        if len(x) == 1:  # pyproj would take an array of one for a number.
            u[:], v[:] = transform(x.tolist(), y.tolist())
        else:
            in_threads(some, row_ranges(len(x), 100_000))
    return u, v


def invert_exactly(
    step: Callable[[Floats, Floats, CRS], Pair], x: Floats, y: Floats, crs: CRS
) -> Pair:
    """Find the coordinates that ``to_lonlat`` or ``from_lonlat`` takes exactly to x, y.

    PROJ's two directions disagree by up to millimetres, which is enough to move a border across a
    point. One step of correction leaves nanometres.
    """
    back = from_lonlat if step is to_lonlat else to_lonlat
    guess = np.array(back(x, y, crs))
    with np.errstate(invalid="ignore"):
        drift = guess - back(*step(guess[0], guess[1], crs), crs)
    small = 0.1 if step is to_lonlat and crs.is_projected else 1e-6
    u, v = guess + np.where(np.abs(drift) < small, drift, 0)
    return u, v


def geocentric(lon: Floats, lat: Floats) -> Floats:
    """Positions on the ellipsoid as (n, 3) metres, where near distances need no projection."""
    xyz = np.empty((len(lon), 3))
    in_threads(lambda own: _geocentric(lon[own], lat[own], xyz[own]), row_ranges(len(lon), 100_000))
    return xyz


@kernel
def _geocentric(lon: Floats, lat: Floats, xyz: Floats) -> None:
    for i in range(len(lon)):
        east, north = np.radians(lon[i]), np.radians(lat[i])
        sine = np.sin(north)
        radius = _SEMI_MAJOR / np.sqrt(1 - _ECCENTRICITY2 * sine * sine)
        from_axis = radius * np.cos(north)
        xyz[i, 0] = from_axis * np.cos(east)
        xyz[i, 1] = from_axis * np.sin(east)
        xyz[i, 2] = radius * (1 - _ECCENTRICITY2) * sine


def quadrilateral_areas(lon: Floats, lat: Floats) -> Floats:
    """Square metres on the ground of small shapes, from the four corners of one after another."""
    a, b, c, d = geocentric(floats(lon), floats(lat)).reshape(-1, 4, 3).transpose(1, 0, 2)
    return np.asarray(np.linalg.norm(np.cross(c - a, d - b), axis=1) / 2)


def gaussian_radius(lat: Floats) -> Floats:
    """The radius of the sphere whose areas are the ellipsoid's, at some latitudes in radians."""
    return np.asarray(
        _SEMI_MAJOR * np.sqrt(1 - _ECCENTRICITY2) / (1 - _ECCENTRICITY2 * np.sin(lat) ** 2)
    )


def geodetic(xyz: Floats) -> Pair:
    """Longitude and latitude of geocentric positions on or near the surface."""
    x, y, z = xyz.T
    lat = np.arctan2(z, np.hypot(x, y) * (1 - _ECCENTRICITY2))
    return np.degrees(np.arctan2(y, x)), np.degrees(lat)


def ground_distance(a: Floats, b: Floats) -> Floats:
    """Metres along the surface between geocentric positions; within 1 ppm up to 300 km."""
    gap = a - b
    chord = np.sqrt(np.einsum("...i,...i->...", gap, gap))
    return np.asarray(2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS), 1)))
