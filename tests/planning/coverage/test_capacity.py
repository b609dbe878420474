"""Under a capacity, coverage serves as many as it can, and only then shortens distances."""

import numpy as np
import pytest
import shapely
from scipy import sparse
from scipy.optimize import linprog

import geogrid as gg
from tests.checks import at, by_overlay
from tests.planning.coverage.test_coverage import assert_served_in_range, to_stations, village
from tests.planning.zones.units import box, squares


def if_split(weight, distance, reaches, capacity):
    """The linear program: the most people served, and their least sum of squared distances."""
    (i, j), each = np.nonzero(reaches), np.arange(reaches.sum())
    rules = sparse.vstack(
        [
            sparse.coo_array((np.ones(len(i)), (own, each)), (n, len(i)))
            for own, n in zip((i, j), reaches.shape)
        ]
    )
    limits = np.append(weight, np.full(reaches.shape[1], capacity))
    most = -linprog(-np.ones(len(i)), rules, limits).fun
    return most, linprog(distance[i, j] ** 2, rules, limits, [np.ones(len(i))], [most]).fun


def test_people_make_way_for_those_who_have_no_other_site():
    people, sites = at([[100, 0], [-900, 0]], population=10), at([[0, 0], [800, 0]], capacity=10)
    plan = gg.plan_coverage(people, range="1km", sites=sites)
    assert assert_served_in_range(plan, people).tolist() == [1, 0]


def test_a_new_station_may_relieve_a_full_site_for_people_that_it_cannot_reach():
    people, sites = at([[100, 0], [-900, 0]], population=10), at([[0, 0]], capacity=10)
    roofs = at([[5000, 0], [800, 0]])
    plan = gg.plan_coverage(people, range="1km", sites=sites, candidates=roofs)
    assert plan.population.tolist() == [10, 10]


@pytest.mark.parametrize("origin", [(29.76, 62.6), (180, -17), (0, 89.99)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_plans_match_the_linear_program(origin, is_weighted):
    people, random = village(1500, origin=origin), np.random.default_rng(1)
    people, capacity = (people, 900) if is_weighted else (people.assign(population=1), 30)
    ranges = random.uniform(300, 2500, 30)
    sites = at(random.normal(0, 2500, (30, 2)), origin, range=ranges)
    plan = gg.plan_coverage(people, sites=sites, capacity=capacity)
    assert_served_in_range(plan, people)
    distance, facts = to_stations(people, plan), plan.attrs["geogrid"]
    most, least = if_split(people.population, distance, distance <= ranges, capacity)
    assert plan.population.max() <= capacity
    assert facts["served"] == pytest.approx(most, rel=2e-3 if is_weighted else 1e-9)
    squared = facts["served"] * facts["rms_distance_m"] ** 2
    assert squared == pytest.approx(least, rel=0.02 if is_weighted else 1e-5)
    assert plan.n_parts.sum() < 2 * len(plan)


@pytest.mark.parametrize(("capacity", "served"), [(1030, 4000), (950, 3800)])
def test_people_in_polygons_are_passed_along_a_row_of_sites(capacity, served):
    land = squares(8, 1).assign(population=[900, 900, 700, 500, 400, 300, 200, 100])
    sites = land.iloc[[0, 2, 3, 5]][["geometry"]]
    sites = sites.set_geometry(sites.representative_point())
    plan = gg.plan_coverage(land, range="3km", sites=sites, capacity=capacity)
    assert plan.population.sum() == pytest.approx(served, rel=1e-6 if served == 4000 else 6e-3)
    assert plan.population.max() <= capacity
    assert plan.population.to_numpy() == pytest.approx(by_overlay(plan, land, "population"), 1e-3)
    assert plan.area.sum() == pytest.approx(shapely.union_all(plan.geometry).area)


def test_a_plan_that_needs_too_many_stations_is_refused_before_any_search(monkeypatch):
    monkeypatch.setattr("geogrid.planning.coverage.serving.StationSearch", None)
    land = squares(1, 1).set_geometry([box(0, 0, 500, 500)], crs=squares(1, 1).crs)
    with pytest.raises(gg.InputError, match=r"too many stations.*could serve 0.1% at most"):
        gg.plan_coverage(land, range=100)
    with pytest.raises(gg.InputError, match=r"could serve 10.0% at most"):
        gg.plan_coverage(land.assign(population=100_000), range="9km", capacity=1)


def test_points_that_need_too_many_stations_are_refused():
    people = at(np.random.default_rng(0).uniform(0, 1e6, (12_000, 2)))
    with pytest.raises(gg.InputError, match=r"too many stations.*serve 83.\d%"):
        gg.plan_coverage(people, range=100)


def test_the_schools_of_porto_alegre_have_room(real):
    people, schools = (real / "porto_alegre" / f"{name}.csv" for name in ("people", "schools"))
    plan = gg.plan_coverage(people, sites=schools, range="2km", capacity=4600, target="99%")
    assert set(plan.status) == {"existing"} and plan.attrs["geogrid"]["served_pct"] > 99.99


def test_the_best_new_station_may_be_one_that_only_relieves_a_site():
    people = at([[x + i, 0] for x, n in ((0, 100), (1000, 100), (-5000, 10)) for i in range(n)])
    sites, roofs = at([[200, 10]]), at([[-500, 0], [-5000, 100]])
    options = {"sites": sites, "candidates": roofs, "range": 1000, "capacity": 100}
    assert gg.plan_coverage(people, add=1, **options).population.tolist() == [100, 100]


@pytest.mark.parametrize("metres", [0.02, 0.3])
def test_a_border_may_run_through_a_parked_receivers_fixes(metres):
    people = at(np.random.default_rng(0).normal(0, metres, (3000, 2)), population=1)
    plan = gg.plan_coverage(people, range=1000, sites=at([[300, 40], [-200, 90]]), capacity=1200)
    assert_served_in_range(plan, people)
    assert plan.population.tolist() == [1200, 1200]


@pytest.mark.parametrize("apart", [0, 50])
@pytest.mark.parametrize(("n", "each", "capacity"), [(3, 0.1, 0.3), (3, 1.1, 3.3), (6, 0.7, 4.2)])
def test_fractions_that_just_fill_a_station_are_served(apart, n, each, capacity):
    people = at([[apart * i, 0] for i in range(n)], population=each)
    plan = gg.plan_coverage(people, range=500, capacity=capacity)
    assert plan.population.tolist() == pytest.approx([capacity])
