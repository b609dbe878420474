import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from geopandas.testing import assert_geodataframe_equal

import geogrid as gg
from geogrid import cluster
from tests.checks import DATA, assert_truthful, at

CENTRES = np.array([[0, 0], [6, 0], [0, 6], [6, 6], [3, 12]]) * 1000.0


def towns(seed, n=200):
    random = np.random.default_rng(seed)
    xy = CENTRES.repeat(n, 0) + random.normal(0, 400, (5 * n, 2))
    return xy, np.floor(random.pareto(1, 5 * n) + 1)


def test_five_towns_with_pareto_weights():
    n_exact = 0
    for seed in range(20):
        xy, weight = towns(seed)
        label = cluster.ndgc(xy, weights=weight)
        main = [np.bincount(own + 1).argmax() - 1 for own in label.reshape(5, -1)]
        assert len(set(main)) == 5 and min(main) >= 0
        # In the others, a heavy point is a region too, or chance cuts a town in two.
        n_exact += label.max() == 4
    assert n_exact >= 15


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("options", [{}, {"cell_size": 200}, {"levels": True}])
def test_three_heavy_points_are_in_a_region_each(seed, options):
    xy = np.random.default_rng(seed).uniform(0, 10_000, (300, 2))
    points = at(xy, population=np.append([600, 250, 130], np.ones(297)))
    regions = gg.find_regions(points, **options)
    label = gg.assign(points, regions)[:3]
    assert label.is_unique and label.min() >= 0
    # The points lie about 600 m apart.
    assert regions.area_km2[label].between(0.02, 5).all()


@pytest.mark.parametrize("options", [{}, {"cell_size": 200}, {"levels": True}, {"area": "1km2"}])
def test_repeated_rows_and_counts_give_the_same_regions(options):
    xy, weight = towns(0)
    counts = np.minimum(weight, 500).astype(int)
    # The towns lie in several tiles, whose numbers of rows could move the projection.
    counted = gg.find_regions(at(5 * xy, population=counts), **options)
    repeated = gg.find_regions(at(5 * xy.repeat(counts, 0)), **options)
    assert len(counted) >= 5
    assert_geodataframe_equal(counted.drop(columns="n_points"), repeated.drop(columns="n_points"))


def test_rows_and_counts_agree_in_a_large_input():
    xy, weight = towns(1, 25_000)
    counts = np.minimum(weight, 20).astype(int)
    label = cluster.ndgc(xy, weights=counts)
    assert (cluster.ndgc(xy.repeat(counts, 0)) == label.repeat(counts)).all()
    assert label.max() == 4


@pytest.mark.parametrize("place", [(0, 0), (1500, 0), (3000, -4000)])
def test_a_heavy_point_is_in_a_region_and_changes_none_far_from_it(place):
    xy = np.vstack([place, towns(2)[0]])
    light, heavy = (at(xy, population=np.append(w, np.ones(1000))) for w in (1, 1e7))
    before, after = gg.find_regions(light), gg.find_regions(heavy)
    assert_truthful(after, heavy, heavy.population)
    assert gg.assign(heavy, after)[0] == 0 and after.area_km2[0] > 0.005
    far = before.loc[gg.assign(at(CENTRES[1:]), before)]
    assert set(zip(far.n_points, far.area_km2)) < set(zip(after.n_points, after.area_km2))


def test_dask_gives_the_same():
    xy, weight = towns(3)
    points = at(xy, population=weight / 7)
    for options in ({}, {"cell_size": 200}):
        chunked = gg.find_regions(dd.from_pandas(points, npartitions=3), **options)
        assert_geodataframe_equal(chunked, gg.find_regions(points, **options))


def test_the_weights_of_a_regular_grid_show_its_towns():
    xy = np.indices((120, 160)).reshape(2, -1).T * 100.0 - 2000
    people = 2 + sum(300 * np.exp(-((xy - c) ** 2).sum(axis=1) / (2 * 400**2)) for c in CENTRES)
    regions = gg.find_regions(at(xy, population=np.random.default_rng(0).poisson(people)))
    assert sorted(gg.assign(at(CENTRES), regions)) == [0, 1, 2, 3, 4]
    assert len(regions) == 5 and regions.area_km2.max() < 10


def test_a_census_grid_has_a_background():
    xy = np.indices((60, 60)).reshape(2, -1).T * 1000.0
    centres = np.array([[15, 15], [15, 45], [45, 15], [45, 45]]) * 1000.0
    people = 50 + sum(1500 * np.exp(-((xy - c) ** 2).sum(axis=1) / 2e6) for c in centres)
    regions = gg.find_regions(at(xy, population=np.random.default_rng(0).poisson(people)))
    assert len(regions) == 4 and regions.area_km2.max() < 60


@pytest.mark.parametrize("n", [49, 50, 200, 852])
def test_the_cities_in_a_list_of_towns_are_apart(n):
    listed = pd.read_csv(DATA / "finland_towns.csv").nlargest(n, "population").set_index("name")
    cities = listed.loc[["Helsinki", "Tampere", "Oulu", "Turku", "Jyväskylä", "Kuopio", "Lahti"]]
    label = gg.assign(cities, regions := gg.find_regions(listed))
    assert n < 50 or regions.area_km2[label].max() < 3000
    assert label.is_unique and label.min() >= 0


def test_one_dominant_address_is_a_region():
    xy = np.random.default_rng(0).uniform(0, 10_000, (3000, 2))
    regions = gg.find_regions(at(np.vstack([xy, xy[:1].repeat(4000, 0)])))
    assert regions.n_points[0] > 4000 and regions.area_km2[0] < 0.3


def test_a_stray_row_does_not_move_the_grid():
    xy = 3 * towns(4)[0]
    alone, both = (gg.find_regions(at(own)) for own in (xy, np.vstack([xy, [60_000, 0]])))
    assert len({*alone.geometry.to_wkb()} & {*both.geometry.to_wkb()}) >= 4  # But for its nearest.


def test_no_californian_centroid_is_a_speck(real):
    regions = gg.find_regions(pd.read_csv(real / "population/california_block_groups.csv"))
    assert regions.density_km2.max() < 40_000 and regions.share.sum() > 0.9
