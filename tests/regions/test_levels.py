import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

import geogrid as gg
from tests.checks import DATA, as_geodataframe, at, country


def assert_nested(regions, points):
    children = regions[regions.parent_id >= 0]
    parents = regions.loc[children.parent_id]
    outside = shapely.difference(children.geometry.array, parents.geometry.array)
    assert (shapely.area(outside) < 1e-6 * shapely.area(children.geometry.array)).all()
    assert (children.level.array == parents.level.array + 1).all()
    inside = as_geodataframe(points)[["geometry"]].sjoin(regions)
    assert inside.region_id.value_counts().sort_index().tolist() == regions.n_points.tolist()
    assert not inside.reset_index().duplicated(["index", "level"]).any()
    finest = inside.region_id.groupby(level=0).max().reindex(points.index, fill_value=-1)
    assert (gg.assign(points, regions) == finest).all()


def test_towns_hold_districts_which_hold_venues():
    regions = gg.find_regions(country(), levels=True)
    assert_nested(regions, country())
    assert regions.level.value_counts().sort_index().tolist() == [2, 6, 18]
    np.testing.assert_allclose(regions.n_points, 1800 / 3**regions.level, rtol=0.03)


def test_a_level_is_one_scale_in_every_group():
    lone = at(np.random.default_rng(0).normal(0, 20, (100, 2)), (-70.6, -33.4))
    town = at(np.random.default_rng(0).normal(5e4, 600, (900, 2)))
    points = pd.concat([country(), lone, town], ignore_index=True)
    regions = gg.find_regions(points, levels=True)
    assert_nested(regions, points)
    by_level = regions.groupby("level")
    assert (by_level.cell_size_m.nunique() == 1).all()
    # The town is too diffuse for the finest level.
    assert by_level.size().tolist()[-4:] == [4, 8, 20, 19]
    assert (regions.area_km2 * 1e6 > 8 * regions.cell_size_m**2).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_venue_in_a_diffuse_town_is_its_child(seed):
    random = np.random.default_rng(seed)
    points = at(np.vstack([random.normal(2000, 10, (300, 2)), random.normal(0, 1500, (3000, 2))]))
    regions = gg.find_regions(points, levels=True)
    assert_nested(regions, points)
    venue = regions.loc[gg.assign(points, regions)[0]]
    assert venue.area_km2 < 0.1 and regions.n_points[0] > 2800 and venue.level > 0


def test_a_diffuse_cluster_is_found_beside_a_dense_one():
    random = np.random.default_rng(0)
    points = at(
        np.vstack([random.normal(0, 50, (6000, 2)), random.normal([2e4, 0], 2000, (4000, 2))])
    )
    regions = gg.find_regions(points)
    assert len(regions) == 2 and regions.cell_size_m[1] > 4 * regions.cell_size_m[0]
    label = gg.assign(points, regions)
    dense, diffuse = label[:6000].value_counts(), label[6000:].value_counts()
    assert dense.idxmax() != diffuse.idxmax() >= 0
    assert dense.max() > 0.95 * 6000 and diffuse.max() > 0.85 * 4000


@pytest.mark.parametrize("n", [1, 2, 12])
def test_each_stack_is_a_finest_region(n):
    points = at(np.random.default_rng(0).uniform(0, 20_000, (n, 2)).repeat(100, 0))
    regions = gg.find_regions(points, levels=True)
    assert gg.assign(points, regions).value_counts().tolist() == [100] * n


def test_one_point_is_no_error():
    assert len(gg.find_regions(at(np.zeros((1, 2))), levels=True)) <= 1


def test_dask_gives_the_same():
    chunked = gg.find_regions(dd.from_pandas(country(), npartitions=3), levels=True)
    assert_geodataframe_equal(chunked, gg.find_regions(country(), levels=True))


def test_far_apart_groups_keep_their_own_parents():
    points = pd.concat([country(), country().assign(lon=lambda p: p.lon - 90)], ignore_index=True)
    assert_nested(gg.find_regions(points, levels=True, min_points=300), points)


@pytest.mark.parametrize(
    "other", [{"cell_size": 100}, {"area": "1km2"}, {"method": "grid-growing"}]
)
def test_what_has_one_level_is_refused(other):
    with pytest.raises(gg.InputError, match="levels"):
        gg.find_regions(country(), levels=True, **other)


def test_the_command_writes_a_tree_that_reads_back(run, trace):
    run("regions", DATA / "joensuu_trace", "--levels", "-o", "tree.shp", "--map", "tree.png")
    saved = gpd.read_file("tree.shp")
    assert saved.level.max() >= 1
    assert (gg.assign(trace, saved) == gg.assign(trace, gg.find_regions(trace, levels=True))).all()


def test_mopsi_from_the_town_to_the_campus(real):
    points = gg.read_points(real / "mopsi/MopsiLocationsUntil2012-Finland.txt")
    regions = gg.find_regions(points, levels=True)
    assert_nested(regions, points)
    areas = regions.area_km2[regions.contains(shapely.Point(29.7445, 62.5981))]
    assert len(areas) >= 3 and areas.between(20, 1000).any() and areas.min() < 1


def test_levels_of_a_few_stacked_points():
    regions = gg.find_regions(at([[0, 0], [1000, 0]] * 3), levels=True)
    assert regions.empty and "No regions found" in regions.attrs["geogrid"]["notes"][-1]
