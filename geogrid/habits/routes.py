"""Usual routes: trips between the same two places that pass through the same grid cells."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, inner_kernel, kernel
from geogrid.habits.grouping import tangent_axes
from geogrid.traces.paths import Paths

# A cell has this many metres, or this share of the route's length if that is more.
_CELL, _CELL_SHARE = 50.0, 0.01
# Two trips go the same way if this share of each is in or beside the other's cells.
_SHARED = 0.85
# They cannot where their lengths differ by this factor. So both fit on a grid of this many cells.
_LONGER, _SIDE = 1.3, 256


def same_way(paths: Paths, line: Ints, group: Ints) -> Ints:
    """For each of some lines, the one among them that leads its route. Routes keep within a group.

    The line of the most usual length leads a route, takes those that go its way, and so on.
    """
    length = paths.along[paths.last[line]]
    by_length = np.lexsort((length, group))
    starts = np.flatnonzero(np.diff(group[by_length], prepend=-1, append=-1))
    median = np.repeat(length[by_length[(starts[:-1] + starts[1:]) // 2]], np.diff(starts))
    order = by_length[np.lexsort((np.abs(length[by_length] - median), group[by_length]))]
    line = line[order]
    origin = paths.xyz[paths.first[line]]
    east, north, _ = tangent_axes(origin)
    frames = np.stack([origin, east, north], axis=1)
    marks, cells = np.full((2, _SIDE, _SIDE), -1), np.empty((2, _SIDE, 2), np.int64)
    _lead(starts, line, paths, frames, marks, cells, leader := np.full(len(line), -1))
    return np.asarray(order[leader][np.argsort(order)])


@kernel
def _lead(
    starts: Ints, line: Ints, paths: Paths, frames: Floats, marks: Ints, cells: Ints, leader: Ints
) -> None:
    stamp = 0
    for group in range(len(starts) - 1):
        for lead in range(starts[group], starts[group + 1]):
            if leader[lead] >= 0:
                continue
            first, last = paths.starts[line[lead]], paths.starts[line[lead] + 1] - 1
            leader[lead], length, frame = lead, paths.along[last], frames[lead]
            # Sparse fixes cut corners, so their cells are a quarter of a step wide.
            size = max(_CELL, _CELL_SHARE * length, length / (last - first) / 4)
            own = cells[0, : _cells_along(paths, line[lead], frame, size, cells[0])]
            _mark(own, marks[0], lead)
            for other in range(lead + 1, starts[group + 1]):
                ratio = paths.along[paths.starts[line[other] + 1] - 1] / length
                if leader[other] < 0 and 1 / _LONGER <= ratio <= _LONGER:
                    theirs = cells[1, : _cells_along(paths, line[other], frame, size, cells[1])]
                    if _are_marked(theirs, marks[0], lead):
                        stamp += 1
                        _mark(theirs, marks[1], stamp)
                        leader[other] = lead if _are_marked(own, marks[1], stamp) else -1


@inner_kernel
def _cells_along(paths: Paths, line: int, frame: Floats, size: float, cells: Ints) -> int:
    """List the cells at even distances along a line, and give their number."""
    starts, _, xyz, along = paths
    vertex, last = starts[line], starts[line + 1] - 1
    n = int(along[last] / size) + 1
    for i in range(n):
        metres = (i + 0.5) * along[last] / n
        while vertex + 1 < last and along[vertex + 1] < metres:
            vertex += 1
        share = (metres - along[vertex]) / max(along[vertex + 1] - along[vertex], 1e-9)
        east = north = 0.0
        for axis in range(3):
            offset = xyz[vertex, axis] - frame[0, axis]
            offset += share * (xyz[vertex + 1, axis] - xyz[vertex, axis])
            east, north = east + offset * frame[1, axis], north + offset * frame[2, axis]
        cells[i, 0], cells[i, 1] = np.floor(east / size + 0.5), np.floor(north / size + 0.5)
    return n


@inner_kernel
def _mark(cells: Ints, marks: Ints, stamp: int) -> None:
    """Mark some cells, and their eight neighbours. The grid repeats beyond its side."""
    for i in range(len(cells)):
        for column in range(cells[i, 0] - 1, cells[i, 0] + 2):
            for row in range(cells[i, 1] - 1, cells[i, 1] + 2):
                marks[column % _SIDE, row % _SIDE] = stamp


@inner_kernel
def _are_marked(cells: Ints, marks: Ints, stamp: int) -> bool:
    n = 0
    for i in range(len(cells)):
        n += marks[cells[i, 0] % _SIDE, cells[i, 1] % _SIDE] == stamp
    return n >= _SHARED * len(cells)
