"""Tables of costs: what they change, the forms that they come in, and what is refused."""

import dask.dataframe as dd
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.optimize import linprog
from scipy.sparse import coo_array

import geogrid as gg
from tests.checks import assert_same, assert_truthful, at, exported, notes

# A simulated town on a lattice. A river runs along x = 450, with one bridge at y = 0.
XY = np.indices((12, 10)).reshape(2, -1).T * 100.0
PEOPLE = at(XY, id=[f"p{i:03}" for i in range(120)])
PEOPLE["population"] = np.random.default_rng(0).integers(1, 60, 120)
SITE_XY = np.array([[420.0, 810], [1010, 790], [130, 110]])
SITES = at(SITE_XY, id=["mill", "east", "south"])


def walk(people, sites):
    """Minutes on foot, by way of the bridge where the river lies between."""
    one, other, bridge = people[:, None], sites[None], np.array([450, 0])
    around = np.linalg.norm(one - bridge, axis=2) + np.linalg.norm(other - bridge, axis=2)
    crosses = (one[..., 0] < 450) != (other[..., 0] < 450)
    return (np.where(crosses, around, np.linalg.norm(one - other, axis=2)) / 80).round(2)


def as_table(matrix, people=PEOPLE.id, sites=SITES.id):
    ids = {"from_id": np.repeat(np.array(people), len(sites)), "to_id": np.tile(sites, len(people))}
    return pd.DataFrame(ids).assign(travel_time=matrix.ravel())


MINUTES = walk(XY, SITE_XY)
TABLE = as_table(MINUTES)


def coverage(costs=TABLE, people=PEOPLE, **options):
    return gg.plan_coverage(people, **{"sites": SITES, "costs": costs, "range": 5} | options)


def test_each_person_goes_to_the_cheapest_site_in_range():
    plan = coverage()
    expected = np.where(MINUTES.min(axis=1) <= 5, MINUTES.argmin(axis=1), -1)
    assert gg.assign(PEOPLE, plan).tolist() == expected.tolist()
    assert_truthful(plan, PEOPLE, PEOPLE.population, all_inside=False)
    own = PEOPLE.assign(cost=MINUTES.min(axis=1)).groupby(expected)
    assert plan.max_cost.tolist() == own.cost.max()[1:].tolist()
    mean = own.apply(lambda rows: np.average(rows.cost, weights=rows.population))[1:]
    assert plan.mean_cost.tolist() == pytest.approx(mean.tolist())
    assert "range_m" not in plan and plan.cost_range.tolist() == [5] * 3


def test_a_service_area_stays_near_its_people():
    people = pd.concat([PEOPLE, at([[-9000, 0], [0, 9000]], id=["far", "away"], population=1)])
    area = coverage(people=people.reset_index(drop=True)).area_km2.sum()
    assert area < 1.5 * 0.01 * (MINUTES.min(axis=1) <= 5).sum()


def test_with_no_range_every_listed_pair_is_in_reach():
    listed = coverage(TABLE[TABLE.travel_time <= 5], range=None)
    assert_same(listed, coverage().drop(columns="cost_range"))


def test_straight_distances_as_costs_serve_as_the_straight_line_does():
    metres = as_table(np.linalg.norm(XY[:, None] - SITE_XY, axis=2))
    for capacity in (None, 700):
        by_table = coverage(metres, range=333, capacity=capacity).population
        by_line = coverage(None, range=333, capacity=capacity).population
        assert by_table.sum() == pytest.approx(by_line.sum(), abs=0 if capacity is None else 3)


def test_new_stations_stand_where_people_live_if_the_costs_lead_there():
    matrix = walk(XY, XY)
    plan = coverage(as_table(matrix, sites=PEOPLE.id), sites=None, add=2)
    reach = matrix <= 5
    best = max((PEOPLE.population @ (reach | reach[:, [j]])).max() for j in range(120))
    assert plan.population.sum() == best
    stands = PEOPLE.set_index("id").loc[plan["id"]]
    np.testing.assert_allclose(plan[["station_lon", "station_lat"]], stands[["lon", "lat"]])
    curve = gg.coverage_curve(PEOPLE, costs=as_table(matrix, sites=PEOPLE.id), range=5, add=1)
    assert curve.served.tolist() == [(PEOPLE.population @ reach).max()]


