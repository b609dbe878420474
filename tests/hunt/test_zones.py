"""Zones and their scores on small odd inputs: points, and squares with gaps and empty units."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import geogrid as gg
from geogrid.solvers.connected.graph import Graph
from geogrid.solvers.connected.partition import connected_partition
from tests.checks import assert_truthful, by_overlay
from tests.hunt.answers import connected_loads, distances, is_connected
from tests.hunt.inputs import scenes, squares, weights
from tests.hunt.test_coverage import locations, some_sites

# A connected plan takes a search of fixed length, however few the units.
FEWER = settings(max_examples=settings().max_examples // 4)


def checked(zones, scene):
    """A spatial join and geodesics confirm some zones' figures, and so does `evaluate`."""
    people = scene.people
    assert_truthful(zones, people, scene.weight)
    label = zones.zone_id.searchsorted(gg.assign(people, zones))
    own = distances(people, gg.stations(zones))[np.arange(len(label)), label]
    metres = np.bincount(label, own * scene.weight, len(zones))
    found = (zones.mean_distance_m * zones.population).fillna(0)
    assert found.to_numpy() == pytest.approx(metres, rel=1e-4, abs=0.01 * scene.weight.sum())
    scores = gg.evaluate(people, zones).set_index("zone_id").population
    assert scores.reindex(zones.zone_id, fill_value=0).tolist() == zones.population.tolist()
    return zones.population.to_numpy()


def check_number(scene, method, data):
    _, weight = locations(scene)
    k = data.draw(st.integers(1, min(len(weight), 7)), label="zones")
    zones = gg.make_zones(scene.people, n_zones=k, method=method)
    load = checked(zones, scene)
    assert len(load) == k and load.min() > 0
    if np.ptp(weight) == 0 and method != "connected":
        assert np.ptp(load) <= weight[0] * (1 + 1e-9)
    return zones


@given(scenes(), st.sampled_from(["compact", "grid"]), st.data())
def test_a_number_of_zones(scene, method, data):
    check_number(scene, method, data)


@FEWER
@given(scenes(), st.data())
def test_connected_zones_of_points(scene, data):
    assert check_number(scene, "connected", data).n_parts.max() == 1


@given(scenes(), st.sampled_from(["compact", "grid"]), st.sampled_from([1, 1.3, 2, 3.5, 9]))
def test_a_capacity(scene, method, times):
    _, weight = locations(scene)
    capacity = float(times * weight.max())
    load = checked(gg.make_zones(scene.people, capacity=capacity, method=method), scene)
    assert load.max() <= capacity * (1 + 1e-8)
    if np.ptp(weight) == 0:
        assert len(load) == np.ceil(len(weight) / np.floor(times))


@given(scenes(), st.booleans(), st.data())
def test_sites(scene, has_capacities, data):
    xy, (_, weight) = some_sites(data.draw, scene), locations(scene)
    # First fit finds room for whole points wherever each site has one point's worth to spare.
    room = {"capacity": weight.sum() / len(xy) + weight.max()} if has_capacities else {}
    zones = gg.make_zones(scene.people, sites=(sites := scene.frame(xy, **room)))
    load = checked(zones, scene)
    assert np.diag(distances(sites, gg.stations(zones))).max() < 0.01
    assert load.max() <= room.get("capacity", np.inf) * (1 + 1e-8)
    if np.ptp(weight) == 0 and not has_capacities:
        assert np.ptp(load) <= weight[0] * (1 + 1e-9)


@given(scenes(), st.data())
def test_a_replan_counts_who_moves(scene, data):
    before = check_number(scene, "compact", data)
    scene = scene._replace(weight=data.draw(weights(len(scene.xy))))
    k = data.draw(st.integers(1, min(len(locations(scene)[1]), 7)), label="zones after")
    after = gg.make_zones(people := scene.people, previous=before, n_zones=k)
    assert len(checked(after, scene)) == k
    moved = scene.weight @ (gg.assign(people, before) != gg.assign(people, after))
    assert after.moved_in.sum() == pytest.approx(moved, abs=1e-6)


