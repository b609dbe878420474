import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.optimize import Bounds, LinearConstraint, milp

import geogrid as gg
from geogrid.model import sampling
from tests.checks import (
    DATA,
    assert_same,
    assert_truthful,
    at,
    by_overlay,
    exported,
    metres_between,
    notes,
)
from tests.planning.zones.units import box, squares


def village(n, seed=0, **options):
    random = np.random.default_rng(seed)
    xy = random.uniform(-4000, 4000, (8, 2))[random.integers(8, size=n)]
    return at(xy + random.normal(0, 900, (n, 2)), population=random.integers(1, 60, n), **options)


def distances(people, lon, lat):
    """A row for each person, and a column for each station."""
    return np.column_stack([metres_between(people.lon, people.lat, *one) for one in zip(lon, lat)])


def to_stations(people, plan):
    return distances(people, plan.station_lon, plan.station_lat)


def assert_served_in_range(plan, people):
    assert_truthful(plan, people, people.population, all_inside=False)
    label = gg.assign(people, plan).to_numpy()
    own = to_stations(people, plan)[np.arange(len(label)), label]
    assert (own <= plan.range_m.to_numpy()[label] + 0.01)[label >= 0].all()
    return label


def optimum(people, metres, *, n=None, share=None):
    """The integer program: the most people for n stations, or the fewest stations for a share."""
    m, weight = len(people), people.population.to_numpy(float)
    reaches = distances(people, people.lon, people.lat) <= metres
    stations, served = np.append(np.ones(m), np.zeros(m)), np.append(np.zeros(m), weight)
    rules = [LinearConstraint(np.hstack([reaches, -np.eye(m)]), 0)]
    rules += [
        LinearConstraint(stations, 0, n) if n else LinearConstraint(served, share * weight.sum())
    ]
    found = milp(
        -served if n else stations, integrality=stations, bounds=Bounds(0, 1), constraints=rules
    )
    return abs(found.fun)


@pytest.mark.parametrize("seed", range(4))
def test_plans_are_as_good_as_the_integer_program(seed):
    people = village(220, seed)
    plan = gg.plan_coverage(people, range=800, add=7)
    assert len(plan) == 7
    assert plan.population.sum() >= optimum(people, 800, n=7) - 0.005 * people.population.sum()
    assert_served_in_range(plan, people)
    for share in (0.9, 1):
        plan = gg.plan_coverage(people, range=800, target=None if share == 1 else share)
        assert len(plan) <= optimum(people, 800, share=share) + 1
        assert plan.population.sum() >= share * people.population.sum()
        assert plan.attrs["geogrid"]["target_met"]


@pytest.mark.parametrize("origin", [(29.76, 62.6), (180, -17), (0, 89.99)])
def test_people_go_to_the_nearest_site_in_range(origin):
    people, random = village(1500, origin=origin), np.random.default_rng(1)
    ranges = np.where(np.arange(30) % 3, random.uniform(300, 2500, 30), np.nan)
    sites = at(random.normal(0, 2500, (30, 2)), origin, Range=ranges)
    plan = gg.plan_coverage(people, range="1km", sites=sites)
    distance = to_stations(people, plan)
    reaches = distance <= np.nan_to_num(ranges, nan=1000)
    expected = np.where(reaches.any(axis=1), np.where(reaches, distance, np.inf).argmin(axis=1), -1)
    assert assert_served_in_range(plan, people).tolist() == expected.tolist()
    alone = people.population * (reaches.sum(axis=1) == 1)
    assert plan.sole_population.tolist() == np.bincount(expected + 1, alone, 31)[1:].tolist()
    assert set(plan.status) == {"existing"}


def test_the_rim_is_exact_even_far_from_the_middle_of_the_data():
    angle = np.linspace(0, 6, 200)
    ring = (
        np.column_stack([np.cos(angle), np.sin(angle)]) * np.tile([20_000, 20_000.1], 100)[:, None]
    )
    people = pd.concat([at(ring, (-150, 61)), at(ring[:1].repeat(900, 0), (-80, 26))])
    people = people.assign(population=1).reset_index(drop=True)
    plan = gg.plan_coverage(people, range="20km", sites=at([[0, 0]], (-150, 61)))
    assert assert_served_in_range(plan, people)[:200].tolist() == [0, -1] * 100


def test_a_lattice_of_ties_keeps_within_the_capacity():
    people = at(np.indices((30, 30)).reshape(2, -1).T * 100.0, population=1)
    plan = gg.plan_coverage(people, range=600, capacity=70, weight="population")
    assert plan.population.max() <= 70 and plan.population.sum() == 900 and len(plan) <= 16
    assert_served_in_range(plan, people)


