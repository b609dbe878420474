import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from geopandas.testing import assert_geodataframe_equal

import geogrid as gg
from tests.checks import DATA, as_geodataframe, assert_truthful, at, ground_km2


def blob(n, sigma, seed=0):
    return np.random.default_rng(seed).normal(0, sigma, (n, 2))


def inside(points, regions):
    return len(as_geodataframe(points).sjoin(regions[["geometry"]])) / len(points)


@pytest.mark.parametrize("sigma", [200, 2_000, 40_000])
def test_half_of_a_gaussian_has_the_area_of_its_median_circle(sigma):
    points = at(blob(5000, sigma))
    regions = gg.find_regions(points, share="50%")
    assert_truthful(regions, points)
    assert regions.share.sum() == pytest.approx(0.5, abs=0.005)
    assert regions.area_km2.sum() == pytest.approx(2 * np.log(2) * np.pi * sigma**2 / 1e6, rel=0.08)
    assert inside(at(blob(5000, sigma, seed=1)), regions) > 0.47


@pytest.mark.parametrize("area", ["1km2", "1 km²", "1 KM^2", "100ha", "1000000m2", 1e6])
def test_an_area_is_met_and_not_exceeded(area):
    regions = gg.find_regions(at(blob(2000, 600)), area=area)
    assert 0.99 < regions.area_km2.sum() <= 1 + 1e-9
    assert np.sum(ground_km2(regions.geometry)) == pytest.approx(1, rel=0.01)


def test_addresses_and_a_broad_cluster_are_both_predicted():
    addresses = np.random.default_rng(9).uniform(2000, 9000, (30, 2))
    before, after = (
        at(np.vstack([addresses.repeat(10, 0), blob(700, 300, seed)])) for seed in (0, 1)
    )
    best = 0.3 + 0.7 * (1 - np.exp(-1e6 / (2 * np.pi * 300**2)))
    assert inside(after, gg.find_regions(before, area="1km2")) > best - 0.04


def test_far_apart_groups_compete_for_one_area():
    dense, sparse = at(blob(2000, 300)), at(blob(2000, 600)).assign(lon=lambda p: p.lon - 100)
    regions = gg.find_regions(pd.concat([dense, sparse], ignore_index=True), area="3km2")
    assert regions.area_km2.sum() == pytest.approx(3, rel=0.01)
    # The radii at which the two densities are equal, and the areas add up to 3 km².
    assert inside(dense, regions) == pytest.approx(0.89, abs=0.04)
    assert inside(sparse, regions) == pytest.approx(0.54, abs=0.05)


@pytest.mark.parametrize("limit", [{"area": "2km2"}, {"share": 0.3}])
def test_dask_gives_the_same(limit):
    points = at(blob(3000, 700))
    chunked = gg.find_regions(dd.from_pandas(points, npartitions=3), **limit)
    assert_geodataframe_equal(chunked, gg.find_regions(points, **limit))


@pytest.mark.parametrize("n", [1, 20])
@pytest.mark.parametrize("limit", [{"area": "2km2"}, {"share": "100%"}])
def test_one_location_is_one_hot_spot(n, limit):
    assert gg.find_regions(at(np.zeros((n, 2))), **limit).n_points.tolist() == [n]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"area": "4km2", "share": "50%"}, "not both"),
        ({"area": "4km"}, "4km2"),
        ({"area": 4}, "less than one cell"),
        ({"share": 50}, "50% or 0.5"),
        ({"share": "0%"}, "share"),
        ({"share": 0.5, "method": "grid-growing"}, "is only for the method ndgc"),
    ],
)
def test_unclear_limits_are_refused(options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.find_regions(at(blob(50, 100)), **options)


def test_the_command(run):
    run("regions", DATA / "city.csv", "--share", "25%", "-o", "hot.csv")
    assert pd.read_csv("hot.csv").share.sum() == pytest.approx(0.25, abs=0.005)


@pytest.mark.parametrize(("km2", "least"), [(4, 0.165), (16, 0.295), (64, 0.56)])
def test_portlands_later_thefts(real, km2, least):
    thefts = pd.read_csv(real / "events/portland_car_thefts.csv")
    regions = gg.find_regions(thefts[thefts.date < "2016"], area=km2 * 1e6)
    assert inside(thefts[thefts.date >= "2016"], regions) > least


def test_a_small_area_is_not_exceeded_where_the_density_is_flat():
    xy = [[-4520, 13004], [-4492, 12988], [-148, 6], [6000, 89], [-4520, 13004], [-4507, 13091]]
    points = at(xy, (0.5, 0), population=[17, 17, 29, 37, 35, 0])
    assert gg.find_regions(points, area=625).area_km2.sum() <= 0.000626
