"""Home and work, from the local hours of each person's stays, with the evidence for each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, kernel, sums
from geogrid.habits.stay_arrays import Slots, StayArrays

_LEAST_NIGHTS = 2
_LEAST_DAYS = 3
_LONG_STAY = 2.0
# Shares of the office hours with data: for a workplace seen on five days, and on fewer.
_OFFICE_SHARE, _SHORT_TRACE_SHARE = 0.04, 0.3
_SHIFT_SHARE = 0.4
_SLEPT_AT_SHARE = 0.05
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
        keys, key = np.unique(date[which] * n + diary.place[which], return_inverse=True)
        hours = sums(key, diary.hours[which], len(keys))
        return cls(*np.divmod(keys[hours >= least], n), hours[hours >= least])

    def at(self, place: int) -> "Hours":
        """The rows of one place."""
        return Hours._make(column[self.place == place] for column in self)

    def between(self, first: int, last: int) -> "Hours":
        """The rows from one date to another; all, if that leaves none."""
        inside = (self.date >= first) & (self.date <= last)
        return Hours._make(column[inside] for column in self) if inside.any() else self

    @property
    def n_dates(self) -> int:
        """How many dates have a row."""
        return len(np.unique(self.date))

    @property
    def span(self) -> str:
        """The first and the last date, in words."""
        return "from {} to {}".format(*self.date[[0, -1]].astype("M8[D]"))


def homes_and_workplaces(
    stays: StayArrays, place: Ints, slots: Slots
) -> tuple[list[Role], dict[int, dict[str, str]]]:
    """Give the homes and workplaces, and for each person who lacks either, the reason."""
    roles: list[Role] = []
    reasons: dict[int, dict[str, str]] = {}
    silent_at_night, stay_hours = _places_silent_at_night(stays, place, slots), stays.hours
    columns = place[slots.stay], slots.stay, slots.day, slots.hour, slots.weekday, slots.hours
    bounds = np.searchsorted(stays.person[slots.stay], np.arange(len(stays.people) + 1))
    for person in np.unique(stays.person).tolist():
        diary = Diary._make(column[bounds[person] : bounds[person + 1]] for column in columns)
        if len(diary.hours) == 0:
            reasons[person] = dict.fromkeys(("home", "work"), "the stays have no length")
            continue
        homes, why_no_home = _homes(diary, silent_at_night)
        workplaces, why_no_work = _workplaces(
            diary, [home.place for home in homes], stay_hours, silent_at_night
        )
        roles += homes + workplaces
        lacking = {"home": why_no_home, "work": why_no_work}
        if any(lacking.values()):
            reasons[person] = {role: why for role, why in lacking.items() if why}
    return roles, reasons


def _places_silent_at_night(stays: StayArrays, place: Ints, slots: Slots) -> Mask:
    """The places where the logger runs through the day, and is silent from evening to morning.

    That is a work phone left at the office. At home, a logger stops on arrival or at bedtime.
    """
    n_stays, n_places = len(place), place.max() + 1
    off_hours = sums(slots.stay, slots.hours * ((slots.hour >= 18) | (slots.hour < 8)), n_stays)
    nights = sums(slots.stay, slots.hours * (slots.hour == 3), n_stays)
    silent = sums(place, np.minimum(stays.inferred_hours, off_hours) * (nights > 0), n_places)
    logged = sums(place, stays.hours - stays.inferred_hours, n_places)
    always_silent = silent >= 0.93 * sums(place, off_hours * (nights > 0), n_places)
    return np.asarray((silent > 0) & always_silent & (logged >= 4 * sums(place, nights, n_places)))


def _homes(diary: Diary, silent_at_night: Mask) -> tuple[list[Role], str]:
    at_night = (diary.hour >= 22) | (diary.hour < 6)
    nights = Hours.of(diary.evening, diary, at_night & ~silent_at_night[diary.place], least=1.0)
    places, counts = np.unique(nights.place, return_counts=True)
    if counts.max(initial=0) < _LEAST_NIGHTS:
        if (at_night & silent_at_night[diary.place]).any():
            return [], "the logger is on by day and silent every night, like a work phone"
        return [], "no place has two nights" if at_night.any() else "there are no stays at night"
    # Of the places slept at, home has the most hours in all: someone on night shifts sleeps by day.
    slept_at = np.isin(diary.place, places[counts >= _LEAST_NIGHTS]) & np.isin(
        diary.evening, nights.date
    )
    night_weighted = diary._replace(hours=diary.hours * np.where(at_night, 1.5, 1))
    roles = []
    for home, first, last in _periods(Hours.of(diary.evening, night_weighted, slept_at)):
        own = nights.at(home).between(first, last)
        possible = nights.between(own.date[0], own.date[-1]).n_dates
        evidence = (
            f"Here at night (22:00-06:00) on {len(own.date)} of {possible} nights with data,"
            f" {own.span}."
        )
        roles.append(Role(home, "home", evidence))
    return roles, ""


def _workplaces(
    diary: Diary, homes: list[int], stay_hours: Floats, silent_at_night: Mask
) -> tuple[list[Role], str]:
    away, length = ~np.isin(diary.place, homes), stay_hours[diary.stay]
    office_hours = (diary.weekday < 5) & (diary.hour >= 9) & (diary.hour < 17)
    observed = Hours.of(diary.day, diary, office_hours)
    worked = office_hours & away & _could_be_work(diary, length, silent_at_night)
    roles = _by_office_hours(Hours.of(diary.day, diary, worked), observed)
    if homes and not roles:
        began = diary.day[np.searchsorted(diary.stay, diary.stay)]
        shifts = Hours.of(began, diary, away & (length >= 5) & (length <= 13))
        roles = _by_shifts(shifts, Hours.of(diary.day, diary, diary.hours > 0))
    if roles:
        return roles, ""
    if observed.n_dates < _LEAST_DAYS:
        return [], f"fewer than {_LEAST_DAYS} weekdays have stays in office hours"
    if homes and not worked.any():
        return [], "no long stay in office hours is away from home"
    return [], "no place is visited regularly in office hours"


def _could_be_work(diary: Diary, length: Floats, silent_at_night: Mask) -> Mask:
    """Rule out places that are often slept at, such as a partner's home, and those of errands."""
    _, own = np.unique(diary.place, return_inverse=True)
    slept_at = np.bincount(own, diary.hours * ((diary.hour < 6) - _SLEPT_AT_SHARE))[own] > 0
    has_long_stay = np.bincount(own, length >= _LONG_STAY)[own] > 0
    return np.asarray(has_long_stay & (~slept_at | silent_at_night[diary.place]))


