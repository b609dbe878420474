"""Local time: the clock at each of some positions, and spans of time cut at its full hours."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, ranges
from geogrid.earth.timezones import timezones_at

# Times are microseconds since 1970.
MINUTE, HOUR, DAY = 60_000_000, 3_600_000_000, 86_400_000_000
HOURS_OF_WEEK = 168
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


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
        return (self.local // HOUR + 72) % HOURS_OF_WEEK  # 1970 began on a Thursday.

    @property
    def hours(self) -> Floats:
        """How long each part lasts."""
        return (self.end - self.start) / HOUR
