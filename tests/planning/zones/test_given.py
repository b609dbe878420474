"""Zones within given areas, the scores of given areas, totals and labels."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import geogrid as gg
from tests.checks import (
    DATA,
    as_geodataframe,
    assert_truthful,
    by_overlay,
    ground_km2,
    metres_between,
    notes,
)
from tests.planning.zones.units import assert_whole_units, box, named, squares

COUNTIES = named(North=box(0, 15, 20, 20), South=box(0, 0, 20, 15))


def points_of(units):
    return units.set_geometry(units.centroid)


@pytest.mark.parametrize("method", ["compact", "connected", "grid"])
@pytest.mark.parametrize("shape", [points_of, lambda units: units])
def test_no_zone_crosses_a_border(method, shape):
    people = shape(squares(20, 20))
    zones = gg.make_zones(people, n_zones=8, within=COUNTIES, method=method)
    assert zones.parent.value_counts().to_dict() == {"South": 6, "North": 2}
    parents = COUNTIES.set_index("name").geometry[zones.parent].array
    assert zones.geometry.array.difference(parents).area.max() < 1e-5 * zones.area.min()
    assert zones.area.sum() == pytest.approx(COUNTIES.area.sum(), rel=1e-5)
    mean = zones.population.groupby(zones.parent).transform("mean")
    assert (zones.population / mean - 1).abs().max() < 0.02
    if shape is points_of:
        assert_truthful(zones, people, people.population)
    elif method == "connected":
        assert_whole_units(zones, people, 0.05)


def test_each_area_with_people_has_a_zone():
    people, areas = (
        squares(20, 20),
        named(a=box(0, 0, 1, 1), b=box(1, 0, 20, 20), c=box(30, 0, 31, 1)),
    )
    zones = gg.make_zones(people, n_zones=4, within=areas)
    assert sorted(zones.parent) == [*"abbb"]
    assert "Areas with nobody have no zone: c" in notes(zones)
    assert "outside the areas" in notes(zones)
    with pytest.raises(gg.InputError, match="at least 2"):
        gg.make_zones(people, n_zones=1, within=areas)
    by_capacity = gg.make_zones(people, capacity=9000, within=COUNTIES)
    held = by_overlay(COUNTIES, people, "population")
    assert by_capacity.parent.value_counts()[COUNTIES.name].tolist() == [*np.ceil(held / 9000)]


@pytest.mark.parametrize("shape", [points_of, lambda units: units])
def test_evaluate_agrees_with_geopandas(shape):
    units = squares(20, 20).assign(households=lambda rows: rows.population // 3)
    scores = gg.evaluate(shape(units), COUNTIES.to_crs(4326), sum="households")
    groups = gpd.sjoin(points_of(units), COUNTIES).groupby("name")
    assert scores.name.tolist() == ["North", "South"]
    for column in ("population", "households"):
        assert scores[column].to_numpy() == pytest.approx(groups[column].sum(), rel=1e-3)
    assert scores.compactness.to_numpy() == pytest.approx(
        4 * np.pi * COUNTIES.area / COUNTIES.length**2, rel=1e-3
    )


def test_evaluate_and_zones_agree_with_a_join_and_geodesics(results):
    zones, people = results["zones"], pd.read_csv(DATA / "city.csv")
    scores = gg.evaluate(people, zones, range="5km")
    rows = as_geodataframe(people).sjoin(zones[["station_lon", "station_lat", "geometry"]])
    metres = metres_between(rows.lon, rows.lat, rows.station_lon, rows.station_lat)
    zone, weight = rows.index_right, rows.population
    expected = {
        "population": np.bincount(zone, weight),
        "mean_distance_m": np.bincount(zone, weight * metres) / np.bincount(zone, weight),
        "max_distance_m": pd.Series(metres).groupby(zone.to_numpy()).max().to_numpy(),
        "beyond_range": np.bincount(zone, weight * (metres > 5000)),
        "area_km2": ground_km2(zones.geometry),
    }
    for column, values in expected.items():
        assert scores[column].to_numpy() == pytest.approx(values, rel=1e-3), column
    shared = [name for name in zones if name in scores and name != "geometry"]
    pd.testing.assert_frame_equal(scores[shared], zones[shared], rtol=1e-4)


def test_areas_that_overlap_are_refused_and_rows_with_one_id_are_joined():
    people = squares(6, 6)
    with pytest.raises(gg.InputError, match="a and b overlap"):
        gg.evaluate(people, named(a=box(0, 0, 4, 6), b=box(3, 0, 6, 6)))
    strips = named(a=box(0, 0, 2, 6), b=box(2, 0, 4, 6), c=box(4, 0, 6, 6)).assign(ward=[7, 9, 7])
    scores = gg.evaluate(people, strips, id_column="WARD")
    assert scores[["zone_id", "n_parts"]].to_numpy().tolist() == [[7, 2], [9, 1]]


def test_assign_explore_and_plot_take_anyones_polygons():
    areas, points = COUNTIES.assign(secret="tax due"), points_of(squares(2, 22))
    label = gg.assign(points, areas)
    assert label[:22].fillna("").tolist() == ["South"] * 15 + ["North"] * 5 + [""] * 2
    page = gg.explore(areas, tiles="none").get_root().render()
    assert "North" in page and "tax due" not in page
    assert gg.plot(areas, ax=Figure().subplots()).get_legend().get_title().get_text() == "2 areas"


def test_labels_of_cut_polygons_add_up_to_the_zones(run):
    squares(9, 9).assign(jobs=5).to_file("units.gpkg")
    run("zones", "units.gpkg", "--zones", 7, "--sum", "jobs", "-o", "z.gpkg", "--labels", "l.csv")
    zones, labels = gpd.read_file("z.gpkg", layer="zones"), pd.read_csv("l.csv")
    assert len(labels) > 81 and labels.share.sum() == pytest.approx(81)
    for column in ("population", "jobs"):
        shared = (labels[column] * labels.share).groupby(labels.zone_id).sum()
        assert shared.to_numpy() == pytest.approx(zones[column], rel=1e-3)
    outcome = run("evaluate", "units.gpkg", "--areas", "z.gpkg", "-o", "scores.csv")
    assert "7 zones" in outcome.stderr
    assert pd.read_csv("scores.csv").population.to_numpy() == pytest.approx(zones.population, 1e-4)


def test_labels_name_the_site(run):
    points_of(squares(6, 6)).to_file("people.gpkg")
    points_of(named(Mill=box(0, 0, 2, 6), Hill=box(4, 0, 6, 6))).to_file("sites.gpkg")
    run("zones", "people.gpkg", "--sites", "sites.gpkg", "-o", "z.gpkg", "--labels", "l.csv")
    assert pd.read_csv("l.csv").site_name[[0, 35]].tolist() == ["Mill", "Hill"]


def test_a_column_of_text_cannot_be_totalled():
    with pytest.raises(gg.InputError, match="cannot total 'kind', which holds 'flat'"):
        gg.make_zones(squares(3, 3).assign(kind="flat"), n_zones=2, sum="kind")
