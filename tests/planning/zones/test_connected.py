import itertools

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from tests.checks import assert_same, assert_truthful, exported, notes
from tests.planning.zones.units import (
    CRS,
    assert_whole_units,
    box,
    named,
    squares,
    stack,
    stray_parts,
)


def connected(units, k=None, **options):
    return gg.make_zones(units, n_zones=k, method="connected", **options)


@pytest.mark.parametrize(("k", "tolerance"), [(1, None), (5, None), (7, 0.002), (16, 0.02)])
def test_zones_are_whole_units_in_one_piece(k, tolerance):
    units = squares(24, 20)
    zones = connected(units, k, tolerance=tolerance)
    assert_whole_units(zones, units, tolerance or 0.01)
    assert zones.n_parts.tolist() == [1] * k
    assert zones.compactness.to_numpy() == pytest.approx(
        4 * np.pi * zones.area / zones.length**2, rel=1e-3
    )
    assert_same(zones, connected(units.sample(frac=1, random_state=0), k, tolerance=tolerance))


def test_the_best_balance_of_a_small_input_is_found():
    units = squares(4, 3)
    people, shapes = units.population.to_numpy(), units.geometry.to_numpy()
    halves = (np.array([*bits, False]) for bits in itertools.product([True, False], repeat=11))
    best = min(
        abs(2 * people[half].sum() - people.sum())
        for half in halves
        if all(shapely.union_all(shapes[side]).geom_type == "Polygon" for side in (half, ~half))
    )
    assert np.ptp(connected(units, 2, tolerance=1e-6).population) == best


def test_water_is_a_barrier_for_polygons_and_for_points():
    shore = box(0, 0, 11, 30) - box(5, 0, 6, 27)
    units = squares(11, 30)
    units = units[units.within(shore)].reset_index(drop=True)
    assert connected(units, 5).n_parts.tolist() == [1] * 5
    points = units.set_geometry(units.centroid)
    assert gg.make_zones(points, n_zones=5, boundary=shore).n_parts.max() > 1
    zones = connected(points, 5, boundary=shore)
    assert zones.n_parts.tolist() == [1] * 5
    assert zones.area.sum() == pytest.approx(shore.area)
    assert_truthful(zones, points, points.population)


def test_an_island_joins_the_nearest_land():
    units = stack(squares(20, 6), squares(1, 1, left=23))
    zones = connected(units, 3)
    zone = assert_whole_units(zones, units)
    assert zone[-1] == zone[19 * 6]
    assert "1 island joins the nearest land" in notes(zones)


def test_islands_in_rings_of_empty_water_can_be_shared():
    lands = [squares(6, 6, seed, left=12 * seed) for seed in range(3)]
    rings = [land.union_all().buffer(500, join_style="mitre") - land.union_all() for land in lands]
    units = stack(*lands, gpd.GeoDataFrame({"population": [0] * 3}, geometry=rings, crs=CRS))
    zones = connected(units, 4, tolerance="2%")
    assert_whole_units(zones, units, 0.02)
    assert stray_parts(zones, units) == 0


def test_slivers_invalid_polygons_enclaves_and_empty_units():
    units = squares(12, 12)
    units.loc[::5, "population"] = 0
    random = np.random.default_rng(0)
    shapes = [shapely.affinity.translate(s, *random.normal(0, 0.1, 2)) for s in units.geometry]
    enclave = shapes[40].centroid.buffer(200)
    shapes[40] -= enclave
    corners = list(shapes[70].exterior.coords)
    shapes[70] = shapely.Polygon([*corners[:2], shapes[70].centroid.coords[0], *corners[1:]])
    units = stack(units.set_geometry(shapes), named(a=enclave).assign(population=300))
    zones = connected(units, 4)
    assert_whole_units(zones, units)
    assert zones.n_parts.tolist() == [1] * 4


def test_the_unit_in_the_way_is_named():
    units = squares(8, 8).assign(name=[f"Ward {i}" for i in range(64)])
    units.loc[27, "population"] = 4000
    zones = connected(units, 4)
    assert "No plan was found within 1%" in notes(zones) and "Ward 27" in notes(zones)
    assert zones.attrs["geogrid"]["within_tolerance"] is False
    others = zones.population[zones.population != 4000]
    assert len(others) == 3 and np.ptp(others) < 0.02 * others.mean()


def test_a_capacity_and_sites():
    units = squares(15, 15)
    zones = connected(units, capacity=5000)
    assert len(zones) == np.ceil(units.population.sum() / 5000) and zones.population.max() <= 5000
    sites = gpd.GeoDataFrame({"name": [*"abc"]}, geometry=units.centroid[[16, 112, 208]].array)
    zones = connected(units, sites=sites)
    assert_whole_units(zones, units)
    assert zones.name.tolist() == [*"abc"] and zones.contains(sites).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 10}, "only 9 units"),
        ({"k": 2, "spread": "1km"}, "only for the method compact or grid"),
        ({"k": 2, "tolerance": 1}, "such as 1%"),
        ({"capacity": 60}, "One unit"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gg.InputError, match=message):
        connected(squares(3, 3), **options)


@pytest.mark.parametrize(
    ("name", "k", "tolerance", "rms", "compactness"),
    [
        ("blocks", 11, 0.001, 2330, 0.37),
        ("blocks", 50, 0.01, 1060, 0.44),
        ("denver_precincts", 11, 0.01, 2420, 0.32),
        ("georgia_counties", 4, 0.01, 84_500, 0.28),
        ("iowa_counties", 4, 0.005, 77_500, 0.42),
        ("hawaii_tracts", 10, 0.01, 50_000, 0.25),
    ],
)
def test_census_units(real, name, k, tolerance, rms, compactness):
    if name == "blocks":
        units = gpd.read_file(real / "population" / "denver_blocks.zip")
        units = units.rename(columns={"TOTPOP20": "population"})
    else:
        units = gpd.read_parquet(real / "units" / f"{name}.parquet")
    zones = connected(units, k, tolerance=tolerance)
    units = units.to_crs(units.estimate_utm_crs())
    zone = assert_whole_units(zones, units, tolerance)
    xy, people = units.centroid.get_coordinates(), units.population
    centres = xy.mul(people, axis=0).groupby(zone).sum().div(people.groupby(zone).sum(), axis=0)
    squared = ((xy.to_numpy() - centres.to_numpy()[zone]) ** 2).sum(axis=1)
    assert np.sqrt(np.average(squared, weights=people)) <= rms
    shapes = exported(zones).to_crs(units.crs)
    assert (4 * np.pi * shapes.area / shapes.length**2).mean() >= compactness


def test_a_raster_in_its_boundary(real):
    boundary = gpd.read_file(real / "population" / "luxembourg_boundary.json")
    zones = connected(real / "population" / "worldpop_luxembourg.tif", 9, boundary=boundary)
    assert stray_parts(zones, boundary) == 0
    assert zones.deviation_pct.abs().max() <= 1


@pytest.mark.parametrize(("k", "rms"), [(10, 2590), (11, 2460), (12, 2360), (13, 2230)])
def test_heavy_points_do_not_buy_balance_with_distance(real, k, rms):
    points = pd.read_csv(real / "population" / "denver_precinct_centroids.csv")
    facts = gg.make_zones(points, n_zones=k).attrs["geogrid"]
    assert facts["worst_deviation_pct"] <= 2.5 and facts["rms_distance_m"] <= rms
