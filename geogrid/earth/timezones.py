"""Time zones: by name, and from coordinates."""

from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints
from geogrid.base.errors import InputError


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

    # One lookup serves all positions within about 100 m.
    spot, spots = pd.factorize(np.round(lon, 3) + 1j * np.round(lat, 3))
    zone, names = pd.factorize(np.array([get_tz(z.real, z.imag) or "UTC" for z in spots], object))
    return zone[spot], list(names)
