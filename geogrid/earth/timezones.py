"""Time zones: by name, and from coordinates."""

from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints
from geogrid.base.errors import InputError
from geogrid.grid import Lattice, bin_points

# In degrees.
_TILE = 0.05


def checked_timezone(name: object, keyword: str) -> str:
    """Return the IANA name of a time zone that a user gave, in any letter case."""
    text = str(name)
    try:
        return ZoneInfo(text).key
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == text.lower():
                return known
    raise InputError(f"{text[:60]!r} is no time zone such as Europe/Helsinki.", about=keyword)


def timezones_at(lon: Floats, lat: Floats) -> tuple[Ints, list[str]]:
    """The time zone at each position, as an index into a list of names."""
    from tzfpy import get_tz

    def looked_up(spots: NDArray[np.complex128]) -> NDArray[np.object_]:
        return np.array([get_tz(z.real, z.imag) or "UTC" for z in spots.tolist()], object)

    # A tile whose corners and middle agree needs no more lookups; in others, one serves 100 m.
    tiles, tile = bin_points(np.column_stack([lon, lat]), *Lattice.square(_TILE))
    corner = (tiles[:, 0] + 1j * tiles[:, 1])[:, None] + np.array([0.5 + 0.5j, 0, 1, 1j, 1 + 1j])
    found = looked_up(_TILE * corner.ravel()).reshape(-1, 5)
    mixed = np.flatnonzero((found != found[:, :1]).any(axis=1)[tile])
    spot, spots = pd.factorize(np.round(lon[mixed], 3) + 1j * np.round(lat[mixed], 3))
    index, names = pd.factorize(np.append(found[:, 0], looked_up(spots)), sort=True)
    zone = index[tile]
    zone[mixed] = index[len(tiles) + spot]
    return zone, list(names)
