"""Whether timed points are a trace or separate events, and the time spent at each fix."""

from collections import Counter
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, centroids, ranges, sums
from geogrid.dataset.fixes import usable_tracks
from geogrid.dataset.periods import Periods, recordings
from geogrid.dataset.stops import USUAL_RULE
from geogrid.dataset.timeline import LONGEST_STEP, Pace, Spans
from geogrid.dataset.tracks import micros
from geogrid.dataset.window import Window
from geogrid.earth.clock import DAY, HOUR, HOURS_OF_WEEK, Clock, Slots
from geogrid.earth.crs import geodetic, ground_distance
from geogrid.points import END, TIME, Points
from geogrid.polygons.locate import Locator

# In seconds: a trace has few gaps that are longer, unless it is recorded at regular times.
_HALF_A_DAY = 12 * 3600


class Steps(NamedTuple):
    """What tells a trace from events, and when it was recorded.

    ``counts`` are of rows, and of steps from one of a person's rows to the next. ``usual`` is
    each person's median gap. ``main`` is the start and position of the longest of the
    ``recordings``, after its length; and ``longest`` is the duration of the longest row.
    """

    counts: Counter[str]
    unusable: Counter[str]
    usual: Floats
    recordings: Ints
    main: tuple[float, ...]
    longest: int

    @classmethod
    def of(cls, points: Points, silence: int = DAY) -> "Steps":
        """Count in a chunk that holds whole people."""
        tracks, unusable = usable_tracks(points, USUAL_RULE.radius)
        sizes, xyz = np.diff(tracks.starts), tracks.xyz
        person, place = ranges(sizes)
        offsets = xyz - centroids(person, xyz, np.ones(len(xyz)), len(sizes))[person]
        spread = np.sqrt(sums(person, (offsets**2).sum(axis=1), len(sizes)) / np.maximum(sizes, 1))
        step = np.flatnonzero(np.diff(person) == 0)
        who, gap, here = person[step], np.diff(tracks.began)[step] / 1e6, xyz[step]
        # A fixed pseudo-random rule pairs each fix with another of the same person's.
        other = tracks.starts[who] + (place[step] ** 2 % 1_000_003 * 7919 + 17) % sizes[who]
        jump, is_later = np.clip(spread / 5, 50, 1000)[who], gap > 0
        to_next, to_other = (ground_distance(here, xyz[to]) for to in (step + 1, other))
        kinds = {
            "later": is_later,
            "quick": gap <= LONGEST_STEP,
            "frequent": is_later & (gap <= _HALF_A_DAY),
            "jumps": is_later & (to_next > jump),
            "jumps at random": is_later & (to_other > jump),
            "nearer": is_later & (3 * to_next < to_other),
            "with an end": points.rows[END].notna().to_numpy()[tracks.rows]
            if END in points.rows
            else False,
        }
        counts = Counter({name: int(np.count_nonzero(which)) for name, which in kinds.items()})
        counts.update(rows=len(points) - sum(unusable.values()), tracked=len(xyz), steps=len(step))
        usual, counts["sampled"], counts["regular"] = _regularity(who[is_later], gap[is_later])
        parts = recordings(person, tracks.began, tracks.ended, silence)
        (start, end, n_rows), longest = parts.T, (tracks.ended - tracks.began).max(initial=0)
        first = geodetic(xyz[np.cumsum(n_rows) - n_rows])
        main = max(zip(end - start, start, *first), default=(-1, 0, 0, 0))
        return cls(counts, Counter(unusable), usual, parts, main, longest)

    @classmethod
    def merge(cls, parts: list["Steps"]) -> "Steps":
        """The counts of several chunks together."""
        counts, unusable, usual, recorded, main, longest = zip(*parts)
        arrays = np.concatenate(usual), np.vstack(recorded)
        return cls(reduce(add, counts), reduce(add, unusable), *arrays, max(main), max(longest))

    @property
    def is_trace(self) -> bool | None:
        """Whether the rows are fixes and not events; None where they could be either.

        A trace has times that are close together or regular, and positions that follow on from
        each other. Fixes many hours apart do not follow on, but most are where the person lives.
        """
        n = self.counts
        if n["steps"] <= 0.8 * n["rows"] or n["later"] <= 0.2 * n["steps"]:
            return False
        is_quick, is_regular = n["quick"] > 0.7 * n["steps"], n["regular"] > 0.5 * n["sampled"]
        follows = n["jumps"] < 0.6 * n["jumps at random"] or n["nearer"] > 0.6 * n["later"]
        rests = n["jumps"] < 0.5 * n["later"]
        if (is_quick and follows) or (is_regular and (follows or rests)):
            return True
        if is_regular:
            return None if n["jumps at random"] < 0.65 * n["later"] else False
        lingers = rests and n["jumps"] < 0.8 * n["jumps at random"]
        return None if lingers and n["frequent"] > 0.8 * n["later"] else False

    @property
    def pace(self) -> Pace:
        """The usual gap of the median person."""
        are_visits = self.longest and self.counts["with an end"] == self.counts["tracked"]
        return Pace(0.0 if are_visits or not len(self.usual) else float(np.median(self.usual)))


