"""NDGC as published: clusters spread from density peaks, one ring of neighbours a round."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geogrid.base.arrays import Floats, Ints, Mask, floats, inner_kernel, kernel
from geogrid.base.errors import InputError, positive_number, whole_number
from geogrid.base.limits import MAX_CLASSIC_CELLS, MAX_DIVISIONS
from geogrid.grid import Grid, Lattice, bin_points, neighbours, round_for_exact_sums, steps_within
from geogrid.solvers.checks import checked_points, checked_weights

DIVISIONS = 160
_RADIUS_IN_CELLS = 1.28
_MOST_LOOKUPS = 200_000_000


def ndgc_classic(
    X: ArrayLike,
    *,
    divisions: int = DIVISIONS,
    distance: float | None = None,
    noise_density: float = 1.0,
    weights: ArrayLike | None = None,
) -> Ints:
    """Cluster points by neighbourhood density grid clustering, as published.

    Parameters
    ----------
    X : array of shape (n, d)
    divisions : int
        The paper's K: the number of equal parts of each axis.
    distance : float, optional
        The paper's d_t: cells nearer than this fraction of the extent are neighbours. It must
        exceed ``1 / divisions``, and is ``1.28 / divisions`` by default.
    noise_density : float
        The paper's ρ_t: a cell with no neighbour and a lower density is noise.
    weights : array of shape (n,), optional
        What each point counts for.

    Returns
    -------
    numpy.ndarray
        A label for each point, in the order that the centres were found; -1 is noise.

    References
    ----------
    Suo, Zhou, An and Li, "Neighborhood density grid clustering and its applications", Journal of
    Tsinghua University 58(8), 2018, 732-739.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [1, 1], [3, 1], [9, 9], [10, 7], [10, 0]]
    >>> ndgc_classic(X, divisions=5)
    array([ 0,  0,  0,  0,  1,  1, -1])
    """
    X = checked_points(X)
    divisions = whole_number(divisions, "divisions", MAX_DIVISIONS)
    radius = radius_in_cells(divisions, distance)
    weight = checked_weights(weights, len(X))
    lattice = Lattice.dividing(X.min(axis=0), X.max(axis=0), divisions)
    grid, cell = gaussian_density(X, lattice, weight, len(X) if weight is None else weight.sum())
    return spread_from_centres(grid, radius, noise_density)[cell]


def radius_in_cells(divisions: int, distance: float | None) -> float:
    """The neighbour distance in cells."""
    if distance is None:
        return _RADIUS_IN_CELLS
    # Rounded, so that a distance of exactly two cells is not slightly more.
    radius = round(positive_number(distance, "distance") * divisions, 9)
    if radius <= 1:
        raise InputError(
            f"With {divisions} divisions, a distance up to {1 / divisions:.4g} leaves no cell a "
            "neighbour.",
            "Try {distance}.",
            distance=float(f"{_RADIUS_IN_CELLS / divisions:.4g}"),
        )
    return radius


def gaussian_density(
    X: Floats, lattice: Lattice, weight: Floats | None, total: float
) -> tuple[Grid, NDArray[np.int32]]:
    """Bin points, each counting for more the nearer it lies to the middle of its cell."""
    cells, cell = bin_points(X, *lattice)
    off_centre = (X - lattice.centres(cells)[cell]) / lattice.size
    density = np.exp(-(off_centre**2).sum(axis=1)) * (1 if weight is None else weight)
    return Grid.summing(cells, cell, round_for_exact_sums(density, total)), cell


def spread_from_centres(grid: Grid, radius: float, noise_density: float) -> Ints:
    """Label the cells of a grid of densities."""
    n, dimensions = grid.cells.shape
    radius = min(radius, float(np.linalg.norm(np.ptp(grid.cells, axis=0))) + 1.5)
    if n > MAX_CLASSIC_CELLS or max(n, 50) * (2 * radius + 1) ** dimensions > _MOST_LOOKUPS:
        raise InputError(
            f"{n:,} cells with neighbours up to {radius:.3g} cells away are too much for the "
            "published NDGC.",
            "Lower {divisions} or {distance}, or use the default method.",
        )
    steps = steps_within(radius, dimensions)
    near = neighbours(grid.cells, steps)
    threshold = positive_number(noise_density, "noise_density", or_zero=True)
    noise = (near < 0).all(axis=1) & (grid.weight < threshold)
    densest_first = np.argsort(-grid.weight, kind="stable")
    step_length = (steps**2).sum(axis=1)
    return _rounds(floats(grid.cells), grid.weight, near, step_length, densest_first, ~noise)


@kernel
def _rounds(
    cells: Floats,
    density: Floats,
    near: NDArray[np.int32],
    step_length: Ints,
    order: Ints,
    free: Mask,
) -> Ints:
    label = np.full(len(cells), -1)
    queue = np.empty(len(cells), np.int64)
    to_centres = np.zeros(len(cells))
    start = end = n_centres = 0
    while True:
        start, end = end, _advance(queue, start, end, label, free, density, near, step_length)
        level = -1.0
        for cell in queue[start:end]:
            level = max(level, density[cell])
        centre = _next_centre(level, label, free, density, near, order, to_centres)
        if centre < 0 and start == end:
            return label
        if centre >= 0:
            label[centre], free[centre], queue[end] = n_centres, False, centre
            n_centres += 1
            end += 1
            for cell in range(len(cells)):
                if free[cell]:
                    squared = 0.0
                    for axis in range(cells.shape[1]):
                        squared += (cells[cell, axis] - cells[centre, axis]) ** 2
                    to_centres[cell] += np.sqrt(squared)


@kernel
def _advance(
    queue: Ints,
    start: int,
    end: int,
    label: Ints,
    free: Mask,
    density: Floats,
    near: NDArray[np.int32],
    step_length: Ints,
) -> int:
    """Give each free neighbour of the frontier the label of its nearest frontier cell."""
    new_end = end
    for source in queue[start:end]:
        for cell in near[source]:
            if cell >= 0 and free[cell]:
                free[cell], queue[new_end] = False, cell
                new_end += 1
    # A labelled neighbour of a cell that was free is on the frontier, or it would have taken it.
    chosen = np.empty(new_end - end, np.int64)
    for i in range(end, new_end):
        best = (np.inf, 0.0)
        for step, source in enumerate(near[queue[i]]):
            if source >= 0 and label[source] >= 0:
                rank = (float(step_length[step]), -density[source])
                if rank < best:
                    best, chosen[i - end] = rank, label[source]
    for i in range(end, new_end):
        label[queue[i]] = chosen[i - end]
    return new_end


@inner_kernel
def _next_centre(
    level: float,
    label: Ints,
    free: Mask,
    density: Floats,
    near: NDArray[np.int32],
    order: Ints,
    to_centres: Floats,
) -> int:
    """The candidate with the largest γ. The paper's divisors are the same for all, and left out."""
    centre, best = -1, -1.0
    for cell in order:
        if density[cell] <= level:
            break
        if free[cell] and density[cell] * to_centres[cell] > best:
            beside_frontier = False
            for other in near[cell]:
                beside_frontier |= other >= 0 and label[other] >= 0
            if not beside_frontier:
                centre, best = cell, density[cell] * to_centres[cell]
    return centre
