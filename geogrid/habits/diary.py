"""One person's hours by date and place, and the periods in which one place leads."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, kernel, sums

# Changing home or job costs this many days of evidence, so that a holiday is not a move.
_COST_OF_MOVING = 10.0


class Role(NamedTuple):
    """A place's role, and why."""

    place: int
    role: str
    evidence: str


class Diary(NamedTuple):
    """One person's hours. A night, and the hours around it, have the date of its evening."""

    place: Ints
    stay: Ints
    day: Ints
    hour: Ints
    weekday: Ints
    hours: Floats

    @property
    def evening(self) -> Ints:
        """The date of each slot, with days that run from noon to noon."""
        return self.day - (self.hour < 12)


class Hours(NamedTuple):
    """Hours summed for each date and place that has any."""

    date: Ints
    place: Ints
    hours: Floats

    @classmethod
    def of(cls, date: Ints, diary: Diary, which: Mask, least: float = 0.0) -> "Hours":
        """Sum some slots, and keep the sums of at least ``least`` hours."""
        n = diary.place.max() + 1
        keys, key = distinct((date * n + diary.place)[which])
        hours = sums(key, diary.hours[which], len(keys))
        kept = hours >= least
        return cls(*np.divmod(keys[kept], n), hours[kept])

    def at(self, place: int) -> "Hours":
        """The rows of one place."""
        return self._where(self.place == place)

    def between(self, first: int, last: int) -> "Hours":
        """The rows from one date to another; all, if that leaves none."""
        inside = (self.date >= first) & (self.date <= last)
        return self._where(inside) if inside.any() else self

    def _where(self, which: Mask) -> "Hours":
        return Hours(self.date[which], self.place[which], self.hours[which])

    @property
    def n_dates(self) -> int:
        """How many dates have a row."""
        return len(set(self.date.tolist()))

    @property
    def span(self) -> str:
        """The first and the last date, in words."""
        return "from {} to {}".format(*self.date[[0, -1]].astype("M8[D]"))


def distinct(values: Ints) -> tuple[Ints, Ints]:
    """As ``np.unique`` with its inverse, whose fixed cost would be most of a short diary's."""
    found = np.array(sorted(set(values.tolist())), np.int64)
    return found, found.searchsorted(values)


def among(values: Ints, ordered: Ints) -> Mask:
    """As ``np.isin``, for sorted values to look among, and likewise with less fixed cost."""
    return np.asarray(ordered.searchsorted(values) < ordered.searchsorted(values, "right"))


def periods(table: Hours) -> list[tuple[int, int, int]]:
    """Split the dates into periods. Give each period's main place, first date and last date."""
    if len(table.date) == 0:
        return []
    dates, date = distinct(table.date)
    places, place = distinct(table.place)
    # The shares of a date sum to 1, or to less if it has under six hours of data.
    share = table.hours / np.maximum(sums(date, table.hours, len(dates)), 6)[date]
    leader = places[_best_path(np.searchsorted(date, np.arange(len(dates) + 1)), place, share)]
    return [
        (int(one), int(dates[leader == one][0]), int(dates[leader == one][-1]))
        for one in dict.fromkeys(leader)
    ]


@kernel
def _best_path(first_row: Ints, place: Ints, share: Floats) -> Ints:
    """Viterbi: a place for each date, which maximises their shares minus the cost of moves."""
    n_dates, n_places = len(first_row) - 1, place.max() + 1
    score, since = np.zeros(n_places), np.zeros(n_places, np.int64)
    leader, leader_since = np.empty(n_dates, np.int64), np.empty(n_dates, np.int64)
    best = 0
    for date in range(n_dates):
        by_moving = score[best] - _COST_OF_MOVING
        for row in range(first_row[date], first_row[date + 1]):
            here = place[row]
            if score[here] < by_moving:
                score[here], since[here] = by_moving, date
            score[here] += share[row]
            best = here if score[here] > score[best] else best
        leader[date], leader_since[date] = best, since[best]
    date = n_dates - 1
    while date >= 0:
        start = leader_since[date]
        for earlier in range(start, date):
            leader[earlier] = leader[date]
        date = start - 1
    return leader