def _regularity(who: Ints, gap: Floats) -> tuple[Floats, int, int]:
    """From a sample of each person's gaps: their medians, its size, and how many are near those."""
    n_gaps = np.bincount(who)
    n_sampled = np.minimum(n_gaps, 200)
    person, i = ranges(n_sampled)
    some = gap[(np.cumsum(n_gaps) - n_gaps)[person] + i * n_gaps[person] // n_sampled[person]]
    usual = pd.Series(some).groupby(person).median()
    ratio = some / usual.reindex(person).to_numpy()
    # A few gaps are near their own median by chance.
    is_regular = (ratio > 2 / 3) & (ratio < 3 / 2) & (n_gaps[person] >= 4)
    return usual.to_numpy(), len(some), int(is_regular.sum())


class Timing(NamedTuple):
    """How a trace is weighed: within a window; in hours, or ``as_people`` present on average."""

    window: Window
    pace: Pace
    periods: Periods
    as_people: bool

    @classmethod
    def of(cls, steps: Steps, window: Window, points: Points, as_people: bool) -> "Timing":
        """Find the periods of a whole input, on the clock of its longest recording."""
        clock = clock_of(points, window, *np.array(steps.main[2:])[:, None])
        zone, pace = clock.names[clock.zone[0]], steps.pace
        return cls(
            window, pace, Periods.of(steps.recordings, window, zone, pace.silence), as_people
        )

    def weigh(self, points: Points) -> Points:
        """Weigh whole people's rows."""
        row, start, end, *_ = self._slots(points) if self.window.text else self._spans(points)
        hours = sums(row, end - start, len(points)) / HOUR
        unit = self.periods.hours if self.as_people else 1.0
        return points.changed(
            weight=hours / unit, about=replace(points.about, weighted_by_time=True)
        )

    def week(self, locator: Locator, n: int, points: Points) -> Floats:
        """The microseconds in each of n polygons, for each hour of the week."""
        slots = self._slots(points)
        label = locator.find(points.x, points.y)[0][slots.row]
        cell = np.where(label >= 0, label * HOURS_OF_WEEK + slots.hour_of_week, -1)
        return sums(cell, slots.end - slots.start, n * HOURS_OF_WEEK).reshape(n, HOURS_OF_WEEK)

    def peaks(self, week: Floats) -> tuple[Floats, Ints]:
        """Each polygon's most people in an hour of the week, on average; and that hour."""
        people = week / HOUR / np.maximum(self.periods.exposure, 1e-300)
        return people.max(axis=1), people.argmax(axis=1)

    def _spans(self, points: Points) -> Spans:
        spans = Spans.of_trace(points, self.pace)
        if self.as_people and len(self.periods.strays):
            is_observed = self.periods.hold(spans.began)
            return Spans._make(column[is_observed] for column in spans)
        return spans

    def _slots(self, points: Points) -> Slots:
        row, began, ended = self._spans(points)
        clock = clock_of(points, self.window, *points.lonlat).take(row)
        slots = self.window.cut(Slots.of(began, ended, clock))
        return slots._replace(row=row[slots.row])


def rows_in(window: Window, points: Points) -> Points:
    """The rows that have their time, or their start, in a window."""
    points = points.take(
        points.rows.get(TIME, pd.Series(None, points.rows.index)).notna().to_numpy()
    )
    if not len(points):
        return points
    local = clock_of(points, window, *points.lonlat).local(micros(points.rows[TIME]))
    return points.take(window.holds(local))


def clock_of(points: Points, window: Window, lon: Floats, lat: Floats) -> Clock:
    """The local clock at some positions. Times that have no zone are local already."""
    is_local = TIME not in points.rows or getattr(points.rows[TIME].dtype, "tz", None) is None
    return Clock.at(lon, lat, "UTC" if is_local else window.timezone)
