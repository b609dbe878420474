"""Plans by a table of costs on small odd inputs, beside integer programs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import geogrid as gg
from tests.checks import assert_truthful, by_overlay
from tests.hunt.answers import solve
from tests.hunt.inputs import scenes, squares

# Whole minutes, which tie often, and have nothing to do with the positions. NaN is an absent pair.
MINUTES = st.sampled_from([np.nan, np.nan, 0, 1, 2, 3, 5, 8, 13])
CAPACITIES = st.none() | st.sampled_from([0.21, 0.34, 0.5, 1.0])


def tables(draw, n, k, minutes=MINUTES):
    """A matrix of costs, and the same as a table in which absent pairs are blank."""
    matrix = np.reshape(draw(st.lists(minutes, min_size=n * k, max_size=n * k)), (n, k))
    assume(not np.isnan(matrix).all())
    person, site = np.indices((n, k)).reshape(2, -1)
    ids = {"from_id": [f"p{i}" for i in person], "to_id": [f"s{j}" for j in site]}
    return matrix, pd.DataFrame(ids).assign(travel_time=matrix.ravel())


def points_and_sites(draw, scene, most=5):
    xy = np.unique(scene.xy.round(1) + 0.0, axis=0)
    weight, k = scene.weight[: len(xy)].astype(float), draw(st.integers(1, most))
    assume(weight.any())
    people = scene.frame(xy, population=weight, id=[f"p{i}" for i in range(len(xy))])
    along = np.outer(np.arange(k), [1.3, 0.7]) * scene.step
    return people, weight, scene.frame(xy[0] + along, id=[f"s{j}" for j in range(k)])


def own_costs(plan, people, matrix):
    """Each person's cost to the station whose polygon holds them, and whether any does."""
    label = gg.assign(people, plan).to_numpy()
    site = plan["id"].str[1:].astype(int).to_numpy()[label]
    return matrix[np.arange(len(label)), site], label >= 0


def checked(plan, people, matrix, limit):
    weight = people.population.to_numpy()
    assert_truthful(plan, people, weight, all_inside=False)
    cost, is_served = own_costs(plan, people, matrix)
    assert (cost <= limit)[is_served & (weight > 0)].all()
    assert (plan.mean_cost * plan.population).sum() == pytest.approx(
        np.nansum(cost * weight * is_served)
    )
    assert not (plan.population > plan.get("capacity", np.inf) * (1 + 1e-9)).any()
    return plan.population.sum()


@given(scenes(most=15), CAPACITIES, st.sampled_from([None, 2, 5]), st.data())
def test_coverage(scene, share, limit, data):
    people, weight, places = points_and_sites(data.draw, scene, 7)
    matrix, table = tables(data.draw, len(people), k := len(places))
    capacity, reach = share and share * weight.sum(), limit or np.inf
    options = {"costs": table, "range": limit, "capacity": capacity}
    problem = weight, matrix <= reach, np.full(k, capacity or np.inf)
    most, none = solve(*problem, fixed=np.ones(k, bool)), np.zeros(k, bool)
    is_packed = share and np.ptp(weight[weight > 0])
    served = checked(gg.plan_coverage(people, sites=places, **options), people, matrix, reach)
    assert served >= most * (1 - (0.005 if is_packed else 1e-9))
    assume(most)

    n, slack = data.draw(st.integers(1, min(k, 3)), label="add"), 0.15 if is_packed else 1e-9
    best = solve(*problem, fixed=none, n_new=n)
    plan = gg.plan_coverage(people, candidates=places, add=n, **options)
    assert checked(plan, people, matrix, reach) >= best * (1 - slack)
    if n < k:
        plan = gg.plan_coverage(people, sites=places, close=k - n, **options)
        assert checked(plan, people, matrix, reach) >= best * (1 - slack)

    plan = gg.plan_coverage(people, candidates=places, **options)
    assert checked(plan, people, matrix, reach) >= most * (1 - (0.005 if is_packed else 1e-9))
    assert len(plan) <= solve(*problem, fixed=none, least=most) + bool(is_packed)


@given(scenes(most=15), st.data())
def test_zones_of_equal_people_have_the_least_squared_costs(scene, data):
    scene = scene._replace(weight=np.ones(len(scene.xy)))
    people, weight, sites = points_and_sites(data.draw, scene, 4)
    n, k = len(people), len(sites)
    matrix, table = tables(data.draw, n, k, st.integers(0, 30))
    capacity, everywhere = -(-n // k), np.ones(k, bool)
    least = solve(
        weight, matrix >= 0, np.full(k, capacity), fixed=everywhere, least=n, cost=matrix**2
    )
    limited = gg.make_zones(people, sites=sites, costs=table, capacity=capacity)
    assert (own_costs(limited, people, matrix)[0] ** 2).sum() == pytest.approx(least)
    even = gg.make_zones(people, sites=sites, costs=table)
    assert_truthful(even, people)
    assert np.ptp(even.population) <= 1
    if n % k == 0:
        assert (own_costs(even, people, matrix)[0] ** 2).sum() == pytest.approx(least)


@given(scenes(), st.data())
def test_zones_use_only_listed_pairs_and_evaluate_agrees(scene, data):
    people, weight, sites = points_and_sites(data.draw, scene)
    matrix, table = tables(data.draw, len(people), len(sites))
    has_cost = ~np.isnan(matrix).all(axis=1)
    assume(weight @ has_cost > 0.51 * weight.sum())
    zones = gg.make_zones(people, sites=sites, costs=table, range=4)
    assert_truthful(zones, people, weight)
    cost, _ = own_costs(zones, people, matrix)
    assert not np.isnan(cost[has_cost & (weight > 0)]).any()
    assert zones.out_of_reach.sum() == pytest.approx(weight @ ~has_cost)
    assert zones.beyond_range.sum() == pytest.approx(weight @ ~(cost <= 4))
    zones = zones[~zones.is_empty].reset_index(drop=True)
    scores = gg.evaluate(people, zones, costs=table, range=4)
    figures = ["population", "mean_cost", "max_cost", "out_of_reach", "beyond_range"]
    pd.testing.assert_frame_equal(scores[figures], zones[figures])


@given(squares(), CAPACITIES, st.data())
def test_polygons_stay_whole(units, share, data):
    units, k = units.assign(id=[f"p{i}" for i in range(len(units))]), data.draw(st.integers(1, 2))
    sites = units[:k].set_geometry(units[:k].representative_point()).assign(id=["s0", "s1"][:k])
    matrix, table = tables(data.draw, len(units), k)
    weight = units.population.to_numpy(float)
    capacity = share and share * weight.sum()
    plan = gg.plan_coverage(units, sites=sites, costs=table, range=5, capacity=capacity)
    cost, is_served = own_costs(plan, units, matrix)
    assert (cost <= 5)[is_served].all()
    assert plan.population.sum() == pytest.approx(weight @ is_served)
    most = solve(weight, matrix <= 5, np.full(k, capacity or np.inf), fixed=np.ones(k, bool))
    assert plan.population.sum() >= 0.995 * most
    if len(plan := plan[~plan.is_empty]):
        found = by_overlay(plan, units, "population")
        np.testing.assert_allclose(found, plan.population, atol=1e-3 * weight.max())
