"""The background of scattered points, and what stands above it."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, kernel
from geogrid.grid import find_root
from geogrid.solvers.density.locations import median
from geogrid.solvers.density.peaks import COUNT, VARIANCE, WEIGHT, noise_of_root
from geogrid.solvers.density.rule import Rule
from geogrid.solvers.density.smoothing import adjacent_cells, smooth_points


def background_of(X: Floats, weight: Floats, size: float, rule: Rule) -> float:
    """The density of the emptier cells, scaled down as far as the ground is not level."""
    if not len(density := smooth_points(X, weight, size).density):
        return 0.0
    # The fringe of a cluster falls steeply from one quantile to the next. A background does not.
    low, higher = median(density, rule.background), median(density, 2 * rule.background)
    return low * low / higher


@kernel
def pieces_above(
    X: Floats, evidence: Floats, size: float, background: float, rule: Rule
) -> tuple[Ints, int, float]:
    """Each location's connected piece above a floor, or -1; their number; and that floor.

    The background is a weight per unit of volume. Small or low pieces are noise.
    """
    surface, total = smooth_points(X, evidence[:, WEIGHT].copy(), size), np.zeros(4)
    density, adjacent, top = surface.density, adjacent_cells(surface), 0.0
    piece, n = np.full(len(X), -1), 0
    if len(density) == 0:
        return piece, n, top
    for i, cell in enumerate(surface.row):
        top = max(top, density[cell])
        total[WEIGHT] += evidence[i, WEIGHT]
        total[VARIANCE] += evidence[i, VARIANCE]
    level = np.sqrt(rule.contrast * background * size ** X.shape[1])
    floor = (level + noise_of_root(total, X.shape[1])) ** 2
    floor = min(max(floor, top / rule.heavy), top / rule.contrast)
    parent, count = np.arange(len(density)), np.zeros(len(density))
    for cell in range(len(density)):
        for other in adjacent[cell]:
            if 0 <= other < cell and min(density[cell], density[other]) > floor:
                a, b = find_root(parent, cell), find_root(parent, int(other))
                low, high = (a, b) if density[a] <= density[b] else (b, a)
                parent[low] = high
    for i, cell in enumerate(surface.row):
        count[find_root(parent, cell)] += evidence[i, COUNT]
    number = np.full(len(density), -1)
    for peak in range(len(density)):
        if count[peak] >= rule.fewest and density[peak] > top / rule.contrast:
            number[peak], n = n, n + 1
    for i, cell in enumerate(surface.row):
        piece[i] = number[find_root(parent, cell)]
    return piece, n, floor
