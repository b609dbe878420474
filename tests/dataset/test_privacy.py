"""min_people keeps nothing that a few people made nearly all of."""

import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from geogrid.results.attached import attached
from tests.checks import as_geodataframe, at

HOME, SQUARE, CAFE = (0, 0), (3000, 0), (3400, 0)


def stays_at(*plans):
    """Simulated stays from (spot, people, hours each), in ten visits on days of their own."""
    rows = [(xy, who, hours / 10) for xy, people, hours in plans for who in people] * 10
    xy, who, hours = zip(*rows)
    day = pd.Series(who).groupby(list(who)).cumcount()
    began = pd.Timestamp("2024-06-03 08:00", tz="UTC") + pd.to_timedelta(day * 7, "D")
    where = np.array(xy) + np.random.default_rng(0).normal(0, 10, (len(xy), 2))
    ended = began + pd.to_timedelta(hours, "h")
    return at(where, user_id=who, started_at=began, finished_at=ended)


STAYS = stays_at((HOME, [0, 1], 100), (HOME, range(2, 20), 0.5), (SQUARE, range(2, 12), 10))
JOBS = {
    "regions": (gg.find_regions, {}),
    "levels": (gg.find_regions, {"levels": True}),
    "hot spots": (gg.find_regions, {"share": "99%", "cell_size": 200}),
    "classic": (gg.find_regions, {"method": "grid-growing", "divisions": (20, 2)}),
    "cells": (gg.grid_cells, {"cell_size": "1km"}),
    "h3": (gg.grid_cells, {"h3": 8}),
}


def largest_share(result, stays, n):
    """For each polygon, the share of its hours that its n main people have."""
    hours = (stays.finished_at - stays.started_at) / pd.Timedelta("1h")
    inside = gpd.sjoin(result[["geometry"]], as_geodataframe(stays.assign(hours=hours)))
    each = inside.groupby([inside.index, "user_id"]).hours.sum()
    return each.groupby(level=0).apply(lambda own: own.nlargest(n).sum() / own.sum())


@pytest.mark.parametrize("on_dask", [False, True])
@pytest.mark.parametrize("name", JOBS)
def test_passers_by_do_not_hide_a_home(name, on_dask):
    job, options = JOBS[name]
    source = dd.from_pandas(STAYS, npartitions=3) if on_dask else STAYS
    every, shown = (job(source, min_people=least, **options) for least in (None, 5))
    home = shapely.Point(*at([HOME]).iloc[0])
    assert every[every.contains(home)].n_people.min() >= 5
    assert len(shown) and not shown.contains(home).any()
    assert shown.weight.tolist() == every.weight[largest_share(every, STAYS, 4) <= 0.95].tolist()


@pytest.mark.parametrize(("others", "kept"), [(5, 1), (4.9, 0)])
def test_the_limit_is_95_percent(others, kept):
    rows = at(np.zeros((3, 2)), user_id=[0, 1, 2], population=[50, 45, others])
    assert len(gg.grid_cells(rows, cell_size=100, min_people=3)) == kept


def test_a_home_cannot_be_found_by_subtracting_regions_from_their_parent():
    far = [((x, 20_000), range(20, 30), 10) for x in (0, 500)]
    plans = (SQUARE, range(2, 12), 10), (CAFE, range(2, 12), 10), ((3200, 400), [0], 100)
    stays = stays_at(*plans, *far)
    every, shown = (gg.find_regions(stays, levels=True, min_people=k) for k in (None, 5))
    assert (300, 11) in zip(every.weight.round(), every.n_people)
    assert shown.weight.round().tolist() == [200, 100, 100, 100, 100]
    assert shown.level.tolist() == [0, 0, 0, 1, 1]
    assert shown.parent_id.tolist() == [-1, -1, -1, 0, 0]
    assert shown.attrs["geogrid"]["suppressed_weight"] == pytest.approx(100)


@pytest.mark.parametrize("home", [(2900, 0), (3200, 0)], ids=["in a child", "between children"])
def test_a_home_cannot_be_found_by_subtracting_presence(home):
    stays = stays_at(((3400, 0), range(2, 12), 10), (home, [0], 20))
    corners = at([(2000, -900), (4000, 900), (2800, -99), (3000, 99), (3300, -99), (3500, 99)])
    shapes = shapely.box(*corners[["lon", "lat"]].to_numpy().reshape(3, 4).T)
    columns = {"region_id": [0, 1, 2], "share": 0.5, "level": [0, 1, 1], "parent_id": [-1, 0, 0]}
    areas = gpd.GeoDataFrame(columns, geometry=shapes, crs=4326)
    assert gg.presence(stays, areas).query("region_id == 0").hours.sum() == 120
    shown = gg.presence(stays, areas, min_people=5)
    assert shown.groupby("region_id").hours.sum().to_dict() == {2: 100}
    assert attached(gg.flows(stays, areas, min_people=5), "areas").area_id.tolist() == [2]
    alone = gg.presence(stays[stays.user_id > 0], areas, min_people=5)
    assert alone.groupby("region_id").hours.sum().to_dict() == {0: 100, 2: 100}


@pytest.mark.parametrize("name", ["regions", "cells"])
def test_a_merged_or_saved_result_keeps_points_off_its_map(name, tmp_path):
    job, options = JOBS[name]
    every, shown = (job(STAYS, min_people=least, **options) for least in (None, 5))
    gg.write(shown, path := tmp_path / "shown.geojson")
    merged = shown.merge(shown.iloc[:, :1].assign(note="a"))
    pages = (gg.explore(one, points=STAYS).get_root().render() for one in (every, merged, path))
    assert ['"type":"dots"' in page for page in pages] == [True, False, False]


def test_an_id_is_one_person_in_any_spelling():
    rows = at(np.zeros((3, 2)), user_id=pd.Series([7, "7", 8], dtype=object))
    assert gg.grid_cells(rows, cell_size=100).n_people.tolist() == [2]


def test_presence_flows_and_their_map_leave_out_what_one_person_dominates():
    began = pd.Timestamp("2024-06-03 08:00", tz="UTC") + pd.to_timedelta(np.arange(30) * 7, "D")
    began, who = began.append(began[:1]), [0] * 30 + [1]
    minute = pd.Timedelta("1min")
    ends = [
        at([xy] * 31, user_id=who, started_at=began + a * minute, finished_at=began + b * minute)
        for xy, a, b in ((HOME, 0, 20), (SQUARE, 30, 50))
    ]
    stays = pd.concat(ends, ignore_index=True)
    areas = gg.grid_cells(stays, cell_size="1km")
    assert gg.flows(stays, areas)[["trips", "n_people"]].to_numpy().tolist() == [[31, 2]]
    assert gg.presence(stays, areas, min_people=2).empty
    flows = gg.flows(stays, areas, min_people=2)
    assert flows.empty and str(areas.cell_id[0]) not in gg.explore(flows).get_root().render()
    assert len(gg.flows(stays[stays.started_at < began[10]], areas, min_people=2)) == 1


def test_no_real_home_is_published(real):
    trace = gg.read_points(real / "geolife_modes.parquet")
    places = gg.find_places(gg.find_stays(trace))
    # A home that rests on a few ends of recordings can be drawn out along a busy street.
    homes = shapely.centroid(places.query("role == 'home' and hours > 12").geometry.to_numpy())
    assert len(homes) > 6
    for shown in gg.find_regions(trace, min_people=5), gg.grid_cells(trace, h3=10, min_people=5):
        assert len(shown) and not shapely.intersects(shown.union_all(), homes).any()