def check_by_area(zones, units):
    total = units.population.sum()
    assert zones.is_valid.all() and zones.population.sum() == pytest.approx(total, rel=1e-5)
    recount = by_overlay(zones[~zones.is_empty], units, "population")
    assert zones.population[~zones.is_empty].to_numpy() == pytest.approx(recount, abs=1e-3 * total)


@given(squares(), st.integers(1, 5), st.sampled_from(["compact", "grid"]), st.booleans())
def test_zones_across_polygons(units, k, method, is_bounded):
    boundary = units.dissolve() if is_bounded else None
    zones = gg.make_zones(units, n_zones=k, method=method, boundary=boundary)
    check_by_area(zones, units)
    assert zones.deviation_pct.abs().max() <= (0.1 if method == "compact" else 5)


@FEWER
@given(squares(), st.booleans(), st.data())
def test_connected_zones_of_polygons(units, is_bounded, data):
    k = data.draw(st.integers(1, min(np.count_nonzero(units.population), 4)), label="zones")
    land = units[units.population > 0] if is_bounded else units
    boundary = land.dissolve() if is_bounded else None
    zones = gg.make_zones(units, n_zones=k, method="connected", boundary=boundary)
    check_by_area(zones, units)
    assert zones.n_units.sum() == len(land) and zones.population.min() > 0
    assert zones.area_km2.sum() == pytest.approx(
        gg.evaluate(units, land.dissolve()).area_km2[0], 1e-4
    )


@FEWER
@given(squares(), st.sampled_from([0.3, 0.7, 1.6, 9]), st.sampled_from([None, 0.3]), st.data())
def test_coverage_of_polygons(units, steps, share, data):
    side, total = (
        np.sqrt(gg.evaluate(units, units.dissolve()).area_km2[0] / len(units)),
        units.population.sum(),
    )
    target = data.draw(st.sampled_from([0.6, 1]), label="target")
    options = {"range": steps * side * 1000, "capacity": share and share * total}
    plan = gg.plan_coverage(units, target=target, **options)
    recount = by_overlay(plan[~plan.is_empty], units, "population")
    assert recount.sum() >= total * (target - 1e-3) and plan.attrs["geogrid"]["target_met"]
    assert plan.population[~plan.is_empty].to_numpy() == pytest.approx(recount, abs=1e-3 * total)


@FEWER
@given(st.integers(1, 3), st.integers(2, 3), st.integers(2, 3), st.data())
def test_the_connected_solver_beside_brute_force(rows, columns, k, data):
    xy = np.indices((rows, columns)).reshape(2, -1).T.astype(float)
    weight = data.draw(weights(len(xy))).astype(float)
    assume(np.count_nonzero(weight) >= k and weight.max() <= weight.sum() / k)
    neighbours = np.abs(xy[:, None] - xy).sum(axis=2) == 1
    pairs, ones = np.argwhere(np.triu(neighbours)), np.ones(len(xy))
    graph = Graph.of(xy, weight, ones, 4 * ones, pairs, np.ones(len(pairs)))
    low, high = (np.full(k, weight.sum() / k * share) for share in (0.99, 1.01))

    def miss(load):
        return (np.maximum(np.maximum(load - high, low - load), 0) ** 2).sum() / weight.sum() ** 2

    label = connected_partition(graph, low, high, np.empty((0, 2)))
    assert all(is_connected(neighbours, label == j) for j in range(k))
    best = min(map(miss, connected_loads(neighbours, weight, k)))
    # Bounds that can be met are met. Where they cannot be, the search comes near the best.
    assert miss(np.bincount(label, weight)) <= 2 * best + 1e-12


def test_few_heavy_units_are_balanced_where_no_convex_plan_is():
    cells = [shapely.box(x, y, x + 1000, y + 1000) for x in (0, 1000, 2000) for y in (0, 1000)]
    units = gpd.GeoDataFrame({"population": [5, 1, 2, 0, 2, 4]}, geometry=cells, crs=3857)
    assert gg.make_zones(units, n_zones=2, method="connected").population.tolist() == [7, 7]
