"""Each person's fixes in the order of time."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask, floats
from geogrid.earth.crs import geocentric
from geogrid.points import END, TIME, USER, Points

# A gap in the data is part of a stay if the next fix is within this many radii of it.
RESUME_RADII = 4.0
_NO_TIME = np.iinfo(np.int64).min


class Tracks(NamedTuple):
    """The rows that have a time, person by person. A fix ends when it starts; a visit, later."""

    people: pd.Index
    starts: Ints
    rows: Ints
    began: Ints
    ended: Ints
    xyz: Floats

    @classmethod
    def of(cls, points: Points) -> "Tracks":
        """Sort some points. Times are in microseconds."""
        person, people = persons(points.rows)
        timed = {name for name, kind in points.rows.dtypes.items() if kind.kind == "M"}
        began = micros(points.rows[TIME]) if TIME in timed else np.full(len(points), _NO_TIME)
        rows = np.flatnonzero((began != _NO_TIME) & (person >= 0))
        if not _in_order(person[rows], began[rows]):
            rows = rows[np.lexsort((began[rows], person[rows]))]
        ended = np.maximum(micros(points.rows[END]), began) if END in timed else began
        # Fixes with the same time go by their position, so that neither row order nor the CRS
        # decides anything.
        same = (np.diff(began[rows]) == 0) & (np.diff(person[rows]) == 0)
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        some = rows[tied]
        lon, lat = points.lonlat
        keys = lat[some], lon[some], ended[some], lat[some].round(7), lon[some].round(7)
        rows[tied] = some[np.lexsort((*keys, began[some], person[some]))]
        starts = np.searchsorted(person[rows], np.arange(len(people) + 1))
        xyz = geocentric(floats(lon[rows]), floats(lat[rows]))
        return cls(people, starts, rows, began[rows], ended[rows], xyz)

    @property
    def person(self) -> Ints:
        """The person of each fix, as an index into ``people``."""
        return np.repeat(np.arange(len(self.people)), np.diff(self.starts))

    def take(self, which: Mask) -> "Tracks":
        """Some of the fixes."""
        starts = np.append(0, np.cumsum(which))[self.starts]
        return Tracks._make([self.people, starts, *(column[which] for column in self[2:])])

    def usual_gaps(self) -> Floats:
        """Each person's median seconds from fix to fix; zero where they have too few to tell."""
        gaps = np.diff(self.began)
        each = (gaps[a : max(a, b - 1)] for a, b in pairwise(self.starts))
        # Repeated rows say nothing of how often a logger records.
        later = (own[own > 0] for own in each)
        medians = [np.median(own, overwrite_input=True) if len(own) >= 8 else 0 for own in later]
        return floats(medians) / 1e6


def persons(rows: pd.DataFrame) -> tuple[Ints, pd.Index]:
    """Each row's index in the sorted list of people, or -1. With no ids, all are person 0."""
    if USER not in rows:
        return np.zeros(len(rows), np.int64), pd.Index([0])
    column = rows[USER]
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(np.asarray(column))
    person, people = pd.factorize(column, sort=True)
    return person.astype(np.int64), people


def micros(times: pd.Series) -> Ints:
    """Microseconds since 1970; the least integer where there is no time."""
    return np.asarray(pd.DatetimeIndex(times).as_unit("us").asi8)


def as_utc(times: Ints) -> pd.DatetimeIndex:
    """The reverse of `micros`."""
    return pd.to_datetime(times.astype("M8[us]"), utc=True)


def _in_order(person: Ints, began: Ints) -> bool:
    next_person = np.diff(person)
    return bool(((next_person > 0) | ((next_person == 0) & (np.diff(began) >= 0))).all())
