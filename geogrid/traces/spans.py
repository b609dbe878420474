"""The one rule from fixes and visits to time: which row counts for each moment of a person's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Ints, ranges, sums
from geogrid.grid import Lattice, bin_points
from geogrid.options.habits import StayRule
from geogrid.points import Points
from geogrid.traces.stops import USUAL_RULE, fixes_of_stays
from geogrid.traces.tracks import Tracks, usable_tracks

# In seconds: the most that a fix outside a stay counts for, unless the loggers are slower.
LONGEST_STEP = 30 * 60.0
# The seconds between the fixes of a slow logger, and the metres within which they are at one spot.
_SLOW, _SPOT = 15 * 60.0, 400.0


class Pace(NamedTuple):
    """The seconds from fix to fix that are usual in a whole input. Visits alone have none."""

    usual: float
    rule: StayRule = USUAL_RULE

    @property
    def longest(self) -> float:
        """The most seconds that a fix outside a stay counts for."""
        return max(LONGEST_STEP, 1.5 * self.usual)

    @property
    def silence(self) -> int:
        """The microseconds without a row after which a recording has ended."""
        return int(max(self.rule.max_gap, self.longest) * 1e6)


class Spans(NamedTuple):
    """Times that each count for one row. Those of one person never overlap."""

    row: Ints
    began: Ints
    ended: Ints

    @classmethod
    def of_trace(cls, points: Points, pace: Pace) -> "Spans":
        """The time of a chunk of whole people.

        In a stay, a fix counts until the next. Outside, it counts for up to three of the person's
        usual gaps. A visit counts for its duration.
        """
        tracks, _ = usable_tracks(points, pace.rule.radius)
        if not pace.usual:
            spans = cls.without_overlap(tracks, tracks.ended)
            return spans._replace(row=tracks.rows[spans.row])
        usual = tracks.usual_gaps()
        stay, is_spike = fixes_of_stays(tracks, usual, pace.rule)
        cap = np.clip(3 * np.where(usual > 0, usual, pace.usual), 10, pace.longest) * 1e6
        tracks, stay = tracks.take(~is_spike), stay[~is_spike]
        is_fix, person = tracks.ended == tracks.began, tracks.person
        has_next = np.diff(person, append=-1) == 0
        has_next[:-1] &= np.diff(tracks.began) <= pace.silence
        until = tracks.ended + (is_fix & has_next) * cap.astype(np.int64)[person]
        stays_on = (stay >= 0) & (np.diff(stay, append=-1) == 0)
        until[stays_on] = np.roll(tracks.began, -1)[stays_on]
        spans = cls.without_overlap(tracks, until)
        if pace.usual > _SLOW:
            spans = spans._with_silences(tracks, pace.silence)
        return spans._replace(row=tracks.rows[spans.row])

    def _with_silences(self, tracks: Tracks, longest: int) -> "Spans":
        """Give each silence between two fixes to the end at which the person spends more time.

        A slow logger often misses the arrival or the departure that would make it part of a stay.
        """
        row, began, ended = self
        person, is_fix = tracks.person[row], (tracks.ended == tracks.began)[row]
        where = np.column_stack([tracks.xyz[row], person * _SPOT])
        spots, spot = bin_points(where, *Lattice.square(_SPOT, 4))
        spent = sums(spot, ended - began, len(spots))[spot]
        is_open = (np.diff(person) == 0) & is_fix[:-1] & is_fix[1:] & (ended[:-1] < began[1:])
        i = np.flatnonzero(is_open & (np.diff(began) <= longest))
        silences = row[i + (spent[i + 1] > spent[i])], ended[i], began[i + 1]
        return Spans(*map(np.append, self, silences))

    @classmethod
    def without_overlap(cls, tracks: Tracks, until: Ints) -> "Spans":
        """Each row of some tracks counts until a time, or the next row.

        A visit gets the time that no later row within it has taken.
        """
        person, began, row = tracks.person, tracks.began, np.arange(len(until))
        following = np.where(np.diff(person, append=-1), np.iinfo(np.int64).max, np.roll(began, -1))
        ended = np.minimum(until, following)
        if not (tracks.ended > following).any():
            return cls(row, began, ended)
        latest = pd.Series(tracks.ended).groupby(person).cummax().to_numpy()
        visit = np.maximum.accumulate(row * (tracks.ended == latest))
        rest = np.minimum(latest, following)
        which, is_rest = ranges(1 + (rest > ended))
        pairs = (row, visit), (began, ended), (ended, rest)
        return cls._make(np.where(is_rest, after[which], own[which]) for own, after in pairs)
