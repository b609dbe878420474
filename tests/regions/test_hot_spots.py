import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

import geogrid as gg
from tests.checks import DATA, as_geodataframe, assert_same, assert_truthful, at, ground_km2, notes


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


@pytest.mark.parametrize("n", [5, 20, 500])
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


@pytest.mark.parametrize(
    ("km2", "min_points", "least"), [(4, None, 0.13), (16, None, 0.26), (4, 1, 0.22), (16, 1, 0.31)]
)
def test_portlands_later_thefts(real, km2, min_points, least):
    thefts = pd.read_csv(real / "events/portland_car_thefts.csv")
    regions = gg.find_regions(thefts[thefts.date < "2016"], area=km2 * 1e6, min_points=min_points)
    assert regions.n_points.min() == (min_points or 5)
    assert inside(thefts[thefts.date >= "2016"], regions) > least


def test_later_robberies_in_memphis(real):
    robberies = pd.read_csv(real / "events/memphis_robberies.csv")
    regions = gg.find_regions(robberies[robberies.time < "2019-07"], area="10km2")
    assert len(regions) < 80
    assert inside(robberies[robberies.time >= "2019-07"], regions) > 0.147


def test_a_small_area_is_not_exceeded_where_the_density_is_flat():
    xy = [[-4520, 13004], [-4492, 12988], [-148, 6], [6000, 89], [-4520, 13004], [-4507, 13091]]
    points = at(xy, (0.5, 0), population=[17, 17, 29, 37, 35, 0])
    assert gg.find_regions(points, area=625).area_km2.sum() <= 0.000626


def events(origin=(29.76, 62.6)):
    """Simulated events that recur at the addresses of a town."""
    addresses = blob(1500, 1500)
    return at(addresses[np.random.default_rng(1).integers(0, 1500, 1500)], origin)


@pytest.mark.parametrize("origin", [(29.76, 62.6), (180, -17), (0, 89.99)])
@pytest.mark.parametrize(("given", "least"), [({}, 5), ({"min_points": 12}, 12)])
def test_the_area_is_filled_with_patches_that_hold_enough(origin, given, least):
    points = events(origin)
    regions = gg.find_regions(points, area="1km2", **given)
    assert_truthful(regions, points)
    assert regions.n_points.min() >= least
    assert regions.area_km2.sum() == pytest.approx(1)


def test_a_share_is_filled_with_patches_that_hold_enough():
    regions = gg.find_regions(events(), share="30%")
    assert regions.n_points.min() >= 5
    assert 450 <= regions.n_points.sum() < 470


def test_patches_are_compact_and_single_addresses_are_on_request():
    patches, addresses = (gg.find_regions(events(), area="0.5km2", min_points=n) for n in (None, 1))
    shapes = patches.to_crs(3067).geometry.to_numpy()
    assert np.median(shapely.area(shapes) / shapely.area(shapely.convex_hull(shapes))) > 0.75
    assert len(patches) < 100 < 500 < len(addresses)
    assert addresses.area_km2.median() == 0.000625


@pytest.mark.parametrize("column", ["n", "population"])
@pytest.mark.parametrize("least", [None, 1, 9])
def test_repeated_rows_and_counts_give_the_same(column, least):
    counts = events().value_counts().rename(column).reset_index()
    of_rows = gg.find_regions(events(), area="1km2", min_points=least)
    of_counts = gg.find_regions(counts, area="1km2", weight=column, min_weight=least or 0)
    assert of_counts.weight.tolist() == of_rows.weight.tolist()
    assert shapely.hausdorff_distance(of_counts.geometry, of_rows.geometry).max() < 1e-7


def test_recurring_addresses_in_any_order_and_on_dask():
    points = events()
    regions = gg.find_regions(points, area="1km2")
    shuffled = dd.from_pandas(points.sample(frac=1, random_state=0, ignore_index=True), 3)
    assert_same(gg.find_regions(shuffled, area="1km2"), regions)


def test_fractional_weights_count_rows_whatever_their_unit():
    weights = np.random.default_rng(0).uniform(1, 2, 1500)
    small, large = (
        gg.find_regions(events().assign(harm=weights * unit), area="1km2", weight="harm")
        for unit in (1 / 1024, 64)
    )
    assert small.n_points.min() >= 5
    assert small.n_points.tolist() == large.n_points.tolist()


def test_census_blocks_give_districts_and_not_their_centroids():
    blocks = at(blob(1000, 1500), population=np.random.default_rng(0).integers(20, 200, 1000))
    assert gg.find_regions(blocks, area="3km2").area_km2.max() > 2


def test_too_few_events_are_explained():
    points = at(np.zeros((3, 2)))
    regions = gg.find_regions(points, area="1km2")
    assert regions.empty
    assert "at least 5 points, but the input has only 3" in notes(regions)
    assert gg.find_regions(points, area="1km2", min_points=1).n_points.tolist() == [3]
