"""Whether timed points are a trace or separate events, and the time spent at each fix."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, centroids, ranges, sums
from geogrid.dataset.fixes import usable_tracks
from geogrid.dataset.stops import USUAL_RULE
from geogrid.dataset.timeline import LONGEST_STEP, Spans
from geogrid.dataset.window import Window
from geogrid.earth.clock import HOUR, HOURS_OF_WEEK, Clock, Slots
from geogrid.earth.crs import geodetic, ground_distance
from geogrid.points import TIME, Points
from geogrid.polygons.locate import Locator

_NEVER = 2**62


class Steps(NamedTuple):
    """Counts of the rows, of those with a time and a person, and of the steps from fix to fix.

    Also the ``first`` time with its longitude and latitude, and the ``last``.
    """

    rows: int
    tracked: int
    steps: int
    later: int
    quick: int
    jumps: int
    jumps_at_random: int
    unusable: Counter[str]
    first: tuple[int, float, float]
    last: int

    @classmethod
    def of(cls, points: Points) -> "Steps":
        """Count in a chunk that holds whole people."""
        tracks, unusable = usable_tracks(points, USUAL_RULE.radius)
        sizes, xyz = np.diff(tracks.starts), tracks.xyz
        person, place = ranges(sizes)
        offsets = xyz - centroids(person, xyz, np.ones(len(xyz)), len(sizes))[person]
        spread = np.sqrt(sums(person, (offsets**2).sum(axis=1), len(sizes)) / np.maximum(sizes, 1))
        step = np.flatnonzero(np.diff(person) == 0)
        who, gap = person[step], np.diff(tracks.began)[step] / 1e6
        # A fixed pseudo-random rule pairs each fix with another of the same person's.
        other = tracks.starts[who] + (place[step] ** 2 % 1_000_003 * 7919 + 17) % sizes[who]
        jump = np.clip(spread / 5, 50, 1000)[who]
        jumps = (ground_distance(xyz[step], xyz[to]) > jump for to in (step + 1, other))
        counts = (int(which.sum()) for which in (gap > 0, gap <= LONGEST_STEP, *jumps))
        rows, starts = len(points) - sum(unusable.values()), tracks.starts[:-1][sizes > 0]
        first = min(zip(tracks.began[starts], *geodetic(xyz[starts])), default=(_NEVER, 0, 0))
        span = first, tracks.ended.max(initial=-_NEVER)
        return cls._make([rows, len(xyz), len(step), *counts, Counter(unusable), *span])

    @classmethod
    def merge(cls, parts: list["Steps"]) -> "Steps":
        """The counts of several chunks together."""
        *counts, first, last = zip(*parts)
        return cls._make([*(sum(own[1:], own[0]) for own in counts), min(first), max(last)])

    @property
    def is_trace(self) -> bool:
        """In a trace, fixes follow closely, and lie far nearer the next than a random one."""
        timed = self.steps > 0.8 * self.rows and self.later > 0.2 * self.steps
        return timed and self.quick > 0.7 * self.steps and self.jumps < 0.6 * self.jumps_at_random


class Timing(NamedTuple):
    """How a trace is weighed: within a window, and in hours or else over the ``hours`` it spans.

    ``exposure`` is how often each hour of the week occurs in that span.
    """

    window: Window
    hours: float
    exposure: Floats

    @classmethod
    def of(cls, steps: Steps, window: Window, points: Points) -> "Timing":
        """Measure the span of a whole input, on the clock of its first fix."""
        first, lon, lat = steps.first
        clock = clock_of(points, window, np.array([lon]), np.array([lat]))
        span = first, steps.last, clock.names[clock.zone[0]]
        hours = window.exposure(*span, whole_hours=False).sum()
        return cls(window, float(hours), window.exposure(*span))

    def weigh(self, unit: float, points: Points) -> Points:
        """Weigh whole people's rows by their hours, in some unit."""
        if self.window.text:
            row, start, end, _ = self._slots(points)
        else:
            row, start, end = Spans.of_trace(points)
        hours = sums(row, end - start, len(points)) / HOUR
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
        people = week / HOUR / np.maximum(self.exposure, 1e-300)
        return people.max(axis=1), people.argmax(axis=1)

    def _slots(self, points: Points) -> Slots:
        row, began, ended = Spans.of_trace(points)
        clock = clock_of(points, self.window, *points.lonlat).take(row)
        slots = self.window.cut(Slots.of(began, ended, clock))
        return slots._replace(row=row[slots.row])


def clock_of(points: Points, window: Window, lon: Floats, lat: Floats) -> Clock:
    """The local clock at some positions. Times that have no zone are local already."""
    is_local = TIME not in points.rows or getattr(points.rows[TIME].dtype, "tz", None) is None
    return Clock.at(lon, lat, "UTC" if is_local else window.timezone)
