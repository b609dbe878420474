"""The default NDGC, on arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geogrid.base.arrays import Floats, Ints, bounds, sums, take_rows
from geogrid.base.errors import positive_number
from geogrid.grid import Grid, Lattice, kd_tree
from geogrid.solvers.checks import checked_points, checked_weights
from geogrid.solvers.density.clusters import Sizes, find_clusters
from geogrid.solvers.density.locations import SpacedPoints
from geogrid.solvers.density.one_size import at_one_size
from geogrid.solvers.density.rule import RULE, Rule
from geogrid.solvers.density.sample import Sample, finest_sizes
from geogrid.solvers.density.smoothing import REACH

# No cell is finer than this share of the extent.
_RESOLUTION = 2.0**-22


def ndgc(
    X: ArrayLike,
    *,
    cell_size: float | None = None,
    weights: ArrayLike | None = None,
    min_weight: float = 0.0,
) -> Ints:
    """Cluster points by their density, with no parameter to guess.

    Points are binned into square cells and smoothed, in ever finer cells. Wherever a valley is
    too deep to be counting noise, the input is cut along it, and each part goes on as if it were
    alone. What does not stand above the background is noise, unless it is a heavy point.

    Parameters
    ----------
    X : array of shape (n, d)
        Coordinates, with the same unit on every axis.
    cell_size : float, optional
        The side of a cell, and the width of the smoothing. By default each part's follows
        the spacing of its distinct points.
    weights : array of shape (n,), optional
        What each point counts for. A repeated row and a count are the same.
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
    if cell_size is not None:
        cell_size = positive_number(cell_size, "cell_size")
    label, weight_of, row = labelled_cells(X, weight, cell_size, RULE)
    mass = sums(label, weight_of, label.max() + 1)
    rank = np.argsort(np.argsort(-mass, kind="stable"))
    kept = np.append(np.where(mass >= max(min_weight, 1e-300), rank, -1), -1)
    return take_rows(kept[label], row)


def labelled_cells(
    X: Floats, weight: Floats | None, cell_size: float | None, rule: Rule
) -> tuple[Ints, Floats, NDArray[np.int32]]:
    """The cluster and the weight of each occupied cell, and the cell of each point."""
    counted = slice(None) if weight is None or weight.all() else weight > 0
    sample = Sample.of(X[counted], None if weight is None else weight[counted])
    if cell_size:
        grid, cell = Grid.of(X, Lattice.square(cell_size, X.shape[1]), weight)
        surface, peak = at_one_size(grid, sample.unit, rule)
        return peak[surface.row], grid.weight, cell
    low, high = bounds(sample.X)
    extent = float((high - low).max()) or 1.0
    first, finest = finest_sizes(sample, extent * _RESOLUTION)
    lattice = Lattice.square(first, X.shape[1])
    grid, cell = Grid.of(X, lattice._replace(origin=low), weight)
    has_weight = grid.weight > 0
    weighted = grid if has_weight.all() else Grid(grid.cells[has_weight], grid.sums[has_weight])
    unit = None if sample.is_whole else sample.unit
    places, location = SpacedPoints.of(weighted, lattice, unit, rule)
    sizes = Sizes(finest, max(extent, finest))
    own, reach = np.full(len(places.X), -1), np.zeros(len(places.X))
    for i, cluster in enumerate(find_clusters(places, sizes, rule)):
        own[cluster.rows], reach[cluster.rows] = i, REACH * cluster.size
    label = np.full(len(has_weight), -1)
    label[has_weight] = own[location]
    if not has_weight.all():  # A point with no weight is in the cluster that covers its place.
        distance, nearest = kd_tree(places.X).query(lattice.centres(grid.cells[~has_weight]))
        label[~has_weight] = np.where(distance < reach[nearest], own[nearest], -1)
    return label, grid.weight, cell
