from collections import Counter

import numpy as np
import pytest

from geogrid import InputError
from geogrid.grid import (
    Grid,
    Lattice,
    bin_points,
    components,
    neighbours,
    round_for_exact_sums,
    steps_within,
)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_binning_equals_counting_by_hand(dimensions):
    X = np.random.default_rng(0).normal(0, 40, (20_000, dimensions))
    X[0] = 1e12
    grid, cell = Grid.of(X, Lattice.square(1.5, dimensions), None)
    counted = Counter(map(tuple, np.floor(X / 1.5).astype(int).tolist()))
    assert list(map(tuple, grid.cells.tolist())) == sorted(counted)
    assert grid.weight.tolist() == [counted[key] for key in sorted(counted)]
    assert (grid.cells[cell] == np.floor(X / 1.5)).all()


def test_chunks_add_up_to_the_last_bit():
    random = np.random.default_rng(1)
    X, weight = random.normal(size=(5000, 2)), random.lognormal(size=5000)
    weight, lattice = round_for_exact_sums(weight, weight.sum()), Lattice.square(0.3)
    whole = Grid.of(X, lattice, weight)[0]
    parts = Grid.merge(
        [
            Grid.of(X[rows], lattice, weight[rows])[0]
            for rows in np.array_split(random.permutation(5000), 7)
        ]
    )
    assert (whole.cells == parts.cells).all()
    assert (whole.sums == parts.sums).all()


def test_neighbours_equal_a_dictionary_lookup():
    cells, _ = bin_points(np.random.default_rng(2).normal(0, 6, (800, 2)), *Lattice.square(1))
    steps = steps_within(2.5, 2)
    row = {tuple(cell): i for i, cell in enumerate(cells.tolist())}
    assert neighbours(cells, steps).tolist() == [
        [row.get(tuple(cell + step), -1) for step in steps] for cell in cells
    ]


def test_components_are_numbered_by_their_first_node():
    assert components(6, [5, 1, 3], [2, 4, 5]).tolist() == [0, 1, 2, 2, 1, 2]


def test_cells_too_small_for_their_coordinates_are_refused():
    with pytest.raises(InputError, match="cell_size"):
        bin_points(np.array([[1e30, 0.0]]), *Lattice.square(1))
