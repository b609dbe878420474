"""NDGC at one cell size: grow downhill from the peaks, and merge those that no valley parts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, inner_kernel, kernel
from geogrid.grid import find_root
from geogrid.solvers.density.rule import Rule
from geogrid.solvers.density.smoothing import KERNEL, Surface, adjacent_cells, radix_order

_SQUARES, _MIDDLE = float(KERNEL @ KERNEL), float(KERNEL.max())
# The columns of evidence: a number of locations, and the sums over them.
COUNT, WEIGHT, VARIANCE, LOG_SPACING = range(4)


class Basins(NamedTuple):
    """Cells in disjoint sets, each around a peak. ``ring`` links the cells of a set in a cycle."""

    density: Floats
    adjacent: NDArray[np.int32]
    evidence: Floats
    parent: Ints
    ring: Ints


@inner_kernel
def noise_of_root(evidence: Floats, dimensions: int) -> float:
    """The standard deviation of the square root of the density, which is alike at any height."""
    # In more than two dimensions, clusters are often thin, so that all points are near the middle.
    overlap = _SQUARES ** min(dimensions, 2) * _MIDDLE ** max(dimensions - 2, 0)
    return float(np.sqrt(evidence[VARIANCE] / evidence[WEIGHT] * overlap) / 2)


@kernel
def find_peaks(
    surface: Surface, evidence: Floats, size: float, finest: float, floor: float, rule: Rule
) -> tuple[Ints, bool]:
    """For each cell above a floor, the row of its cluster's peak, or -1.

    Also say whether a valley was passed over only because the cells were too wide to trust it,
    which the ``finest`` never are.
    """
    density, (basins, order) = surface.density, _climb(surface, evidence, floor)
    parent, ring, dimensions = basins.parent, basins.ring, len(surface.strides)
    is_apart, is_seen = np.zeros((2, len(density)), np.bool_)
    area, needs_finer = np.zeros(len(density)), False
    for cell in order:
        is_seen[cell] = True
        area[find_root(parent, cell)] += 1
        for other in basins.adjacent[cell]:
            if other < 0 or not is_seen[other]:
                continue
            low, high = find_root(parent, cell), find_root(parent, int(other))
            if low == high or (is_apart[low] and is_apart[high]):
                continue
            if is_apart[low] or (not is_apart[high] and density[low] > density[high]):
                low, high = high, low
            if density[cell] < rule.saddle * density[low]:
                held, top = _survey(basins, low, density[cell])
                border = _border(basins, cell, low, high)
                shape = (area[low] + area[high]) / border ** (dimensions / max(dimensions - 1, 1))
                is_real = _stands_out(held, top, density[cell], shape, size, dimensions, rule)
                if is_real and not is_apart[high]:  # The higher peak may be a few heavy locations.
                    more, top = _survey(basins, high, density[cell])
                    is_real = _stands_out(more, top, density[cell], shape, size, dimensions, rule)
                if is_real:
                    # Wide cells blur thin shapes, and can show shallow valleys across them.
                    widest = max(rule.widest * np.exp(held[LOG_SPACING] / held[COUNT]), finest)
                    if density[cell] < rule.saddle ** max(size / widest, 1) ** 2 * density[low]:
                        is_apart[low] = is_apart[high] = True
                        continue
                    needs_finer = True
            parent[low], area[high] = high, area[high] + area[low]
            ring[low], ring[high] = ring[high], ring[low]
    peak = np.full(len(density), -1)
    for cell in order:
        if parent[cell] == cell and not is_apart[cell]:
            held, top = _survey(basins, cell, floor)
            # An island is judged as if it touched another along the width of the smoothing.
            # Above a floor there are no chance islands, however large the input.
            shape = area[cell] / len(KERNEL) ** dimensions * (floor == 0)
            is_apart[cell] = _stands_out(held, top, floor, shape, size, dimensions, rule)
            # In cells that are wide for its spacing, the empty ground around it is no chance gap.
            is_wide = size > rule.widest * np.exp(held[LOG_SPACING] / held[COUNT])
            is_apart[cell] |= is_wide and held[COUNT] >= rule.fewest and floor == 0
    for cell in order:
        root = find_root(parent, cell)
        peak[cell] = root if is_apart[root] else -1
    return peak, needs_finer


@kernel
def _climb(surface: Surface, evidence: Floats, floor: float) -> tuple[Basins, Ints]:
    """Join each cell above a floor to its densest neighbour. Give them from the densest down."""
    density, adjacent = surface.density, adjacent_cells(surface)
    held, rank = np.zeros((len(density), evidence.shape[1])), np.empty(len(density), np.int64)
    for i, cell in enumerate(surface.row):
        for column in range(evidence.shape[1]):
            held[cell, column] += evidence[i, column]
    n_above, bits = 0, density.view(np.int64)
    for cell in range(len(density)):  # Positive floats have the order of their bits.
        rank[cell] = (2**31 - 1) - (bits[cell] >> 32)
        n_above += density[cell] > floor
    order = radix_order(rank)[:n_above]
    parent, ring = np.full(len(density), -1), np.arange(len(density))
    for cell in order:
        uphill = cell
        for other in adjacent[cell]:
            if other >= 0 and parent[other] >= 0 and density[other] >= density[uphill]:
                uphill = other
        parent[cell] = uphill
        root = find_root(parent, cell)
        ring[cell], ring[root] = ring[root], ring[cell]
    return Basins(density, adjacent, held, parent, ring), order


@kernel
def _survey(basins: Basins, own: int, saddle: float) -> tuple[Floats, float]:
    """A cluster's evidence above a saddle, and its height.

    The top of a wide plateau is the highest of many chance bumps. So the height is no more than
    twice that of the average location, as for a round hill.
    """
    held, heights, cell = np.zeros(basins.evidence.shape[1]), 0.0, own
    while True:
        if basins.density[cell] >= saddle:
            heights += basins.evidence[cell, WEIGHT] * (basins.density[cell] - saddle)
            for column in range(len(held)):
                held[column] += basins.evidence[cell, column]
        cell = basins.ring[cell]
        if cell == own:
            return held, min(basins.density[own], saddle + 2 * heights / held[WEIGHT])


@kernel
def _border(basins: Basins, saddle: int, one: int, other: int) -> float:
    """The length of the stretch of border through a saddle. A ring has another, which is apart."""
    waiting, found, n_sides = [saddle], {saddle}, 0
    while waiting:
        cell = waiting.pop()
        across, before = one + other - find_root(basins.parent, cell), n_sides
        for beside in basins.adjacent[cell]:
            if beside >= 0 and basins.parent[beside] >= 0:
                n_sides += find_root(basins.parent, int(beside)) == across
        for beside in basins.adjacent[cell]:
            if n_sides > before and beside >= 0 and basins.parent[beside] >= 0:
                root = find_root(basins.parent, int(beside))
                if root in (one, other) and int(beside) not in found:
                    found.add(int(beside))
                    waiting.append(int(beside))
    return n_sides / 2


@inner_kernel
def _stands_out(
    held: Floats, peak: float, saddle: float, shape: float, size: float, dimensions: int, rule: Rule
) -> bool:
    """Whether a peak is more than a few locations, gaps between locations, or counting noise."""
    if held[COUNT] < rule.fewest:
        return False
    if size < rule.narrowest * np.exp(held[LOG_SPACING] / held[COUNT]):
        return False
    # Each further dimension widens a border by the smoothing, which hides how short it is.
    sigmas = rule.sigmas + np.log1p(rule.chances * shape * 2.0 ** max(dimensions - 2, 0))
    return bool(np.sqrt(peak) - np.sqrt(saddle) > sigmas * noise_of_root(held, dimensions))
