"""The one rule from fixes and visits to time: which row counts for each moment of a person's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Ints, ranges
from geogrid.dataset.fixes import usable_tracks
from geogrid.dataset.stops import USUAL_RULE, fixes_of_stays
from geogrid.dataset.tracks import Tracks
from geogrid.points import Points

# In seconds: the most that a fix outside a stay counts for.
LONGEST_STEP = 30 * 60.0


class Spans(NamedTuple):
    """Times that each count for one row. Those of one person never overlap."""

    row: Ints
    began: Ints
    ended: Ints

    @classmethod
    def of_trace(cls, points: Points) -> "Spans":
        """The time of a chunk of whole people.

        In a stay, a fix counts until the next. Outside, it counts for up to three of the person's
        usual gaps. A visit counts for its duration.
        """
        tracks, _ = usable_tracks(points, USUAL_RULE.radius)
        stay, is_spike = fixes_of_stays(tracks)
        cap = np.clip(3 * tracks.usual_gaps(), 10, LONGEST_STEP) * 1e6
        tracks, stay = tracks.take(~is_spike), stay[~is_spike]
        is_fix, person = tracks.ended == tracks.began, tracks.person
        has_next = np.diff(person, append=-1) == 0
        until = tracks.ended + (is_fix & has_next) * cap.astype(np.int64)[person]
        stays_on = (stay >= 0) & (np.diff(stay, append=-1) == 0)
        until[stays_on] = np.roll(tracks.began, -1)[stays_on]
        spans = cls.without_overlap(tracks, until)
        return spans._replace(row=tracks.rows[spans.row])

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
