"""Home: where a person sleeps, at whatever hour."""

import numpy as np

from geogrid.base.arrays import Mask, sums
from geogrid.habits.diary import Diary, Hours, Role, among, distinct, periods

_LEAST_NIGHTS = 2
# What each hour of the day counts for: more, the more people are asleep in it.
_ASLEEP = np.interp(np.arange(24), [0, 2, 5, 8, 11, 23], [1.3, 2.2, 2.2, 1.3, 1, 1])
# So many hours at one place between two noons could hold a sleep by day.
_SLEEP = 6.0
# A rival with as many nights, and this share of the hours, makes a tie.
_TIE = 0.75


def find_homes(diary: Diary, silent_at_night: Mask) -> tuple[list[Role], str]:
    """The home of each period of a person's, or why there is none."""
    at_night, can_be = (diary.hour >= 22) | (diary.hour < 6), ~silent_at_night[diary.place]
    evening = diary.evening
    nights = Hours.of(evening, diary, at_night & can_be, least=1.0)
    if _repeated(nights).size == 0:
        if (at_night & ~can_be).any():
            return [], "the logger is on by day and silent every night, like a work phone"
        return [], "no place has two nights" if at_night.any() else "there are no stays at night"
    # A day can stand for the sleep only where the night is known to have been spent elsewhere.
    known = Hours.of(evening, diary, diary.hour < 6, least=4.0).date
    days = Hours.of(evening, diary, among(evening, known) & can_be, least=_SLEEP)
    counts = among(diary.place, _repeated(nights)) | among(diary.place, _repeated(days))
    weighted = diary._replace(hours=diary.hours * _ASLEEP[diary.hour])
    scores = Hours.of(evening, weighted, counts & among(evening, nights.date))
    roles, found = [], periods(scores)
    for home, first, last in found:
        first, last = (first, last) if len(found) > 1 else nights.date[[0, -1]]
        if not _is_tied(home, scores.between(first, last), nights.between(first, last)):
            roles.append(Role(home, "home", _evidence(home, nights, days, first, last)))
    return roles, "" if roles else "two places have as many nights"


def _repeated(table: Hours) -> np.ndarray:
    return np.flatnonzero(np.bincount(table.place) >= _LEAST_NIGHTS)


def _is_tied(home: int, scores: Hours, nights: Hours) -> bool:
    places, place = distinct(scores.place)
    hours = sums(place, scores.hours, len(places))
    counts = np.bincount(nights.place, minlength=places.max() + 1)[places]
    is_home = places == home
    return bool(((counts == counts[is_home]) & (hours >= _TIE * hours[is_home]) & ~is_home).any())


def _evidence(home: int, nights: Hours, days: Hours, first: int, last: int) -> str:
    own, by_day = (table.at(home).between(first, last) for table in (nights, days))
    possible = nights.between(first, last).n_dates
    if len(own.date) >= len(by_day.date) / 2:
        counts = f"{len(own.date)} of {max(possible, len(own.date))} nights with data"
        return f"Here at night (22:00-06:00) on {counts}, {own.span}."
    counts = f"{len(by_day.date)} of {possible} days with data"
    return (
        f"Here for {_SLEEP:g} h or more on {counts}, {by_day.span}, with nights mostly elsewhere."
    )
