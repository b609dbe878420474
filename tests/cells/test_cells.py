import geopandas as gpd
import numpy as np
import pytest
import shapely

import geogrid as gg
from tests.checks import assert_truthful, at, by_overlay, ground_km2


def finnish(x, y):
    return gpd.GeoDataFrame(geometry=gpd.points_from_xy(x, y), crs=3067)


def test_a_national_grid_starts_at_its_origin_and_keeps_its_ids():
    random = np.random.default_rng(0)
    points = finnish(random.uniform(640e3, 643e3, 500), random.uniform(6943e3, 6946e3, 500))
    cells = gg.grid_cells(points, cell_size=250, grid_crs="EPSG:3067")
    assert (cells.bounds % 250 == 0).all(axis=None)
    assert_truthful(cells, points)
    others = gg.grid_cells(points.iloc[:40].to_crs(4326), cell_size="0.25km", grid_crs=3067)
    same = cells.set_index("cell_id").loc[others.cell_id]
    np.testing.assert_allclose(others.to_crs(3067).bounds, same.bounds, atol=1e-3)


@pytest.mark.parametrize("crs", [3067, 4326])
def test_points_on_grid_lines_lie_in_one_cell_to_their_north_east(crs):
    x, y = np.indices((8, 8)).reshape(2, -1) * 125.0 + [[640e3], [6943e3]]
    points = finnish(x, y).to_crs(crs)
    cells = gg.grid_cells(points, cell_size=250, grid_crs=3067)
    assert cells.n_points.tolist() == [4] * 16
    assert_truthful(cells, points)


def test_many_points_beside_long_sides_stay_in_their_cells():
    points = at(np.random.default_rng(1).uniform(-3e5, 3e5, (150_000, 2)), (20, 75))
    assert_truthful(gg.grid_cells(points, cell_size="100km"), points)


def test_density_is_per_square_kilometre_of_ground_in_mercator_too():
    cells = gg.grid_cells(at([[0, 0], [5000, 0]]), cell_size=1000, grid_crs=3857)
    np.testing.assert_allclose(cells.density_km2, 1 / ground_km2(cells.geometry), rtol=1e-4)


def test_polygons_are_shared_out_by_area():
    ring = (
        shapely.Point(640e3, 6943e3)
        .buffer(900)
        .difference(shapely.Point(640.1e3, 6943e3).buffer(400))
    )
    areas = gpd.GeoDataFrame(
        {"pop": [1000, 50]}, geometry=[ring, shapely.box(642e3, 6943e3, 643e3, 6943.1e3)], crs=3067
    )
    cells = gg.grid_cells(areas, cell_size=300)
    assert "n_points" not in cells
    assert cells.weight.sum() == pytest.approx(1050)
    np.testing.assert_allclose(cells.weight, by_overlay(cells, areas, "pop"), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cell_size": "big"}, "500m or 2km"),
        ({"cell_size": -1}, "above zero"),
        ({"cell_size": 100, "grid_crs": 4326}, "must be projected"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.grid_cells(at([[0, 0]]), **options)
