"""Whether timed points are a trace or separate events, and the time spent at each fix."""

from collections import Counter
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, centroids, ranges, sums, take_rows
from geogrid.earth.clock import DAY, HOUR, HOURS_OF_WEEK, Clock, Slots
from geogrid.earth.crs import geodetic, ground_distance
from geogrid.points import END, TIME, TRIP_LENGTH, Points
from geogrid.polygons.locate import Locator
from geogrid.traces.periods import Periods, recordings
from geogrid.traces.spans import LONGEST_STEP, Pace, Spans
from geogrid.traces.stops import USUAL_RULE
from geogrid.traces.tracks import Tracks, micros, usable_tracks
from geogrid.traces.window import Window

# In seconds: a trace has few gaps that are longer, unless it is recorded at regular times.
_HALF_A_DAY = 12 * 3600
# A longer usual gap comes from stray times among very few rows.
_SLOWEST = 31 * 24 * 3600.0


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
        person, gap = tracks.person, np.diff(tracks.began) / 1e6
        is_step, (usual, counts) = np.diff(person) == 0, _sample(tracks)
        counts["rows"], counts["tracked"] = len(points) - sum(unusable.values()), len(person)
        counts["steps"], counts["later"] = int(is_step.sum()), int(np.sum(is_step & (gap > 0)))
        counts["quick"] = int(np.sum(is_step & (gap <= LONGEST_STEP)))
        if END in points.rows:
            counts["with an end"] = int(points.rows[END].notna().to_numpy()[tracks.rows].sum())
            counts["stays"] = len(person) * (TRIP_LENGTH in points.rows)
        parts = recordings(person, tracks.began, tracks.ended, silence)
        (start, end, row), longest = parts.T, (tracks.ended - tracks.began).max(initial=0)
        is_main = end - start == (end - start).max(initial=0)
        is_main &= start == start[is_main].max(initial=np.iinfo(np.int64).min)
        first = geodetic(tracks.xyz[row[is_main]])
        main = max(zip((end - start)[is_main], start[is_main], *first), default=(-1, 0, 0, 0))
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
        There they drift by some metres, while check-ins repeat a position, or share it with others.
        """
        n = self.counts
        if n["steps"] <= 0.8 * n["rows"] or n["later"] <= 0.2 * n["steps"]:
            return False
        is_quick, is_regular = n["quick"] > 0.7 * n["steps"], n["regular"] > 0.5 * n["sampled"]
        follows = n["jumps"] < 0.6 * n["jumps at random"] or n["nearer"] > 0.6 * n["sampled"]
        rests = n["jumps"] < 0.5 * n["sampled"]
        if (is_quick and follows) or (is_regular and (follows or rests)):
            return True
        if is_regular:
            return None if n["jumps at random"] < 0.65 * n["sampled"] else False
        lingers = rests and n["jumps"] < 0.8 * n["jumps at random"]
        is_sparse = lingers and n["frequent"] > 0.8 * n["sampled"]
        return None if is_sparse or n["drifts"] > 0.5 * n["sampled"] else False

    @property
    def are_visits(self) -> bool:
        """Whether every row has an end, and some last or are known to be stays."""
        n = self.counts
        return bool(self.longest or n["stays"]) and n["with an end"] == n["tracked"]

    @property
    def pace(self) -> Pace:
        """The usual gap of the median person."""
        if self.are_visits or not len(self.usual):
            return Pace(0.0)
        return Pace(min(float(np.median(self.usual)), _SLOWEST))


def _sample(tracks: Tracks) -> tuple[Floats, Counter[str]]:
    """From some of each person's steps: their median gap, and the counts of each kind of step."""
    step, who, gap = tracks.sampled_steps()
    sizes, xyz = np.bincount(who), take_rows(tracks.xyz, step)
    usual, i = pd.Series(gap).groupby(who).median().to_numpy(), ranges(sizes)[1]
    ratio = gap / np.repeat(usual, sizes[sizes > 0])
    offsets = xyz - take_rows(centroids(who, xyz, np.ones(len(xyz)), len(sizes)), who)
    spread = np.sqrt(sums(who, (offsets**2).sum(axis=1), len(sizes)) / np.maximum(sizes, 1))
    jump = np.clip(spread / 5, 50, 1000)[who]
    # A fixed pseudo-random rule pairs each fix with another of the same person's.
    other = tracks.starts[who] + (i**2 * 7919 + 17) % np.diff(tracks.starts)[who]
    to_next, to_other = (ground_distance(xyz, take_rows(tracks.xyz, j)) for j in (step + 1, other))
    is_own_spot = ground_distance(xyz, np.roll(xyz, len(xyz) // 2, axis=0)) > jump
    kinds = {
        # A few gaps are near their own median by chance.
        "regular": (ratio > 2 / 3) & (ratio < 3 / 2) & (sizes[who] >= 4),
        "frequent": gap <= _HALF_A_DAY,
        "jumps": to_next > jump,
        "drifts": (to_next > 0) & (to_next <= jump) & is_own_spot,
        "jumps at random": to_other > jump,
        "nearer": 3 * to_next < to_other,
    }
    counts = {name: int(own.sum()) for name, own in kinds.items()}
    return usual, Counter(counts | {"sampled": len(step)})


class Timing(NamedTuple):
    """How a trace is weighed within a window: in hours, or as people present in some periods."""

    window: Window
    pace: Pace
    periods: Periods | None

    def weigh(self, points: Points) -> Points:
        """Weigh whole people's rows."""
        is_cut = self.window.text or (self.periods and self.periods.left_out)
        row, start, end, *_ = self.slots(points) if is_cut else Spans.of_trace(points, self.pace)
        hours = sums(row, end - start, len(points)) / HOUR
        weight = hours / self.periods.hours if self.periods else hours
        return points.changed(weight=weight, about=replace(points.about, weighted_by_time=True))

    def week(self, locator: Locator, n: int, points: Points) -> Floats:
        """The microseconds in each of n polygons, for each hour of the week."""
        slots = self.slots(points)
        label = locator.find(points.x, points.y)[0][slots.row]
        cell = np.where(label >= 0, label * HOURS_OF_WEEK + slots.hour_of_week, -1)
        return sums(cell, slots.end - slots.start, n * HOURS_OF_WEEK).reshape(n, HOURS_OF_WEEK)

    def slots(self, points: Points) -> Slots:
        """The time that counts for each of whole people's rows, cut at full local hours."""
        row, began, ended = Spans.of_trace(points, self.pace)
        clock = clock_of(points, self.window, *points.lonlat).take(row)
        slots = self.window.cut(Slots.of(began, ended, clock))
        if self.periods and self.periods.left_out:
            slots = Slots._make(np.array(slots)[:, self.periods.hold(slots.start)])
        return slots._replace(row=row[slots.row])


def rows_in(window: Window, points: Points) -> Points:
    """The rows that have their time, or their start, in a window."""
    times = points.rows.get(TIME, pd.Series(None, points.rows.index))
    points = points.take(times.notna().to_numpy())
    if not len(points):
        return points
    local = clock_of(points, window, *points.lonlat).local(micros(points.rows[TIME]))
    return points.take(window.holds(local))


def clock_of(points: Points, window: Window, lon: Floats, lat: Floats) -> Clock:
    """The local clock at some positions. Times that have no zone are local already."""
    is_local = TIME not in points.rows or getattr(points.rows[TIME].dtype, "tz", None) is None
    return Clock.at(lon, lat, "UTC" if is_local else window.timezone)
