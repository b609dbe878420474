"""When each region is busy."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, sums
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.clock import DAY, HOURS_OF_WEEK, Clock, Slots, hour_of_week
from geogrid.points import TIME, Points
from geogrid.polygons.locate import Locator
from geogrid.traces.dwell import Timing, clock_of
from geogrid.traces.tracks import micros
from geogrid.traces.window import Window

_DAY, _HOUR = np.divmod(np.arange(HOURS_OF_WEEK), 24)
# The hours of the week that each rhythm is named after.
_PERIODS = {
    "night": (_HOUR >= 22) | (_HOUR < 6),
    "office hours": (_DAY < 5) & (_HOUR >= 8) & (_HOUR < 17),
    "evening": (_HOUR >= 17) & (_HOUR < 22),
    "weekend": (_DAY >= 5) & (_HOUR >= 8) & (_HOUR < 17),
}
# A period names a region if its hours are this many times as busy as the others; and for events,
# by this many standard deviations of counting noise.
_BUSIER, _SIGMAS = 1.5, 2.5


class Week(NamedTuple):
    """The weight and the rows of each region in each hour of the week, and the local dates."""

    weight: Floats
    n_rows: Floats
    first: int
    last: int

    @classmethod
    def merge(cls, parts: list["Week"]) -> "Week":
        """The week of several chunks together."""
        weight, n_rows, first, last = zip(*parts)
        return cls(np.sum(weight, axis=0), np.sum(n_rows, axis=0), min(first), max(last))


def rhythms(prepared: PreparedInput, polygons: Shapes, level: Ints) -> pd.DataFrame:
    """``peak_weekday``, ``peak_hour`` and ``rhythm``, as far as the input's times can tell."""
    data, timing, window = prepared.data, prepared.timing, prepared.window
    table, about = pd.DataFrame(index=range(len(polygons))), data.schema.about
    if "time" not in about.columns or data.has_areas:
        return table
    layers = [np.flatnonzero(level == one) for one in np.unique(level)]
    step = partial(_week, [(rows, Locator.of(polygons[rows])) for rows in layers], timing, window)
    week = (data.reduce if timing else data.add_up)(step, Week.merge, "Finding the busy hours")
    exposure, is_timed = _exposure(week, window), week.weight.any(axis=1)
    by_day = week.weight.reshape(-1, 7, 24)
    days = by_day.sum(axis=2) / np.maximum(exposure.reshape(7, 24).sum(axis=1), 1e-9)
    table["peak_weekday"] = pd.array(days.argmax(axis=1), "Int64")
    if about.has_clock is not False:
        hours = by_day.sum(axis=1) / np.maximum(exposure.reshape(7, 24).sum(axis=0), 1e-9)
        # The hours beside it steady the peak of few events, and centre that of a plateau.
        around = 2 * hours + np.roll(hours, 1, axis=1) + np.roll(hours, -1, axis=1)
        table["peak_hour"] = pd.array((around * (hours > 0)).argmax(axis=1), "Int64")
        total = week.weight.sum(axis=1)
        n_events = total if (week.weight % 1 == 0).all() else week.n_rows
        table["rhythm"] = _names(week.weight, exposure, np.inf + total if timing else n_events)
    if is_timed.all():
        return table.astype({name: np.int64 for name in table if name != "rhythm"})
    return table[is_timed].reindex(table.index)


def _week(
    layers: list[tuple[Ints, Locator]], timing: Timing | None, window: Window, points: Points
) -> Week:
    if timing:
        slots = timing.slots(points)
        row, local, amount = slots.row, slots.local, (slots.end - slots.start).astype(float)
    else:
        times = points.rows.get(TIME, pd.Series(pd.NaT, points.rows.index))
        row = np.flatnonzero(times.notna())
        clock = clock_of(points, window, *(degrees[row] for degrees in points.lonlat))
        local, amount = clock.local(micros(times)[row]), points.weights[row]
    n = sum(len(rows) for rows, _ in layers)
    weight, n_rows, hour = np.zeros(n * HOURS_OF_WEEK), np.zeros(n), hour_of_week(local)
    for rows, locator in layers:
        label = np.append(rows, -1)[locator.find(points.x, points.y)[0][row]]
        weight += sums(np.where(label < 0, -1, label * HOURS_OF_WEEK + hour), amount, len(weight))
        n_rows += sums(label, None, n)
    first, last = local.min(initial=2**62) // DAY, local.max(initial=-(2**62)) // DAY
    return Week(weight.reshape(n, HOURS_OF_WEEK), n_rows, first, last)


def _exposure(week: Week, window: Window) -> Floats:
    """How often each hour of the week occurs in the window, on the days that the input spans."""
    # Beyond a few years, all hours occur about equally often.
    first, last = np.array([[max(week.first, week.last - 3640)], [week.last + 1]]) * DAY
    slots = window.cut(Slots.of(first, last, Clock(np.zeros(1, np.int64), ["UTC"])))
    return sums(slots.hour_of_week, slots.hours, HOURS_OF_WEEK)


def _names(weight: Floats, exposure: Floats, n_events: Floats) -> list[str]:
    """The period in which each region is busiest, or "mixed" if none stands out."""

    def rate(hours: Mask) -> Floats:
        return np.asarray(weight[:, hours].sum(axis=1) / max(exposure[hours].sum(), 1e-9))

    periods = list(_PERIODS.values())
    rates, rows = np.array([*map(rate, periods)]), np.arange(len(weight))
    best = rates.argmax(axis=0)
    rivals = np.array([rate(~hours) for hours in periods])
    # Office hours must beat each other period, and each must beat them: a shop that is open late
    # on every day is mixed, but a home is as busy in the evening as at night.
    is_office = np.array([*_PERIODS]) == "office hours"
    rivals = np.maximum(
        rivals, np.where(is_office[:, None], rates[~is_office].max(0), rates[is_office])
    )
    expected = np.array([exposure[hours].sum() for hours in periods])[best] / exposure.sum()
    observed = rates[best, rows] * expected * exposure.sum() / weight.sum(axis=1).clip(1e-300)
    noise = np.sqrt(expected * (1 - expected) / np.maximum(n_events, 1))
    is_clear = rates[best, rows] >= _BUSIER * rivals[best, rows]
    is_clear &= observed - expected > _SIGMAS * noise + 1e-9
    return [[*_PERIODS][i] if clear else "mixed" for i, clear in zip(best, is_clear)]
