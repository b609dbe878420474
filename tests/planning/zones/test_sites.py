import numpy as np
import pandas as pd
import pytest

import geogrid as gg
from tests.checks import DATA, assert_truthful, at, exported, metres_between, notes
from tests.planning.zones.test_points import scattered, with_stack


@pytest.mark.parametrize(
    "xy", [scattered(1600), np.indices((40, 40)).reshape(2, -1).T * 150.0 - 2925]
)
def test_sites_stay_put_and_keep_their_columns(xy):
    sites = at(scattered(8, 1).round(-2), name=list("hgfedcba"), population=7)
    zones = gg.make_zones(at(xy), sites=sites)
    assert zones.population.tolist() == [200] * 8
    assert zones.name.tolist() == list("hgfedcba")
    assert zones.site_population.tolist() == [7] * 8
    assert (
        zones[["station_lon", "station_lat"]].to_numpy() == sites[["lon", "lat"]].to_numpy()
    ).all()
    assert_truthful(zones, at(xy))


def test_capacities_and_their_shortfall():
    sites = at(scattered(3, 1), Capacity=[6, 4, 4])
    assert gg.make_zones(at(scattered(14)), sites=sites).population.tolist() == [6, 4, 4]
    with pytest.raises(gg.InputError, match="14 of 15 people, a shortfall of 1"):
        gg.make_zones(at(scattered(15)), sites=sites)


def test_with_room_to_spare_everyone_goes_to_the_nearest_site():
    points, sites = at(scattered(3000)), at(scattered(12, 1), capacity=3000)
    distance = np.array(
        [metres_between(points.lon, points.lat, site.lon, site.lat) for site in sites.itertuples()]
    )
    assert (
        gg.assign(points, gg.make_zones(points, sites=sites)).tolist()
        == distance.argmin(axis=0).tolist()
    )


def test_shared_positions_and_idle_or_distant_sites_are_named():
    sites = at(
        [[0, 0], [0, 0], [40, 0], [90, 0], [60_000, 0]],
        name=[*"abcd", "far"],
        capacity=[10, 15, 25, 200, 200],
    )
    zones = gg.make_zones(at(scattered(200) / 3 - [2000, 0]), sites=sites)
    assert zones.name.tolist() == ["a; b", "c", "d", "far"]
    assert zones.capacity.tolist() == [25, 25, 200, 200]
    assert zones.population.tolist() == [25, 25, 150, 0]
    assert "Sites with no load (1): far (zone 3)" in notes(zones)
    assert "Sites outside their own zone (2): a; b (zone 0), c (zone 1)" in notes(zones)
    assert len(exported(zones, ".gpkg")) == 4


@pytest.mark.parametrize(("options", "n"), [({"capacity": 150_000}, 9), ({"n_zones": 10}, 10)])
def test_new_stations_make_up_the_rest(city, options, n):
    zones = gg.make_zones(city, sites=DATA / "city_sites.csv", **options)
    assert zones.existing.tolist() == [True] * 6 + [False] * (n - 6)
    assert not (zones.population > zones.capacity).any()
    assert gg.stations(zones).within(zones)[6:].all()
    assert_truthful(zones, city, city.population)


def test_new_stations_beside_sites_with_no_capacity():
    sites = at(scattered(2, 1), mast=[11, 12])
    zones = gg.make_zones(at(scattered(1000)), sites=sites, capacity=200)
    assert zones.population.tolist() == [200] * 5
    assert exported(zones).mast.tolist()[:2] == [11, 12]
    with pytest.raises(gg.InputError, match="`n_zones=` must be at least 2"):
        gg.make_zones(at(scattered(1000)), sites=sites, n_zones=1)


def test_a_heavy_location_takes_the_nearest_site():
    zones = gg.make_zones(with_stack(), sites=at([[2000, 0], [50, 50], [-2000, 0]]))
    assert zones.population.tolist() == [20, 60, 20]


def test_the_cells_of_munich(real):
    sites = pd.read_csv(real / "sites" / "munich_cells.csv")
    random = np.random.default_rng(0)
    points = at(
        random.normal(0, 4500, (30_000, 2)),
        (11.57, 48.14),
        population=random.integers(1, 6, 30_000),
    )
    zones = gg.make_zones(points, sites=sites.assign(capacity=80))
    assert len(zones) == 2096
    assert zones.capacity.sum() == 80 * 2231
    assert (zones.population <= zones.capacity).all()
    assert_truthful(zones, points, points.population)


def test_sites_from_a_package_under_another_name_or_far_away(results, city, tmp_path):
    gg.write(
        results["zones"].rename(columns={"capacity": "max_capacity"}),
        path := tmp_path / "plan.gpkg",
    )
    zones = gg.make_zones(city, sites=path, boundary=path)
    assert zones.capacity.tolist() == [150_000] * 10
    swapped = pd.read_csv(DATA / "city_sites.csv").rename(columns={"lon": "lat", "lat": "lon"})
    with pytest.raises(gg.InputError, match="km from anyone"):
        gg.make_zones(city, sites=swapped)


def test_a_capacity_that_equal_loads_meet_is_met(city):
    sites = pd.read_csv(DATA / "city_sites.csv").drop(columns="capacity")
    most = gg.make_zones(city[:1500], sites=sites).population.max()
    assert len(gg.make_zones(city[:1500], sites=sites, capacity=most)) == 6
    assert gg.make_zones(city[:1500], sites=sites.assign(capacity=most)).population.max() <= most


def test_a_capacity_as_an_option_or_as_a_column_gives_one_plan():
    points, sites = at(scattered(2000)), at(scattered(8, 1))
    by_option = gg.make_zones(points, sites=sites, capacity=400)
    by_column = gg.make_zones(points, sites=sites.assign(capacity=400))
    assert by_option.population.tolist() == by_column.population.tolist()
    assert by_option.population.min() < 200 < by_option.population.max() <= 400
