"""Grid Growing, after Qinpei Zhao: flood the occupied cells from a few seeds."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from geogrid.base.arrays import Floats, Ints
from geogrid.base.errors import one_of, whole_number
from geogrid.base.limits import MAX_CELLS
from geogrid.grid import Grid, Lattice, connected_cells, kd_tree
from geogrid.solvers.checks import checked_divisions, checked_points, checked_weights

Seeding = Literal["densest", "random", "uniform"]
DIVISIONS = 50
N_SEEDS = 10


def grid_growing(
    X: ArrayLike,
    *,
    divisions: ArrayLike = DIVISIONS,
    n_seeds: int = N_SEEDS,
    seeding: Seeding = "densest",
    random_state: int = 0,
    weights: ArrayLike | None = None,
) -> Ints:
    """Cluster points by Grid Growing.

    Each seed cell floods through the occupied cells that touch it, corners included. What no seed
    reaches is noise.

    Parameters
    ----------
    X : array of shape (n, d)
    divisions : int, or one for each axis
        The number of equal parts from an axis's minimum to its maximum.
    n_seeds : int
        The number of seed cells, and so the most clusters that there can be.
    seeding : {"densest", "random", "uniform"}
        Seeds are the fullest cells, occupied cells at random, or those nearest a regular lattice.
    random_state : int
        The seed of the random choice.
    weights : array of shape (n,), optional
        What each point counts for among the fullest cells.

    Returns
    -------
    numpy.ndarray
        A label for each point, in the order of the seeds; -1 is noise.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 1], [8, 8], [9, 9], [9, 0]]
    >>> grid_growing(X, divisions=4, n_seeds=2)
    array([ 0,  0,  0,  1,  1, -1])
    """
    X = checked_points(X)
    parts = checked_divisions(divisions, X.shape[1])
    lattice = Lattice.dividing(X.min(axis=0), X.max(axis=0), parts)
    grid, cell = Grid.of(X, lattice, checked_weights(weights, len(X)))
    return grow(grid, n_seeds, seeding, random_state)[cell]


def grow(grid: Grid, n_seeds: int, seeding: Seeding, random_state: int) -> Ints:
    """Label the cells of a grid."""
    n_seeds = min(whole_number(n_seeds, "n_seeds", MAX_CELLS), len(grid.cells))
    return _flood(grid.cells, _choose_seeds(grid, n_seeds, seeding, random_state))


def _choose_seeds(grid: Grid, n_seeds: int, seeding: Seeding, random_state: int) -> Ints:
    if one_of(seeding, "seeding", get_args(Seeding)) == "densest":
        return np.argsort(-grid.weight, kind="stable")[:n_seeds]
    if seeding == "random":
        random = np.random.default_rng(whole_number(random_state, "random_state", 2**53, 0))
        return random.choice(len(grid.cells), n_seeds, replace=False)

    centres = (grid.cells + 0.5) / (grid.cells.max(axis=0) + 1)
    return np.asarray(kd_tree(centres).query(_spread_evenly(n_seeds, centres.shape[1]))[1])


def _spread_evenly(n: int, dimensions: int) -> Floats:
    """Take n nodes, at even steps, from the smallest regular lattice that has as many."""
    per_axis = int(np.ceil(n ** (1 / dimensions) - 1e-9))
    nodes = (np.arange(n) + 0.5) * per_axis**dimensions // n
    index = np.unravel_index(nodes.astype(np.int64), (per_axis,) * dimensions)
    return np.asarray((np.column_stack(index) + 0.5) / per_axis)


def _flood(cells: Ints, seeds: Ints) -> Ints:
    """A flood from a seed reaches exactly the connected part that the seed lies in."""
    dimensions = cells.shape[1]
    steps = np.indices((3,) * dimensions).reshape(dimensions, -1).T - 1
    part = connected_cells(cells, steps[: len(steps) // 2])
    reached, first_seed = np.unique(part[seeds], return_index=True)
    label = np.full(part.max() + 1, -1)
    label[reached[np.argsort(first_seed)]] = np.arange(len(reached))
    return label[part]
