"""Unbroken runs of fixes between stays, and the gaps that break them."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel
from geogrid.options.habits import StayRule
from geogrid.traces.modes import DENSE
from geogrid.traces.paths import speed_between
from geogrid.traces.stops import SILENCE, USUAL_GAPS, distance_to
from geogrid.traces.tracks import Tracks

# Fewer fixes than this do not show a way of their own.
_FEWEST_FIXES = 4
# Across a silence, travel keeps up this share of the speed in this many fixes on both its sides.
_SLOWER, _AROUND = 0.4, 10


@inner_kernel
def idle_seconds(metres: float | Floats, duration: int | Ints) -> float | Floats:
    """The part of a gap that even slow travel does not need.

    That is a walk at 1 m/s for up to 2 km. Farther trips go faster: 10 km take up to 75 minutes,
    and 100 km up to four hours.
    """
    return duration / 1e6 - np.minimum(metres, np.sqrt(2000 * metres))


class Runs(NamedTuple):
    """Each run leaves a stay or a silence (-1), and reaches one or the other.

    ``dense`` is its time in steps that are short enough to show a mode.
    """

    person: Ints
    first: Ints
    last: Ints
    leaves: Ints
    reaches: Ints
    dense: Ints

    @classmethod
    def of(cls, tracks: Tracks, usual: Floats, stays: Ints, rule: StayRule) -> "Runs":
        """Find the runs around the rows of `scan`."""
        silence = USUAL_GAPS * usual
        idle = np.maximum(np.minimum(silence, SILENCE), rule.min_duration)
        runs = np.empty((len(tracks.began) // (_FEWEST_FIXES - 1) + len(stays), 6), np.int64)
        n = _find_runs(tracks.starts, tracks.began, tracks.xyz, stays, silence, idle, runs)
        return cls._make(runs[:n].T.copy())

    @property
    def shows_way(self) -> Mask:
        """Which have enough fixes to show where they went."""
        return self.last - self.first + 1 >= _FEWEST_FIXES


@kernel
def _find_runs(
    starts: Ints, began: Ints, xyz: Floats, stays: Ints, silence: Floats, idle: Floats, runs: Ints
) -> int:
    """A run ends at a stay, or at a step in which the person must have been idle.

    A slow logger has such steps on any trip. They show no end of a recording, so give no run.
    """
    n, stay = 0, 0
    for person in range(len(silence)):
        first, end = starts[person], starts[person + 1]
        fix, leaves, dense, has_start = first, -1, 0, True
        while fix < end:
            arrives = stay < len(stays) and stays[stay, 5] == fix
            since = stays[leaves, 2] if leaves >= 0 and fix == first else began[fix]
            gap = began[fix + 1] - since if fix + 1 < end else 1 << 60
            is_silence = gap > silence[person] * 1e6
            is_long = gap >= idle[person] * 1e6
            rest = _rest(fix, first, end - 1, gap, is_silence, began, xyz) if is_long else 0.0
            if not arrives and rest < idle[person]:
                fix, dense = fix + 1, dense + gap * (gap <= DENSE * 1e6)
                continue
            has_end, joins_stays = arrives or is_silence, arrives and leaves >= 0
            if has_start and has_end and (joins_stays or fix - first + 1 >= _FEWEST_FIXES):
                row = person, first, fix, leaves, stay if arrives else -1, dense
                for column, value in enumerate(row):
                    runs[n, column] = value
                n += 1
            first = stays[stay, 6] - 1 if arrives else fix + 1
            fix, leaves, dense, has_start = first, stay if arrives else -1, 0, has_end
            stay += arrives
    return n


@inner_kernel
def _rest(
    fix: int, first: int, last: int, gap: int, is_silence: bool, began: Ints, xyz: Floats
) -> float:
    """The seconds of the gap after a fix in which the person cannot have been travelling."""
    following = min(fix + 1, last)
    metres = distance_to(xyz, fix, xyz[following])
    before = speed_between(max(fix - _AROUND, first), fix, began, xyz)
    after = speed_between(following, min(following + _AROUND, last), began, xyz)
    pace = max(_SLOWER * min(before, after) * is_silence, 1e-9)
    return max(float(idle_seconds(metres, gap)), gap / 1e6 - metres / pace)