def test_equal_zones_cost_little_more_than_if_people_could_be_split():
    zones, weight = gg.make_zones(PEOPLE, sites=SITES, costs=TABLE), PEOPLE.population.to_numpy()
    assert_truthful(zones, PEOPLE, weight)
    assert zones.deviation_pct.abs().max() <= 1
    rules = coo_array(np.vstack([np.kron(np.eye(120), np.ones(3)), np.tile(np.eye(3), 120)]))
    split = linprog(MINUTES.ravel() ** 2, A_eq=rules, b_eq=[*weight, *[weight.sum() / 3] * 3])
    found = weight @ MINUTES[range(120), gg.assign(PEOPLE, zones)] ** 2
    assert found == pytest.approx(split.fun, rel=0.02)


def test_sites_that_reach_few_take_all_of_those_and_the_others_are_even():
    matrix = MINUTES.copy()
    matrix[matrix[:, 2] > 2, 2] = np.nan
    zones = gg.make_zones(PEOPLE, sites=SITES, costs=as_table(matrix))
    few = PEOPLE.population[matrix[:, 2] >= 0].sum()
    assert zones.population[2] == few
    rest = (PEOPLE.population.sum() - few) / 2
    assert zones.population[:2].tolist() == pytest.approx([rest, rest], rel=0.01)
    assert not zones.attrs["geogrid"]["within_tolerance"]


def test_evaluate_finds_what_a_straight_line_hides():
    straight = gg.plan_coverage(PEOPLE, sites=SITES, range=400)
    label = gg.assign(PEOPLE, straight).to_numpy()
    too_far = PEOPLE.population[(label >= 0) & (MINUTES[range(120), label] > 5)].sum()
    for plan in (straight, exported(straight, ".shp"), straight[["id", "geometry"]]):
        assert gg.evaluate(PEOPLE, plan, costs=TABLE, range=5).beyond_range.sum() == too_far > 0


def test_evaluate_takes_a_plan_as_a_table_and_ids_by_other_names():
    plan = pd.DataFrame({"block": PEOPLE.id, "school": np.where(XY[:, 0] < 450, "mill", "east")})
    people = PEOPLE.rename(columns={"id": "block"})
    expected = PEOPLE.population @ np.where(XY[:, 0] < 450, MINUTES[:, 0], MINUTES[:, 1])
    for id_column in ("block", "school,block"):
        scores = gg.evaluate(people, plan, costs=TABLE, id_column=id_column)
        assert scores.mean_cost @ scores.population == pytest.approx(expected)


def test_polygons_are_dissolved_whole():
    corners = np.vstack([XY.T - 50, XY.T + 50]) + np.array([[5e5, 7e6] * 2]).T
    blocks = gpd.GeoDataFrame(
        PEOPLE[["id", "population"]], geometry=shapely.box(*corners), crs=3067
    )
    blocks.loc[[13, 14], "population"] = 0
    sites = gpd.GeoDataFrame(SITES[["id"]], geometry=shapely.points(SITE_XY + [5e5, 7e6]), crs=3067)  # noqa: RUF005
    zones = gg.make_zones(blocks, sites=sites, costs=TABLE)
    assert zones.area.tolist() == pytest.approx((zones.n_units * 1e4).tolist())
    assert zones.n_units.sum() == 120
    plan = coverage(people=blocks, sites=sites)
    assert plan.area.sum() == pytest.approx(1e4 * (MINUTES.min(axis=1) <= 5).sum())
    assert plan.population.sum() == blocks.population @ (MINUTES.min(axis=1) <= 5)


SAVED = {
    "as r5py": lambda path: TABLE.to_csv(path, index=False),
    "with an index": lambda path: TABLE.to_csv(path),
    "decimal commas": lambda path: TABLE.to_csv(path, index=False, sep=";", decimal=","),
    "no header": lambda path: TABLE.to_csv(path, index=False, header=False),
    "a title": lambda path: path.write_text("Walking times\n\n" + TABLE.to_csv(index=False)),
    "shuffled": lambda path: TABLE.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(path),
    "twice": lambda path: pd.concat([TABLE, TABLE]).to_csv(path, index=False),
    "from the sites": lambda path: TABLE.set_axis(["to_id", "from_id", "t"], axis=1).to_csv(path),
    "as QGIS": lambda path: TABLE.set_axis(["InputID", "TargetID", "Distance"], axis=1).to_csv(
        path
    ),
    "upper case": lambda path: path.write_text(TABLE.to_csv(index=False).upper()),
    "blank if far": lambda path: TABLE.replace(MINUTES.max(), np.nan).to_csv(path, na_rep="NA"),
    "inf if far": lambda path: TABLE.replace(MINUTES.max(), np.inf).to_csv(path),
}


