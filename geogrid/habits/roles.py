"""Home and work, from the local hours of each person's stays, with the evidence for each."""

from collections.abc import Iterator

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, sums
from geogrid.base.units import count_text
from geogrid.earth.clock import HOUR, Clock, Slots, hour_of_week
from geogrid.habits.diary import Diary, Hours, Role, among, distinct, periods
from geogrid.habits.journeys import Journeys
from geogrid.habits.stay_arrays import StayArrays

_LEAST_NIGHTS = 2
# What each hour of the day counts for: more, the more people are asleep in it.
_ASLEEP = np.interp(np.arange(24), [0, 2, 5, 8, 11, 23], [1.3, 2.2, 2.2, 1.3, 1, 1])
# This many hours at one place between two noons could be a sleep by day.
_SLEEP = 6.0
# A rival with as many nights, and this share of the hours, makes a tie.
_TIE = 0.75
_LEAST_DAYS = 3
# Errands are short and go to several places, so one with few long stays must lead clearly.
_CLEAR_LEAD = 2.0
_LONG_STAY, _LONG_STAYS = 2.0, 3
# Shares of the office hours with data: for a workplace seen on five days, and on fewer.
_OFFICE_SHARE, _SHORT_TRACE_SHARE = 0.04, 0.3
_SHIFT_SHARE = 0.4
_SLEPT_AT_SHARE = 0.05
# A stay of under an hour, beside a silence, is evidence for these hours if no whole stay at its
# place says otherwise, and never for more than the last.
_BRIEF, _PRESUMED, _MOST_PRESUMED = 1.0, 6.0, 12.0
_LONG_WEEKEND = 96 * HOUR


def homes_and_workplaces(
    stays: StayArrays, place: Ints, clock: Clock, slots: Slots
) -> tuple[list[Role], dict[int, dict[str, str]]]:
    """Give the homes and workplaces, and for each person who lacks either, the reason."""
    roles: list[Role] = []
    reasons: dict[int, dict[str, str]] = {}
    presumed = _into_silences(stays, place)
    silent_at_night = _places_silent_at_night(stays, place, clock, slots)
    stay_hours = np.array([stays.hours, presumed.hours])
    n_ends = np.bincount(place, presumed.hours > stays.hours).astype(int)
    slots = presumed.slots(clock) if n_ends.any() else slots
    columns = place[slots.row], slots.row, slots.day, slots.hour, slots.weekday, slots.hours
    bounds = np.searchsorted(stays.person[slots.row], np.arange(len(stays.people) + 1))
    for person in np.unique(stays.person).tolist():
        diary = Diary._make(column[bounds[person] : bounds[person + 1]] for column in columns)
        if len(diary.hours) == 0:
            reasons[person] = dict.fromkeys(("home", "work"), "the stays have no length")
            continue
        # A person's places have consecutive numbers. Counted from 0, they index small arrays.
        first = diary.place.min()
        diary, silent = diary._replace(place=diary.place - first), silent_at_night[first:]
        homes, why_no_home = _find_homes(diary, silent)
        home_places = [home.place for home in homes]
        workplaces, why_no_work = _find_workplaces(diary, home_places, stay_hours, silent)
        roles += [role._replace(place=role.place + first) for role in homes + workplaces]
        lacking = {"home": why_no_home, "work": why_no_work}
        if any(lacking.values()):
            reasons[person] = {role: why for role, why in lacking.items() if why}
    hours, inferred = (np.bincount(place, own) for own in (stays.hours, stays.inferred_hours))
    caveats = n_ends, inferred, hours
    return [_with_caveats(role, *(own[role.place] for own in caveats)) for role in roles], reasons


