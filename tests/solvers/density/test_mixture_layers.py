"""The layers of the mixture of Gaussians."""

import numpy as np
import pytest

from geogrid.grid import Grid, Lattice
from geogrid.solvers.density.mixture import _Layer


@pytest.mark.parametrize("side", [1, 2, 8])
def test_the_cells_around_some_positions_give_the_whole_density_there(side):
    X = np.random.default_rng(0).normal(0, 40, (5000, 2))
    layer, some = _Layer(side, Grid.of(X, Lattice.square(side), None)[0]), X[::100].copy()
    assert len(layer.around(some).grid.cells) < len(layer.grid.cells)
    assert layer.around(some).at(some).tolist() == layer.at(some).tolist()
