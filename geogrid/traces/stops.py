"""Where a trace stands still: the scan behind stays, and behind the regions of a trace."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel
from geogrid.options.habits import StayRule
from geogrid.traces.tracks import RESUME_RADII, Tracks

USUAL_RULE = StayRule()
# In seconds: the shortest gap that counts as a silence, and the longest spike.
SILENCE, SPIKE = 15 * 60.0, 150.0
# A logger's usual interval, even an hour, is no silence: that takes this many of them.
USUAL_GAPS = 2.5
# Whoever nears a spot at this many metres a second is still on the way, until within some radii.
_SLOWEST_WALK, _ARRIVED = 0.15, 0.15
# When each fix began and ended, and its geocentric position.
Fixes = tuple[Ints, Ints, Floats]


def scan(tracks: Tracks, usual: Floats, rule: StayRule) -> tuple[Ints, Floats]:
    """A row for each stay, and its centre, given each person's usual gap.

    The columns are: person, start, end, silent time, number of fixes, the first fix, and the fix
    after the last.
    """
    silence = np.clip(USUAL_GAPS * usual, SILENCE, 10 * SILENCE)
    fixes = tracks.began, tracks.ended, tracks.xyz
    return _scan(tracks.starts, fixes, silence, rule.radius, rule.min_duration, rule.max_gap)


def fixes_of_stays(tracks: Tracks, usual: Floats, rule: StayRule) -> tuple[Ints, Mask]:
    """Each fix's stay, or -1; and whether it is a spike within that stay."""
    found, centres = scan(tracks, usual, rule)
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
            is_far = distance_to(xyz, fix, centres[row]) > farthest
            is_spike[fix] = is_far and first < fix < after - 1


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
            came, went = first, after - 1
            if until - began[first] >= min_duration * 1e6:
                came = _end_of_approach(first, went, own, centres[n], pause, radius)
                went = _end_of_approach(went, came, own, centres[n], pause, radius)
                until = until if went == after - 1 else max(began[went], ended[came])
            if until - began[came] < min_duration * 1e6:
                # Too short. Restart from its middle fix, so that the run time stays linear.
                first += (after - first + 1) // 2
                continue
            until = min(until, began[after]) if after < end else until
            count = max(count - (came - first) - (after - 1 - went), 1)
            row = person, began[came], until, silent, count, came, went + 1
            for column, value in enumerate(row):
                found[n, column] = value
            n, first = n + (until > began[came]), after
    return found[:n], centres[:n]


@inner_kernel
def _end_of_approach(
    outer: int, inner: int, fixes: Fixes, centre: Floats, silence: float, radius: float
) -> int:
    """From one end of a stay towards the other: the fix at which the person stops closing in.

    The way in and the way out are travel. Of a slow walk through the circle, nothing is left.
    """
    began, ended, xyz = fixes
    step, best, least = 1 if inner > outer else -1, outer, np.inf
    for fix in range(outer, inner + step, step):
        walked = _SLOWEST_WALK * abs(began[fix] - began[outer]) / 1e6
        is_silence = fix != outer and abs(began[fix] - began[fix - step]) > silence * 1e6
        if walked >= least or is_silence:
            break
        if ended[fix] > began[fix]:  # A visit says itself when it began and ended.
            return outer
        behind = walked + max(distance_to(xyz, fix, centre), _ARRIVED * radius)
        if behind < least:
            best, least = fix, behind
    return best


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
        away = distance_to(xyz, fix, centre)
        if away > radius:
            back = _end_of_spike(fix, fixes, centre, until, silence, radius, until - began[first])
            if back > fix:
                fix = back
                continue
            if not is_silence or away > radius * RESUME_RADII:
                break
        if inside:
            spent = 1 + (min(gap, SILENCE * 1e6) + ended[last] - began[last]) / 1e6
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
        if distance_to(xyz, back, centre) <= radius:
            # A distant fix with long gaps before and after it is a real trip, not a spike.
            nearest = min(began[fix] - until, began[back] - began[back - 1])
            return back if nearest <= silence * 1e6 else fix
        if began[back] - began[fix] > SPIKE * 1e6 or ended[back] > began[back]:
            break
    return fix


@inner_kernel
def distance_to(xyz: Floats, fix: int, centre: Floats) -> float:
    """The metres from a fix to a position, for kernels."""
    dx, dy, dz = xyz[fix, 0] - centre[0], xyz[fix, 1] - centre[1], xyz[fix, 2] - centre[2]
    return float(np.sqrt(dx * dx + dy * dy + dz * dz))
