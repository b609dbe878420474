"""NDGC at one cell size: grow downhill from the peaks, and merge those that are not distinct."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, Mask, floats, kernel, stable_order, sums
from geogrid.grid import components, find_root, neighbours, steps_within
from geogrid.solvers.density.smoothing import KERNEL, smooth_points

# A valley parts two clusters where its saddle is under this share of the lower peak.
SHALLOW = 0.7
# How many standard deviations of counting noise a valley must be deep, and a peak high.
_SIGMAS = 3.3
# A thin ridge has few points across it, so it varies more by chance than a broad one.
_THIN = 0.5
# Past a thousand points, more of them give more chances of a deep valley.
_CHANCES = 0.06
# A cluster is round up to this multiple of the perimeter of a square of its area.
_ROUND = 1.3
# Below this share of its own peak, a cluster ends.
_FOOT = 0.01
# The background is the density of the emptier ground, at this quantile, times this factor; but
# never over this share of the clusters' own, since where they fill the ground there is none.
_GROUND, _ABOVE_GROUND, _MOST_BACKGROUND = 0.3, 3, 0.15
# A thin curve has no high peak. It counts if it holds this share of its part, and as many points.
_MAJOR_SHARE, _FEWEST_POINTS = 0.2, 8
# Parts are laid side by side with this many cells between, so that none is smoothed into another.
_MARGIN = 16


class Surface(NamedTuple):
    """The smoothed density of several parts of the input, each as if it were alone.

    ``X`` is in cells, with part i moved ``i * stride`` along the first axis. ``row`` is each
    point's row among the cells.
    """

    X: Floats
    weight: Floats
    stride: int
    cells: Ints
    density: Floats
    row: Ints
    part: Ints
    total: Floats

    @classmethod
    def of(cls, X: Floats, count: Floats, part: Ints) -> "Surface":
        """Smooth points whose coordinates, in cells, are not negative."""
        stride = 2 * (int(X[:, 0].max()) // 2 + _MARGIN)
        X = X.copy()
        X[:, 0] += part * stride + _MARGIN
        cells, density, row = smooth_points(X, count)
        total = sums(part, count, part.max() + 1)
        return cls(X, count, stride, cells, density, row, cells[:, 0] // stride, total)

    def in_place(self, rows: Ints) -> Ints:
        """Some cells, moved back to where their part lies."""
        cells = self.cells[rows]
        cells[:, 0] = cells[:, 0] % self.stride - _MARGIN
        return cells

    def background(self, wanted: Mask) -> Floats:
        """For each part that is wanted, the density under which cells are noise; else 0."""
        n, rows = len(self.total), np.flatnonzero(wanted[self.part[self.row]])
        if len(rows) == 0:
            return np.zeros(n)
        # In wider cells a true background shows its mean, while the clusters' fringes thin out.
        cells, density, _ = smooth_points(self.X[rows] / 2, self.weight[rows])
        ground = _quantiles(cells[:, 0] * 2 // self.stride, density, density > 0, _GROUND, n)
        ground /= 2 ** cells.shape[1]
        held = sums(self.row[rows], self.weight[rows], len(self.cells))
        top = _quantiles(self.part, self.density, held, 0.9, n)
        return floats(wanted * np.minimum(_ABOVE_GROUND * ground, _MOST_BACKGROUND * top))


def find_peaks(
    surface: Surface, floor: Floats, shallow: Floats, noise: Floats, is_sharp: Mask | bool
) -> Ints:
    """For each cell, the row of its cluster's peak, or -1.

    For each part, ``floor`` is the background, ``shallow`` the highest saddle that parts two
    clusters, and ``noise`` how much its counts vary, as a multiple of random points'. A point
    that stands for ground wider than the smoothing is not sharp, and only looks like a peak.
    """
    density, part, dimensions = surface.density, surface.part, surface.cells.shape[1]
    # Where points fall at random, the root of the density varies this much, whatever its height.
    sigmas = _SIGMAS * np.sqrt((KERNEL @ KERNEL) ** dimensions) / 2
    adjacent = neighbours(surface.cells, steps_within(1.1, dimensions))
    noise = noise * (1 + _THIN * _thinness(surface, adjacent))
    noise *= np.maximum(surface.total / 1000, 1) ** _CHANCES
    above = np.flatnonzero(density > floor[part])
    order = above[stable_order(-_rank(density[above]))]
    peak = _grow_downhill(density, adjacent, order, shallow[part], (sigmas * noise)[part])
    held = sums(peak[surface.row], surface.weight, len(peak))
    is_major = held > np.maximum(_MAJOR_SHARE * surface.total, _FEWEST_POINTS)[part]
    is_high = density >= ((np.sqrt(floor) + sigmas) ** 2)[part]
    is_high &= sums(peak[surface.row], surface.weight * is_sharp, len(peak)) > held / 2
    peak[~(is_high | is_major)[peak]] = -1
    return _without_feet(density, adjacent, peak, floor[part] > 0)


def _thinness(surface: Surface, adjacent: NDArray[np.int32]) -> Floats:
    """For each part, how fast the density falls away from its points: 0 where they fill an area."""
    held = sums(surface.row, surface.weight, len(adjacent))
    rows = np.flatnonzero(held)
    beside = np.append(surface.density, 0)[adjacent[rows]].sum(axis=1)
    curvature = adjacent.shape[1] - beside / surface.density[rows]
    return sums(surface.part[rows], held[rows] * curvature, len(surface.total)) / surface.total


def _without_feet(density: Floats, adjacent: NDArray[np.int32], peak: Ints, where: Mask) -> Ints:
    """Leave out the cells that are far below their peak, and those that this cuts off from it."""
    if not where.any():
        return peak
    peak = np.where(where & (density < _FOOT * density[peak]), -1, peak)
    cell, step = np.nonzero((np.append(peak, -1)[adjacent] == peak[:, None]) & (peak >= 0)[:, None])
    piece = components(len(peak), cell, adjacent[cell, step])
    return np.where(piece == piece[peak], peak, -1)


def _quantiles(group: Ints, values: Floats, weight: Floats | Mask, share: float, n: int) -> Floats:
    """A weighted quantile of the values of each of n groups, which are in order."""
    rows = np.flatnonzero(weight)
    rows = rows[stable_order(group[rows] << 31 | _rank(values[rows]))]
    total = sums(group[rows], weight[rows], n)
    place = np.searchsorted(np.cumsum(weight[rows]), np.cumsum(total) - (1 - share) * total)
    return values[rows[np.minimum(place, len(rows) - 1)]]


def _rank(density: Floats) -> Ints:
    """Whole numbers of 31 bits in the order of some positive values, to seven digits."""
    return density.astype(np.float32).view(np.int32).astype(np.int64)


@kernel
def _grow_downhill(
    density: Floats, adjacent: NDArray[np.int32], order: Ints, shallow: Floats, least_depth: Floats
) -> Ints:
    """Visit cells from the densest down, and return the peak of each one's cluster.

    Where two clusters meet, the lower joins the higher unless the saddle is deep. Once a deep
    saddle has set a cluster apart, it stays apart.
    """
    parent = np.full(len(density), -1)
    apart = np.zeros(len(density), np.bool_)
    perimeter, area = np.zeros(len(density)), np.zeros(len(density))
    for cell in order:
        uphill, saddle = cell, density[cell]
        for other in adjacent[cell]:
            if other >= 0 and parent[other] >= 0 and density[other] >= density[uphill]:
                uphill = other
        parent[cell] = uphill
        root = find_root(parent, cell)
        for other in adjacent[cell]:
            perimeter[root] += -1 if other >= 0 and parent[other] >= 0 else 1
        area[root] += 1
        for other in adjacent[cell]:
            if other < 0 or parent[other] < 0:
                continue
            lower, higher = find_root(parent, cell), find_root(parent, int(other))
            if lower == higher or (apart[lower] and apart[higher]):
                continue
            if apart[lower] or (not apart[higher] and density[lower] > density[higher]):
                lower, higher = higher, lower
            top, sides = density[lower], adjacent.shape[1]
            # A long band has many places where it can be narrow by chance, but seldom empty.
            length = perimeter[lower] / (sides * area[lower] ** (1 - 2 / sides))
            needed = least_depth[cell] * max(length / _ROUND, 1) ** (saddle / top)
            if saddle < shallow[cell] * top and np.sqrt(top) - np.sqrt(saddle) > needed:
                apart[lower] = apart[higher] = True
            else:
                parent[lower] = higher
                perimeter[higher] += perimeter[lower]
                area[higher] += area[lower]
    for cell in order:
        parent[cell] = find_root(parent, cell)
    return parent
