"""Work: the place away from home that leads in office hours, or else in shifts."""

from collections.abc import Iterator

import numpy as np

from geogrid.base.arrays import Floats, Mask
from geogrid.habits.diary import Diary, Hours, Role, among, periods

_LEAST_DAYS = 3
# Errands are short and go to several places, so one with few long stays must lead clearly.
_CLEAR_LEAD = 2.0
_LONG_STAY, _LONG_STAYS = 2.0, 3
# Shares of the office hours with data: for a workplace seen on five days, and on fewer.
_OFFICE_SHARE, _SHORT_TRACE_SHARE = 0.04, 0.3
_SHIFT_SHARE = 0.4
_SLEPT_AT_SHARE = 0.05


def find_workplaces(
    diary: Diary, homes: list[int], stay_hours: Floats, silent_at_night: Mask
) -> tuple[list[Role], str]:
    """The workplace of each period of a person's, or the rule that the likeliest place failed."""
    away, length = ~among(diary.place, np.sort(homes)), stay_hours[diary.stay]
    office_hours = (diary.weekday < 5) & (diary.hour >= 9) & (diary.hour < 17)
    observed = Hours.of(diary.day, diary, office_hours)
    own = diary.place
    slept_at = np.bincount(own, diary.hours * ((diary.hour < 6) - _SLEPT_AT_SHARE))[own] > 0
    slept_at &= ~silent_at_night[diary.place]
    is_first = np.diff(diary.stay, prepend=-1) != 0
    n_long = np.bincount(own, is_first & (length >= _LONG_STAY))[own]
    hours = np.bincount(own, diary.hours * (office_hours & away))
    leads = hours[own] >= _CLEAR_LEAD * np.sort(np.append(hours, 0))[-2]
    has_long_stay = n_long >= np.where(leads, 1, _LONG_STAYS)
    attended = Hours.of(diary.day, diary, office_hours & away & has_long_stay & ~slept_at)
    found = [(rows, every, _fault(rows, every)) for rows, every in _candidates(attended, observed)]
    roles = [_by_office_hours(rows, every) for rows, every, fault in found if not fault]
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


def _fault(own: Hours, possible: Hours) -> str:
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
