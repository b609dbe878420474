"""Where a trace stands still: the scan behind stays, and behind the regions of a trace."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel
from geogrid.options.habits import StayRule
from geogrid.traces.tracks import RESUME_RADII, Tracks

USUAL_RULE = StayRule()
# In seconds: the shortest gap that counts as a silence, and the longest spike.
_SILENCE, _SPIKE = 15 * 60.0, 150.0
# When each fix began and ended, and its geocentric position.
Fixes = tuple[Ints, Ints, Floats]


def scan(tracks: Tracks, rule: StayRule) -> tuple[Ints, Floats]:
    """A row for each stay, and its centre.

    The columns are: person, start, end, silent time, number of fixes, the first fix, and the fix
    after the last.
    """
    # A logger's usual interval, even an hour, does not count as a gap in the data.
    silence = np.clip(2.5 * tracks.usual_gaps(), _SILENCE, 10 * _SILENCE)
    fixes = tracks.began, tracks.ended, tracks.xyz
    return _scan(tracks.starts, fixes, silence, rule.radius, rule.min_duration, rule.max_gap)


def fixes_of_stays(tracks: Tracks, rule: StayRule) -> tuple[Ints, Mask]:
    """Each fix's stay, or -1; and whether it is a spike within that stay."""
    found, centres = scan(tracks, rule)
    stay, is_spike = np.full(len(tracks.rows), -1), np.zeros(len(tracks.rows), np.bool_)
    _mark(found, centres, tracks.xyz, RESUME_RADII * rule.radius, stay, is_spike)
    return stay, is_spike & (tracks.ended == tracks.began)


@kernel
def _mark(
    found: Ints, centres: Floats, xyz: Floats, farthest: float, stay: Ints, is_spike: Mask
) -> None:
    for row in range(len(found)):
        first, after = found[row, 5], found[row, 6]
        for fix in range(first, after):
            stay[fix] = row
            is_spike[fix] = first < fix < after - 1 and _distance(xyz, fix, centres[row]) > farthest


@kernel
def _scan(
    starts: Ints, fixes: Fixes, silence: Floats, radius: float, min_duration: float, max_gap: float
) -> tuple[Ints, Floats]:
    began, ended, xyz = fixes
    found, centres, n = np.empty((len(began), 7), np.int64), np.empty((len(began), 3)), 0
    for person in range(len(starts) - 1):
        first, end = starts[person], starts[person + 1]
        own, pause = (began[:end], ended[:end], xyz[:end]), silence[person]
        while first < end:
            after, until, silent, count = _extend(first, own, centres[n], pause, radius, max_gap)
            if until - began[first] < min_duration * 1e6:
                # Too short. Restart from its middle fix, so that the run time stays linear.
                first += (after - first + 1) // 2
                continue
            until = min(until, began[after]) if after < end else until
            row = person, began[first], until, silent, count, first, after
            for column, value in enumerate(row):
                found[n, column] = value
            n, first = n + (until > began[first]), after
    return found[:n], centres[:n]


@inner_kernel
def _extend(
    first: int, fixes: Fixes, centre: Floats, silence: float, radius: float, max_gap: float
) -> tuple[int, int, int, int]:
    """Add fixes while they keep near the centre, which is weighted by the time spent at each.

    Return the fix after the last, the time that the last ended, the silent time and the count.
    """
    began, ended, xyz = fixes
    for axis in range(3):
        centre[axis] = xyz[first, axis]
    last, until, silent, count, weight, inside = first, ended[first], 0, 1, 0.0, True
    fix = first + 1
    while fix < len(began) and began[fix] - until <= max_gap * 1e6:
        gap = max(began[fix] - until, 0)
        is_silence = gap > silence * 1e6
        # A visit says when it began and ended, so a silence beside it is no part of the stay.
        # Nor is any gap between two visits.
        n_visits = int(ended[last] > began[last]) + int(ended[fix] > began[fix])
        if (is_silence and n_visits) or (gap and n_visits == 2):
            break
        away = _distance(xyz, fix, centre)
        if away > radius:
            back = _end_of_spike(fix, fixes, centre, until, silence, radius, until - began[first])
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
        last, until, count, inside = fix, max(until, ended[fix]), count + 1, away <= radius
        silent += gap * is_silence
        fix += 1
    return fix, until, silent, count


@inner_kernel
def _end_of_spike(
    fix: int, fixes: Fixes, centre: Floats, until: int, silence: float, radius: float, lasted: int
) -> int:
    """The fix at which the track is back, if it was only a moment away; or else the same fix."""
    began, ended, xyz = fixes
    if ended[fix] > began[fix]:
        return fix
    if began[fix] < until:  # A visit that is known to last longer overrides it.
        return fix + 1
    for back in range(fix + 1, min(fix + (200 if lasted > 60e6 else 3), len(began))):
        if _distance(xyz, back, centre) <= radius:
            # A distant fix with long gaps before and after it is a real trip, not a spike.
            nearest = min(began[fix] - until, began[back] - began[back - 1])
            return back if nearest <= silence * 1e6 else fix
        if began[back] - began[fix] > _SPIKE * 1e6 or ended[back] > began[back]:
            break
    return fix


@inner_kernel
def _distance(xyz: Floats, fix: int, centre: Floats) -> float:
    dx, dy, dz = xyz[fix, 0] - centre[0], xyz[fix, 1] - centre[1], xyz[fix, 2] - centre[2]
    return float(np.sqrt(dx * dx + dy * dy + dz * dz))
