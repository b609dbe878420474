"""The default NDGC, on arrays."""

import numpy as np
from numpy.typing import ArrayLike

from geogrid.base.arrays import Ints, sums, take_rows
from geogrid.base.errors import positive_number
from geogrid.grid import Grid, Lattice, round_for_exact_sums
from geogrid.solvers.checks import checked_points, checked_weights
from geogrid.solvers.density.descent import at_one_size, descend
from geogrid.solvers.density.locations import SpacedPoints
from geogrid.solvers.density.scale import Sample, effective_points, finest_sizes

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

    Points are binned into square cells and smoothed. Clusters grow downhill from the peaks, so
    borders lie in valleys. Two are merged where the saddle between them is shallow or within
    counting noise. Background, and peaks that are not significantly above it, are noise. Parts
    of the input that deep valleys set apart each get their own cell size.

    Parameters
    ----------
    X : array of shape (n, d)
        Coordinates, with the same unit on every axis.
    cell_size : float, optional
        The side of a cell, and the width of the smoothing. By default each part's follows
        the spacing of its distinct points.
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
    n_points = float(len(X))
    if weight is not None:
        n_points = effective_points(weight.sum(), float(weight @ weight))
        weight = round_for_exact_sums(weight, weight.sum())
    if cell_size is None:
        sample = Sample.of(X if weight is None or weight.all() else X[weight > 0])
        extent = float(np.ptp(sample.X, axis=0).max()) or 1.0
        first, finest = finest_sizes(sample, extent * _RESOLUTION)
        lattice = Lattice(sample.X.min(axis=0), np.full(X.shape[1], first))
    else:
        lattice = Lattice.square(positive_number(cell_size, "cell_size"), X.shape[1])
    grid, cell = Grid.of(X, lattice, *([None] if weight is None else [weight, None]))
    count = grid.weight * (n_points / grid.weight.sum())
    if cell_size is None:
        locations, location = SpacedPoints.of(grid, count, lattice, finest)
        scales, n_locations = list(descend(locations, finest)), len(locations.X)
    else:
        scales = [at_one_size(grid.cells, count, lattice)]
        location, n_locations = np.arange(len(count)), len(count)
    label, n = np.full(n_locations, -1), 0
    for scale in scales:
        label[scale.rows], n = n + scale.members, n + len(scale.peaks)
    mass = sums(label[location], grid.weight, n)
    rank = np.argsort(np.argsort(-mass, kind="stable"))
    kept = np.append(np.where(mass >= max(min_weight, 1e-300), rank, -1), -1)
    return take_rows(kept[label[location]], cell)
