"""Clusters at a cell size that the user chose, with all weights in full."""

import numpy as np

from geogrid.base.arrays import Ints, floats
from geogrid.grid import Grid, components
from geogrid.solvers.density.background import background_of
from geogrid.solvers.density.peaks import find_peaks
from geogrid.solvers.density.rule import Rule
from geogrid.solvers.density.smoothing import Surface, adjacent_cells, smooth_points


def at_one_size(grid: Grid, unit: float, rule: Rule) -> tuple[Surface, Ints]:
    """Cluster occupied cells as they are. Give each smoothed cell the row of its peak, or -1."""
    X, count = floats(grid.cells + 0.5), grid.weight / unit
    surface = smooth_points(X, count, 1.0).checked()
    density = surface.density
    high = np.quantile(density[surface.row], 0.5, weights=count, method="inverted_cdf")
    floor = min(rule.contrast * background_of(X, count, 1.0, rule), high / rule.contrast)
    evidence = np.column_stack([count, count, count, np.zeros(len(count))])
    peak = find_peaks(surface, evidence, 1.0, 1.0, floor, rule)[0]
    peak[density < density[peak] / rule.heavy] = -1
    # That can cut some outskirts off from their peak.
    beside = adjacent_cells(surface)
    cell, side = np.nonzero((beside >= 0) & (peak[beside] == peak[:, None]))
    piece = components(len(peak), cell, beside[cell, side])
    return surface, np.where(piece == piece[peak], peak, -1)
