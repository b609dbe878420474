"""Clusters joined into ever larger ones, at a series of cell sizes."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Ints, floats, rows_by_label
from geogrid.grid import Grid, Lattice, components
from geogrid.solvers.density.clusters import Cluster
from geogrid.solvers.density.locations import SpacedPoints
from geogrid.solvers.density.peaks import find_peaks
from geogrid.solvers.density.rule import Rule
from geogrid.solvers.density.smoothing import smooth_points


class Tier(NamedTuple):
    """The clusters at one cell size, and the one that holds each cluster of the size before."""

    clusters: list[Cluster]
    holder: Ints

    @property
    def is_news(self) -> bool:
        """Whether it joins some finer clusters, or has one that finer cells could not show."""
        return bool((np.bincount(self.holder, minlength=len(self.clusters)) != 1).any())


def tiers(
    found: list[Cluster], locations: SpacedPoints, sizes: list[float], rule: Rule
) -> list[Tier]:
    """From fine to coarse. A cluster first appears in the widest cells that are not too wide."""
    # A heavy location comes earlier, or the cluster around it could swallow it at once.
    own_sizes = [one.size / 2 if one.is_heavy else one.size for one in found]
    first = np.maximum(np.searchsorted(sizes, own_sizes, "right") - 1, 0)
    result, finer = [], found[:0]
    for step, size in enumerate(sizes):
        new = [one for one, own in zip(found, first) if own == step]
        groups, holder = _joined([one.rows for one in new + finer], len(new), locations, size, rule)
        finer = [Cluster(rows, size) for rows in groups]
        result.append(Tier(finer, holder[len(new) :]))
    return result


def _joined(
    items: list[Ints], n_new: int, locations: SpacedPoints, size: float, rule: Rule
) -> tuple[list[Ints], Ints]:
    """Join sets of rows that no valley parts at a size, and give the group of each.

    The first ``n_new`` are barely smooth at this size, and may have several peaks.
    """
    if not items:
        return [], np.empty(0, np.int64)
    rows, item = np.concatenate(items), np.repeat(np.arange(len(items)), [*map(len, items)])
    X, weight = locations.X[rows], locations.capped[rows]
    surface = smooth_points(X, weight, size).checked()
    # Each item is known to be more than noise, so any valley counts.
    evidence = np.tile([rule.fewest, 1.0, 0.0, 0.0], (len(rows), 1))
    peak = find_peaks(surface, evidence, size, size, 0.0, rule)[0][surface.row]
    in_basin = np.where(peak < 0, len(surface.keys) + item, peak)
    shared, _ = Grid.of(floats(np.column_stack([item, in_basin])), Lattice.square(1), weight)
    pairs = shared.cells[np.argsort(-shared.weight, kind="stable")]
    # An item joins the basin that holds most of it, and a basin the new item that it holds most of.
    of_new = pairs[pairs[:, 0] < n_new]
    own, basin = np.vstack([_first_of_each(pairs, 0), _first_of_each(of_new, 1)]).T
    group = components(2 * len(items) + len(surface.keys), own, len(items) + basin)[: len(items)]
    return [rows[own] for own in rows_by_label(group[item], group.max() + 1)], group


def _first_of_each(pairs: Ints, column: int) -> Ints:
    return pairs[np.unique(pairs[:, column], return_index=True)[1]]
