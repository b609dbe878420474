"""Walk, bike or motor: the likeliest sequence of modes along a line, from speed and its changes."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel
from geogrid.traces.paths import Paths

MODES = ("walk", "bike", "motor")
WALK, BIKE, MOTOR = range(3)
# In metres per second. A mode's speed is mostly within a factor of its usual one, except for the
# share of the time that it stands. From one step to the next, it changes by about the last.
_USUAL, _FACTOR = (1.3, 4.0, 9.0), (1.5, 1.45, 2.5)
_STANDING, _CHANGE = (0.3, 0.15, 0.28), (0.4, 0.6, 1.5)
# In metres per second: the steps of the table, its end, and how fast a standing fix seems to move.
_BIN, _FASTEST, _DRIFT = 0.1, 40.0, 0.8
# No step makes a mode less than this likely beside the best, since any step may be an error.
_ODD = 0.02
# The cost of a change of mode, in the unit of the table.
_SWITCH = 30.0
# In seconds: the shortest step, the longest that shows a change of speed, and the longest that is
# no gap in the fixes.
_STEP, _QUICK, DENSE = 10.0, 30.0, 150.0


def modes_of(paths: Paths, is_dense: Mask) -> Ints:
    """For each vertex, the index in MODES of the way on from it; -1 where a line is not dense."""
    mode, longest = np.full(len(paths.time), -1), np.diff(paths.starts).max(initial=0)
    steps = np.empty((longest, 1 + len(MODES)), np.int64)
    _best_modes(paths, np.flatnonzero(is_dense), _costs(), steps, np.empty(len(MODES)), mode)
    return mode


def _costs() -> Floats:
    """Minus the log likelihood of each mode, by speed in steps of `_BIN`; and the same in a gap."""
    speed, width = np.arange(0.5, _FASTEST / _BIN)[:, None] * _BIN, np.log(_FACTOR)
    moving = np.exp(-((np.log(speed / _USUAL) / width) ** 2) / 2) / (2.5 * width * speed)
    density = moving + _STANDING * (np.exp(-speed / _DRIFT) / _DRIFT - moving)
    # Fixes are lost in vehicles and tunnels, so a gap at a bicycle's pace is as likely a ride.
    in_gap = density.copy()
    in_gap[:, MOTOR] = np.maximum(density[:, MOTOR], 1.01 * density[:, BIKE])
    both = np.array([density, in_gap])
    return np.asarray(-np.log(both + _ODD * both.max(axis=2, keepdims=True)))


@kernel
def _best_modes(
    paths: Paths, lines: Ints, costs: Floats, steps: Ints, total: Floats, mode: Ints
) -> None:
    """Viterbi. ``steps`` has, for each mode, the best one before it; and then the first vertex."""
    starts, time, _, along = paths
    for line in lines:
        n, vertex, last, before = 0, starts[line], starts[line + 1] - 1, 0.0
        total[WALK] = total[BIKE] = total[MOTOR] = 0.0
        while vertex < last:
            steps[n, -1] = start = vertex
            while vertex < last and time[vertex] - time[start] < _STEP * 1e6:
                vertex += 1
            seconds = max((time[vertex] - time[start]) / 1e6, 1.0)
            metres = along[vertex] - along[start]
            speed, best = metres / seconds, _cheapest(total)
            table = costs[int(seconds > DENSE), min(int(speed / _BIN), costs.shape[1] - 1)]
            # A long step counts for a minute, or for more if it went far.
            weight = max(min(seconds, 60.0), metres / _USUAL[MOTOR]) / _STEP
            by_switch = total[best] + _SWITCH
            for own in range(len(MODES)):
                steps[n, own] = own if total[own] <= by_switch else best
                total[own] = min(total[own], by_switch) + weight * table[own]
                if n and seconds < _QUICK:
                    change = min(abs(speed - before), 3.0)
                    total[own] += np.log(_CHANGE[own]) + change / _CHANGE[own]
            n, before = n + 1, speed
        own, after = _cheapest(total), last + 1
        for step in range(n - 1, -1, -1):
            for vertex in range(steps[step, -1], after):
                mode[vertex] = own
            own, after = steps[step, own], steps[step, -1]


@inner_kernel
def _cheapest(total: Floats) -> int:
    best = BIKE if total[BIKE] < total[WALK] else WALK
    return MOTOR if total[MOTOR] < total[best] else best
