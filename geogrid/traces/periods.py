"""The periods in which an input was observed. Averages over time are taken over these alone."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, sums
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.base.units import list_text
from geogrid.earth.clock import DAY, HOURS_OF_WEEK, Clock, Slots
from geogrid.traces.window import Window

# An hour is busy if this share of the usual number of people is being recorded.
_BUSY = 0.25
# Nights, weekends and holidays are no longer than this, and count however few are recorded.
_LULL = 7 * DAY
# Times that are a decade from the rest, with under this share of all, come from a faulty clock.
_DECADE, _SLIGHT = 3650 * DAY, 0.05
_ROLLOVER = 1024 * 7 * DAY


def recordings(person: Ints, began: Ints, ended: Ints, silence: int = DAY) -> Ints:
    """Split sorted rows at each person's long silences: each part's start, end and first row."""
    is_first = np.ones(len(person), bool)
    is_first[1:] = (person[1:] != person[:-1]) | (began[1:] - ended[:-1] > silence)
    first = np.flatnonzero(is_first)
    return np.column_stack([began[first], np.maximum.reduceat(ended, first), first])


class Periods(NamedTuple):
    """The starts and ends of the observed periods, and their ``hours`` within a window.

    ``exposure`` is how often each hour of the week occurs in them. ``left_out`` are the dates of
    the window's other rows.
    """

    began: Ints
    ended: Ints
    hours: float
    exposure: Floats
    left_out: list[str]

    @classmethod
    def of(cls, parts: Ints, window: Window, zone: str, silence: int = DAY) -> "Periods":
        """Find the time in which many of everyone's `recordings` run, and the lulls within it."""
        start, end = np.sort(parts[parts[:, 1] > parts[:, 0], :2], axis=0).T
        began, ended = _joined(start, end, silence)
        slots = Slots.of(began, ended, Clock(np.zeros_like(began), [zone]))
        people = start.searchsorted(slots.end) - end.searchsorted(slots.start, "right")
        inside = window.cut(slots._replace(row=np.arange(len(people))))
        hours = sums(inside.row, inside.hours, len(people))
        kept = _observed(slots, people * _has_sound_clock(slots, people * hours), hours)
        began, ended = _joined(slots.start[kept], slots.end[kept], 0)
        # A period that starts or ends within an hour counts for all of that hour.
        share_of_hour = window.minutes.reshape(24, 60).mean(axis=1)[slots.hour]
        exposure = sums(slots.hour_of_week, share_of_hour * (kept & (hours > 0)), HOURS_OF_WEEK)
        far = parts[~_hold(began - _LULL, ended + _LULL, parts[:, 0]), 0]
        far = Clock(np.zeros_like(far), [zone]).local(far)
        days = np.union1d(slots.day[~kept & (hours > 0)], far[window.holds(far)] // DAY)
        return cls(began, ended, hours[kept].sum(), exposure, _dates(days))

    def hold(self, times: Ints) -> Mask:
        """Which times lie in an observed period."""
        return _hold(self.began, self.ended, times)

    def say_left_out(self, summary: Summary) -> None:
        """Name the dates that averages leave out."""
        if self.left_out:
            note = "Averages over time leave out stray times, and those when few were recorded:"
            summary.say(f"{note} {list_text(self.left_out, 4)}.", stray_times=self.left_out)


def _observed(slots: Slots, people: Ints, hours: Floats) -> Mask:
    """Which slots are busy, or lie in a lull between busy ones."""
    # With the square as weight, neither a long thin tail nor one crowded day sets the median.
    weight = people**2 * hours
    usual = np.quantile(people, 0.5, weights=weight, method="inverted_cdf") if weight.any() else 1
    is_busy = people >= _BUSY * usual
    first, last = _joined(slots.start[is_busy], slots.end[is_busy], _LULL)
    # Loggers do not all start or stop at once, so a period is cut only if it runs on for a day.
    runs_on = np.isin(slots.row, slots.row[~_hold(first - DAY, last + DAY, slots.start)])
    return _hold(first, last, slots.start) | ~runs_on


def _has_sound_clock(slots: Slots, recorded: Floats) -> Mask:
    """Which slots have likely dates. Many hours with a rollover cannot be left out: an error."""
    era = np.cumsum(np.diff(slots.start, prepend=slots.start[:1]) > _DECADE)
    is_sound = np.bincount(era, recorded)[era] > _SLIGHT * recorded.sum()
    later = is_sound & (era > 0)
    is_early = _hold(slots.start[later], slots.end[later], slots.start + _ROLLOVER)
    if recorded[is_early].sum() > _SLIGHT * recorded.sum():
        raise InputError(
            f"The times of {list_text(_dates(slots.day[is_early]))} are 1,024 weeks before others,"
            " as after a GPS week rollover. Add 1,024 weeks (7,168 days) to them."
        )
    return np.asarray(is_sound)


def _joined(start: Ints, end: Ints, gap: int) -> tuple[Ints, Ints]:
    """Join spans that are no more than a gap apart. Their starts and ends are each sorted."""
    is_first = start - np.roll(end, 1) > gap
    is_first[:1] = True
    return start[is_first], end[np.roll(is_first, -1)]


def _hold(began: Ints, ended: Ints, times: Ints) -> Mask:
    return np.asarray(began.searchsorted(times, "right") > ended.searchsorted(times, "right"))


def _dates(days: Ints) -> list[str]:
    first, last = (ends.astype("M8[D]") for ends in _joined(days, days, _LULL // DAY))
    return [f"{a}..{b}" if b > a else str(a) for a, b in zip(first, last)]
