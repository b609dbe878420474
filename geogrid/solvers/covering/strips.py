"""Points in horizontal strips, so that those near any position lie in a few runs of rows."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, floats, inner_kernel


class Strips(NamedTuple):
    """Positions in a plane, which orders them, and in space, where distances are measured.

    No distance in the plane is over ``stretch`` times that in space.
    """

    xy: Floats
    xyz: Floats
    key: Floats
    left: float
    bottom: float
    width: float
    height: float
    stretch: float

    @classmethod
    def of(cls, xy: Floats, xyz: Floats, height: float, stretch: float) -> tuple["Strips", Ints]:
        """Sort some points. Also give the row that each came from."""
        left, bottom = xy.min(axis=0).tolist() if len(xy) else (0.0, 0.0)
        width = float(xy[:, 0].max(initial=left)) - left + height
        key = np.floor((xy[:, 1] - bottom) / height) * width + (xy[:, 0] - left)
        order = np.argsort(key, kind="stable")
        xy, xyz, key = (floats(np.take(column, order, axis=0)) for column in (xy, xyz, key))
        return cls(xy, xyz, key, left, bottom, width, height, stretch), order


@inner_kernel
def within(strips: Strips, xy: Floats, xyz: Floats, reach: float, found: Ints) -> int:
    """Put the rows within reach of a position in ``found``, and return their number."""
    points, key, width, height = strips.xyz, strips.key, strips.width, strips.height
    x, y, radius = xy[0] - strips.left, xy[1] - strips.bottom, reach * strips.stretch
    a, b, c, n = xyz[0], xyz[1], xyz[2], 0
    # Half of the gap between strips keeps a key at the start of one from rounding into the last.
    last = min((y + radius) // height, (key[-1] + height / 2) // width) if len(key) else -1.0
    for strip in range(int(max((y - radius) // height, 0)), int(last) + 1):
        gap = max(strip * height - y, y - (strip + 1) * height, 0)
        half = np.sqrt(max(radius * radius - gap * gap, 0))
        i = _first_from(key, strip * width + max(x - half, 0))
        end = strip * width + min(x + half, width - height / 2)
        while i < len(key) and key[i] <= end:
            found[n] = i
            dx, dy, dz = points[i, 0] - a, points[i, 1] - b, points[i, 2] - c
            n += dx * dx + dy * dy + dz * dz <= reach * reach
            i += 1
    return n


@inner_kernel
def beside(strips: Strips, x: float, y: float) -> int:
    """A row near a position: the nearer of the two around it in its strip."""
    key = (y - strips.bottom) // strips.height * strips.width + x - strips.left
    after = min(_first_from(strips.key, key), len(strips.key) - 1)
    xy, before = strips.xy, max(after - 1, 0)
    to_before = abs(xy[before, 0] - x) + abs(xy[before, 1] - y)
    return before if to_before < abs(xy[after, 0] - x) + abs(xy[after, 1] - y) else after


@inner_kernel
def _first_from(key: Floats, value: float) -> int:
    first, size = 0, len(key)
    while size:
        half = max(size >> 1, 1)
        first += half * (key[np.uint64(first + half - 1)] < value)
        size -= half
    return first