def _into_silences(stays: StayArrays, place: Ints) -> StayArrays:
    """Lengthen brief stays where a recorded trip starts or ends beside a silence, as evidence.

    They last as long as the whole stays at that place do on average, and up to half the silence.
    """
    leaves, n = stays.onward[:, 1] >= 0, place.max() + 1
    known = np.zeros(len(place), bool)
    known[Journeys.of(stays).stay] = True
    is_whole = (stays.hours >= _BRIEF) | (known & np.roll(known, 1))
    n_whole = sums(place, is_whole, n)
    usual = np.where(n_whole, sums(place, stays.hours * is_whole, n) / n_whole.clip(1), _PRESUMED)
    more = (np.minimum(usual, _MOST_PRESUMED)[place] - stays.hours).clip(0) * ~is_whole * HOUR
    gap = np.where(np.diff(stays.person, append=-1), np.inf, np.roll(stays.began, -1) - stays.ended)
    # Where nearly every silence ends at the place where it began, the person spends them there.
    is_open, is_back = np.roll(leaves, 1) & ~known, place == np.roll(place, -1)
    is_spent = sums(place, is_open & is_back, n) >= np.maximum(0.8 * sums(place, is_open, n), 2)
    whole = np.where(is_open & is_back & is_spent[place] & (gap <= _LONG_WEEKEND), gap / 2, 0)
    before = np.clip(more, np.roll(whole, 1), np.roll(gap, 1) / 2).astype(np.int64) * leaves
    after = np.clip(more, whole, gap / 2).astype(np.int64) * np.roll(leaves, 1)
    return stays._replace(began=stays.began - before, ended=stays.ended + after)


def _with_caveats(role: Role, n_ends: int, inferred: float, hours: float) -> Role:
    text = role.evidence
    if n_ends:
        ends = count_text(n_ends, "end")
        text += f" That counts part of the silence beside {ends} of recordings here."
    if inferred >= 0.5:
        silent = f"{inferred:,.0f} are inferred from the logger's silence"
        text += f" Of its {hours:,.0f} hours, {silent}."
    return role._replace(evidence=text)


def _places_silent_at_night(stays: StayArrays, place: Ints, clock: Clock, slots: Slots) -> Mask:
    """The places where the logger runs through the day, and is silent from evening to morning.

    That is a work phone left at the office. At home, a logger stops on arrival or at bedtime.
    Nor is a place slept at if all that is recorded there is a break in the middle of a weekday.
    """
    n_stays, n_places = len(place), place.max() + 1
    off_hours = sums(slots.row, slots.hours * ((slots.hour >= 18) | (slots.hour < 8)), n_stays)
    nights = sums(slots.row, slots.hours * (slots.hour == 3), n_stays)
    silent = sums(place, np.minimum(stays.inferred_hours, off_hours) * (nights > 0), n_places)
    logged = sums(place, stays.hours - stays.inferred_hours, n_places)
    always_silent = silent >= 0.93 * sums(place, off_hours * (nights > 0), n_places)
    nights = sums(place, nights, n_places)
    is_work_phone = (silent > 0) & always_silent & (logged >= 4 * nights)
    day, since = np.divmod(hour_of_week(clock.local(stays.began)), 24)
    until = clock.local(stays.ended) // HOUR % 24
    is_midday = (day < 5) & (np.minimum(since, until) >= 10) & (np.maximum(since, until) < 16)
    is_break = (sums(place, ~is_midday, n_places) == 0) & (logged < 1 + nights)
    return np.asarray(is_work_phone | is_break)


def _find_homes(diary: Diary, silent_at_night: Mask) -> tuple[list[Role], str]:
    """A person's home in each period, or why there is none. Home is where they sleep."""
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
            roles.append(Role(home, "home", _evidence_of_home(home, nights, days, first, last)))
    return roles, "" if roles else "two places have as many nights"


def _repeated(table: Hours) -> np.ndarray:
    return np.flatnonzero(np.bincount(table.place) >= _LEAST_NIGHTS)


def _is_tied(home: int, scores: Hours, nights: Hours) -> bool:
    places, place = distinct(scores.place)
    hours = sums(place, scores.hours, len(places))
    counts = np.bincount(nights.place, minlength=places.max() + 1)[places]
    is_home = places == home
    return bool(((counts == counts[is_home]) & (hours >= _TIE * hours[is_home]) & ~is_home).any())


def _evidence_of_home(home: int, nights: Hours, days: Hours, first: int, last: int) -> str:
    own, by_day = (table.at(home).between(first, last) for table in (nights, days))
    possible = nights.between(first, last).n_dates
    if len(own.date) >= len(by_day.date) / 2:
        counts = f"{len(own.date)} of {max(possible, len(own.date))} nights with data"
        return f"Here at night (22:00-06:00) on {counts}, {own.span}."
    counts = f"{len(by_day.date)} of {possible} days with data"
    when = f"on {counts}, {by_day.span}"
    return f"Here for {_SLEEP:g} h or more {when}, with nights mostly elsewhere."