@pytest.mark.parametrize("form", SAVED)
def test_forms_of_the_file(form, tmp_path):
    SAVED[form](path := tmp_path / "costs.csv")
    assert_same(coverage(path), coverage())


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".csv.gz"])
def test_ids_that_a_file_turned_into_numbers(suffix, tmp_path):
    table, path = TABLE.assign(from_id=TABLE.from_id.str[1:].astype(float)), tmp_path / f"t{suffix}"
    getattr(table, {".parquet": "to_parquet", ".xlsx": "to_excel"}.get(suffix, "to_csv"))(path)
    assert_same(coverage(path, PEOPLE.assign(id=PEOPLE.id.str[1:])), coverage())


def test_row_order_and_repeated_rows_change_nothing():
    rows = PEOPLE.loc[PEOPLE.index.repeat(PEOPLE.population)].drop(columns="population")
    for job in (gg.make_zones, gg.plan_coverage):
        one = job(PEOPLE, sites=SITES, costs=TABLE, capacity=1300)
        other = job(rows.sample(frac=1, random_state=0), sites=SITES, costs=TABLE, capacity=1300)
        columns = ["population", "mean_cost", "geometry"]
        assert_same(one[columns], other[columns])


def test_people_at_one_position_are_served_only_if_all_are_in_range():
    people = at([[0, 0], [0, 0], [90, 0]], id=["ground", "cellar", "next"])
    plan = coverage(as_table(np.array([1, 9, 2]), people.id, ["mill"]), people, sites=SITES[:1])
    assert plan.population.tolist() == [1]
    assert "several people have different costs" in notes(plan)


def test_sites_at_one_position_offer_the_best_of_their_costs():
    sectors = at(SITE_XY[[0, 0, 0]], id=SITES.id)
    served = PEOPLE.population @ (MINUTES.min(axis=1) <= 5)
    plan = coverage(sites=sectors)
    assert plan.population.tolist() == [served]
    assert gg.evaluate(PEOPLE, plan, costs=TABLE, range=5).beyond_range.tolist() == [0]


def test_a_column_of_ranges_counts_only_if_it_is_named():
    sites = SITES.assign(range=[2, 3, 900])
    assert coverage(sites=sites).population.tolist() == coverage().population.tolist()
    own = coverage(sites=sites, range=None, site_columns="range=range")
    assert own.cost_range.tolist() == [2, 3, 900]
    assert own.population.sum() == PEOPLE.population.sum() and (own.max_cost[:2] <= [2, 3]).all()


def test_ids_that_match_nothing_are_counted():
    plan = coverage(TABLE.replace({"p000": "x", "p001": "y"}))
    assert plan.attrs["geogrid"]["unmatched_ids"] == 2
    assert "Not in the costs: 2 of the input's rows (p000, p001)" in notes(plan)
    assert gg.assign(PEOPLE, plan)[:3].tolist() == [-1, -1, 2]


def test_ids_of_other_rows_get_a_note():
    shuffled = PEOPLE.assign(id=np.random.default_rng(1).permutation(PEOPLE.id))
    assert "do not rise with distance" in notes(coverage(people=shuffled))
    assert "do not rise with distance" not in notes(coverage())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": TABLE.assign(from_id=TABLE.from_id.where(TABLE.index < 150, "x" + TABLE.from_id))}, "Only 50 of the 120 ids"),
        ({"costs": TABLE.assign(to_id="x" + TABLE.to_id)}, "Only 0 of the 3 ids"),
        ({"costs": TABLE.assign(travel_time=-TABLE.travel_time)}, "lower must be better"),
        ({"costs": TABLE.assign(travel_time="soon")}, "include 'soon'"),
        ({"costs": TABLE.assign(travel_time=np.nan)}, "no pair with a cost"),
        ({"costs": pd.concat([TABLE, TABLE[:1].assign(travel_time=0)])}, "from p000 to mill"),
        ({"costs": TABLE.pivot(index="from_id", columns="to_id").travel_time.reset_index()}, "a row for each pair"),
        ({"costs": "nowhere.csv"}, "The costs: .*nowhere.csv"),
        ({"range": "15min"}, "range"),
        ({"spread": 100}, "exclude"),
        ({"id_column": "code"}, "no input has such a column"),
        ({"candidates": SITES.assign(lat=62.61), "add": 1}, "different positions have the id"),
        ({"people": dd.from_pandas(PEOPLE, 2)}, "in memory"),
    ],
)  # fmt: skip
def test_refusals(options, message):
    with pytest.raises(gg.InputError, match=message):
        coverage(**options)


