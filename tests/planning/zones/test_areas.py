import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely

import geogrid as gg
from tests.checks import (
    as_geodataframe,
    assert_same,
    assert_truthful,
    at,
    by_overlay,
    exported,
    notes,
)
from tests.planning.zones.test_points import scattered, with_stack


def finnish(*shapes, **columns):
    moved = [shapely.affinity.translate(shape, 640e3, 6943e3) for shape in shapes]
    return gpd.GeoDataFrame(columns, geometry=moved, crs=3067)


def assert_even_by_area(zones, areas, column="population"):
    counted = by_overlay(exported(zones), areas, column)
    assert "n_points" not in zones
    np.testing.assert_allclose(zones.population, counted, rtol=1e-3)
    np.testing.assert_allclose(counted, counted.mean(), rtol=1e-3)


def write_raster(path, values, nodata=-99.0):
    transform = rasterio.Affine(0.01, 0, 25, 0, -0.01, 61)
    with rasterio.open(
        path, "w", "GTiff", *values.shape[::-1], 1, "EPSG:4326", transform, "float64", nodata
    ) as file:
        file.write(values, 1)
    return path


@pytest.mark.parametrize("method", ["compact", "grid"])
def test_a_u_shaped_boundary_with_a_lake_and_an_island(method):
    shore = (
        shapely.box(0, 0, 9000, 9000)
        - shapely.box(2000, 2000, 7000, 9000)
        - shapely.box(500, 500, 1200, 1200)
    )
    boundary = finnish(shore, shapely.Point(4500, 6000).buffer(500))
    points = finnish(*shapely.points(np.random.default_rng(0).uniform(0, 9000, (4000, 2)))).to_crs(
        4326
    )
    inside = points.to_crs(3067).within(boundary.union_all())
    for k in (1, 3):
        zones = gg.make_zones(points, n_zones=k, boundary=boundary, method=method)
        assert (
            zones.to_crs(3067).union_all().symmetric_difference(boundary.union_all()).area
            < 1e-6 * boundary.area.sum()
        )
        assert zones.population.sum() == inside.sum() and np.ptp(zones.population) <= 1
        assert gg.stations(zones).within(zones).all()
        assert zones.attrs["geogrid"]["outside"] == (~inside).sum()
        assert zones.attrs["geogrid"]["multipart_zones"] == (zones.count_geometries() > 1).sum()
        assert_truthful(zones, points, all_inside=False)


def test_points_on_the_boundary_are_inside():
    points = as_geodataframe(at(scattered(300)))
    zones = gg.make_zones(points, n_zones=3, boundary=points.union_all().convex_hull)
    assert zones.population.tolist() == [100] * 3
    assert_truthful(zones, points)


@pytest.mark.parametrize(
    "shape",
    [
        shapely.box(179.9, -17.1, 180.1, -16.9),
        shapely.box(179.9, -17.1, -179.9, -16.9),
        shapely.box(179.9, -17.1, 180, -16.9) | shapely.box(-180, -17.1, -179.9, -16.9),
    ],
)
def test_a_boundary_across_the_antimeridian(shape):
    points = at(scattered(300), (180, -17))
    zones = gg.make_zones(points, n_zones=3, boundary=shape)
    assert shapely.area(zones.geometry.array).sum() == pytest.approx(0.04, rel=1e-4)
    assert "several parts" not in notes(zones)
    assert_truthful(zones, points)


def test_a_broken_boundary_is_repaired_and_a_distant_one_refused():
    bow_tie = finnish(shapely.Polygon([(0, 0), (900, 900), (900, 0), (0, 900)]))
    points = finnish(*shapely.points(np.random.default_rng(0).uniform(0, 900, (200, 2))))
    zones = gg.make_zones(points, n_zones=2, boundary=bow_tie)
    assert zones.area.sum() == pytest.approx(900 * 900 / 2, rel=1e-5)
    assert "Repaired 1 invalid polygon" in notes(zones)
    with pytest.raises(gg.InputError, match="Nobody is inside"):
        gg.make_zones(at(scattered(9), (10, 50)), n_zones=2, boundary=bow_tie)


