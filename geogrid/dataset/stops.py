"""Where a trace stands still: the scan behind stays, and behind the regions of a trace."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, kernel, ranges
from geogrid.base.defaults import MAX_GAP, MIN_DURATION, RADIUS
from geogrid.base.units import Duration, Length, metres, seconds
from geogrid.dataset.fixes import usable_tracks
from geogrid.dataset.tracks import RESUME_RADII, Tracks
from geogrid.earth.crs import ground_distance
from geogrid.points import Points

_SILENCE = 15 * 60.0
_SPIKE = 150.0


class Rule(NamedTuple):
    """What makes a stay, in metres and seconds."""

    radius: float
    min_duration: float
    max_gap: float

    @classmethod
    def of(cls, radius: Length, min_duration: Duration, max_gap: Duration) -> "Rule":
        """Read the limits as users give them."""
        times = seconds(min_duration, "min_duration"), seconds(max_gap, "max_gap")
        return cls(metres(radius, "radius"), *times)


def scan(tracks: Tracks, rule: Rule) -> tuple[Ints, Floats]:
    """A row for each stay, and its centre.

    The columns are: person, start, end, silent time, number of fixes, the first fix, and the fix
    after the last.
    """
    # A logger's usual interval, even an hour, does not count as a gap in the data.
    silence = np.clip(2.5 * tracks.usual_gaps(), _SILENCE, 10 * _SILENCE)
    return _scan(tracks.starts, tracks.began, tracks.ended, tracks.xyz, silence, *rule)


def standing_still(points: Points) -> Points:
    """The fixes of whole people that belong to a stay by the default rule, spikes aside."""
    rule = Rule.of(RADIUS, MIN_DURATION, MAX_GAP)
    tracks, _ = usable_tracks(points, rule.radius)
    found, centres = scan(tracks, rule)
    first, after = found[:, -2:].T
    stay, step = ranges(after - first)
    fix = first[stay] + step
    is_near = ground_distance(tracks.xyz[fix], centres[stay]) <= RESUME_RADII * rule.radius
    return points.take(tracks.rows[fix[is_near]])


@kernel
def _scan(
    starts: Ints,
    began: Ints,
    ended: Ints,
    xyz: Floats,
    silence: Floats,
    radius: float,
    min_duration: float,
    max_gap: float,
) -> tuple[Ints, Floats]:
    found, centres, n = np.empty((len(began), 7), np.int64), np.empty((len(began), 3)), 0
    for person in range(len(starts) - 1):
        first, end = starts[person], starts[person + 1]
        while first < end:
            after, until, silent, fixes = _extend(
                first, end, began, ended, xyz, centres[n], silence[person], radius, max_gap
            )
            if until - began[first] < min_duration * 1e6:
                # Too short. Restart from its middle fix, so that the run time stays linear.
                first += (after - first + 1) // 2
                continue
            until = min(until, began[after]) if after < end else until
            for column, value in enumerate(
                (person, began[first], until, silent, fixes, first, after)
            ):
                found[n, column] = value
            n, first = n + (until > began[first]), after
    return found[:n], centres[:n]


@kernel
def _extend(
    first: int,
    end: int,
    began: Ints,
    ended: Ints,
    xyz: Floats,
    centre: Floats,
    silence: float,
    radius: float,
    max_gap: float,
) -> tuple[int, int, int, int]:
    """Add fixes while they keep near the centre, which is weighted by the time spent at each.

    Return the fix after the last, the time that the last ended, the silent time and the count.
    """
    for axis in range(3):
        centre[axis] = xyz[first, axis]
    last, until, silent, fixes, weight, inside = first, ended[first], 0, 1, 0.0, True
    fix = first + 1
    while fix < end and began[fix] - until <= max_gap * 1e6:
        gap = max(began[fix] - until, 0)
        is_silence = gap > silence * 1e6
        away = _distance(xyz, fix, centre)
        if away > radius:
            back = _end_of_spike(
                fix, end, began, ended, xyz, centre, until, silence, radius, until - began[first]
            )
            if back > fix:
                fix = back
                continue
            if not is_silence or away > radius * RESUME_RADII:
                break
        if inside:
            spent = 1 + (min(gap, _SILENCE * 1e6) + ended[last] - began[last]) / 1e6
            weight += spent
            for axis in range(3):
                centre[axis] += (xyz[last, axis] - centre[axis]) * spent / weight
        last, until, fixes, inside = fix, max(until, ended[fix]), fixes + 1, away <= radius
        silent += gap * is_silence
        fix += 1
    return fix, until, silent, fixes


@kernel
def _end_of_spike(
    fix: int,
    end: int,
    began: Ints,
    ended: Ints,
    xyz: Floats,
    centre: Floats,
    until: int,
    silence: float,
    radius: float,
    lasted: int,
) -> int:
    """The fix at which the track is back, if it was only a moment away; or else the same fix."""
    if ended[fix] > began[fix]:
        return fix
    if began[fix] < until:  # A visit that is known to last longer overrides it.
        return fix + 1
    for back in range(fix + 1, min(fix + (200 if lasted > 60e6 else 3), end)):
        if _distance(xyz, back, centre) <= radius:
            # A distant fix with long gaps before and after it is a real trip, not a spike.
            nearest = min(began[fix] - until, began[back] - began[back - 1])
            return back if nearest <= silence * 1e6 else fix
        if began[back] - began[fix] > _SPIKE * 1e6 or ended[back] > began[back]:
            break
    return fix


@kernel
def _distance(xyz: Floats, fix: int, centre: Floats) -> float:
    dx, dy, dz = xyz[fix, 0] - centre[0], xyz[fix, 1] - centre[1], xyz[fix, 2] - centre[2]
    return float(np.sqrt(dx * dx + dy * dy + dz * dz))
