"""The smoothing and the area of a trace's home range, from days that are left out in turn."""

from functools import partial

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, floats, ranges, side_by_side, sums
from geogrid.base.errors import InputError
from geogrid.dataset.binning import in_plane
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.clock import DAY, HOURS_OF_WEEK
from geogrid.earth.projection import Groups
from geogrid.grid import Grid, Lattice, bin_points, connected_cells
from geogrid.options.density import RegionOptions
from geogrid.points import TIME, USER, Points, person_key
from geogrid.regions.groups import WIDEST_CELL, merge_each
from geogrid.solvers.density.mixture import Layer, layers_of
from geogrid.traces.tracks import micros

_BLOCKS = 8
# The range holds its share in this part of the blocks, so that one journey does not inflate it.
_MOST_BLOCKS = 0.6
_MOST_CELLS = 100_000
# Much of the time may be at one spot, so the outline must pass it at a distance.
_CORNERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])


def calibrate(
    prepared: PreparedInput, groups: Groups, size: float, options: RegionOptions
) -> tuple[Floats, float]:
    """A mixture of one Gaussian, and the area in which it holds the share of days left out.

    The Gaussian is the one whose area, times its number of pieces, is least.
    """
    grids = prepared.data.reduce(partial(_bin_blocks, groups, size), merge_each, "Leaving out days")
    layers = layers_of(grids, WIDEST_CELL / size)
    cell, block = np.nonzero(layers[0].grid.sums)
    hours, X = layers[0].grid.sums[cell, block], floats(layers[0].grid.cells[cell] + 0.5)
    tried = [layers[-1], *(one for one in layers[-2:0:-1] if len(one.grid.cells) <= _MOST_CELLS)]
    needed = np.array([_area_to_hold(layer, X, block, _CORNERS) for layer in tried]) * size**2
    share = options.share or np.average(needed <= options.area, 1, hours).max()
    quantile = partial(np.quantile, method="inverted_cdf")
    of_blocks = [
        quantile(needed[:, rows], min(share, 1), axis=1, weights=hours[rows])
        for rows in block == np.unique(block)[:, None]
    ]
    areas = np.maximum(quantile(of_blocks, _MOST_BLOCKS, axis=0), options.area or 0)
    best = np.argmin([area * _n_pieces(layer, area / size**2) for layer, area in zip(tried, areas)])
    if np.isinf(areas[best]):
        problem = "The trace has no home range, because its days share too little ground."
        raise InputError(problem, "For the hot spots of its rows, give {weight:none}.")
    area = options.area or float(areas[best])
    is_held = _area_to_hold(tried[best], X, block, 0 * _CORNERS[:1]) * size**2 <= area
    held = round(float(np.average(is_held, weights=hours)), 4)
    note = f"A home range, which holds about {held:.0%} of the hours that are left out in turn."
    if prepared.total < HOURS_OF_WEEK:
        note += " From less than a week, it may hold much less of later days."
    prepared.data.summary.say(note, held_out_share=held)
    return floats([layer is tried[best] for layer in layers]), area


def _area_to_hold(layer: Layer, X: Floats, block: Ints, steps: Ints) -> Floats:
    """For each position, the cells that the other blocks' range needs to hold steps from it."""
    (cells, hours), needed = layer.grid, np.empty(len(X))
    for i in np.unique(block):
        others = Layer(layer.side, Grid(cells, (hours.sum(axis=1) - hours[:, i])[:, None]))
        density = np.min([others.at(X[block == i] + step) for step in steps], axis=0)
        ranked = np.sort(others.smoothed[1])
        n_denser = np.interp(density, ranked, np.arange(len(ranked), 0, -1))
        needed[block == i] = np.where(density > 0, n_denser * layer.side**2, np.inf)
    return needed


def _n_pieces(layer: Layer, area: float) -> float:
    """The pieces in the densest cells of an area; infinite if the Gaussian reaches too few."""
    whole = Grid(layer.grid.cells, layer.grid.sums.sum(axis=1, keepdims=True))
    cells, density = Layer(layer.side, whole).smoothed
    if (n := np.ceil(area / layer.side**2)) > len(cells):
        return np.inf
    densest = cells[np.sort(np.argsort(-density, kind="stable")[: int(n)])]
    return float(connected_cells(densest, np.eye(2, dtype=np.int64)).max() + 1)


def _blocks(points: Points) -> Ints:
    """Divide each person's days, counted from their first row, into blocks of successive days."""
    time = pd.Series(micros(points.rows[TIME]))
    person, ids = pd.factorize(points.rows.get(USER, 0 * time))
    first, last = time.groupby(person).agg(["min", "max"]).to_numpy().T
    # A trace of up to two days is divided into equal times.
    length = np.where(last - first > 2 * DAY, DAY, (last - first) / _BLOCKS + 1)
    elapsed = (time.to_numpy() - first[person]) / length[person]
    days, day = bin_points(side_by_side(floats(person), elapsed), *Lattice.square(1))
    owner, rank = ranges(n_days := np.bincount(days[:, 0]))
    # People start in different blocks, so that those with few days fill all of them together.
    start = pd.util.hash_array(np.array(list(map(person_key, ids)), object)) % _BLOCKS
    return np.asarray((start.astype(int)[owner] + rank * _BLOCKS // n_days[owner]) % _BLOCKS)[day]


def _bin_blocks(groups: Groups, size: float, points: Points) -> list[Grid]:
    """For each group, a grid with the hours of each block."""
    points, grids = points.take(points.weights > 0), []
    block = _blocks(points)
    for projection, rows in zip(groups.projections, groups.split(*points.lonlat)):
        cells, cell = bin_points(in_plane(points.take(rows), projection), *Lattice.square(size))
        hours = sums(cell * _BLOCKS + block[rows], points.weights[rows], len(cells) * _BLOCKS)
        grids.append(Grid(cells, hours.reshape(-1, _BLOCKS)))
    return grids