def _by_office_hours(attended: Hours, observed: Hours) -> list[Role]:
    roles = []
    for own, possible in _candidates(attended, observed):
        share, n_days = own.hours.sum() / possible.hours.sum(), len(own.date)
        enough = share >= (_OFFICE_SHARE if n_days >= 5 else _SHORT_TRACE_SHARE)
        if enough and np.count_nonzero(own.hours >= 1) >= _LEAST_DAYS:
            evidence = (
                f"Here for {own.hours.sum():.0f} of {possible.hours.sum():.0f} office hours with"
                f" data (Mon-Fri 09:00-17:00), on {n_days} days {own.span}."
            )
            roles.append(Role(own.place[0], "work", evidence))
    return roles


def _by_shifts(shifts: Hours, observed: Hours) -> list[Role]:
    roles = []
    for own, possible in _candidates(shifts, observed):
        if len(own.date) >= max(_LEAST_DAYS + 1, _SHIFT_SHARE * possible.n_dates):
            evidence = (
                f"Here for a shift of 5 to 13 h on {len(own.date)} of {possible.n_dates} days with"
                " data"
            )
            roles.append(Role(own.place[0], "work", f"{evidence}, {own.span}."))
    return roles


def _candidates(attended: Hours, observed: Hours) -> Iterator[tuple[Hours, Hours]]:
    """For each place that leads a period: its own rows, and the rows of all data in that period."""
    periods = _periods(attended)
    for place, first, last in periods:
        own = attended.at(place).between(first, last)
        yield own, observed.between(own.date[0], own.date[-1]) if len(periods) > 1 else observed


def _periods(table: Hours) -> list[tuple[int, int, int]]:
    """Split the dates into periods. Give each period's main place, first date and last date."""
    if len(table.date) == 0:
        return []
    dates, date = np.unique(table.date, return_inverse=True)
    places, place = np.unique(table.place, return_inverse=True)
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
