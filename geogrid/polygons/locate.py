"""Which polygon holds each point, for arrays of points with no shapely object for each."""

from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base.arrays import (
    Floats,
    Ints,
    Mask,
    Shapes,
    floats,
    kernel,
    ranges,
    search_sorted,
    stable_order,
    take_rows,
)
from geogrid.base.threads import batches, in_threads
from geogrid.polygons.edges import Edges, ragged

_RASTER = 768
_NEAR_AN_EDGE = -2


class Locator(NamedTuple):
    """Polygons cut into horizontal strips. A group is the edges of one part in one strip."""

    cuts: Floats
    first_group: Ints
    # By group, from left to right within a strip: left, right, and the greatest right so far.
    spans: Floats
    polygon: Ints
    first_edge: Ints
    edges: Floats
    tolerance: float

    @classmethod
    def of(cls, polygons: Shapes, tolerance: float = 0.0) -> "Locator":
        """Index polygons. Points within ``tolerance`` of an edge will be reported as near."""
        xy, _, _, wholes = flat = ragged(polygons)
        edges = Edges.of(flat)
        segments = np.hstack([edges.low, edges.high])
        bottom = np.minimum(segments[:, 1], segments[:, 3]) - tolerance
        top = np.maximum(segments[:, 1], segments[:, 3]) + tolerance
        cuts = _cuts(floats(np.unique(xy[:, 1])), bottom, top)
        first, last = search_sorted(cuts, bottom), search_sorted(cuts, top)
        edge, step = ranges(last - first + 1)
        strip = first[edge] + step
        order = stable_order(strip)
        edge, strip = edge[order], strip[order]
        part = edges.part[edge]
        starts = np.flatnonzero(np.diff(strip, prepend=-1) | np.diff(part, prepend=-1))
        left = np.minimum.reduceat(segments[edge, 0], starts) - tolerance
        right = np.maximum.reduceat(segments[edge, 2], starts) + tolerance
        order = np.argsort(left, kind="stable")
        order = order[stable_order(strip[starts[order]])]
        sizes = np.diff(starts, append=len(edge))[order]
        group, step = ranges(sizes)
        first_group = np.searchsorted(strip[starts], np.arange(len(cuts) + 2))
        # Complex numbers compare by their real part first, so the maximum restarts in each strip.
        reach = np.maximum.accumulate(strip[starts] + 1j * right[order]).imag
        spans = floats(np.column_stack([left[order], right[order], reach]))
        polygon = ranges(np.diff(wholes))[0][part[starts][order]]
        in_order = take_rows(segments, edge[starts[order][group] + step])
        first_edge = np.append(0, np.cumsum(sizes))
        return cls(cuts, first_group, spans, polygon, first_edge, in_order, float(tolerance))

    def find(self, x: Floats, y: Floats) -> tuple[Ints, Mask]:
        """The first polygon that holds or touches each point, or -1; and whether it is near."""
        label, near = np.empty(len(x), np.int64), np.zeros(len(x), bool)

        def some(rows: slice) -> None:
            label[rows] = search_sorted(self.cuts, ys := floats(y[rows]))
            _find(self, floats(x[rows]), ys, label[rows], near[rows])

        in_threads(some, batches(len(x), 100_000))
        return label, near


def _cuts(heights: Floats, bottom: Floats, top: Floats) -> Floats:
    """Thin out the heights of vertices until edges lie in about two strips each."""
    budget, every = 2 * len(top) + 50_000, len(top) // 50_000 | 1
    some = np.sort(bottom[::every]), np.sort(top[::every])
    while True:
        first, last = (np.searchsorted(heights, ends) for ends in some)
        if (entries := every * int((last - first).sum()) + len(top)) <= budget:
            return floats(heights)
        heights = heights[:: max(2, entries // budget)]


def first_holder(polygons: Shapes, xy: Floats) -> Ints:
    """The first polygon that holds or touches each point, or -1."""
    return Locator.of(polygons).find(*xy.T)[0]


def holder_or_nearest(polygons: Shapes, xy: Floats) -> Ints:
    """The first polygon that holds each point, or else the nearest."""
    label = first_holder(polygons, xy)
    lost = np.flatnonzero(label < 0)
    tree = shapely.STRtree(polygons)
    point, nearest = tree.query_nearest(shapely.points(xy[lost]), all_matches=False)
    label[lost[point]] = nearest
    return label


class RasterLocator(NamedTuple):
    """A locator for millions of points, with a raster of labels for those far from any edge."""

    locator: Locator
    corner: Floats
    pixel: float
    raster: Ints

    @classmethod
    def of(cls, polygons: Shapes, tolerance: float) -> "RasterLocator":
        """Index polygons, of which one at least is not empty."""
        low, high = shapely.total_bounds(polygons).reshape(2, 2)
        pixel = float((high - low).max()) / _RASTER
        x, y = (low + (np.indices((_RASTER, _RASTER)).reshape(2, -1).T + 0.5) * pixel).T
        label, near = Locator.of(polygons, 0.71 * pixel + tolerance).find(x, y)
        raster = np.where(near, _NEAR_AN_EDGE, label)
        return cls(Locator.of(polygons, tolerance), floats(low), pixel, raster)

    def find(self, x: Floats, y: Floats) -> tuple[Ints, Mask]:
        """As `Locator.find`."""
        label = _look_up(floats(x), floats(y), self.corner, self.pixel, self.raster)
        unsure, near = np.flatnonzero(label == _NEAR_AN_EDGE), np.zeros(len(x), bool)
        label[unsure], near[unsure] = self.locator.find(x[unsure], y[unsure])
        return label, near


@kernel
def _look_up(x: Floats, y: Floats, corner: Floats, pixel: float, raster: Ints) -> Ints:
    label = np.full(len(x), _NEAR_AN_EDGE)
    for i in range(len(x)):
        column, row = (x[i] - corner[0]) / pixel, (y[i] - corner[1]) / pixel
        if 0 <= column < _RASTER and 0 <= row < _RASTER:
            label[i] = raster[int(column) * _RASTER + int(row)]
    return label


@kernel
def _find(locator: Locator, xs: Floats, ys: Floats, label: Ints, near: Mask) -> None:
    """Replace each point's strip, in ``label``, by its polygon."""
    first_group, spans, polygon = locator.first_group, locator.spans, locator.polygon
    first_edge, edges, tolerance = locator.first_edge, locator.edges, locator.tolerance
    for i in range(len(xs)):
        x, y, strip, found = xs[i], ys[i], label[i], -1
        first, last = first_group[strip], first_group[strip + 1]
        while first < last:
            middle = (first + last) >> 1
            first, last = (middle + 1, last) if spans[middle, 2] < x else (first, middle)
        for group in range(first, first_group[strip + 1]):
            if spans[group, 0] > x:
                break
            if spans[group, 1] < x:
                continue
            inside = touches = False
            for edge in range(first_edge[group], first_edge[group + 1]):
                ax, ay = edges[edge, 0] - x, edges[edge, 1] - y
                bx, by = edges[edge, 2] - x, edges[edge, 3] - y
                cross = ax * by - ay * bx
                inside ^= ((ay > 0) != (by > 0)) & ((cross > 0) == (by > ay))
                if cross * cross <= tolerance * tolerance * ((bx - ax) ** 2 + (by - ay) ** 2):
                    outside_box = max(ax, -bx, min(ay, by), -max(ay, by))
                    near[i] |= outside_box <= tolerance
                    touches |= cross == 0 and outside_box <= 0
            if (inside or touches) and (found < 0 or polygon[group] < found):
                found = polygon[group]
        label[i] = found
