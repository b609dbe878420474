"""The hours, weekdays and dates that a job looks at, in local time."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Ints, Mask, stable_order
from geogrid.base.errors import InputError
from geogrid.earth.clock import DAY, MINUTE, WEEKDAYS, Clock, Slots, checked_timezone

_DASH = r"\s*(?:[-–—]|\.\.|\bto\b)\s*"
_CLOCK = r"(\d\d?)(?:[:.h](\d\d))?"
_GROUPS = {"weekend": "sat-sun", "weekends": "sat-sun", "weekdays": "mon-fri"}
_EVER = 10**7


class Window(NamedTuple):
    """The minutes of the day, the weekdays and the ranges of dates; and the same in words."""

    minutes: Mask
    weekdays: Mask
    dates: Ints
    timezone: str | None
    text: str

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Window":
        """Parse the keywords of `WindowOptions`, among any others."""
        given = {name: options.get(name) for name in ("hours", "weekdays", "dates")}
        zone = options.get("timezone")
        text = ", ".join(f"{name} {value}" for name, value in given.items() if value is not None)
        parts = _minutes(given["hours"]), _weekdays(given["weekdays"]), _dates(given["dates"])
        return cls(*parts, zone and checked_timezone(zone, "timezone"), text)

    def refuse_lone_timezone(self) -> None:
        """For a job that uses local time only in a window."""
        if self.timezone and not self.text:
            advice = "Give {hours}, {weekdays} or {dates} too, or leave it out."
            raise InputError("has no effect here without a window.", advice, about="timezone")

    def holds(self, local: Ints) -> Mask:
        """Which local times lie inside."""
        return np.asarray(self.minutes[local % DAY // MINUTE] & self._holds_days(local // DAY))

    def _holds_days(self, day: Ints) -> Mask:
        inside = [(day >= first) & (day <= last) for first, last in self.dates]
        return np.asarray(self.weekdays[(day + 3) % 7] & np.any(inside, axis=0))

    def cut(self, slots: Slots) -> Slots:
        """The parts of some slots that lie inside, in their order."""
        if not self.text:
            return slots
        edges = np.flatnonzero(np.diff(self.minutes, prepend=False, append=False)) * MINUTE
        since, length, parts = slots.local % DAY, slots.end - slots.start, []
        on_day = self._holds_days(slots.day)
        for first, last in edges.reshape(-1, 2):
            skip, until = np.maximum(first - since, 0), np.minimum(last - since, length)
            own = np.flatnonzero(on_day & (until > skip))
            parts.append((own, skip[own], until[own]))
        own, skip, until = (np.concatenate(column) for column in zip(*parts))
        order = stable_order(own)
        own, skip, until = own[order], skip[order], until[order]
        start = slots.start[own]
        return Slots(slots.row[own], start + skip, start + until, slots.local[own] + skip)

    def spans(self, began: Ints, ended: Ints, clock: Clock) -> tuple[Ints, Ints, Ints]:
        """The unbroken parts of some spans that lie inside: the row of each, its start and end.

        A span of no length is kept if its moment lies inside.
        """
        row, start, end, _ = self.cut(Slots.of(began, np.maximum(ended, began + 1), clock))
        end = np.minimum(end, ended[row])
        is_first = (np.diff(row, prepend=-1) != 0) | (start != np.roll(end, 1))
        return row[is_first], start[is_first], end[np.roll(is_first, -1)]


def _items(text: object) -> list[str]:
    return [item.strip() for item in re.split("[,;]", str(text).lower())]


def _minutes(hours: object) -> Mask:
    """A range ends before its last hour, and may run past midnight. One hour alone is that hour."""
    inside = np.full(1440, hours is None)
    if isinstance(hours, tuple | list) and len(hours) == 2:
        ends = (h if isinstance(h, str) else f"{int(h)}:{round(h % 1 * 60):02}" for h in hours)
        hours = "-".join(ends)
    for item in [] if hours is None else _items(hours):
        match = re.fullmatch(f"{_CLOCK}(?:{_DASH}{_CLOCK})?", item)
        a, b, c, d = (int(part or 0) for part in match.groups()) if match else (99, 0, 0, 0)
        first, last = 60 * a + b, 60 * c + d if match and match[3] else 60 * a + b + 60
        if max(first, 60 * c + d) > 1440 or max(b, d) > 59 or first == last:
            wanted = "such as 17-19, 22-6 or 7:30-9,16-18"
            raise InputError(f"takes a range of hours {wanted}, not {hours!r}.", about="hours")
        inside[np.arange(first, last + 1440 * (last < first)) % 1440] = True
    return inside


def _weekdays(weekdays: object) -> Mask:
    inside = np.full(7, weekdays is None)
    if isinstance(weekdays, tuple | list | range | set):
        weekdays = ",".join(WEEKDAYS[d] if d in range(7) else str(d) for d in weekdays)
    for item in [] if weekdays is None else _items(weekdays):
        words = re.split(_DASH, _GROUPS.get(item, item))
        days = [i for word in words for i in range(7) if WEEKDAYS[i].lower().startswith(word)]
        if len(days) != len(words) or len(days) > 2:
            wanted = "such as mon-fri or sat,sun"
            raise InputError(f"takes names of days {wanted}, not {weekdays!r}.", about="weekdays")
        inside[(days[0] + np.arange((days[-1] - days[0]) % 7 + 1)) % 7] = True
    return inside


def _dates(dates: object) -> Ints:
    """Both ends are inside, and either may be left open. A year or a month stands for all of it."""
    if isinstance(dates, tuple | list) and len(dates) == 2:
        dates = "..".join("" if end is None else str(end)[:10] for end in dates)
    found = []
    for item in _items(".." if dates is None else dates):
        ends = re.split(r"\s*(?:\.\.|/|\bto\b)\s*", item)
        are_dates = all(re.fullmatch(r"(\d{4}(-\d\d?){0,2})?", end) for end in ends)
        try:
            if not (item and are_dates and len(ends) <= 2):
                raise ValueError
            first = pd.Period(ends[0]).asfreq("D", "start").ordinal if ends[0] else -_EVER
            last = pd.Period(ends[-1]).asfreq("D", "end").ordinal if ends[-1] else _EVER
            if first > last:
                raise ValueError
        except ValueError:
            wanted = "such as 2024-01-01..2024-06-30, or 2024-05"
            raise InputError(f"takes dates {wanted}, not {dates!r}.", about="dates") from None
        found.append((first, last))
    return np.array(found)
