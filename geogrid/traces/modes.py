"""Walk, bike or motor: the likeliest sequence of modes along a line, from speed and its changes."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel
from geogrid.traces.paths import Paths

MODES = ("walk", "bike", "motor")


class ModeRule(NamedTuple):
    """How each mode moves. Speeds are in metres per second.

    A mode's speed lies around its ``usual``, mostly within a factor of ``spread``, except for the
    share of the time that it is ``standing``. From one step to the next, speed changes by about
    ``change``. A ``switch`` of mode costs as much as that many seconds in which the other is e
    times as likely.
    """

    usual: tuple[float, float, float] = (1.3, 4.0, 9.0)
    spread: tuple[float, float, float] = (1.5, 1.45, 2.5)
    standing: tuple[float, float, float] = (0.25, 0.15, 0.3)
    change: tuple[float, float, float] = (0.4, 0.6, 1.5)
    switch: float = 300.0

    def costs(self) -> Floats:
        """Minus the log likelihood of each mode, for speeds in steps of `_BIN`."""
        speed, width = np.arange(0.5, _FASTEST / _BIN)[:, None] * _BIN, np.log(self.spread)
        moving = np.exp(-((np.log(speed / self.usual) / width) ** 2) / 2) / (2.5 * width * speed)
        density = moving + np.array(self.standing) * (np.exp(-speed / _DRIFT) / _DRIFT - moving)
        return np.asarray(-np.log(density + _ODD * density.max(axis=1, keepdims=True)))


USUAL_MODES = ModeRule()
# In metres per second: the steps of the table, its end, and how fast a standing fix seems to move.
_BIN, _FASTEST, _DRIFT = 0.1, 40.0, 0.8
# No step makes a mode less than this likely beside the best, since any step may be an error.
_ODD = 0.02
# In seconds: the shortest step, and the most that a long one counts for.
_STEP, _LONG_STEP = 10.0, 60.0


def modes_of(paths: Paths, is_dense: Mask, rule: ModeRule = USUAL_MODES) -> Ints:
    """For each vertex, the index in MODES of the way on from it; -1 where a line is not dense."""
    mode, longest = np.full(len(paths.time), -1), np.diff(paths.starts).max(initial=0)
    room = np.empty(longest, np.int64), np.empty((longest, 3), np.int64), np.empty(3)
    costs = rule.costs(), np.array(rule.change), rule.switch / _STEP
    first, last = paths.first[is_dense], paths.last[is_dense]
    _best_modes(first, last, paths.time, paths.along, *costs, *room, mode)
    return mode


@kernel
def _best_modes(
    first: Ints,
    last: Ints,
    time: Ints,
    along: Floats,
    costs: Floats,
    change: Floats,
    switch: float,
    begins: Ints,
    came_from: Ints,
    total: Floats,
    mode: Ints,
) -> None:
    """Viterbi, over steps of `_STEP` seconds or more."""
    for line in range(len(first)):
        n, vertex, before = 0, first[line], 0.0
        total[0] = total[1] = total[2] = 0.0
        while vertex < last[line]:
            begins[n] = start = vertex
            while vertex < last[line] and time[vertex] - time[start] < _STEP * 1e6:
                vertex += 1
            seconds = max((time[vertex] - time[start]) / 1e6, 1.0)
            speed, best = (along[vertex] - along[start]) / seconds, _cheapest(total)
            row, by_switch = min(int(speed / _BIN), len(costs) - 1), total[best] + switch
            for own in range(3):
                came_from[n, own] = own if total[own] <= by_switch else best
                cost = costs[row, own] * min(seconds, _LONG_STEP) / _STEP
                if n and seconds < _LONG_STEP / 2:
                    cost += np.log(change[own]) + min(abs(speed - before), 3.0) / change[own]
                total[own] = min(total[own], by_switch) + cost
            n, before = n + 1, speed
        own, after = _cheapest(total), last[line] + 1
        for step in range(n - 1, -1, -1):
            for vertex in range(begins[step], after):
                mode[vertex] = own
            own, after = came_from[step, own], begins[step]


@inner_kernel
def _cheapest(total: Floats) -> int:
    best = int(total[1] < total[0])
    return 2 if total[2] < total[best] else best
