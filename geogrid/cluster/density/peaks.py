"""The default NDGC: smooth the grid, grow downhill from its peaks, and merge the shallow ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geogrid.base.arrays import Floats, Ints, Mask, kernel, sums
from geogrid.base.errors import positive_number
from geogrid.cluster.checks import checked_points, checked_weights
from geogrid.cluster.density.scale import Sample, choose_cell_size
from geogrid.cluster.density.smoothing import KERNEL, smooth
from geogrid.grid import Grid, Lattice, components, find_root, neighbours, steps_within

_SHALLOW = 0.6
_PEAK_SIGMAS = 4.0
_FOOT = 0.01


class Clusters(NamedTuple):
    """Cells on and around the points, their density, and the cluster of each (-1 is noise).

    ``peaks`` is the row of each cluster's densest cell, and ``occupied`` that of each input cell.
    """

    cells: Ints
    density: Floats
    label: Ints
    peaks: Ints
    occupied: Ints


def ndgc(
    X: ArrayLike,
    *,
    cell_size: float | None = None,
    weights: ArrayLike | None = None,
    min_weight: float = 0.0,
) -> Ints:
    """Cluster points by their density, with no parameter to guess.

    Points are binned into square cells and smoothed. Clusters grow downhill from the peaks, so
    borders lie in valleys. Two are merged where the saddle between them is shallow or within
    counting noise. Background, and peaks that are not significantly above it, are noise.

    Parameters
    ----------
    X : array of shape (n, d)
        Coordinates, with the same unit on every axis.
    cell_size : float, optional
        The side of a cell, and the width of the smoothing. By default it follows the spacing of
        the distinct points.
    weights : array of shape (n,), optional
        What each point counts for.
    min_weight : float
        Lighter clusters are noise.

    Returns
    -------
    numpy.ndarray
        A label for each point. 0 is the heaviest cluster, and -1 is noise.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> X = np.vstack([random.normal(0, 1, (300, 2)), random.normal(8, 1, (200, 2))])
    >>> labels = ndgc(X)
    >>> labels[[0, -1]], int(labels.max())
    (array([0, 1]), 1)
    """
    X = checked_points(X)
    weight = checked_weights(weights, len(X))
    min_weight = positive_number(min_weight, "min_weight", or_zero=True)
    weighted = X if weight is None or weight.all() else X[weight > 0]
    if cell_size is None:
        cell_size = choose_cell_size(Sample.of(weighted), X.shape[1]) or 1.0
    lattice = Lattice.square(positive_number(cell_size, "cell_size"), X.shape[1])
    grid, cell = Grid.of(X, lattice, weight)
    clusters = find_clusters(grid, len(weighted))
    label = clusters.label[clusters.occupied]
    mass = sums(label, grid.weight, len(clusters.peaks))
    rank = np.argsort(np.argsort(-mass, kind="stable"))
    return np.append(np.where(mass >= max(min_weight, 1e-300), rank, -1), -1)[label][cell]


def find_clusters(grid: Grid, n_points: float) -> Clusters:
    """Cluster a grid of square cells that holds the weight of ``n_points`` points."""
    dimensions = grid.cells.shape[1]
    count = grid.weight * (n_points / grid.weight.sum())
    cells, density, occupied = smooth(grid.cells, count)
    # Where points fall at random, the root of the density varies this much, whatever its height.
    sigma = np.sqrt((KERNEL @ KERNEL) ** dimensions) / 2
    floor = _background(density, density[occupied], count)
    adjacent = neighbours(cells, steps_within(1.1, dimensions))
    min_saddle_depth = sigma * _chance_depth_in_sigmas(count, density, occupied, adjacent)
    above = np.flatnonzero(density > floor)
    peak = _grow_downhill(
        density, adjacent, above[np.argsort(-density[above], kind="stable")], min_saddle_depth
    )
    keep = _significant_cells(density, adjacent, peak, np.sqrt(floor) + _PEAK_SIGMAS * sigma)
    label = np.full(len(cells), -1)
    peaks, label[keep] = np.unique(peak[keep], return_inverse=True)
    return Clusters(cells, density, label, peaks, occupied)


def _background(density: Floats, at_points: Floats, count: Floats) -> float:
    """The density under which cells are noise.

    It is a few times that of the emptier ground, but never near that of the clusters: where they
    fill the ground, there is no background.
    """
    ground = np.quantile(density[density > 0], 0.2)
    clusters = np.quantile(at_points, 0.9, weights=count, method="inverted_cdf")
    return float(min(3 * ground, 0.15 * clusters))


def _chance_depth_in_sigmas(
    count: Floats, density: Floats, occupied: Ints, adjacent: NDArray[np.int32]
) -> Floats:
    """How deep a saddle at each cell could be by chance, in standard deviations of counting."""
    n, dimensions = count.sum(), adjacent.shape[1] // 2
    # The more points there are, the more saddles can be deep by chance.
    sigmas = max(3.2 + 0.3 * np.log(n / 1000), 2)
    # Points that lie more evenly than at random vary less.
    residual = density.copy()
    residual[occupied] -= count
    at_random = 1 - 2 * KERNEL.max() ** dimensions + (KERNEL @ KERNEL) ** dimensions
    evenness = min((residual**2).sum() / (n * at_random), 1)
    # A thin ridge has few points across it, so it varies more by chance than a broad one.
    beside = np.append(density, 0)
    ridge = sum(density - beside[side] for side in adjacent.T) / np.maximum(density, 1e-300)
    typical_ridge = (ridge[occupied] * count).sum() / n
    return np.asarray(
        sigmas * evenness * (1 + typical_ridge / 2) * (1 + 1.5 * np.maximum(ridge, 0))
    )


def _significant_cells(
    density: Floats, adjacent: NDArray[np.int32], peak: Ints, least_root: float
) -> Mask:
    """The cells that are connected to a high enough peak, and have 1% of its density or more."""
    top = np.where(peak >= 0, density[peak], 0)
    high = (np.sqrt(top) >= least_root) & (density >= _FOOT * top)
    cell, step = np.nonzero((adjacent >= 0) & high[:, None])
    other = adjacent[cell, step]
    joined = high[other] & (peak[other] == peak[cell])
    part = components(len(peak), cell[joined], other[joined])
    return np.asarray(high & (part == part[peak]))


@kernel
def _grow_downhill(
    density: Floats, adjacent: NDArray[np.int32], order: Ints, min_saddle_depth: Floats
) -> Ints:
    """Visit cells from the densest down, and return the peak of each one's cluster.

    Where two clusters meet, the lower joins the higher unless the saddle is deep. Once a deep
    saddle has set a cluster apart, it stays apart.
    """
    parent = np.full(len(density), -1)
    apart = np.zeros(len(density), np.bool_)
    for cell in order:
        uphill, saddle = cell, density[cell]
        for other in adjacent[cell]:
            if other >= 0 and parent[other] >= 0 and density[other] >= density[uphill]:
                uphill = other
        parent[cell] = uphill
        for other in adjacent[cell]:
            if other < 0 or parent[other] < 0:
                continue
            lower, higher = find_root(parent, cell), find_root(parent, int(other))
            if lower == higher or (apart[lower] and apart[higher]):
                continue
            if apart[lower] or (not apart[higher] and density[lower] > density[higher]):
                lower, higher = higher, lower
            top = density[lower]
            if saddle < _SHALLOW * top and np.sqrt(top) - np.sqrt(saddle) > min_saddle_depth[cell]:
                apart[lower] = apart[higher] = True
            else:
                parent[lower] = higher
    for cell in order:
        parent[cell] = find_root(parent, cell)
    return parent
