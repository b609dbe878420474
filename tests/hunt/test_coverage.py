"""Coverage of small odd inputs, beside integer programs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import geogrid as gg
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import DemandArrays, SiteArrays
from geogrid.solvers.covering.strips import Strips
from tests.checks import assert_truthful
from tests.hunt.answers import distances, solve
from tests.hunt.inputs import positions, scenes

# In steps. None is the distance between two points of a lattice.
RANGES = st.sampled_from([0.2, 0.83, 1.21, 2.6, 4.3, 70.0])
# As shares of the total weight.
CAPACITIES = st.sampled_from([0.11, 0.21, 0.34, 0.5, 0.8, 1.0])


def locations(scene):
    """The distinct inhabited positions, and their people."""
    rows = pd.DataFrame(scene.xy).assign(w=scene.weight).groupby([0, 1]).w.sum()
    rows = rows[rows > 0]
    return scene.frame(rows.index.to_frame().to_numpy()), rows.to_numpy(float)


def some_sites(draw, scene, most=6):
    near = st.sampled_from(scene.xy.tolist()).map(lambda xy: np.array([xy]))
    xy = np.vstack([draw(positions(1, most - 1)) * scene.step, draw(near)])
    return np.unique(xy.round(1) + 0.0, axis=0)


def in_range(people, stations, metres):
    """Who is in range of which station. An input with someone right on a rim proves nothing."""
    apart = distances(people, stations)
    assume((np.abs(apart - metres) > 0.02).all())
    return apart <= metres


def checked(plan, scene):
    """The people served, once a spatial join confirms them, and that they are in range."""
    people = scene.people
    assert_truthful(plan, people, scene.weight, all_inside=False)
    label = gg.assign(people, plan).to_numpy()
    own = distances(people, gg.stations(plan))[np.arange(len(label)), label]
    assert (own <= plan.range_m.to_numpy()[label] + 0.02)[(label >= 0) & (scene.weight > 0)].all()
    assert not (plan.population > plan.get("capacity", np.inf) * (1 + 1e-9)).any()
    facts = plan.attrs["geogrid"]
    reasons = facts["too_heavy"] + facts["no_room"] + facts["out_of_reach"]
    assert facts["served"] + reasons == pytest.approx(scene.weight.sum())
    return plan.population.sum()


@settings(max_examples=4 * settings().max_examples)
@given(scenes(most=6), RANGES)
def test_a_site_on_every_person_serves_everyone(scene, steps):
    plan = gg.plan_coverage(scene.people, range=steps * scene.step, sites=scene.frame(scene.xy))
    assert plan.population.sum() == pytest.approx(scene.weight.sum())


@given(scenes(), RANGES, st.data())
def test_sites_serve_the_most_that_they_can(scene, steps, data):
    xy, (people, weight) = some_sites(data.draw, scene), locations(scene)
    each = {"min_size": len(xy), "max_size": len(xy)}
    capacity = np.array(data.draw(st.lists(CAPACITIES | st.just(np.nan), **each))) * weight.sum()
    metres = np.array(data.draw(st.lists(st.just(steps) | RANGES, **each))) * scene.step
    sites = scene.frame(xy, capacity=capacity, range=metres)
    reaches, room = in_range(people, sites, metres), np.nan_to_num(capacity, nan=np.inf)
    best = solve(weight, reaches, room, fixed=np.ones(len(xy), bool))
    served = checked(gg.plan_coverage(scene.people, sites=sites), scene)
    # Packing whole points is a search, which may miss the last few of many people.
    assert served >= best * (1 - (1e-9 if np.ptp(weight) == 0 or len(weight) < 10 else 0.005))


@given(scenes(), RANGES, st.integers(1, 6), st.data())
def test_among_plans_that_serve_the_most_distances_are_least(scene, steps, capacity, data):
    xy = np.unique(scene.xy, axis=0)
    scene = scene._replace(xy=xy, weight=np.ones(len(xy)))
    sites = scene.frame(some_sites(data.draw, scene))
    reaches = in_range(scene.people, sites, metres := steps * scene.step)
    assume(reaches.any())
    plan = gg.plan_coverage(scene.people, range=metres, sites=sites, capacity=capacity)
    problem = scene.weight, reaches, np.full(len(sites), capacity)
    everywhere, squared = np.ones(len(sites), bool), distances(scene.people, sites) ** 2
    most = solve(*problem, fixed=everywhere)
    assert checked(plan, scene) == most
    least = solve(*problem, fixed=everywhere, least=most, cost=squared)
    found = most * plan.attrs["geogrid"]["rms_distance_m"] ** 2
    assert found == pytest.approx(least, rel=1e-4, abs=1e-2 * scene.step)


@given(scenes(most=20), RANGES, st.none() | CAPACITIES, st.data())
def test_new_stations(scene, steps, share, data):
    (people, weight), metres = locations(scene), steps * scene.step
    places, options = people, {"range": metres, "capacity": share and share * weight.sum()}
    fixed = np.zeros(len(places), bool)
    if data.draw(st.booleans(), label="has candidates"):
        places = scene.frame(some_sites(data.draw, scene, 8))
        fixed = np.arange(len(places)) < data.draw(st.integers(0, len(places) - 1), label="sites")
        options |= {"candidates": places[~fixed], "sites": places[fixed] if fixed.any() else None}
    room = np.full(len(places), options["capacity"] or np.inf)
    problem = weight, in_range(people, places, metres), room
    assume(most := solve(*problem, fixed=fixed))
    # Under a capacity, the search judges stations by a quick packing.
    slack = 0.15 if share and np.ptp(weight) else 1e-9

    n = data.draw(st.integers(1, min((~fixed).sum(), 4)), label="add")
    plan = gg.plan_coverage(scene.people, add=n, **options)
    assert (plan.status == "new").sum() == n
    assert checked(plan, scene) >= solve(*problem, fixed=fixed, n_new=n) * (1 - slack)

    target = data.draw(st.sampled_from([0.47, 0.91, 1]), label="target")
    plan, goal = gg.plan_coverage(scene.people, target=target, **options), target * weight.sum()
    served = checked(plan, scene)
    assert plan.attrs["geogrid"]["target_met"] == (served >= goal * (1 - 1e-9))
    assert served >= min(goal, most) * (1 - 1e-9)
    fewest = solve(*problem, fixed=fixed, least=min(goal, most))
    assert (plan.status == "new").sum() <= fewest + (slack > 1e-9)

    curve = gg.coverage_curve(scene.people, **options)
    assert curve.served.is_monotonic_increasing and curve.served.max() <= most * (1 + 1e-9)


@given(scenes(), RANGES, st.none() | CAPACITIES, st.data())
def test_closing_sites(scene, steps, share, data):
    (people, weight), sites = locations(scene), scene.frame(some_sites(data.draw, scene))
    assume((k := len(sites)) > 1)
    n, capacity = data.draw(st.integers(1, k - 1)), share and share * weight.sum()
    reaches = in_range(people, sites, metres := steps * scene.step)
    plan = gg.plan_coverage(scene.people, range=metres, sites=sites, close=n, capacity=capacity)
    room, none = np.full(k, capacity or np.inf), np.zeros(k, bool)
    best = solve(weight, reaches, room, fixed=none, n_new=k - n)
    assert (plan.status == "closed").sum() == n
    assert checked(plan, scene) >= best * (1 - (0.15 if share and np.ptp(weight) else 1e-9))


@given(positions(), positions(1, 7), RANGES, st.integers(1, 5))
def test_the_matching_alone_is_a_maximum_flow(people, stations, reach, room):
    def in_space(xy):
        return np.column_stack([xy, np.zeros(len(xy))])

    strips, order = Strips.of(people, in_space(people), reach / 2, 1.01)
    demand, k = DemandArrays(strips, np.ones(len(people), np.int64), order), len(stations)
    places = SiteArrays(stations, in_space(stations), np.full(k, reach), np.full(k, room))
    reaches = np.linalg.norm(people[order, None] - stations, axis=2) <= reach
    most = solve(np.ones(len(people)), reaches, places.room, fixed=np.ones(k, bool))
    for found in Matching.of(demand, places), Matching.best(demand, places, 0):
        served = np.flatnonzero(found.station >= 0)
        assert len(served) == most and reaches[served, found.station[served]].all()
        assert np.bincount(found.station[served]).max(initial=0) <= room
        assert found.n_reaching.tolist() == reaches.sum(axis=1).tolist()
