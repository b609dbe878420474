"""Units and the borders between them, at full detail or merged into fewer."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, centroids, floats, kernel, ranges, sums
from geogrid.grid import Grid, Lattice, components

# Added to each weight, as a share of the mean, so that a group with no people has a centroid.
_TINY = 1e-9


class Graph(NamedTuple):
    """The neighbours of unit i are ``other[starts[i]:starts[i + 1]]``.

    ``length`` is that of the border with each neighbour, and 0 for a link across water.
    """

    X: Floats
    weight: Floats
    area: Floats
    perimeter: Floats
    starts: Ints
    other: Ints
    length: Floats

    @classmethod
    def of(
        cls, X: Floats, weight: Floats, area: Floats, perimeter: Floats, pairs: Ints, length: Floats
    ) -> "Graph":
        """Build a graph from (m, 2) pairs of units. The lengths of a repeated pair are added."""
        is_inner = pairs[:, 0] == pairs[:, 1]
        perimeter = perimeter - 2 * sums(pairs[is_inner, 0], length[is_inner], len(X))
        pairs, length = np.compress(~is_inner, pairs, axis=0), length[~is_inner]
        both = floats(np.vstack([pairs, pairs[:, ::-1]]))
        borders, _ = Grid.of(both, Lattice.square(1), np.tile(length, 2))
        starts = np.searchsorted(borders.cells[:, 0], np.arange(len(X) + 1))
        other = borders.cells[:, 1].copy()
        return cls(
            floats(X), floats(weight), floats(area), perimeter, starts, other, borders.weight
        )

    def borders(self) -> tuple[Ints, Floats]:
        """Each pair of neighbours once, and the length of their border."""
        unit = ranges(np.diff(self.starts))[0]
        once = unit < self.other
        return np.column_stack([unit[once], self.other[once]]), self.length[once]

    def pieces(self, label: Ints) -> Ints:
        """Number the connected sets of units that have one label."""
        a, b = self.borders()[0].T
        same = label[a] == label[b]
        return components(len(label), a[same], b[same])

    def merged(self, group: Ints) -> "Graph":
        """The graph of groups of units."""
        n, (pairs, length) = int(group.max()) + 1, self.borders()
        X = centroids(group, self.X, self.weight + _TINY * self.weight.mean(), n)
        weight, area = sums(group, self.weight, n), sums(group, self.area, n)
        return Graph.of(X, weight, area, sums(group, self.perimeter, n), group[pairs], length)

    def linked(self, links: Ints) -> "Graph":
        """The graph with more pairs of neighbours, whose borders have no length."""
        pairs, length = self.borders()
        pairs, length = np.vstack([pairs, links]), np.append(length, np.zeros(len(links)))
        return Graph.of(self.X, self.weight, self.area, self.perimeter, pairs, length)

    def take(self, units: Ints) -> "Graph":
        """The graph of some units, which must be sorted."""
        which, step = ranges(np.diff(self.starts)[units])
        border = self.starts[units][which] + step
        other = np.minimum(np.searchsorted(units, self.other[border]), len(units) - 1)
        kept = units[other] == self.other[border]
        starts = np.searchsorted(which[kept], np.arange(len(units) + 1))
        X, weight, area = self.X[units], self.weight[units], self.area[units]
        length = self.length[border[kept]]
        return Graph(X, weight, area, self.perimeter[units], starts, other[kept], length)

    def typical_weight(self) -> float:
        """The weight of the unit that a person lives in, on average."""
        return float(self.weight @ self.weight / self.weight.sum())


@kernel
def pair_up(graph: Graph, label: Ints, heaviest: float) -> Ints:
    """Group neighbours with the same label, mostly in pairs, and never beyond a total weight."""
    group, held, n = np.full(len(label), -1), np.empty(len(label)), 0
    for unit in range(len(label)):
        if group[unit] >= 0:
            continue
        best, best_score = -1, -np.inf
        for border in range(graph.starts[unit], graph.starts[unit + 1]):
            other = graph.other[border]
            is_taken = group[other] >= 0
            weight = held[group[other]] if is_taken else graph.weight[other]
            # The pair is roundest where the shared border is longest for its area.
            score = graph.length[border] / np.sqrt(graph.area[unit] + graph.area[other] + 1e-300)
            score -= 1e9 * is_taken
            fits = label[other] == label[unit] and weight + graph.weight[unit] <= heaviest
            if fits and score > best_score:
                best, best_score = other, score
        if best >= 0 and group[best] >= 0:
            group[unit] = group[best]
        else:
            group[unit], held[n] = n, 0.0
            if best >= 0:
                group[best], held[n] = n, graph.weight[best]
            n += 1
        held[group[unit]] += graph.weight[unit]
    return group


@kernel
def flood(graph: Graph, label: Ints) -> None:
    """Replace each label of -1 by that of the nearest labelled unit, breadth first."""
    queue = [i for i in range(len(label)) if label[i] >= 0]
    for unit in queue:
        for other in graph.other[graph.starts[unit] : graph.starts[unit + 1]]:
            if label[other] < 0:
                label[other] = label[unit]
                queue.append(other)
