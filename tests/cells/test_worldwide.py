"""Points all over the world."""

import numpy as np
import pandas as pd
import pytest

import geogrid as gg


@pytest.mark.parametrize(("seed", "n", "reach"), [(0, 300, 180), (4, 1000, 160)])
def test_squares_that_cannot_cover_the_world_lead_to_hexagons(seed, n, reach):
    lon, lat = np.random.default_rng(seed).uniform([-reach, -60], [reach, 70], (n, 2)).T
    rows = pd.DataFrame({"lon": lon, "lat": lat})
    with pytest.raises(gg.InputError, match="h3=3"):
        gg.grid_cells(rows, cell_size="100km")
    assert gg.grid_cells(rows, h3=3).n_points.sum() == len(rows)
