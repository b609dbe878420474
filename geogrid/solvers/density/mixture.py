"""The densest cells, by a mixture of Gaussians whose widths double, fitted to the points."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, floats, kernel
from geogrid.grid import Grid, Lattice
from geogrid.solvers.density.filling import Quota, convex_hulls, fill
from geogrid.solvers.density.smoothing import KERNEL, smooth_points

# Indices must lie within half of this, so that a cell is one sortable number.
SPAN = 2**26
_FITTED_CELLS = 50_000
_ROUNDS = 100
_LEAST_SHARE = 0.01
_MOST_CELLS = 600_000
_MOST_HULLS = 100_000
# Times the least that a patch holds. Larger hulls join smaller ones, so patches are fewer.
_HULL_SIZES = 1, 1.5, 2
_QUARTERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


class Densest(NamedTuple):
    """Sorted cells, ``side`` of the input's cells wide, and the density at each."""

    cells: Ints
    density: Floats
    side: int


@dataclass
class Layer:
    """The weight in cells of one size, and its density, which is smoothed unless ``is_raw``."""

    side: int
    grid: Grid
    is_raw: bool = False

    @cached_property
    def smoothed(self) -> tuple[Ints, Floats]:
        """The cells that the weight reaches, and its density there."""
        if self.is_raw:
            return self.grid.cells, self.grid.weight
        surface = smooth_points(floats(self.grid.cells + 0.5), self.grid.weight, 1.0).checked()
        return surface.cells(), surface.density / self.side**2

    def at(self, X: Floats) -> Floats:
        cells, density = self.smoothed
        return _interpolate(_keys(cells), density, X / self.side - 0.5)

    def around(self, X: Floats) -> "Layer":
        """Only the cells that add to the density at some positions, to have fewer to smooth."""
        keys, reach = _keys(self.grid.cells), len(KERNEL) // 2
        below = _keys(np.floor(X / self.side - 0.5).astype(np.int64))
        columns = (below + SPAN * np.arange(-reach, reach + 2)[:, None]).ravel()
        begin, end = (
            np.bincount(np.searchsorted(keys, columns + step), minlength=len(keys) + 1)
            for step in (-reach, reach + 2)
        )
        kept = np.cumsum(begin - end)[:-1] > 0
        return replace(self, grid=Grid(self.grid.cells[kept], self.grid.sums[kept]))

    def own_share(self, X: Floats) -> Floats:
        """What a weight of 1 adds to the density at its own position."""
        off_centre = np.abs(X / self.side % 1 - 0.5)
        falloff = [1.0, 0.0] if self.is_raw else KERNEL[2:4]  # In its own cell, and in the next.
        return np.asarray(np.interp(off_centre, [0, 1], falloff).prod(axis=1) / self.side**2)


def _keys(cells: Ints) -> Ints:
    return cells[:, 0] * SPAN + cells[:, 1]


def layers_of(grids: list[Grid], widest: float) -> list[Layer]:
    """The unsmoothed layer, and those of 1, 2, 4 and more cells. The grids lie `SPAN` apart."""
    apart = [grid.cells + np.array([i * SPAN, 0]) for i, grid in enumerate(grids)]
    whole = Grid(np.vstack(apart), np.vstack([grid.sums for grid in grids]))
    layers = [Layer(1, whole, is_raw=True), Layer(1, whole)]
    while (side := 2 * layers[-1].side) <= widest:
        cells, held = layers[-1].grid
        layers.append(Layer(side, Grid.of(floats(cells), Lattice.square(2), *held.T)[0]))
    return layers


