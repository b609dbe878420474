import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from data import simulate
from tests.checks import assert_truthful, at, exported, metres_between, notes

METHODS = pytest.mark.parametrize("method", ["compact", "grid"])


def scattered(n, seed=0):
    return np.random.default_rng(seed).uniform(-3000, 3000, (n, 2))


def with_stack():
    return at(np.vstack([np.zeros((60, 2)), scattered(40)]))


@METHODS
@pytest.mark.parametrize("weights", [[3, 1, 1, 1], [1, 3, 1, 1]])
def test_weights_on_a_line(method, weights):
    points = at([[x, 0] for x in (0, 100, 200, 300)], population=weights)
    zones = gg.make_zones(points, n_zones=2, method=method)
    assert zones.population.tolist() == [3, 3]
    assert_truthful(zones, points, weights)


@METHODS
def test_a_heavy_location_gets_a_zone_to_itself(method):
    zones = gg.make_zones(with_stack(), n_zones=4, method=method)
    assert sorted(zones.population) == [13, 13, 14, 60]
    assert zones.population[zones.area_km2.idxmin()] == 60
    assert "60 at 62.60000, 29.76000" in notes(zones) and "spread=" in notes(zones)
    assert_truthful(zones, with_stack())


def test_a_location_over_the_capacity_is_an_error():
    with pytest.raises(gg.InputError, match=r"62\.60000.*29\.76000.*holds 60.*spread="):
        gg.make_zones(with_stack(), capacity=25)


@METHODS
@pytest.mark.parametrize("tremor", [0, 0.003])
def test_no_more_zones_than_locations(method, tremor):
    xy = np.repeat([[0, 0], [900, 0], [0, 700]], [50, 30, 20], axis=0)
    points = at(xy + np.random.default_rng(0).uniform(-tremor, tremor, xy.shape))
    assert sorted(gg.make_zones(points, n_zones=3, method=method).population) == [20, 30, 50]
    with pytest.raises(gg.InputError, match="3 distinct locations"):
        gg.make_zones(points, n_zones=4, method=method)


@METHODS
@pytest.mark.parametrize(
    ("crs", "corner", "step"),
    [(3067, (5e5, 69e5), 100), (4326, (1, 0), 0.001), (4326, (-0.0095, -0.0095), 0.001)],
)
def test_a_lattice_in_spite_of_its_ties(method, crs, corner, step):
    xy = np.indices((20, 20)).reshape(2, -1).T * step + corner
    points = gpd.GeoDataFrame(geometry=shapely.points(xy), crs=crs)
    zones = gg.make_zones(points, n_zones=10, method=method)
    assert zones.population.tolist() == [40] * 10
    assert_truthful(zones, points)


@METHODS
def test_sixty_zones_of_ten(method):
    points = at(scattered(6)[np.arange(600) % 6] + np.random.default_rng(0).normal(0, 40, (600, 2)))
    zones = gg.make_zones(points, n_zones=60, method=method)
    assert zones.population.tolist() == [10] * 60
    assert_truthful(zones, points)


def test_buildings_fill_five_hundred_convex_zones():
    points = at(simulate.city(350_000))
    zones = gg.make_zones(points, capacity=700)
    assert zones.population.tolist() == [700] * 500
    assert zones.utilisation_pct.tolist() == [100] * 500
    flat = zones.to_crs(zones.attrs["geogrid"]["projection"])
    np.testing.assert_allclose(flat.convex_hull.area, flat.area, rtol=1e-6)
    assert_truthful(zones, points)


@METHODS
def test_zones_are_added_only_where_whole_points_will_not_fit(method):
    zones = gg.make_zones(at(scattered(9), population=6), capacity=11, method=method)
    assert zones.population.tolist() == [6] * 9
    assert "No way was found to keep 5 zones" in notes(zones)
    weights = np.random.default_rng(0).integers(1, 40, 500)
    zones = gg.make_zones(
        at(scattered(500), population=weights), capacity=weights.sum() / 7.5, method=method
    )
    assert len(zones) == 8
    assert (zones.population <= zones.capacity).all()


def test_overfull_zones_are_repaired_before_one_is_added(real):
    blocks = pd.read_csv(real / "population" / "denver_block_centroids.csv")
    zones = gg.make_zones(blocks, capacity=5000)
    assert len(zones) <= 147
    assert zones.population.max() <= 5000
    assert_truthful(zones, blocks, blocks.population)


