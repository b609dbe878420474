"""Each person's time as stops, and the recorded trips from one stop to the next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, sums
from geogrid.earth.clock import MINUTE
from geogrid.earth.crs import ground_distance
from geogrid.grid import kd_tree
from geogrid.options.habits import StayRule
from geogrid.traces.modes import MODES, modes_of
from geogrid.traces.paths import Paths
from geogrid.traces.runs import Runs
from geogrid.traces.stops import scan
from geogrid.traces.tracks import RESUME_RADII, Tracks

# In metres. Stops nearer than this are fixes that wander, or a walk across a yard.
_SHORTEST_TRIP = 200.0
# The seconds that a receiver may take to find itself.
_COLD_START = 60.0


def is_travel(metres: Floats, duration: Ints) -> Mask:
    """Whether two stops are far enough apart for a trip.

    One stay can end where a drifting fix starts the next, so what takes no time must be longer.
    """
    return np.asarray(metres >= _SHORTEST_TRIP * np.where(duration < MINUTE, 2.5, 1))


class Stops(NamedTuple):
    """Stays, and the ends of recordings, which last no time: person by person, in order."""

    person: Ints
    began: Ints
    ended: Ints
    silent: Ints
    n_fixes: Ints
    xyz: Floats


class Lines(NamedTuple):
    """The recorded trips. ``of_stop`` is the one that leaves each stop, or -1.

    ``mode`` is that of the way on from each vertex.
    """

    of_stop: Ints
    paths: Paths
    mode: Ints

    @classmethod
    def join(cls, parts: Sequence["Lines"]) -> "Lines":
        """Those of several chunks, one after another."""
        lines, paths, mode = zip(*parts)
        before = np.cumsum([0, *(len(own.first) for own in paths)])
        line = np.concatenate([np.where(own < 0, -1, own + n) for own, n in zip(lines, before)])
        return cls(line, Paths.join(paths), np.concatenate(mode))

    def measures(self) -> Floats:
        """For each stop: the minutes of its line, its metres, and those in each mode; or NaN."""
        paths, found = self.paths, np.full((len(self.paths.starts), 2 + len(MODES)), np.nan)
        found[:-1, 0] = paths.duration / MINUTE
        found[:-1, 1] = paths.along[paths.last]
        line = np.repeat(np.arange(len(paths.first)), np.diff(paths.starts))
        key = np.where(self.mode < 0, -1, line * len(MODES) + self.mode)
        by_mode = sums(key, np.diff(paths.along, append=0).clip(0), len(MODES) * len(paths.first))
        is_dense = np.flatnonzero(self.mode[paths.first] >= 0)
        found[is_dense, 2:] = by_mode.reshape(-1, len(MODES))[is_dense]
        return found[self.of_stop]


def build_timeline(tracks: Tracks, rule: StayRule) -> tuple[Stops, Lines]:
    """Find the stays, and then the trips in the fixes between them. The tracks are used up."""
    usual = tracks.usual_gaps()
    found, centres = scan(tracks, usual, rule)
    person, began, ended, silent, n_fixes, _, _ = found.T
    stays = Stops(person, began, ended, silent, n_fixes, centres)
    runs = Runs.of(tracks, usual, found, rule)
    left, came = runs.leaves >= 0, runs.reaches >= 0
    # A stay keeps the last metres of the way to it, so a line goes on to its centre.
    fix = np.append(runs.first[left], runs.last[came])
    stay = np.append(runs.leaves[left], runs.reaches[came])
    is_near = ground_distance(tracks.xyz[fix], centres[stay]) <= rule.radius / 2
    tracks.xyz[fix[is_near]] = centres[stay[is_near]]
    paths = Paths.of(tracks, runs.first, runs.last)
    start, end = paths.xyz[paths.first], paths.xyz[paths.last]
    start[left], end[came] = centres[runs.leaves[left]], centres[runs.reaches[came]]
    # A visit lasts beyond its last fix.
    paths.time[paths.first[left]] = ended[runs.leaves[left]]
    is_trip = _are_trips(runs, paths, start, end)
    runs, paths = Runs._make(column[is_trip] for column in runs), paths.take(is_trip)
    stops, line = _with_ends(stays, runs, paths, rule.radius)
    is_dense = runs.shows_way & (runs.dense >= np.maximum(MINUTE, paths.duration / 10))
    return stops, Lines(line, paths, modes_of(paths, is_dense))


def _are_trips(runs: Runs, paths: Paths, start: Floats, end: Floats) -> Mask:
    """A trip ends far enough from its start, or else goes well away and back."""
    offsets = paths.xyz - np.repeat(start, np.diff(paths.starts), axis=0)
    farthest = np.sqrt(np.maximum.reduceat(np.einsum("ij,ij->i", offsets, offsets), paths.first))
    is_round = (farthest >= 1.5 * _SHORTEST_TRIP) & runs.shows_way
    return np.asarray(is_travel(ground_distance(start, end), paths.duration) | is_round)


def _with_ends(stays: Stops, runs: Runs, paths: Paths, radius: float) -> tuple[Stops, Ints]:
    """Add a stop at each end of a trip that has no stay. Give the line that leaves each stop."""

    def ends_at(lines: Ints, vertex: Ints) -> Stops:
        time, none = paths.time[vertex[lines]], np.zeros(len(lines), np.int64)
        return Stops(runs.person[lines], time, time, none, none + 1, paths.xyz[vertex[lines]])

    leaving, reaching = np.flatnonzero(runs.leaves < 0), np.flatnonzero(runs.reaches < 0)
    arrivals = Stops._make(map(np.concatenate, zip(stays, ends_at(reaching, paths.last))))
    departures = ends_at(leaving, paths.first)
    if len(leaving):
        departures.xyz[:] = _where_they_were(departures, arrivals, paths, leaving, radius)
    stops = Stops._make(map(np.concatenate, zip(arrivals, departures)))
    line = np.append(np.full(len(arrivals.person), -1), leaving)
    line[runs.leaves[runs.leaves >= 0]] = np.flatnonzero(runs.leaves >= 0)
    order = np.lexsort((stops.ended, stops.began, stops.person))
    return Stops._make(column[order] for column in stops), line[order]


def _where_they_were(
    departures: Stops, arrivals: Stops, paths: Paths, lines: Ints, radius: float
) -> Floats:
    """A receiver finds itself only on the way: move a start to the nearest arrival within reach."""
    first = paths.first[lines]
    later = np.minimum(first + 3, paths.last[lines])
    speed = paths.along[later] / np.maximum((paths.time[later] - paths.time[first]) / 1e6, 5)
    # A fourth axis keeps people apart.
    known, own = (np.column_stack([one.xyz, one.person * 1e6]) for one in (arrivals, departures))
    metres, nearest = kd_tree(known, balanced_tree=False).query(own)
    is_in_reach = metres <= np.maximum(_COLD_START * speed, RESUME_RADII * radius)
    return np.where((is_in_reach & (metres > radius / 2))[:, None], known[nearest], own)[:, :3]
