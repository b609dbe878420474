"""NDGC at every scale, and the choice of the clusters that persist from one to the next."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, floats, kernel, sums
from geogrid.cluster.density.peaks import Clusters, find_clusters
from geogrid.cluster.density.smoothing import KERNEL
from geogrid.grid import Grid, Lattice, round_for_exact_sums

_STEPS_PER_DOUBLING = 3
# The constants of the score were fitted to labelled sets of shapes, turned and mixed in size.
# Persistence is the mean of a cluster's Jaccard indices with the two scales beside its own, each to
# _MATCH_POWER, the coarser counting double. It enters the score to _PERSISTENCE_POWER.
_MATCH_POWER, _PERSISTENCE_POWER = 6, 4.5
# A few rows persist by chance.
_FEW_ROWS = 6
# A cluster of n points is best seen in about 10 n^0.42 cells.
_BEST_CELLS, _BEST_GROWTH = 10, 0.42
# Its score falls with these powers of the ratio by which it has fewer cells or more. Past the
# largest ratio it is a mere dot, and no more blur makes a difference.
_TOO_COARSE, _TOO_FINE, _MOST_BLUR = 3.2, 0.22, 12
# Several clusters beat the one that holds them unless it scores this many times their sum; but not
# where all beside the largest are a mere fragment of it.
_SPLIT, _FRAGMENT = 1.4, 0.005
# Of equal clusters, the finer has the tighter outline.
_PER_STEP = 0.885
_STEPS_PER_LEVEL = 2 * _STEPS_PER_DOUBLING


def effective_points(total: float, squares: float) -> float:
    """Kish's sample size: how many equal points would give as sure a density as these weights."""
    return float(f"{total**2 / squares:.6g}")


class Scale(NamedTuple):
    """The clusters at one cell size, and the number of the first among those of all sizes."""

    lattice: Lattice
    clusters: Clusters
    first: int


class Pyramid(NamedTuple):
    """The scales from fine to coarse, and their clusters as a forest.

    For each cluster: its scale, the nearest coarser cluster that holds most of it (or -1), its
    count of points, and its score.
    """

    scales: list[Scale]
    scale: Ints
    parent: Ints
    size: Floats
    score: Floats

    @classmethod
    def of(
        cls,
        X: Floats,
        held: Floats,
        n_points: float,
        finest: float,
        unit: float,
        coarsest: float,
    ) -> "Pyramid":
        """Cluster 2-D positions that each hold a weight (first column) and some rows (last column).

        The cell sizes are a fixed series through ``unit``.
        """
        count = round_for_exact_sums(held[:, 0] * (n_points / held[:, 0].sum()), n_points)
        extent = float(np.ptp(X, axis=0).max())
        ends = np.log2(np.array([finest, max(min(extent / 2, coarsest), finest)]) / unit)
        first, last = np.floor(ends * _STEPS_PER_DOUBLING + 1e-9).astype(int)
        scales, label = _cluster_each(X, count, unit, range(first, last + 1))
        scale = np.repeat(np.arange(len(scales)), [len(one.clusters.peaks) for one in scales])
        size, rows = (
            sum(sums(own, v, len(scale)) for own in label) for v in (count, floats(held[:, -1]))
        )
        parent, (coarser, finer) = _compare(label, count, floats(size))
        persistence = np.where(
            scale > 0, (2 * coarser + finer) / 3, coarser if len(scales) > 1 else 1
        )
        cells = np.concatenate([_width_in_cells(one.clusters) for one in scales])
        blur = np.minimum(_BEST_CELLS * size**_BEST_GROWTH / cells, _MOST_BLUR)
        blur[scale == 0] = np.minimum(blur[scale == 0], 1)  # No finer cell could show more.
        fit = blur ** np.where(blur > 1, -_TOO_COARSE, _TOO_FINE) * _PER_STEP**scale
        score = size * fit * (persistence * rows / (rows + _FEW_ROWS)) ** _PERSISTENCE_POWER
        return cls(scales, scale, parent, floats(size), score)

    def choose(self, lowest: int = 0) -> Ints:
        """The clusters, from one scale up, that score best together with none inside another."""
        return np.flatnonzero(
            _choose(self.score, self.size, self.parent, self.scales[lowest].first)
        )

    def tree(self) -> tuple[Ints, Ints]:
        """The chosen clusters, then those that are chosen when ever more fine scales are left out.

        With them comes the place of each one's parent, or -1. A parent has two children or more,
        and is never the whole input.
        """
        nodes = self.choose().tolist()
        parent, roots = [-1] * len(nodes), list(range(len(nodes)))
        for lowest in range(_STEPS_PER_LEVEL, len(self.scales), _STEPS_PER_LEVEL):
            chosen = {int(node): list[int]() for node in self.choose(lowest)}
            for root in roots:
                above = nodes[root]
                while above >= 0 and above not in chosen:
                    above = self.parent[above]
                chosen.get(above, []).append(root)
            for node, children in chosen.items():
                if 1 < len(children) < len(roots):
                    for child in children:
                        parent[child] = len(nodes)
                    nodes.append(node)
                    parent.append(-1)
            roots = [place for place, above in enumerate(parent) if above < 0]
        return np.array(nodes, np.int64), np.array(parent, np.int64)