def test_one_person_too_many_does_not_fit_a_large_capacity():
    points = at([[0, 0], [900, 0]], population=[20_000_001, 19_999_999])
    with pytest.raises(gg.InputError, match="holds 20,000,001"):
        gg.make_zones(points, capacity=20_000_000)


def test_stations_and_the_people_beyond_their_range(city):
    zones = gg.make_zones(city, n_zones=10, range="5km")
    assert zones.deviation_pct.abs().max() < 0.1
    label = gg.assign(city, zones)
    middle = (
        city[["lon", "lat"]]
        .mul(city.population, axis=0)
        .groupby(label)
        .sum()
        .div(zones.population, axis=0)
    )
    assert metres_between(middle.lon, middle.lat, zones.station_lon, zones.station_lat).max() < 5
    far = (
        metres_between(city.lon, city.lat, zones.station_lon[label], zones.station_lat[label])
        > 5000
    )
    assert zones.beyond_range.tolist() == (city.population * far).groupby(label).sum().tolist()
    assert gg.stations(zones).within(zones).all()


def test_a_new_point_in_zones_read_back_from_disk(results):
    for suffix in (".geojson", ".shp"):
        zones = exported(results["zones"], suffix)
        inside = gg.stations(zones).geometry[3]
        assert gg.assign(
            pd.DataFrame({"lon": [inside.x, 0], "lat": [inside.y, 0]}), zones
        ).tolist() == [3, -1]


@pytest.mark.parametrize(
    ("bad", "shown"), [(-2, "'-2'"), (None, "no value"), ("many", "'many'"), (np.inf, "'inf'")]
)
def test_bad_weights_are_named_with_their_row(bad, shown):
    points = at(scattered(4), population=np.array([0, 5, bad, bad], object))
    with pytest.raises(gg.InputError, match=f"'population' has {shown} in row 2"):
        gg.make_zones(points, n_zones=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give `n_zones=`, `capacity=` or `sites=`"),
        ({"n_zones": 2, "capacity": 5}, "not both"),
        ({"n_zones": 0}, "from 1 to 10,000"),
        ({"n_zones": 2.5}, "whole number"),
        ({"capacity": 1e-6}, "limit is 10,000"),
        ({"n_zones": 2, "weight": "nobody"}, "no such column"),
        ({"n_zones": 2, "method": "grid", "divisions": 10**6}, "from 1 to 1,000"),
    ],
)
def test_impossible_requests(options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.make_zones(at(scattered(9)), **options)


def test_two_population_columns_are_ambiguous():
    with pytest.raises(gg.InputError, match="pop2010, POP20"):
        gg.make_zones(at(scattered(9), pop2010=1, POP20=2), n_zones=2)


@pytest.mark.parametrize(
    ("file", "k", "method", "balance", "distance"),
    [
        ("denver_block_centroids.csv", 10, "compact", 0.1, 2600),
        ("denver_block_centroids.csv", 50, "compact", 1, 1030),
        ("denver_block_centroids.csv", 10, "grid", 1, 4000),
        ("california_block_groups.csv", 52, "compact", 0.25, 27_800),
        ("us_block_groups.parquet", 435, "compact", 1, 100_000),
    ],
)
def test_census_points(real, file, k, method, balance, distance):
    points = gg.read_points(real / "population" / file)
    zones = gg.make_zones(points, n_zones=k, method=method)
    assert_truthful(zones, points, points.population)
    assert np.abs(zones.population / zones.population.mean() - 1).max() * 100 <= balance
    own = zones.iloc[gg.assign(points, zones)]
    rms = np.sqrt(
        np.average(
            metres_between(points.lon, points.lat, own.station_lon, own.station_lat) ** 2,
            weights=points.population,
        )
    )
    assert rms <= distance
    assert zones.attrs["geogrid"]["rms_distance_m"] == pytest.approx(rms, rel=1e-3)


def test_a_million_californians(real):
    points = simulate.resample(
        pd.read_csv(real / "population" / "california_block_groups.csv"), 1_000_000, 300
    )
    zones = gg.make_zones(points, n_zones=100)
    assert zones.population.tolist() == [10_000] * 100
    assert zones.attrs["geogrid"]["rms_distance_m"] <= 19_700
    assert_truthful(zones, points)
