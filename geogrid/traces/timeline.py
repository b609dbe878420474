"""Each person's time as stops, and the recorded trips from one stop to the next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel, sums
from geogrid.earth.clock import MINUTE
from geogrid.earth.crs import ground_distance
from geogrid.grid import kd_tree
from geogrid.options.habits import StayRule
from geogrid.traces.modes import DENSE, MODES, modes_of
from geogrid.traces.paths import Paths, between, speed_between
from geogrid.traces.stops import SILENCE, scan
from geogrid.traces.tracks import RESUME_RADII, Tracks

# In metres. Stops nearer than this are fixes that wander, or a walk across a yard.
_SHORTEST_TRIP = 200.0
# Fewer fixes than this do not show a way of their own.
_FEWEST_FIXES = 4
# Across a silence, travel keeps up this share of the speed in this many fixes on both its sides.
_SLOWER, _AROUND = 0.4, 10
# The seconds that a receiver may take to find itself.
_COLD_START = 60.0


def is_travel(metres: Floats, duration: Ints) -> Mask:
    """Whether two stops are far enough apart for a trip.

    One stay can end where a drifting fix starts the next, so what takes no time must be longer.
    """
    return np.asarray(metres >= _SHORTEST_TRIP * np.where(duration < MINUTE, 2.5, 1))


@inner_kernel
def idle_seconds(metres: float | Floats, duration: int | Ints) -> float | Floats:
    """The part of a gap that even slow travel does not need.

    That is a walk at 1 m/s for up to 2 km. Farther trips go faster: 10 km take up to 75 minutes,
    and 100 km up to four hours.
    """
    return duration / 1e6 - np.minimum(metres, np.sqrt(2000 * metres))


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
        found[:-1, 0] = (paths.time[paths.last] - paths.time[paths.first]) / MINUTE
        found[:-1, 1] = paths.along[paths.last]
        line = np.repeat(np.arange(len(paths.first)), np.diff(paths.starts))
        key = np.where(self.mode < 0, -1, line * len(MODES) + self.mode)
        by_mode = sums(key, np.diff(paths.along, append=0).clip(0), len(MODES) * len(paths.first))
        is_dense = np.flatnonzero(self.mode[paths.first] >= 0)
        found[is_dense, 2:] = by_mode.reshape(-1, len(MODES))[is_dense]
        return found[self.of_stop]


def build_timeline(tracks: Tracks, rule: StayRule) -> tuple[Stops, Lines]:
    """Find the stays, and then the trips in the fixes between them. The tracks are used up."""
    found, centres = scan(tracks, rule)
    person, began, ended, silent, n_fixes, _, _ = found.T
    stays = Stops(person, began, ended, silent, n_fixes, centres)
    runs = _Runs.of(tracks, found, rule)
    left, came = runs.leaves >= 0, runs.reaches >= 0
    # A stay keeps the last metres of the way to it, so a line goes on to its centre.
    fix, stay = np.hstack(
        [[runs.first[left], runs.leaves[left]], [runs.last[came], runs.reaches[came]]]
    )
    is_near = ground_distance(tracks.xyz[fix], centres[stay]) <= rule.radius / 2
    tracks.xyz[fix[is_near]] = centres[stay[is_near]]
    paths = Paths.of(tracks, runs.first, runs.last)
    start, end = paths.xyz[paths.first], paths.xyz[paths.last]
    start[left], end[came] = centres[runs.leaves[left]], centres[runs.reaches[came]]
    # A visit lasts beyond its last fix.
    paths.time[paths.first[left]] = ended[runs.leaves[left]]
    is_trip = _are_trips(runs, paths, start, end)
    runs, paths = _Runs._make(column[is_trip] for column in runs), paths.take(is_trip)
    stops, line = _with_ends(stays, runs, paths, rule.radius)
    return stops, Lines(line, paths, modes_of(paths, runs.is_dense))


class _Runs(NamedTuple):
    """Unbroken runs of fixes. Each leaves a stay or a silence (-1), and reaches one or the other.

    ``dense`` is the time in steps that are short enough to show a mode.
    """

    person: Ints
    first: Ints
    last: Ints
    leaves: Ints
    reaches: Ints
    dense: Ints

    @classmethod
    def of(cls, tracks: Tracks, found: Ints, rule: StayRule) -> "_Runs":
        # As for stays, a logger's usual interval is no silence.
        usual = 2.5 * tracks.usual_gaps()
        idle = np.maximum(np.minimum(usual, SILENCE), rule.min_duration)
        runs = np.empty((len(tracks.began) // (_FEWEST_FIXES - 1) + len(found), 6), np.int64)
        n = _find_runs(tracks.starts, tracks.began, tracks.xyz, found, usual, idle, runs)
        return cls._make(runs[:n].T.copy())

    @property
    def n_fixes(self) -> Ints:
        return self.last - self.first + 1

    @property
    def is_dense(self) -> Mask:
        return (self.dense >= MINUTE) & (self.n_fixes >= _FEWEST_FIXES)


@kernel
def _find_runs(
    starts: Ints, began: Ints, xyz: Floats, stays: Ints, usual: Floats, idle: Floats, runs: Ints
) -> int:
    """A run ends at a stay, or at a step in which the person must have been idle.

    A slow logger has such steps on any trip. They show no end of a recording, so give no run.
    """
    n, stay = 0, 0
    for person in range(len(usual)):
        first, end = starts[person], starts[person + 1]
        fix, leaves, dense, is_whole = first, -1, 0, True
        while fix < end:
            arrives = stay < len(stays) and stays[stay, 5] == fix
            since = stays[leaves, 2] if leaves >= 0 and fix == first else began[fix]
            gap = began[fix + 1] - since if fix + 1 < end else 1 << 60
            metres = between(xyz, fix, xyz, min(fix + 1, end - 1))
            rest = idle_seconds(metres, gap)
            if idle[person] < gap / 1e6 and gap > usual[person] * 1e6 and fix + 1 < end:
                before, after = max(fix - _AROUND, first), min(fix + 1 + _AROUND, end - 1)
                pace = min(
                    speed_between(before, fix, began, xyz),
                    speed_between(fix + 1, after, began, xyz),
                )
                rest = max(rest, gap / 1e6 - metres / max(_SLOWER * pace, 1e-9))
            if not arrives and rest < idle[person]:
                fix, dense = fix + 1, dense + gap * (gap <= DENSE * 1e6)
                continue
            is_end = arrives or gap > usual[person] * 1e6
            if (
                is_whole
                and is_end
                and (fix - first + 1 >= _FEWEST_FIXES or (arrives and leaves >= 0))
            ):
                row = person, first, fix, leaves, stay if arrives else -1, dense
                for column, value in enumerate(row):
                    runs[n, column] = value
                n += 1
            first = stays[stay, 6] - 1 if arrives else fix + 1
            fix, leaves, dense, is_whole = first, stay if arrives else -1, 0, is_end
            stay += arrives
    return n


def _are_trips(runs: _Runs, paths: Paths, start: Floats, end: Floats) -> Mask:
    """A trip ends far enough from its start, or else goes well away and back."""
    duration = paths.time[paths.last] - paths.time[paths.first]
    offsets = paths.xyz - np.repeat(start, np.diff(paths.starts), axis=0)
    farthest = np.sqrt(np.maximum.reduceat(np.einsum("ij,ij->i", offsets, offsets), paths.first))
    is_round = (farthest >= 1.5 * _SHORTEST_TRIP) & (runs.n_fixes >= _FEWEST_FIXES)
    return np.asarray(is_travel(ground_distance(start, end), duration) | is_round)


def _with_ends(stays: Stops, runs: _Runs, paths: Paths, radius: float) -> tuple[Stops, Ints]:
    """Add a stop at each end of a trip that has no stay. Give the line that leaves each stop."""

    def ends_at(lines: Ints, vertex: Ints) -> Stops:
        time, none = paths.time[vertex[lines]], np.zeros(len(lines), np.int64)
        return Stops(runs.person[lines], time, time, none, none + 1, paths.xyz[vertex[lines]])

    leaving, reaching = np.flatnonzero(runs.leaves < 0), np.flatnonzero(runs.reaches < 0)
    arrivals = Stops._make(map(np.concatenate, zip(stays, ends_at(reaching, paths.last))))
    departures = ends_at(leaving, paths.first)
    if len(leaving):
        reach = np.maximum(_COLD_START * _first_speed(paths, leaving), RESUME_RADII * radius)
        departures = _from_where_they_were(departures, arrivals, radius, reach)
    stops = Stops._make(map(np.concatenate, zip(arrivals, departures)))
    line = np.append(np.full(len(arrivals.person), -1), leaving)
    line[runs.leaves[runs.leaves >= 0]] = np.flatnonzero(runs.leaves >= 0)
    order = np.lexsort((stops.ended, stops.began, stops.person))
    return Stops._make(column[order] for column in stops), line[order]


def _first_speed(paths: Paths, lines: Ints) -> Floats:
    """The metres per second over the first few vertices."""
    first = paths.first[lines]
    later = np.minimum(first + 3, paths.last[lines])
    return np.asarray(
        paths.along[later] / np.maximum((paths.time[later] - paths.time[first]) / 1e6, 5)
    )


def _from_where_they_were(
    departures: Stops, arrivals: Stops, radius: float, reach: Floats
) -> Stops:
    """A receiver finds itself only on the way: move a start to the nearest arrival within reach."""
    # A fourth axis keeps people apart.
    known, own = (np.column_stack([one.xyz, one.person * 1e6]) for one in (arrivals, departures))
    metres, nearest = kd_tree(known, balanced_tree=False).query(own)
    is_late = (metres > radius / 2) & (metres <= reach)
    return departures._replace(xyz=np.where(is_late[:, None], known[nearest, :3], departures.xyz))
