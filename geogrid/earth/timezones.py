"""Time zones: by name, and from coordinates."""

from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints
from geogrid.base.errors import InputError


def checked_timezone(name: object, option: str) -> str:
    """Return the IANA name of a time zone that a user gave, in any letter case."""
    text = str(name)
    try:
        return ZoneInfo(text).key
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == text.lower():
                return known
    raise InputError(
        f"{option} {text[:60]!r} is no time zone. Give a name such as Europe/Helsinki."
    )


def timezones_at(lon: Floats, lat: Floats) -> tuple[Ints, list[str]]:
    """The time zone at each position, as a place in a list of names."""
    from tzfpy import get_tz

    # Looked up once for each hundred metres or so.
    spot, spots = pd.factorize(np.round(lon, 3) + 1j * np.round(lat, 3))
    zone, names = pd.factorize(np.array([get_tz(z.real, z.imag) or "UTC" for z in spots], object))
    return zone[spot], list(names)