def test_thousands_separators(tmp_path):
    seconds = TABLE.assign(travel_time=(TABLE.travel_time * 200).round().astype(int))
    seconds.assign(travel_time=seconds.travel_time.map("{:,}".format)).to_csv(tmp_path / "t.csv")
    assert_same(coverage(tmp_path / "t.csv", range=1200), coverage(seconds, range=1200))


def test_single_precision_and_ids_in_the_index():
    table = TABLE.astype({"travel_time": "float32"}).set_index(["from_id", "to_id"])
    limit = MINUTES.min(axis=1)[MINUTES.min(axis=1).astype("float32") > MINUTES.min(axis=1)].max()
    assert_same(coverage(table, range=limit), coverage(range=limit))


@pytest.mark.parametrize("job", [gg.plan_coverage, gg.make_zones])
def test_huge_costs_for_no_way_change_nothing_else(job):
    far = TABLE.travel_time > 14
    huge = job(
        PEOPLE, sites=SITES, costs=TABLE.assign(travel_time=TABLE.travel_time.mask(far, 2e9))
    )
    assert far.any() and huge.population.equals(
        job(PEOPLE, sites=SITES, costs=TABLE[~far]).population
    )


def test_an_earlier_plan_as_sites_keeps_its_range_but_not_its_figures():
    sites = gg.stations(coverage())
    assert coverage(sites=sites, range=None).population.tolist() == sites.population.tolist()
    straight = coverage(None, sites=sites, range=300)
    assert not {"cost_range", "max_cost"} & set(straight) and "cost_range" not in notes(straight)
    again = coverage(None, sites=gg.stations(straight), range=None)
    assert again.columns.is_unique and again.site_population.equals(straight.population)


def test_evaluate_never_takes_zone_numbers_for_the_ids_of_sites():
    sites, table = (
        SITES.assign(zone_id=[1, 2, 3]).drop(columns="id"),
        as_table(MINUTES, sites=[1, 2, 3]),
    )
    zones = gg.make_zones(PEOPLE, sites=sites, costs=table, id_column="zone_id")
    scores = gg.evaluate(PEOPLE, zones, costs=table, id_column="zone_id")
    assert scores.mean_cost.equals(zones.mean_cost)
    with pytest.raises(gg.InputError, match="only numbered"):
        gg.evaluate(PEOPLE, zones, costs=table)


def test_the_sites_take_the_last_of_two_names():
    people, sites = PEOPLE.rename(columns={"id": "block"}), SITES.rename(columns={"id": "school"})
    plan = coverage(people=people, sites=sites.assign(block="p000"), id_column="block,school")
    assert plan.population.equals(coverage().population)


def test_identical_polygons_are_one_unit_and_overlapping_ones_are_refused():
    shapes = shapely.box([24, 24.01, 24.02, 24.02], 60, [24.01, 24.02, 24.03, 24.03], 60.005)
    units = gpd.GeoDataFrame(
        {"id": list("abcd"), "population": [10, 20, 30, 40]}, geometry=shapes, crs=4326
    )
    sites = pd.DataFrame({"id": ["W", "E"], "lon": [24.005, 24.025], "lat": 60.002})
    table = as_table(np.array([[1, 9], [5, 6], [9, 1], [9, 3]]), units.id, sites.id)
    for plan in (
        coverage(table, units, sites=sites),
        gg.make_zones(units, sites=sites, costs=table),
    ):
        assert plan.population.tolist() == [30, 70]
        assert plan.mean_cost[1] == pytest.approx(150 / 70)
    assert sorted(gg.make_zones(units, n_zones=2, method="connected").population) == [30, 70]
    with pytest.raises(gg.InputError, match="overlap"):
        coverage(table, units.set_geometry(shapely.buffer(shapes, 0.001)), sites=sites)


def test_the_map_does_not_speak_of_straight_lines():
    page = gg.explore(exported(coverage())).get_root().render()
    assert "straight line" not in page and "each within 5 by the table of costs" in page
