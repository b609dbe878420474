"""Units and areas where nobody lives, and plans that come as tables."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geogrid as gg
from tests.checks import at, by_overlay, notes


def blocks(columns, rows):
    """Squares of a hundredth of a degree with 100 people each, and codes that start with zeros."""
    x, y = np.indices((columns, rows)).reshape(2, -1)
    corners = np.round([-72.9 + x / 100, 41.2 + y / 100, -72.89 + x / 100, 41.21 + y / 100], 6)
    table = {"OBJECTID": range(len(x)), "GEOID20": [f"0900{i:05}" for i in range(len(x))]}
    frame = gpd.GeoDataFrame(table, geometry=shapely.box(*corners), crs=4326)
    return frame.assign(population=100), x, y


@pytest.fixture(scope="module")
def bay():
    """Two shores, and water between them."""
    units, x, _ = blocks(7, 20)
    return units.assign(population=100 * (x != 3)), (x != 3) | (units.index == 79)


@pytest.mark.parametrize("crs", [4326, 32618])
def test_connected_zones_tile_the_land_of_a_bay(bay, crs):
    units, is_land = bay
    land = units[is_land].dissolve()
    zones = gg.make_zones(units, n_zones=4, method="connected", boundary=land.to_crs(crs))
    assert zones.population.tolist() == pytest.approx([3000] * 4, abs=0.1)
    assert zones.n_units.sum() == is_land.sum() and zones.n_parts.tolist() == [1] * 4
    assert (zones.union_all() ^ land.union_all()).area < 1e-5 * land.union_all().area
    assert zones.population.to_numpy() == pytest.approx(
        by_overlay(zones, units, "population"), 1e-3
    )


def test_zones_that_only_water_joins_are_named(bay):
    units, _ = bay
    zones = gg.make_zones(units, n_zones=3, method="connected")
    shore = units[units.population > 0].assign(west=lambda own: own.bounds.minx < -72.875)
    across = shore.groupby(gg.assign(shore, zones)).west.nunique() > 1
    assert zones.attrs["geogrid"]["bridged_zones"] == across.index[across].tolist() != []
    assert "give the land as `boundary=`" in notes(zones)


@pytest.mark.parametrize("overlap", [0, 1e-6])
def test_a_district_of_water_stays_out_of_the_mean(overlap):
    units, x, y = blocks(12, 13)
    units["population"] = 100 * (y > 0)
    plan = units.assign(name=np.where(y > 0, x // 3, 9)).dissolve("name").reset_index()
    plan = plan[["name", "geometry"]].set_geometry(plan.translate(0, overlap))
    scores = gg.evaluate(units, plan)
    assert scores.deviation_pct[:4].tolist() == pytest.approx([0] * 4, abs=1e-3)
    assert np.isnan(scores.deviation_pct[4]) and scores.attrs["geogrid"]["empty_zones"] == [9]
    assert overlap or scores.loc[4, ["mean_distance_m", "max_distance_m"]].isna().all()


def test_grid_zones_within_an_area_keep_to_their_capacity():
    units, _, _ = blocks(6, 6)
    units["population"] = np.random.default_rng(0).integers(50, 150, 36)
    for k in range(2, 8):
        capacity = 1.003 * units.population.sum() / k
        zones = gg.make_zones(units, capacity=capacity, method="grid", within=units.dissolve())
        assert by_overlay(zones, units, "population").max() <= capacity * 1.0001


def test_the_unit_that_is_blamed_is_in_or_beside_its_zone(real):
    tracts = gpd.read_parquet(real / "units" / "hawaii_tracts.parquet").to_crs(4326)
    for k in (25,):
        zones = gg.make_zones(tracts, n_zones=k, method="connected", tolerance="0.1%")
        zone, lat, lon = re.search(
            r"balancing zone (\d+) .* at (\S+), (\S+), ", notes(zones)
        ).groups()
        unit = tracts[tracts.contains(shapely.Point(float(lon), float(lat)))]
        assert unit.geometry.iloc[0].distance(zones.geometry[int(zone)]) < 1e-4


def test_a_replan_beside_a_pole_keeps_few_vertices():
    people = at(np.random.default_rng(0).normal(0, 2000, (500, 2)), (0, 89.97))
    before = gg.make_zones(people, n_zones=5)
    after = gg.make_zones(people, previous=before, n_zones=4)
    assert after.population.between(124, 126).all()
    assert after.count_coordinates().sum() < 5 * before.count_coordinates().sum()


def test_a_tolerance_is_refused_beside_capacities():
    with pytest.raises(gg.InputError, match="is for equal loads"):
        gg.make_zones(at([[0, 0], [9, 9]]), sites=at([[0, 0]], capacity=5), tolerance="1%")


TABLES = {
    "bars.txt": lambda table, path: table.to_csv(path, sep="|", index=False),
    "no header.csv": lambda table, path: table.to_csv(path, index=False, header=False),
    "lost zeros.csv": lambda table, path: table.astype({"GEOID": int}).to_csv(path, index=False),
    "title.csv": lambda table, path: path.write_text(
        "Plan of 2021;\r\n\r\n" + table.to_csv(sep=";", index=False) + ";\r\n"
    ),
    "with its index.csv.gz": lambda table, path: table.reset_index(drop=True).to_csv(path),
    "numbered.zip": lambda table, path: table.assign(OBJECTID=range(156)).to_csv(path, index=False),
    "sheet.xlsx": lambda table, path: table.to_excel(path, index=False),
    "table.parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("as_points", [False, True])
def test_a_plan_as_a_table_of_ids(tmp_path, name, as_points):
    units, x, y = blocks(12, 13)
    units["population"] = 100 * (y > 0)
    units = units.set_geometry(units.representative_point()) if as_points else units
    district = np.where(y > 0, [f"0{n}" for n in np.minimum(x // 2, 3) + 1], "ZZ")
    table = pd.DataFrame({"GEOID": units.GEOID20, "CDFP": district}).sample(frac=1, random_state=0)
    TABLES[name](table, path := tmp_path / name)
    scores = gg.evaluate(units, path)
    assert dict(zip(scores.name, scores.population)) == {
        "01": 2400, "02": 2400, "03": 2400, "04": 7200, "ZZ": 0
    }  # fmt: skip
    assert scores.zone_id.tolist() == [1, 2, 3, 4, 5]


def test_a_table_with_several_plans_is_asked_about():
    units, x, y = blocks(4, 4)
    table = pd.DataFrame({"block": units.GEOID20, "house": x, "senate": y // 2})
    with pytest.raises(gg.InputError, match="house, senate"):
        gg.evaluate(units, table)
    assert gg.evaluate(units, table, id_column="senate").population.tolist() == [800, 800]
    numbered = pd.DataFrame({"ID": units.OBJECTID, "ward": x})
    with pytest.raises(gg.InputError, match="ID=OBJECTID, ID=unit"):
        gg.evaluate(units.assign(unit=units.OBJECTID[::-1].to_numpy()), numbered)
    with pytest.raises(gg.InputError, match="Nor is it a table"):
        gg.evaluate(units, table.assign(block="x" + table.block))


@pytest.mark.parametrize("as_points", [False, True])
@pytest.mark.parametrize(
    "saved", ["--labels l.csv", "--labels l.xlsx", "--labels l.gpkg", "-o z.csv"]
)
def test_a_plans_own_files_give_the_same_plan(run, as_points, saved):
    units, _, _ = blocks(8, 6)
    units = units.set_geometry(units.representative_point()) if as_points else units
    inside = units.representative_point()
    units.assign(INTPTLON=inside.x, INTPTLAT=inside.y).to_file("units.gpkg")
    method = ["--weight", "population", "--method", "connected"]
    run("zones", "units.gpkg", *method, "--zones", 4, *saved.split())
    plan = gg.make_zones(units, n_zones=4, method="connected")
    name = saved.split()[1]
    for again in gg.evaluate(units, name), gg.make_zones(units, previous=name, method="connected"):
        assert again.population.tolist() == [1200] * 4
        assert as_points or again.area_km2.tolist() == pytest.approx(plan.area_km2.tolist(), 1e-4)
        assert gg.assign(units, again).tolist() == gg.assign(units, plan).tolist()


def test_census_files(real):
    cases = real / "cases"
    for plan in ("plan_with_zz.geojson", "blocks_assignment.txt"):
        scores = gg.evaluate(cases / "blocks.zip", cases / plan)
        assert scores.population.tolist() == [3600] * 4 + [0]
        assert scores.attrs["geogrid"]["worst_deviation_pct"] == 0
        again = gg.make_zones(cases / "blocks.zip", previous=cases / plan, method="connected")
        assert again.population.tolist() == [3600] * 4 and again.attrs["geogrid"]["moved"] == 0
    land = cases / "bay_land.geojson"
    zones = gg.make_zones(cases / "bay.geojson", n_zones=4, method="connected", boundary=land)
    assert zones.population.tolist() == [3000] * 4
    assert zones.union_all().area == pytest.approx(gpd.read_file(land).union_all().area, 1e-5)


def test_a_district_of_few_people_is_in_the_mean():
    units, x, _ = blocks(4, 1)
    units["population"] = [100_000] * 3 + [90]
    assert gg.evaluate(units, units.assign(name=x)).deviation_pct.round().tolist() == [
        33,
        33,
        33,
        -100,
    ]


def test_a_new_zone_goes_to_the_area_whose_sites_are_full():
    units, x, _ = blocks(10, 1)
    areas, at_units = units.assign(name=x // 5).dissolve("name"), units.representative_point()
    sites = gpd.GeoDataFrame(
        {"capacity": [900, 100, 100, 100]}, geometry=at_units[[2, 5, 6, 7]].array
    )
    zones = gg.make_zones(units, n_zones=5, sites=sites, within=areas[["geometry"]])
    assert zones.population.tolist() == pytest.approx([500, 100, 100, 100, 200], abs=0.5)


@pytest.mark.parametrize(
    ("zones", "people"),
    [
        *(([1, 1, 2, 2, gap], [3, 12]) for gap in ("", "#N/A", "#REF!", "NA", "null")),
        (["EU", "EU", "NA", "NA", "n/a"], [3, 12]),
        (["#1", "#1", "#2", "#2", "#2"], [3, 28]),
        (["\uff11", "\uff11", "2", "2", "2"], [3, 28]),
    ],
)
def test_a_failed_lookup_is_no_zone(tmp_path, zones, people):
    units = at([[900 * i, i * i] for i in range(5)], unit=[*"abcde"], population=[1, 2, 4, 8, 16])
    units = gpd.GeoDataFrame(units, geometry=gpd.points_from_xy(units.lon, units.lat), crs=4326)
    units = units.set_geometry(shapely.buffer(units.geometry.array, 0.001), crs=4326)
    pd.DataFrame({"unit": units.unit, "zone": zones}).to_csv(tmp_path / "plan.csv", index=False)
    assert sorted(gg.evaluate(units, tmp_path / "plan.csv").population) == pytest.approx(people)


def test_an_empty_file_is_no_plan(tmp_path):
    (tmp_path / "plan.csv").touch()
    with pytest.raises(gg.InputError, match="The file is empty"):
        gg.evaluate(at([[0, 0], [900, 0]]), tmp_path / "plan.csv")