def _find_workplaces(
    diary: Diary, homes: list[int], stay_hours: Floats, silent_at_night: Mask
) -> tuple[list[Role], str]:
    """A person's workplace in each period, or the rule that the likeliest place failed.

    It is the place away from home that leads in office hours, or else in shifts.
    """
    away, (length, presumed) = ~among(diary.place, np.sort(homes)), stay_hours[:, diary.stay]
    office_hours = (diary.weekday < 5) & (diary.hour >= 9) & (diary.hour < 17)
    observed = Hours.of(diary.day, diary, office_hours)
    own = diary.place
    slept_at = np.bincount(own, diary.hours * ((diary.hour < 6) - _SLEPT_AT_SHARE))[own] > 0
    slept_at &= ~silent_at_night[diary.place]
    is_first = np.diff(diary.stay, prepend=-1) != 0
    n_long = np.bincount(own, is_first & (presumed >= _LONG_STAY))[own]
    hours = np.bincount(own, diary.hours * (office_hours & away))
    leads = hours[own] >= _CLEAR_LEAD * np.sort(np.append(hours, 0))[-2]
    has_long_stay = n_long >= np.where(leads, 1, _LONG_STAYS)
    attended = Hours.of(diary.day, diary, office_hours & away & has_long_stay & ~slept_at)
    found = [(*pair, _failed_rule(*pair)) for pair in _candidates(attended, observed)]
    roles = [_by_office_hours(rows, possible) for rows, possible, failed in found if not failed]
    if homes and not roles:
        began = diary.day[np.searchsorted(diary.stay, diary.stay)]
        shifts = Hours.of(began, diary, away & (length >= 5) & (length <= 13))
        roles = _by_shifts(shifts, Hours.of(diary.day, diary, diary.hours > 0))
    if roles:
        return roles, ""
    if observed.n_dates < _LEAST_DAYS:
        return [], f"fewer than {_LEAST_DAYS} weekdays have stays in office hours"
    if not hours.any():
        return [], "no stay in office hours is away from home"
    leader = np.argmax(own == hours.argmax())
    if slept_at[leader]:
        why = "is often slept at"
    else:
        why = found[0][2] if has_long_stay[leader] else f"has too few stays of {_LONG_STAY:g} h"
    return [], f"the place that leads in office hours {why}"


def _failed_rule(own: Hours, possible: Hours) -> str:
    """The rule for office hours that a place fails, if any."""
    least = _OFFICE_SHARE if len(own.date) >= 5 else _SHORT_TRACE_SHARE
    if np.count_nonzero(own.hours >= 1) < _LEAST_DAYS:
        return f"has an hour on fewer than {_LEAST_DAYS} days"
    if own.hours.sum() < least * possible.hours.sum():
        return f"has under {least:.0%} of those with data"
    return ""


def _by_office_hours(own: Hours, possible: Hours) -> Role:
    evidence = (
        f"Here for {own.hours.sum():.0f} of {possible.hours.sum():.0f} office hours with"
        f" data (Mon-Fri 09:00-17:00), on {len(own.date)} days {own.span}."
    )
    return Role(own.place[0], "work", evidence)


def _by_shifts(shifts: Hours, observed: Hours) -> list[Role]:
    roles = []
    for own, possible in _candidates(shifts, observed):
        if len(own.date) >= max(_LEAST_DAYS + 1, _SHIFT_SHARE * possible.n_dates):
            days = f"{len(own.date)} of {possible.n_dates} days with data, {own.span}"
            roles.append(Role(own.place[0], "work", f"Here for a shift of 5 to 13 h on {days}."))
    return roles


def _candidates(attended: Hours, observed: Hours) -> Iterator[tuple[Hours, Hours]]:
    """For each place that leads a period: its own rows, and the rows of all data in that period."""
    found = periods(attended)
    for place, first, last in found:
        own = attended.at(place).between(first, last)
        yield own, observed.between(first, last) if len(found) > 1 else observed