def _cluster_each(X: Floats, count: Floats, unit: float, steps: range) -> tuple[list[Scale], Ints]:
    """Go from coarse to fine, and drop the points that have come to stand alone."""
    label = np.full((len(steps), len(X)), -1)
    # The grids move with the points. Irrational offsets keep one's lines off those of the next.
    corner, offset = X.min(axis=0), np.sqrt([2, 3])
    active, found = np.arange(len(X)), []
    for step, own in zip(steps[::-1], label[::-1]):
        size = np.full(2, unit * 2 ** (step / _STEPS_PER_DOUBLING))
        lattice = Lattice(corner + size * (step * offset % 1), size)
        grid, cell = Grid.of(X[active], lattice, count[active])
        clusters = find_clusters(grid, grid.weight.sum())
        own[active] = clusters.label[clusters.occupied][cell]
        found.append((lattice, clusters))
        active = active[(clusters.density[clusters.occupied] > KERNEL.max() ** 2)[cell]]
        if len(active) == 0:
            break
    firsts = np.cumsum([0, *(len(clusters.peaks) for _, clusters in found[::-1])])[:-1]
    label = label[-len(found) :]
    scales = [Scale(*one, int(first)) for one, first in zip(found[::-1], firsts)]
    return scales, np.where(label < 0, -1, label + firsts[:, None])


def _width_in_cells(clusters: Clusters) -> Floats:
    """How many cells each cluster would cover if it were evenly dense."""
    label, density, n = clusters.label, clusters.density, len(clusters.peaks)
    return sums(label, density, n) ** 2 / sums(label, density**2, n)


def _compare(label: Ints, count: Floats, size: Floats) -> tuple[Ints, Floats]:
    """Each cluster's parent, and its best matches at the next coarser and the next finer scale."""
    parent, matches = np.full(len(size), -1), np.zeros((2, len(size)))
    # A cluster that is noise at the next scale goes to the first above that has a point of it.
    above = np.full(label.shape[1], -1)
    for own in label[::-1]:
        taken = (own >= 0) & (above >= 0)
        parent[own[taken]], above = above[taken], np.where(own >= 0, own, above)
    row, point = np.nonzero((label[:-1] >= 0) & (label[1:] >= 0))
    pairs = floats(np.column_stack([label[row, point], label[row + 1, point]]))
    overlaps, _ = Grid.of(pairs, Lattice.square(1), count[point])
    (fine, coarse), shared = overlaps.cells.T, overlaps.weight
    order = np.argsort(shared, kind="stable")  # The last value assigned is the largest.
    parent[fine[order]] = coarse[order]
    for best, cluster in zip(matches, (fine, coarse)):
        np.maximum.at(best, cluster, shared / (size[fine] + size[coarse] - shared))
    return parent, matches**_MATCH_POWER


@kernel
def _choose(score: Floats, size: Floats, parent: Ints, first: int) -> Mask:
    """Going up, set each cluster against the best within it. Going down, take the first winners."""
    n = len(score)
    within, total, largest = np.zeros(n + 1), np.zeros(n + 1), np.zeros(n + 1)
    wins, covered = np.zeros(n + 1, np.bool_), np.zeros(n + 1, np.bool_)
    for i in range(first, n):
        rival = within[i] * (_SPLIT if total[i] - largest[i] > _FRAGMENT * size[i] else 1)
        wins[i] = score[i] >= rival
        within[parent[i]] += max(score[i], rival)
        total[parent[i]] += size[i]
        largest[parent[i]] = max(largest[parent[i]], size[i])
    for i in range(n - 1, -1, -1):
        covered[i] = covered[parent[i]] or wins[parent[i]]
    return (wins & ~covered)[:n]