def densest_cells(layers: list[Layer], mix: Floats, quota: Quota) -> Densest:
    """The densest patches under a mixture of layers, whose grids hold weights and rows.

    The search goes from the coarsest cells to the finest. Narrower Gaussians only add density, so
    the least that is needed at one size is a lower bound for the next, and ground far below it is
    not divided further. The search stops early where cells would be too many.
    """
    grid, candidates, hulls = layers[0].grid, np.empty((0, 2), np.int64), []
    # Where addresses recur but hold too little alone, they compete in convex groups.
    if mix[0] and len(grid.cells) <= _MOST_HULLS and (grid.sums < quota.least).any():
        hulls = [hull for n in _HULL_SIZES for hull in convex_hulls(grid, n * quota.least)]
    for step, layer in list(enumerate(layers))[:0:-1]:
        around = np.vstack([candidates, layer.smoothed[0], *(hulls if layer.side == 1 else [])])
        ground = Grid.merge([layer.grid, Grid(around, np.zeros((len(around), 2)))])
        centres, density = Lattice.square(layer.side).centres(ground.cells), 0 * ground.weight
        for wider in step + np.flatnonzero(mix[step:]):
            density += mix[wider] * layers[wider].at(centres)
        if layer.side == 1:
            break
        taken = density[fill(ground, density, layer.side, quota, may_exceed=True)]
        # Within a cell, the density can be well above that at its centre.
        open_cells = ground.cells[density >= taken.min(initial=np.inf) / 2]
        if 4 * len(open_cells) > _MOST_CELLS:
            if not quota.is_area or quota.amount >= layer.side**2:
                break
            open_cells = ground.cells[[density.argmax()]]  # One such cell is too much ground.
        candidates = (2 * open_cells[:, None] + _QUARTERS).reshape(-1, 2)
    # The widths that are narrower than a cell all put their weight where it lies.
    density += mix[:step].sum() * ground.weight / layer.side**2
    keys, unraised = _keys(ground.cells), density.copy()
    for hull in hulls if layer.side == 1 else []:
        rows = np.searchsorted(keys, _keys(hull))
        density[rows] = np.maximum(density[rows], unraised[rows].mean())
    best = fill(ground, density, layer.side, quota, may_exceed=not quota.is_area)
    return Densest(ground.cells[best], density[best], layer.side)


def fit_mixture(layers: list[Layer], n_events: Floats) -> Floats:
    """The share of each layer under which each event is likeliest given all the others, by EM."""
    grid, rows = layers[0].grid, slice(None, None, len(n_events) // _FITTED_CELLS + 1)
    X, weight, count = floats(grid.cells[rows] + 0.5), grid.weight[rows], n_events[rows]
    whole = np.column_stack([layer.around(X).at(X) for layer in layers])
    others = whole - np.column_stack([weight / count * layer.own_share(X) for layer in layers])
    others[others < 1e-6 * whole] = 0  # What is left there is rounding.
    in_reach = others.any(axis=1)
    if not in_reach.any():
        return np.eye(1, len(layers), 1).ravel()
    others, weight = others[in_reach], weight[in_reach] / weight[in_reach].sum()
    mix = np.full(len(layers), 1 / len(layers))
    others = np.ascontiguousarray(others.T)
    for _ in range(_ROUNDS):  # BLAS would spend longer on its threads than on these products.
        mix *= np.einsum("ij,j", others, weight / np.einsum("ij,i", others, mix))
    # A narrow Gaussian with a chance share would put a speck on every point.
    return np.where(mix < _LEAST_SHARE, 0, np.round(mix, 4))


@kernel
def _interpolate(keys: Ints, values: Floats, X: Floats) -> Floats:
    """Bilinear interpolation between sorted cells. Cells that are not listed hold 0."""
    result = np.zeros(len(X))
    for point in range(len(X)):
        i, j = int(np.floor(X[point, 0])), int(np.floor(X[point, 1]))
        for column in (i, i + 1):
            key = column * SPAN + j
            first = int(np.searchsorted(keys, key))
            for row in range(first, min(first + 2, len(keys))):
                if keys[row] <= key + 1:
                    along = 1 - abs(X[point, 1] - (j + keys[row] - key))
                    result[point] += values[row] * along * (1 - abs(X[point, 0] - column))
    return result
