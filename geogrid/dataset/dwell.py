"""Whether timed points are a trace or separate events, and the time spent at each fix."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import centroids, ranges, sums
from geogrid.base.defaults import MAX_GAP, RADIUS
from geogrid.base.units import metres, seconds
from geogrid.dataset.fixes import usable_tracks
from geogrid.dataset.tracks import RESUME_RADII
from geogrid.earth.crs import ground_distance
from geogrid.points import Points

_LONGEST_STEP = 30 * 60.0
_SILENT_CAP = 12 * 3600.0
_RADIUS = metres(RADIUS, "radius")
_LONGEST_SILENCE = seconds(MAX_GAP, "max_gap")


class Steps(NamedTuple):
    """Counts of the rows, of those with a time and a person, and of the steps from fix to fix."""

    rows: int
    tracked: int
    steps: int
    later: int
    quick: int
    jumps: int
    jumps_at_random: int
    unusable: Counter[str]

    @classmethod
    def of(cls, points: Points) -> "Steps":
        """Count in a chunk that holds whole people."""
        tracks, unusable = usable_tracks(points, _RADIUS)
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
        counts = (int(which.sum()) for which in (gap > 0, gap <= _LONGEST_STEP, *jumps))
        rows = len(points) - sum(unusable.values())
        return cls._make([rows, len(xyz), len(step), *counts, Counter(unusable)])

    @classmethod
    def merge(cls, parts: list["Steps"]) -> "Steps":
        """The counts of several chunks together."""
        return cls._make(sum(values[1:], values[0]) for values in zip(*parts))

    @property
    def is_trace(self) -> bool:
        """In a trace, fixes follow closely, and lie far nearer the next than a random one."""
        timed = self.steps > 0.8 * self.rows and self.later > 0.2 * self.steps
        return timed and self.quick > 0.7 * self.steps and self.jumps < 0.6 * self.jumps_at_random


def weigh_by_time(points: Points) -> Points:
    """A fix counts until the next. A long gap counts only if the next fix is nearby.

    No hour counts twice: a visit gets only the time that no fix or visit within it has taken.
    """
    tracks, _ = usable_tracks(points, _RADIUS)
    sizes, person = np.diff(tracks.starts), tracks.person
    is_last = np.append(np.diff(person) != 0, True)[: len(person)]
    following = np.where(is_last, np.iinfo(np.int64).max // 2, np.roll(tracks.began, -1))
    gap = np.where(is_last, 0, np.maximum(following - tracks.ended, 0)) / 1e6
    moved = ground_distance(tracks.xyz, np.roll(tracks.xyz, -1, axis=0))
    moving_cap = np.repeat(np.clip(3 * tracks.usual_gaps(), 10, _LONGEST_STEP), sizes)
    is_nearby = (moved <= RESUME_RADII * _RADIUS) & (gap <= _LONGEST_SILENCE)
    spent = np.minimum(gap, np.where(is_nearby, _SILENT_CAP, moving_cap))
    spent += (np.minimum(tracks.ended, following) - tracks.began) / 1e6
    if (tracks.ended > following).any():
        until = pd.Series(tracks.ended).groupby(person).cummax().to_numpy()
        visit = np.maximum.accumulate(np.arange(len(until)) * (tracks.ended == until))
        rest = (np.minimum(until, following) - tracks.began) / 1e6 - spent
        spent += sums(visit, np.maximum(rest, 0), len(spent))
    hours = np.zeros(len(points))
    hours[tracks.rows] = spent / 3600
    return points.changed(weight=hours, about=replace(points.about, weighted_by_time=True))
