"""Clusters joined into ever larger ones, at a series of cell sizes."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Ints, floats, rows_by_label
from geogrid.grid import Grid, Lattice, kd_tree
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
    """From fine to coarse. A cluster that was found first appears in cells that are wide enough."""
    # A heavy location needs no smoothing, and in wider cells it could be lost beside another.
    own_sizes = [one.size / 3 if one.is_heavy else one.size for one in found]
    first = np.minimum(np.searchsorted(sizes, own_sizes), len(sizes) - 1)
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

    The first ``n_new`` stay apart from each other, so that they are seen at one size at least.
    """
    if not items:
        return [], np.empty(0, np.int64)
    rows, item = np.concatenate(items), np.repeat(np.arange(len(items)), [*map(len, items)])
    X, weight = locations.X[rows], locations.capped[rows]
    surface = smooth_points(X, weight, size).checked()
    # Each item is known to be more than noise, so any valley counts.
    evidence = np.tile([rule.fewest, 1.0, 0.0, 0.0], (len(rows), 1))
    peak = find_peaks(surface, evidence, size, size, 0.0, rule)[0][surface.row]
    shared, _ = Grid.of(floats(np.column_stack([item, peak])), Lattice.square(1), weight)
    pairs = shared.cells[np.argsort(-shared.weight, kind="stable")]
    basin = pairs[np.unique(pairs[:, 0], return_index=True)[1], 1]
    group = np.where(basin < 0, np.arange(len(items)), len(items) + basin)
    if n_new:
        starts = np.searchsorted(item, np.arange(len(items)))
        nearest = item[kd_tree(X[item < n_new]).query(X[starts])[1]]
        group = np.where(group[nearest] == group, nearest, group)
    group = np.unique(group, return_inverse=True)[1]
    return [rows[own] for own in rows_by_label(group[item], group.max() + 1)], group
