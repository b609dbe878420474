"""When each region is busy."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, sums
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.clock import DAY, HOUR, HOURS_OF_WEEK, Clock, Slots, hour_of_week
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
    """The weight of each region in each hour of the week, and the sum of its squared weights.

    ``midnight`` is the part of each day's weight that is stamped 00:00:00. ``hours`` counts the
    rows in each local hour since 1970.
    """

    weight: Floats
    squares: Floats
    midnight: Floats
    hours: pd.Series

    @classmethod
    def merge(cls, parts: list["Week"]) -> "Week":
        """The week of several chunks together."""
        *added, hours = zip(*parts)
        weight, squares, midnight = (np.sum(own, axis=0) for own in added)
        return cls(weight, squares, midnight, pd.concat(hours).groupby(level=0).sum())


def rhythms(prepared: PreparedInput, polygons: Shapes, level: Ints) -> pd.DataFrame:
    """``peak_weekday``, ``peak_hour`` and ``rhythm``, as far as the input's times can tell."""
    data, timing, window = prepared.data, prepared.timing, prepared.window
    table, about = pd.DataFrame(index=range(len(polygons))), data.schema.about
    if "time" not in about.columns or data.has_areas:
        return table
    layers = [np.flatnonzero(level == one) for one in np.unique(level)]
    step = partial(_week, [(rows, Locator.of(polygons[rows])) for rows in layers], timing, window)
    week = (data.reduce if timing else data.add_up)(step, Week.merge, "Finding the busy hours")
    if len(week.hours) < 2:
        return table
    exposure = _exposure(week, window).reshape(7, 24)
    by_day, exposure = week.weight.reshape(-1, 7, 24) * (exposure > 0), exposure.clip(1e-9)
    days = by_day.sum(axis=2) / exposure.sum(axis=1)
    table["peak_weekday"] = pd.Series(days.argmax(axis=1), dtype="Int64").where(days.any(axis=1))
    # Far more rows at exactly midnight than in any other hour are dates with no time of day.
    if not timing and week.midnight.sum() > 2 * by_day.sum(axis=(0, 1))[1:].max():
        by_day[:, :, 0] -= week.midnight
    if about.has_clock is not False and (has_hours := by_day.any(axis=(1, 2))).any():
        hours = by_day.sum(axis=1) / exposure.sum(axis=0)
        # The hours beside it steady the peak of few events, and centre that of a plateau.
        around = 2 * hours + np.roll(hours, 1, axis=1) + np.roll(hours, -1, axis=1)
        peak = pd.Series((around * (hours > 0)).argmax(axis=1), dtype="Int64")
        weight = by_day.reshape(-1, HOURS_OF_WEEK)
        # Unequal weights are as sure as fewer events (Kish's effective number).
        n_events = np.inf if timing else weight.sum(axis=1) ** 2 / week.squares.clip(1e-300)
        names = pd.Series(_names(weight, exposure.ravel(), n_events))
        table["peak_hour"], table["rhythm"] = peak.where(has_hours), names.where(has_hours)
    whole = [name for name in table if name != "rhythm" and not table[name].hasnans]
    return table.astype(dict.fromkeys(whole, np.int64))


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
    n, hour, at_zero = sum(len(rows) for rows, _ in layers), hour_of_week(local), local % DAY == 0
    weight, squares, midnight = np.zeros(n * HOURS_OF_WEEK), np.zeros(n), np.zeros(n * 7)
    for rows, locator in layers:
        label = np.append(rows, -1)[locator.find(points.x, points.y)[0][row]]
        cell = np.where(label < 0, -1, label * HOURS_OF_WEEK + hour)
        weight += sums(cell, amount, len(weight))
        squares += sums(label, amount**2, n)
        midnight += sums(cell[at_zero] // 24, amount[at_zero], len(midnight))
    hours = pd.Series(local // HOUR).value_counts().sort_index()
    return Week(weight.reshape(n, HOURS_OF_WEEK), squares, midnight.reshape(n, 7), hours)


def _exposure(week: Week, window: Window) -> Floats:
    """How often each hour of the week occurs in the window, in the time that the input spans."""
    hours = week.hours.index.to_numpy()
    middle = week.hours.cumsum().searchsorted(week.hours.sum() / 2)
    # A year with no row ends the span, so that a misdated row does not stretch it.
    era = np.cumsum(np.diff(hours, prepend=hours[0]) > 365 * 24)
    own = hours[era == era[middle]]
    last = own[-1:] + (1 if (hours % 24).any() else 24)  # A date stands for its whole day.
    slots = Slots.of(own[:1] * HOUR, last * HOUR, Clock(np.zeros(1, np.int64), ["UTC"]))
    slots = window.cut(slots)
    return sums(slots.hour_of_week, slots.hours, HOURS_OF_WEEK)


def _names(weight: Floats, exposure: Floats, n_events: Floats | float) -> list[str]:
    """The period in which each region is busiest, or "mixed" if none stands out."""

    def rate(hours: Mask) -> Floats:
        return np.asarray(weight[:, hours].sum(axis=1) / max(exposure[hours].sum(), 1e-9))

    periods = list(_PERIODS.values())
    rates, rows = np.array([*map(rate, periods)]), np.arange(len(weight))
    # A home is as busy in the evening or at the weekend as at night, and is named after the night.
    best = np.where(_BUSIER * rates[0] > rates.max(axis=0), 0, rates.argmax(axis=0))
    rivals = np.array([rate(~hours) for hours in periods])
    # Office hours must beat each other period, and each must beat them, so that a shop that is
    # open late on every day is mixed.
    is_office = np.array([*_PERIODS]) == "office hours"
    opposite = np.where(is_office[:, None], rates[~is_office].max(axis=0), rates[is_office])
    rivals = np.maximum(rivals, opposite)
    expected = np.array([exposure[hours].sum() for hours in periods])[best] / exposure.sum()
    observed = rates[best, rows] * expected * exposure.sum() / weight.sum(axis=1).clip(1e-300)
    noise = np.sqrt(expected * (1 - expected) / np.maximum(n_events, 1))
    is_clear = rates[best, rows] >= _BUSIER * rivals[best, rows]
    is_clear &= observed - expected > _SIGMAS * noise + 1e-9
    return [[*_PERIODS][i] if clear else "mixed" for i, clear in zip(best, is_clear)]