@pytest.mark.parametrize("k", [1, 2, 4, 13])
def test_borders_cut_through_polygons(k):
    ring = shapely.box(0, 0, 3000, 3000) - shapely.Point(1500, 1500).buffer(600)
    areas = finnish(
        ring,
        shapely.box(3000, 0, 3300, 300),
        shapely.box(30_000, 0, 31_000, 1000),
        shapely.box(0, 9000, 9, 9009),
        population=[700, 2500, 801, 0],
    )
    zones = gg.make_zones(areas, n_zones=k)
    assert zones.population.sum() == pytest.approx(4001, rel=1e-6)
    assert_even_by_area(zones, areas)
    assert zones.union_all().contains(areas.union_all())
    assert_same(zones, gg.make_zones(areas[::-1], n_zones=k))


def test_a_square_fills_its_capacity_exactly():
    zones = gg.make_zones(finnish(shapely.box(0, 0, 2000, 2000), pop=[1000]), capacity=250)
    assert zones.population.tolist() == [250] * 4
    np.testing.assert_allclose(zones.mean_distance_m, 382.6, rtol=0.01)
    np.testing.assert_allclose(zones.max_distance_m, 707, rtol=0.06)


def test_polygons_among_sites_with_capacities():
    areas = finnish(shapely.box(0, 0, 2000, 1000), population=[1000])
    zones = gg.make_zones(
        areas, sites=finnish(shapely.Point(500, 500), shapely.Point(1500, 500), capacity=[300, 900])
    )
    np.testing.assert_allclose(zones.population, [300, 700], rtol=1e-3)
    assert zones.population[0] <= 300


def test_polygons_need_a_plain_population_column():
    with pytest.raises(gg.InputError, match=r"numeric columns are: area, voters.*weight="):
        gg.make_zones(
            finnish(shapely.box(0, 0, 9, 9), area=[81], voters=[5], name=["a"]), n_zones=2
        )


def test_a_raster_with_nodata(tmp_path):
    values = np.random.default_rng(0).lognormal(0, 2, (30, 40))
    values[:8, :9], values[20, 20] = -99, np.nan
    path = write_raster(tmp_path / "people.tif", values)
    zones = gg.make_zones(path, n_zones=6)
    assert zones.population.sum() == pytest.approx(values[values > 0].sum(), rel=1e-6)
    rows, columns = np.nonzero(values > 0)
    pixels = shapely.box(
        25 + columns / 100, 60.99 - rows / 100, 25.01 + columns / 100, 61 - rows / 100
    )
    assert_even_by_area(
        zones, gpd.GeoDataFrame({"population": values[rows, columns]}, geometry=pixels, crs=4326)
    )
    with pytest.raises(gg.InputError, match="nodata"):
        gg.make_zones(write_raster(path, values, nodata=None), n_zones=6)


def test_spreading_divides_a_stack():
    zones = gg.make_zones(with_stack(), capacity=25, spread="0.5km")
    discs = (
        as_geodataframe(with_stack())
        .to_crs(3067)
        .buffer(500)
        .to_frame("geometry")
        .assign(population=1)
    )
    assert len(zones) == 4
    assert_even_by_area(zones, discs)


def test_the_blocks_of_denver(real):
    path = real / "population" / "denver_blocks.zip"
    zones = gg.make_zones(path, n_zones=10)
    assert zones.population.sum() == pytest.approx(715_522, rel=1e-6)
    assert_even_by_area(zones, gpd.read_file(path), "TOTPOP20")


def test_finland_in_its_boundary(real):
    path = real / "population" / "worldpop_finland.tif"
    zones = gg.make_zones(
        path, capacity=150_000, boundary=real / "population" / "finland_boundary.json"
    )
    assert len(zones) == 37
    assert zones.population.sum() + zones.attrs["geogrid"]["outside"] == pytest.approx(
        5_540_718, abs=3
    )
    assert gg.stations(zones).within(zones).all()
    assert_even_by_area(zones, gg.read_points(path))


def test_rounding_puts_no_large_zone_over_its_capacity():
    boxes = [shapely.box(20 + i, 50, 21 + i, 51) for i in range(4)]
    people = gpd.GeoDataFrame({"population": [12_345_678] * 4}, geometry=boxes, crs=4326)
    assert gg.make_zones(people, capacity=12_345_678).population.tolist() == [12_345_678] * 4
