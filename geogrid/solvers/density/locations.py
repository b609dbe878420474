"""The input as a limited number of distinct locations, each measured against its neighbours."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, centroids, floats, kernel, rows_by_label, sums
from geogrid.base.threads import n_threads
from geogrid.grid import Grid, Lattice, bin_points, components, kd_tree
from geogrid.solvers.density.peaks import COUNT, LOG_SPACING, VARIANCE, WEIGHT
from geogrid.solvers.density.rule import Rule

# Light cells of a large input are merged until there are about this many locations.
_POSITIONS = 25_000


class SpacedPoints(NamedTuple):
    """Distinct positions, their weights, and how each lies among its neighbours.

    ``capped`` is the weight, limited to that of the second heaviest neighbour. ``spacing`` is the
    distance to the second neighbour. The mean of ``irregularity`` is 1 for random points, 0 on a
    lattice, and up to 2 where points come in pairs. ``terms`` has three columns: the points
    that a location counts for, and what a random position and its weight add to the variance.
    ``linked`` has the rows of each set of locations that empty ground sets apart.
    """

    X: Floats
    weight: Floats
    capped: Floats
    spacing: Floats
    irregularity: Floats
    terms: Floats
    neighbours: Ints
    linked: list[Ints]

    @classmethod
    def of(
        cls, grid: Grid, lattice: Lattice, unit: float | None, rule: Rule
    ) -> tuple["SpacedPoints", Ints]:
        """Measure cells that all have weight, and give the location that stands for each.

        With no ``unit``, the cells are the input's own locations. Otherwise they are sums, in
        which that weight is as sure as one point.
        """
        X, weight, location = lattice.centres(grid.cells), grid.weight, np.arange(len(grid.cells))
        if unit and len(X) > _POSITIONS:
            # From a corner, so that doubling brings all cells together in the end.
            location = _merge_light_cells(grid.cells - [own.min() for own in grid.cells.T], weight)
            n = location.max() + 1
            X, weight = centroids(location, X, weight, n), sums(location, weight, n)
        # Where there are too few others, the farthest is repeated.
        ranks = np.minimum(np.arange(rule.neighbours) + 2, len(X))
        tree = kd_tree(X, balanced_tree=False)
        distance, neighbours = tree.query(X, ranks, workers=n_threads() if len(X) > 2000 else 1)
        first, second = np.maximum(distance[:, :2].T, 1e-300)
        capped = np.minimum(weight, np.sort(weight[neighbours], axis=1)[:, -2])
        # Among random points, the ratio of the two neighbours' volumes is uniform.
        irregularity = 2 * (1 - (first / second) ** X.shape[1])
        usual = capped[neighbours].mean(axis=1)
        terms = np.column_stack([np.ones(len(X)), capped * usual, (capped - usual) ** 2])
        if unit:  # Sums vary as counts do, and merged cells also by where their middles fall.
            is_one_cell = np.bincount(location) == 1
            terms[is_one_cell] = np.maximum(capped[is_one_cell, None] / unit, 1) * [1, 0, 0]
            terms[:, 2] += np.minimum(unit, capped) * capped
        measures = capped, floats(second), irregularity, terms
        return cls(X, weight, *measures, neighbours, _linked(distance, neighbours, rule)), location

    def evidence(self, rows: Ints, rule: Rule) -> Floats:
        """The columns that `find_peaks` adds up, for some locations that are one part.

        The density varies by chance because positions are irregular, and because weights differ
        from their neighbours'. Both are measured, so the unit of weight does not matter.
        """
        return _evidence(
            self.capped, self.spacing, self.irregularity, self.terms, rows, rule.evenness
        )

    def own_size(self, rows: Ints, rule: Rule) -> float:
        """The cell size at which some locations look like one smooth shape."""
        rows = rows[self.spacing[rows].argsort()]
        held = self.capped[rows].cumsum()
        # Wide cells even out random gaps, which a regular grid does not have.
        growth = rule.growth * min(self.irregularity[rows].sum() / len(rows), 1)
        return float(self.spacing[rows[held.searchsorted(held[-1] / 2)]] * len(rows) ** growth)


def _linked(distance: Floats, neighbours: Ints, rule: Rule) -> list[Ints]:
    """The sets of locations that no neighbourhood joins.

    A sparse set reaches across a gap to a dense one. So between large sets, the farther half of
    the neighbours count only where they are mutual.
    """

    def parts(is_link: Mask) -> Ints:
        return components(len(is_link), np.nonzero(is_link)[0], neighbours[is_link])

    is_link = distance <= distance[neighbours, -1] * (1 + 1e-9)
    is_link[:, : rule.neighbours // 2] = True
    part = parts(is_link)
    if (is_small := np.bincount(part)[part] < rule.too_few).any():
        part = parts(is_link | is_small[:, None])
    return rows_by_label(part, part.max() + 1)


@kernel
def _evidence(
    weight: Floats,
    spacing: Floats,
    irregularity: Floats,
    terms: Floats,
    rows: Ints,
    power: float,
) -> Floats:
    table, spread = np.empty((len(rows), 4)), 0.0
    for row in rows:
        spread += irregularity[row] / len(rows)
    of_positions = min(spread ** (2 * power), spread)
    for i, row in enumerate(rows):
        table[i, COUNT], table[i, WEIGHT] = terms[row, 0], weight[row]
        table[i, LOG_SPACING] = terms[row, 0] * np.log(spacing[row])
        table[i, VARIANCE] = of_positions * terms[row, 1] + terms[row, 2]
    return table


def median(values: Floats, share: float = 0.5) -> float:
    """The median, or another quantile, without the overhead of numpy's on short arrays."""
    place = int(share * len(values))
    (values := values.copy()).partition(place)
    return float(values[place])


def _merge_light_cells(cells: Ints, count: Floats) -> Ints:
    """Number the cells by the widest block around each that is still light."""
    # The heaviest cells do not count in full, or one heavy row would coarsen all the others.
    most = 3 * np.minimum(count, np.quantile(count, 0.99)).sum() / _POSITIONS
    steps, n_in_heavy = [], 0
    is_light = count <= most
    # Doubling stops early, so that small clusters on their own keep their place.
    while is_light.sum() > max(_POSITIONS - n_in_heavy, _POSITIONS / 4):
        cells, block = bin_points(floats(cells), *Lattice.square(2, cells.shape[1]))
        count = sums(block.astype(np.int64), count, len(cells))
        n_in_heavy += int((is_light & (count > most)[block]).sum())
        is_light = count <= most
        steps.append((block, is_light))
    location, n = np.arange(len(cells)), len(cells)
    for block, is_light in reversed(steps):
        split = np.flatnonzero(~is_light[block])
        location = location[block]
        location[split], n = n + np.arange(len(split)), n + len(split)
    return np.asarray(np.cumsum(np.bincount(location) > 0)[location] - 1)
