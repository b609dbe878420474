"""Home and work, from the local hours of each person's stays, with the evidence for each."""

import numpy as np

from geogrid.base.arrays import Ints, Mask, sums
from geogrid.earth.clock import Slots
from geogrid.habits.diary import Diary, Role
from geogrid.habits.homes import find_homes
from geogrid.habits.stay_arrays import StayArrays
from geogrid.habits.workplaces import find_workplaces


def homes_and_workplaces(
    stays: StayArrays, place: Ints, slots: Slots
) -> tuple[list[Role], dict[int, dict[str, str]]]:
    """Give the homes and workplaces, and for each person who lacks either, the reason."""
    roles: list[Role] = []
    reasons: dict[int, dict[str, str]] = {}
    silent_at_night, stay_hours = _places_silent_at_night(stays, place, slots), stays.hours
    columns = place[slots.row], slots.row, slots.day, slots.hour, slots.weekday, slots.hours
    bounds = np.searchsorted(stays.person[slots.row], np.arange(len(stays.people) + 1))
    for person in np.unique(stays.person).tolist():
        diary = Diary._make(column[bounds[person] : bounds[person + 1]] for column in columns)
        if len(diary.hours) == 0:
            reasons[person] = dict.fromkeys(("home", "work"), "the stays have no length")
            continue
        # A person's places are numbered in a row. From 0, they index small arrays.
        first = diary.place.min()
        diary, silent = diary._replace(place=diary.place - first), silent_at_night[first:]
        homes, why_no_home = find_homes(diary, silent)
        workplaces, why_no_work = find_workplaces(
            diary, [home.place for home in homes], stay_hours, silent
        )
        roles += [role._replace(place=role.place + first) for role in homes + workplaces]
        lacking = {"home": why_no_home, "work": why_no_work}
        if any(lacking.values()):
            reasons[person] = {role: why for role, why in lacking.items() if why}
    hours, inferred = (np.bincount(place, own) for own in (stay_hours, stays.inferred_hours))
    return [
        _with_inferred(role, inferred[role.place], hours[role.place]) for role in roles
    ], reasons


def _with_inferred(role: Role, inferred: float, hours: float) -> Role:
    if inferred < 0.5:
        return role
    note = f"Of its {hours:,.0f} hours, {inferred:,.0f} are inferred from the logger's silence."
    return role._replace(evidence=f"{role.evidence} {note}")


def _places_silent_at_night(stays: StayArrays, place: Ints, slots: Slots) -> Mask:
    """The places where the logger runs through the day, and is silent from evening to morning.

    That is a work phone left at the office. At home, a logger stops on arrival or at bedtime.
    """
    n_stays, n_places = len(place), place.max() + 1
    off_hours = sums(slots.row, slots.hours * ((slots.hour >= 18) | (slots.hour < 8)), n_stays)
    nights = sums(slots.row, slots.hours * (slots.hour == 3), n_stays)
    silent = sums(place, np.minimum(stays.inferred_hours, off_hours) * (nights > 0), n_places)
    logged = sums(place, stays.hours - stays.inferred_hours, n_places)
    always_silent = silent >= 0.93 * sums(place, off_hours * (nights > 0), n_places)
    return np.asarray((silent > 0) & always_silent & (logged >= 4 * sums(place, nights, n_places)))
