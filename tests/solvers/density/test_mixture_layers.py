"""The sparse layers of the mixture of Gaussians, beside scipy's filters on a dense array."""

import numpy as np
import pytest
from scipy import ndimage

from geogrid.grid import Grid, Lattice
from geogrid.solvers.density.mixture import Layer


@pytest.mark.parametrize("side", [1, 2, 8])
def test_the_cells_around_some_positions_give_the_whole_density_there(side):
    X = np.random.default_rng(0).normal(0, 40, (5000, 2))
    some, edges = X[::100].copy(), np.arange(-256, 257, side)
    density = np.histogram2d(*X.T, [edges, edges])[0] / side**2
    for axis in (0, 1):
        density = ndimage.convolve1d(density, np.array([1, 4, 6, 4, 1]) / 16, axis)
    expected = ndimage.map_coordinates(density, ((some + 256) / side - 0.5).T, order=1)

    layer = Layer(side, Grid.of(X, Lattice.square(side), None)[0])
    assert layer.at(some) == pytest.approx(expected)
    assert layer.around(some).at(some) == pytest.approx(expected)
    assert len(layer.around(some).grid.cells) < len(layer.grid.cells)