def test_new_stations_stand_at_candidates_and_keep_their_columns():
    people, roofs = village(600), village(40, 5).drop(columns="population")
    roofs["name"] = [f"Roof {i}" for i in range(40)]
    plan = gg.plan_coverage(people, range=900, sites=roofs[:2], candidates=roofs, target=1)
    assert plan.status.tolist() == ["existing"] * 2 + ["new"] * (len(plan) - 2)
    assert plan.name.is_unique
    own = roofs.set_index("name").loc[plan.name]
    assert (own.to_numpy() == plan[["station_lon", "station_lat"]].to_numpy()).all()
    beyond = people.population[(distances(people, roofs.lon, roofs.lat) > 900).all(axis=1)].sum()
    assert plan.population.sum() == people.population.sum() - beyond
    assert "cannot be met" in notes(plan)
    assert f"out of range of every site and candidate: {beyond:,}" in notes(plan)


def test_a_location_that_exceeds_the_capacity_is_left_out_and_counted():
    people = village(300)
    people.loc[7, "population"] = 5000
    plan = gg.plan_coverage(people, range="2km", capacity=2000)
    assert np.flatnonzero(assert_served_in_range(plan, people) < 0).tolist() == [7]
    assert plan.attrs["geogrid"]["too_heavy"] == 5000


def test_the_sites_that_are_missed_least_are_closed():
    people, sites = village(500), village(12, 0).drop(columns="population")
    reaches = distances(people, sites.lon, sites.lat) <= 1200
    best = max(
        people.population[np.delete(reaches, [a, b, c], axis=1).any(axis=1)].sum()
        for a in range(12)
        for b in range(a)
        for c in range(b)
    )
    plan = gg.plan_coverage(people, range=1200, sites=sites, close=3)
    assert plan.population.sum() == best
    assert plan.population[plan.status == "closed"].tolist() == [0] * 3
    assert_served_in_range(plan, people)


def test_between_plans_that_serve_as_many_distances_decide():
    people = at([[x, 0] for x in (0, 100, 200, 300, 2000)], population=[1, 1, 9, 1, 4])
    plan = gg.plan_coverage(people, range="5km", add=2)
    assert sorted(plan.station_lon) == pytest.approx(people.lon[[2, 4]].tolist(), abs=1e-7)
    plan = gg.plan_coverage(people, range="5km", sites=people[["lon", "lat"]], close=3)
    assert plan.status.tolist() == ["closed", "closed", "existing", "closed", "existing"]


@pytest.mark.parametrize("options", [{"target": "90%", "capacity": 2500}, {}, {"add": 3}])
def test_polygons_are_counted_by_area_and_stations_avoid_a_lake(options):
    units, shore = squares(14, 12), box(0, 0, 14, 11.5)
    units.loc[units.within(box(3, 3, 9, 9)), "population"] = 0
    plan = gg.plan_coverage(units, range="3.5km", boundary=shore, **options)
    assert plan.population.to_numpy() == pytest.approx(by_overlay(plan, units, "population"), 1e-3)
    assert plan.population.max() <= options.get("capacity", np.inf)
    assert plan.attrs["geogrid"].get("target_met", True)
    assert gg.stations(plan).intersects(units[units.population > 0].union_all() & shore).all()
    assert plan.union_all().difference(shore).area < 1e-5 * shore.area
    zones = gg.make_zones(units, n_zones=1)
    assert gg.stations(zones).intersects(units[units.population > 0].union_all()).all()


def test_row_order_and_dask_change_nothing():
    people, options = village(3000), {"range": 700, "target": 0.8, "capacity": 4000}
    plan = gg.plan_coverage(people, **options)
    assert_same(plan, gg.plan_coverage(people.sample(frac=1, random_state=0), **options))
    assert_same(plan, gg.plan_coverage(dd.from_pandas(people, npartitions=4), **options))


@pytest.mark.parametrize("options", [{"target": 0.9, "capacity": 30_000}, {}])
def test_more_points_than_are_searched_one_by_one(monkeypatch, options):
    monkeypatch.setattr(sampling, "_MOST_POINTS", 5000)
    people = village(20_000)
    plan = gg.plan_coverage(people, range=1500, **options)
    assert_served_in_range(plan, people)
    assert plan.population.sum() >= options.get("target", 1) * people.population.sum()
    assert plan.population.max() <= options.get("capacity", np.inf)


