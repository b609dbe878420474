"""Stays of any origin as arrays."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geogrid import readers
from geogrid.base.arrays import Floats, Ints, Mask, floats
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_STAY_DAYS
from geogrid.base.summary import Summary
from geogrid.earth.clock import HOUR, Clock, Slots
from geogrid.earth.crs import WGS84
from geogrid.habits.stays import ONWARD, require_zone
from geogrid.points import END, TIME, VERTEX_SHARE, Points
from geogrid.readers import Source
from geogrid.readers.options import Reading
from geogrid.results.kinds import STAYS
from geogrid.traces.spans import Spans
from geogrid.traces.tracks import Tracks
from geogrid.traces.window import Window

_NO_STAYS = "Stays need times in started_at and finished_at. For a trace, call find_stays first."


class StayArrays(NamedTuple):
    """Stays, person by person in the order of time. Times are microseconds of UTC.

    A window of time cuts stays into parts. Each part keeps the ``number`` of its stay, and the
    times at which the person really ``arrived`` and ``left``. ``onward`` has the measures of the
    recorded trip that leaves each stay, or NaN. A row that ``is_end`` of a recording lasts no time.
    """

    points: Points
    people: pd.Index
    person: Ints
    began: Ints
    ended: Ints
    xyz: Floats
    inferred_hours: Floats
    number: Ints
    arrived: Ints
    left: Ints
    onward: Floats
    is_end: Mask

    @classmethod
    def read(cls, source: Source, options: Mapping[str, Any], summary: Summary) -> "StayArrays":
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
            points = with_valid_times(readers.read(source, reading, summary), summary)
        return cls.of(points, summary)

    @classmethod
    def of(cls, points: Points, summary: Summary) -> "StayArrays":
        """Sort stays. Where a person's overlap, the later one has the time."""
        tracks = Tracks.of(points)
        summary.skip("no person", len(points) - len(tracks.rows))
        points = points.take(tracks.rows)
        rows, began, ended = STAYS.restore(points.rows), tracks.began, tracks.ended
        inferred, before, after = (
            floats(rows[name].fillna(0)) if name in rows else np.zeros(len(rows))
            for name in ("inferred_hours", "cut_before", "cut_after")
        )
        number = rows["stay_id"] if {"stay_id", "cut_after"} <= set(rows) else np.arange(len(rows))
        whole = began - (before * HOUR).astype(np.int64), ended + (after * HOUR).astype(np.int64)
        own = tracks.person, began, ended, tracks.xyz, inferred, np.array(number, np.int64)
        onward = floats(rows.reindex(columns=ONWARD).apply(pd.to_numeric, errors="coerce"))
        is_end = (whole[0] == whole[1]) & (ONWARD[0] in rows)
        stays = cls(points, tracks.people, *own, *whole, onward, is_end)
        if not ((ended[:-1] > began[1:]) & (np.diff(tracks.person) == 0)).any():
            return stays
        summary.say("Where a person's stays overlap, the time counts once, for the later.")
        row, began, ended = Spans.without_overlap(tracks, ended)
        apart = stays.during(row, began, ended)
        return apart._replace(number=np.arange(len(row)), arrived=began, left=ended)

    def during(self, row: Ints, began: Ints, ended: Ints) -> "StayArrays":
        """Parts of the stays, with their shares of the inferred hours."""
        whole = self.take(row)
        share = (ended - began) / np.maximum(whole.ended - whole.began, 1)
        return whole._replace(began=began, ended=ended, inferred_hours=whole.inferred_hours * share)

    def clock(self, window: Window) -> Clock:
        """The local clock of each stay."""
        return Clock.at(*self.points.lonlat, window.timezone)

    def slots(self, clock: Clock) -> Slots:
        """The stays, cut at each full local hour."""
        return Slots.of(self.began, self.ended, clock)

    def take(self, which: Mask | Ints) -> "StayArrays":
        """Some of the stays."""
        columns = (column[which] for column in self[2:])
        return StayArrays._make([self.points.take(which), self.people, *columns])

    @property
    def are_rides(self) -> bool:
        """Whether the stays are the two ends of each row in a table of rides."""
        return "end_lon" in self.points.about.columns

    @property
    def hours(self) -> Floats:
        """How long each stay lasted."""
        return (self.ended - self.began) / HOUR


def with_valid_times(points: Points, summary: Summary) -> Points:
    """Refuse stays whose times cannot be, and skip those with none."""
    rows = points.rows
    if VERTEX_SHARE in rows:
        raise InputError("Stays are points, but these are lines. Give the result of find_stays.")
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
