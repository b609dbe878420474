"""Local time: time zones by name or position, and spans of time cut at full local hours."""

from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, ranges
from geogrid.base.errors import InputError
from geogrid.grid import Lattice, bin_points

# Times are microseconds since 1970.
MINUTE, HOUR, DAY = 60_000_000, 3_600_000_000, 86_400_000_000
HOURS_OF_WEEK = 168
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# Time zones are looked up in tiles of this many degrees.
_TILE = 0.05


class Clock(NamedTuple):
    """The time zone of each row, as an index into a list of names."""

    zone: Ints
    names: list[str]

    @classmethod
    def at(cls, lon: Floats, lat: Floats, name: str | None = None) -> "Clock":
        """The zone at each position, or one that is given for all."""
        return cls(np.zeros(len(lon), np.int64), [name]) if name else cls(*timezones_at(lon, lat))

    def take(self, rows: Ints) -> "Clock":
        """The zones of some rows."""
        return Clock(self.zone[rows], self.names)

    def local(self, utc: Ints) -> Ints:
        """The local time of a moment in each row."""
        local = utc.copy()
        for i, name in enumerate(self.names):
            rows = self.zone == i
            times = pd.DatetimeIndex(utc[rows].view("M8[us]"), tz="UTC")
            local[rows] = times.tz_convert(name).tz_localize(None).asi8
        return local


class Slots(NamedTuple):
    """Parts of spans that each lie within a local hour: the span's row, and the part's times."""

    row: Ints
    start: Ints
    end: Ints
    local: Ints

    @classmethod
    def of(cls, began: Ints, ended: Ints, clock: Clock) -> "Slots":
        """Cut in real time, so that a night on which the clocks change keeps its true length."""
        local = clock.local(began)
        first = began - local % HOUR
        row, step = ranges(-((first - ended) // HOUR) * (ended > began))
        top = first[row] + step * HOUR
        start, end = np.maximum(top, began[row]), np.minimum(top + HOUR, ended[row])
        local, later = local[row], np.flatnonzero(step)
        local[later] = clock.take(row[later]).local(start[later])
        return cls(row, start, end, local)

    @property
    def day(self) -> Ints:
        """The local date, in days from 1970."""
        return self.local // DAY

    @property
    def hour(self) -> Ints:
        """The local hour of the day."""
        return self.local // HOUR % 24

    @property
    def weekday(self) -> Ints:
        """0 for Monday."""
        return (self.day + 3) % 7

    @property
    def hour_of_week(self) -> Ints:
        """0 for the first hour of Monday."""
        return hour_of_week(self.local)

    @property
    def hours(self) -> Floats:
        """How long each part lasts."""
        return (self.end - self.start) / HOUR


def hour_of_week(local: Ints) -> Ints:
    """0 for the first hour of Monday."""
    return (local // HOUR + 72) % HOURS_OF_WEEK  # 1970 began on a Thursday.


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
