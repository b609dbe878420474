"""The way between stays: unbroken runs of fixes, as lines without spikes and noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel
from geogrid.earth.crs import EARTH_RADIUS
from geogrid.traces.stops import SPIKE, distance_to
from geogrid.traces.tracks import Tracks

# A jump is this many metres or more, at this many times the speed before it, or at least 3 m/s.
_JUMP, _JUMP_FACTOR, _BRISK = 50.0, 3.0, 3.0
_MOST_SPIKE_FIXES, _AFTER_GAP = 150, 2
# In metres per second. A first or last fix that would need more is a spike too.
_ABSURD = 50.0
# Fixes are averaged within this many times their mean error, between two limits in metres.
_ERRORS, _FINEST, _COARSEST = 4.5, 10.0, 150.0
# Errors last for seconds, so a fix is compared with those that are this many seconds from it.
_LAG = 5.0


class Paths(NamedTuple):
    """Lines, one after another. Each vertex has a time, and the metres from its line's start."""

    starts: Ints
    time: Ints
    xyz: Floats
    along: Floats

    @classmethod
    def of(cls, tracks: Tracks, first: Ints, last: Ints) -> "Paths":
        """The line of each run of fixes."""
        sizes = last - first + 1
        n, kept = int(sizes.sum()), np.empty(sizes.max(initial=0), np.int64)
        time, xyz, along = np.empty(n, np.int64), np.empty((n, 3)), np.empty(n)
        starts = np.zeros(len(first) + 1, np.int64)
        _smooth(first, last, tracks.began, tracks.xyz, kept, cls(starts, time, xyz, along))
        return cls(starts, time[: starts[-1]], xyz[: starts[-1]], along[: starts[-1]])

    @classmethod
    def join(cls, parts: Sequence["Paths"]) -> "Paths":
        """The lines of several chunks together."""
        sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        _, *columns = zip(*parts)
        return cls(np.cumsum(sizes), *map(np.concatenate, columns))

    @property
    def first(self) -> Ints:
        """The first vertex of each line."""
        return self.starts[:-1]

    @property
    def last(self) -> Ints:
        """The last vertex of each line."""
        return self.starts[1:] - 1

    @property
    def duration(self) -> Ints:
        """The microseconds that each line takes."""
        return self.time[self.last] - self.time[self.first]

    def take(self, which: Mask) -> "Paths":
        """Some of the lines."""
        sizes = np.diff(self.starts)
        kept = np.repeat(which, sizes)
        starts = np.append(0, np.cumsum(sizes[which]))
        return Paths(starts, self.time[kept], self.xyz.compress(kept, axis=0), self.along[kept])


@kernel
def _smooth(first: Ints, last: Ints, began: Ints, xyz: Floats, kept: Ints, paths: Paths) -> None:
    """Keep the two ends of each run. Between them, fixes that lie together become their mean."""
    (starts, time, at, along), n = paths, 0
    for run in range(len(first)):
        fixes = kept[: _drop_spikes(first[run], last[run], began, xyz, kept)]
        within, i = min(max(_ERRORS * _mean_error(fixes, began, xyz), _FINEST), _COARSEST), 0
        is_instant = began[fixes[0]] == began[fixes[-1]]
        while i < len(fixes):
            count, since = 0, 0
            for axis in range(3):
                at[n, axis] = xyz[fixes[i], axis]
            for fix in fixes[i:]:
                # One fix alone that lies a little farther is noise too.
                away = distance_to(xyz, fix, at[n])
                following = fixes[min(i + count + 1, len(fixes) - 1)]
                is_far = away > 2 * within or min(away, distance_to(xyz, following, at[n])) > within
                # Fixes with one time, as where seconds were cut off, have no order.
                is_later = count > 0 and (began[fix] > began[fixes[i + count - 1]] or is_instant)
                if is_later and (is_far or i == 0 or began[fix] == began[fixes[-1]]):
                    break
                count, since = count + 1, since + began[fix] - began[fixes[i]]
                for axis in range(3):
                    at[n, axis] += (xyz[fix, axis] - at[n, axis]) / count
            time[n] = began[fixes[i]] + since // count
            angle = np.arcsin(min(distance_to(at, n - (i > 0), at[n]) / (2 * EARTH_RADIUS), 1.0))
            along[n] = along[n - 1] + 2 * EARTH_RADIUS * angle if i else 0.0
            i, n = i + count, n + 1
        starts[run + 1] = n


@inner_kernel
def _drop_spikes(first: int, last: int, began: Ints, xyz: Floats, kept: Ints) -> int:
    """List the fixes of a run that are no part of a jump away and back, and return their number."""
    if last - first > 2:
        first += _speed(first, began, xyz) > _ABSURD + _JUMP_FACTOR * _speed(first + 1, began, xyz)
        last -= _speed(last - 1, began, xyz) > _ABSURD + _JUMP_FACTOR * _speed(last - 2, began, xyz)
    n, fix, pace = 0, first, _BRISK
    while fix < last:
        kept[n], n, following = fix, n + 1, fix + 1
        speed, away = _speed(fix, began, xyz), distance_to(xyz, fix, xyz[fix + 1])
        if away > _JUMP:
            # The first fixes after a gap may be far off too, which only their way back shows.
            most = _MOST_SPIKE_FIXES if speed > _JUMP_FACTOR * pace else _AFTER_GAP
            for back in range(fix + 2, min(fix + 1 + most, last) + 1):
                if began[back - 1] - began[fix + 1] > SPIKE * 1e6:
                    break
                # The jump back undoes the jump away, and the track then goes on calmly.
                direct = distance_to(xyz, fix, xyz[back])
                returns = distance_to(xyz, back - 1, xyz[back])
                then = _speed(back, began, xyz) if back < last else 0.0
                calm = max(speed / _JUMP_FACTOR, 2 * pace, 2 * then)
                if away + returns > 1.5 * direct and _speed(back - 1, began, xyz) > calm:
                    following = back
                    break
        if following == fix + 1:
            pace = max((pace + speed) / 2, _BRISK)
        fix = following
    kept[n] = last
    return n + 1


@inner_kernel
def _mean_error(fixes: Ints, began: Ints, xyz: Floats) -> float:
    """How far a fix lies to the side of the line through its neighbours. Corners count little."""
    total, n, a, b = 0.0, 0, fixes[0], fixes[0]
    for c in fixes:
        if began[c] - began[b] >= _LAG * 1e6:
            ab, bc = distance_to(xyz, a, xyz[b]), distance_to(xyz, b, xyz[c])
            ac = distance_to(xyz, a, xyz[c])
            ahead = (ab * ab - bc * bc + ac * ac) / max(2 * ac, 1e-9)
            total += min(np.sqrt(max(ab * ab - ahead * ahead, 0.0)), _COARSEST / 2)
            n, a, b = n + 1, b, c
    return total / max(n, 1)


@inner_kernel
def speed_between(first: int, last: int, began: Ints, xyz: Floats) -> float:
    """The metres per second from one fix to another. Times may be rounded to the second."""
    return distance_to(xyz, first, xyz[last]) / max((began[last] - began[first]) / 1e6, 1.0)


@inner_kernel
def _speed(fix: int, began: Ints, xyz: Floats) -> float:
    return speed_between(fix, fix + 1, began, xyz)
