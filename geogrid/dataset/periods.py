"""The periods in which an input was recorded. Averages over time are taken over these alone."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, sums
from geogrid.base.messages import Message
from geogrid.base.summary import Summary
from geogrid.base.units import count_text, list_text
from geogrid.dataset.window import Window
from geogrid.earth.clock import DAY, HOUR, HOURS_OF_WEEK, Clock, Slots

# A period is stray if the others have this many times as many people being recorded.
_THINNER = 4


def recordings(person: Ints, began: Ints, ended: Ints, silence: int = DAY) -> Ints:
    """Split sorted rows at each person's long silences. Give each part's start, end and rows."""
    is_first = np.ones(len(person), bool)
    is_first[1:] = (person[1:] != person[:-1]) | (began[1:] - ended[:-1] > silence)
    first = np.flatnonzero(is_first)
    n_rows = np.diff(first, append=len(person))
    return np.column_stack([began[first], np.maximum.reduceat(ended, first), n_rows])


class Periods(NamedTuple):
    """The starts and ends of the observed periods, and their ``hours`` within a window.

    ``exposure`` is how often each hour of the week occurs in them. ``strays`` are the `recordings`
    of the other periods.
    """

    began: Ints
    ended: Ints
    hours: float
    exposure: Floats
    strays: Ints

    @classmethod
    def of(cls, parts: Ints, window: Window, zone: str, silence: int = DAY) -> "Periods":
        """Join everyone's `recordings` into periods, which end where all people are silent."""
        parts = parts[np.lexsort(parts.T[::-1])]
        start, end, _ = parts.T
        is_first = np.append(True, start[1:] - np.maximum.accumulate(end)[:-1] > silence)
        period, first = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
        # A lone fix has no length, and does not extend a period.
        ended = np.maximum.reduceat(np.where(end > start, end, start[first][period]), first)
        began = np.minimum.reduceat(np.where(end > start, start, ended[period]), first)
        clock = Clock(np.zeros(len(first), np.int64), [zone])
        exact = window.cut(Slots.of(began, ended, clock))
        hours = sums(exact.row, exact.hours, len(first))
        people = sums(period, end - start, len(first)) / np.maximum(ended - began, 1)
        is_stray = (ended == began) | _is_thin(np.maximum(people, 1), hours)
        # A period that starts or ends within an hour counts for all of that hour.
        top, bottom = began - clock.local(began) % HOUR, ended + -clock.local(ended) % HOUR
        whole = window.cut(Slots.of(top, bottom, clock))
        exposure = sums(whole.hour_of_week, whole.hours * ~is_stray[whole.row], HOURS_OF_WEEK)
        matters = (hours > 0) | window.holds(clock.local(began))
        strays = parts[(is_stray & matters)[period]]
        return cls(began[~is_stray], ended[~is_stray], hours[~is_stray].sum(), exposure, strays)

    def hold(self, times: Ints) -> Mask:
        """Which times lie in an observed period."""
        started, over = (np.searchsorted(ends, times, "right") for ends in (self.began, self.ended))
        return np.asarray(started > over)

    def say_strays(self, summary: Summary) -> None:
        """Name the stray times, and the dates that leave them out."""
        if not len(self.strays) or not len(self.began):
            return
        days, n = self.strays[:, 0] // DAY, int(self.strays[:, 2].sum())
        named = list_text(np.unique(days).astype("M8[D]").astype(str), 3)
        text = f"Far from the rest in time: {count_text(n, 'row')} ({named})."
        # A day is added at each end, since the option takes local dates.
        span = np.array([self.began[0] // DAY - 1, self.ended[-1] // DAY + 1])
        are_outside = ((days < span[0]) | (days > span[1])).all()
        advice = "If those are errors, leave them out altogether with {dates}." * int(are_outside)
        dates = {"dates": "{}..{}".format(*span.astype("M8[D]"))}
        text += " Averages over time leave them out."
        summary.say(Message(text, advice, values=dates), stray_times=n)


def _is_thin(people: Floats, hours: Floats) -> Mask:
    """Which periods have far fewer people than those with three quarters of the recorded time."""
    order = np.argsort(people)
    recorded = np.cumsum((people * hours)[order])
    return np.asarray(_THINNER * people < people[order[recorded.searchsorted(recorded[-1] / 4)]])