def test_the_curve_rises_to_everyone_near_the_best_plans():
    people = village(220)
    curve = gg.coverage_curve(people, range=800)
    assert curve.n_stations.tolist() == list(range(1, len(curve) + 1))
    assert (curve.served.diff().dropna() > 0).all() and curve.served_pct.iloc[-1] == 100
    for n in (1, 5, 12):
        assert 0.98 <= curve.served[n - 1] / optimum(people, 800, n=n) <= 1 + 1e-9


def test_the_command_writes_the_stations_the_unserved_and_the_curve(run, city):
    files = ["-o", "p.gpkg", "--labels", "l.csv", "--curve", "c.csv", "--map", "m.html"]
    sites = ["--sites", DATA / "city_sites.csv", "--add", 3]
    outcome = run("coverage", DATA / "city.csv", "--range", "4km", *sites, *files)
    assert "9 stations (6 existing, 3 new) serve" in outcome.stderr
    plan, left = (gpd.read_file("p.gpkg", layer=name) for name in ("coverage", "unserved"))
    labels = pd.read_csv("l.csv")
    assert left.population.sum() == labels.population[labels.zone_id == -1].sum() > 0
    assert left.population.sum() + plan.population.sum() == city.population.sum()
    assert not left.intersects(plan.union_all()).any()
    assert labels.distance_m.max() <= 4000
    assert gpd.read_file("p.gpkg", layer="stations").status.tolist() == plan.status.tolist()
    assert pd.read_csv("c.csv").n_stations.tolist() == [6, 7, 8, 9]
    run("coverage", DATA / "city.csv", "--range", "4km", "--add", 3, "--curve", "c.png")
    assert gg.stations(exported(plan, ".shp")).sole_population.tolist() == [*plan.sole_population]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "range is missing"),
        ({"range": 500, "add": 1, "target": 0.5}, "exclude each other"),
        ({"range": 500, "close": 1}, "Give `sites=`"),
        ({"range": 500, "add": 11}, "only 10 places"),
        ({"range": 500, "target": 95}, "such as 50%"),
        ({"range": 500, "capacity": 0.5}, "No station can serve anyone"),
        ({"sites": at([[0, 0]], range="3 miles or so")}, "range column"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gg.InputError, match=message):
        gg.plan_coverage(village(10), **options)


def test_zones_say_how_many_are_beyond_every_site():
    people, sites = village(900), at([[0, 0], [2000, 1000]])
    beyond = people.population[(distances(people, sites.lon, sites.lat) > 3000).all(axis=1)].sum()
    facts = gg.make_zones(people, sites=sites, range="3km").attrs["geogrid"]
    assert facts["beyond_every_site"] == beyond < facts["beyond_range"]


@pytest.mark.parametrize(
    ("name", "metres", "n", "share", "for_95"),
    [
        ("denver_block_centroids", 1000, 40, 0.635, 87),
        ("california_block_groups", 1e4, 50, 0.69, 183),
    ],
)
def test_census_points(real, name, metres, n, share, for_95):
    people = pd.read_csv(real / "population" / f"{name}.csv")
    plan = gg.plan_coverage(people, range=metres, add=n)
    assert plan.population.sum() >= share * people.population.sum()
    assert_served_in_range(plan, people)
    assert len(gg.plan_coverage(people, range=metres, target="95%")) <= for_95


def test_twenty_more_for_munich(real):
    sites = pd.read_csv(real / "sites" / "munich_cells.csv")[["lon", "lat"]]
    raster = real / "population" / "worldpop_munich.tif"
    plan = gg.plan_coverage(raster, range="1km", sites=sites, add=20)
    assert plan.attrs["geogrid"]["unserved"] < 7600
    assert shapely.is_valid(exported(plan).geometry.array).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [("Range (km)", 2), ("coverage_radius_km", 2), ("radiusMeters", 2000), ("RANGE", "2 km")],
)
def test_ranges_as_they_are_typed(name, value):
    plan = gg.plan_coverage(village(50), sites=at([[0, 0]], **{name: value}))
    assert plan.range_m.tolist() == [2000] and f"in {name}: 2,000 m" in notes(plan)


def test_a_short_range_lends_no_room_to_a_long_one_on_the_same_mast():
    sites = at([[0, 0]] * 2, range=[100, 9000], capacity=[1000, 70])
    assert gg.plan_coverage(village(50), sites=sites).population.sum() <= 70


def test_a_saved_plan_gives_the_sites_of_the_next(tmp_path):
    people, sites = village(300), village(6).drop(columns="population")
    gg.write(plan := gg.plan_coverage(people, range=900, sites=sites, close=2), tmp_path / "a.gpkg")
    again = gg.plan_coverage(people, sites=tmp_path / "a.gpkg")
    assert again.population.tolist() == plan.population[plan.status != "closed"].tolist()
