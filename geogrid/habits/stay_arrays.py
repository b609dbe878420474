"""Stays of any origin as arrays, and their hours on the local clock."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid import readers
from geogrid.base.arrays import Floats, Ints, Mask, floats, ranges
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_STAY_DAYS
from geogrid.base.summary import Summary
from geogrid.dataset.tracks import Tracks
from geogrid.earth.crs import WGS84
from geogrid.habits.stays import require_zone
from geogrid.points import END, TIME, Points
from geogrid.readers import Source
from geogrid.readers.options import Reading, ReadOptions
from geogrid.results.kinds import STAYS

HOUR = 3_600_000_000
_NO_STAYS = "Stays need times in started_at and finished_at. For a trace, call find_stays first."


class StayArrays(NamedTuple):
    """Stays, person by person in the order of time. Times are microseconds of UTC."""

    points: Points
    people: pd.Index
    person: Ints
    began: Ints
    ended: Ints
    xyz: Floats
    inferred_hours: Floats

    @classmethod
    def read(cls, source: Source, options: ReadOptions, summary: Summary) -> "StayArrays":
        """Read stays: ``started_at``, ``finished_at``, a point, and a ``user_id`` if need be."""
        reading = Reading.of(options)
        if isinstance(source, pd.DataFrame):
            source = STAYS.restore(source)
            if not reading.named and not source.empty and not {"started_at", END} <= set(source):
                raise InputError(_NO_STAYS)
            reading = replace(reading, named={"time": "started_at", "end": END} | reading.named)
        if isinstance(source, pd.DataFrame) and source.empty:
            none = np.empty(0)
            points = Points(pd.DataFrame(source), none, none, getattr(source, "crs", None) or WGS84)
        else:
            points = _with_valid_times(readers.read(source, reading, summary), summary)
        tracks = Tracks.of(points)
        summary.skip("no person", len(points) - len(tracks.rows))
        points = points.take(tracks.rows)
        inferred = STAYS.restore(points.rows).get("inferred_hours", 0)
        hours = floats(pd.Series(inferred, points.rows.index).fillna(0))
        return cls(
            points, tracks.people, tracks.person, tracks.began, tracks.ended, tracks.xyz, hours
        )

    def take(self, which: Mask) -> "StayArrays":
        """Some of the stays."""
        columns = (column[which] for column in self[2:])
        return StayArrays._make([self.points.take(which), self.people, *columns])

    @property
    def hours(self) -> Floats:
        """How long each stay lasted."""
        return (self.ended - self.began) / HOUR


def _with_valid_times(points: Points, summary: Summary) -> Points:
    rows = points.rows
    if TIME not in rows or END not in rows or rows[END].dtype.kind != "M":
        raise InputError(_NO_STAYS)
    require_zone(rows[TIME])
    require_zone(rows[END])
    days = ((rows[END] - rows[TIME]) / pd.Timedelta("1D")).to_numpy()
    if (bad := np.flatnonzero((days < 0) | (days > MAX_STAY_DAYS))).size:
        raise InputError(
            f"The stay in row {rows.index[bad[0]]} runs from {rows[TIME].iloc[bad[0]]} to "
            f"{rows[END].iloc[bad[0]]}. A stay must last from 0 to {MAX_STAY_DAYS:,} days."
        )
    summary.skip("no start or finish", np.count_nonzero(np.isnan(days)))
    return replace(points, areas=None).take(~np.isnan(days))


class Clock(NamedTuple):
    """The time zone of each stay, as an index into a list of names."""

    zone: Ints
    names: list[str]

    def local(self, utc: Ints, stay: Ints | slice = slice(None)) -> Ints:
        """The local time at some moments of some stays."""
        local, zone = utc.copy(), self.zone[stay]
        for i, name in enumerate(self.names):
            times = pd.DatetimeIndex(utc[zone == i].astype("M8[us]"), tz="UTC")
            local[zone == i] = times.tz_convert(name).tz_localize(None).asi8
        return local


class Slots(NamedTuple):
    """Stays cut at each full local hour. Days count from 1970, and weekdays from Monday."""

    stay: Ints
    day: Ints
    hour: Ints
    hours: Floats

    @classmethod
    def of(cls, stays: StayArrays, clock: Clock) -> "Slots":
        """Cut in real time, so that a night on which the clocks change keeps its true length."""
        first = stays.began - clock.local(stays.began) % HOUR
        stay, step = ranges(-((first - stays.ended) // HOUR))
        top = first[stay] + step * HOUR
        start, end = np.maximum(top, stays.began[stay]), np.minimum(top + HOUR, stays.ended[stay])
        day, hour = np.divmod(clock.local(start, stay) // HOUR, 24)
        return cls(stay, day, hour, (end - start) / HOUR)

    @property
    def weekday(self) -> Ints:
        """0 for Monday."""
        return (self.day + 3) % 7
