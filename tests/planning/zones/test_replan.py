import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import geogrid as gg
from geogrid.results.kinds import ZONES
from tests.checks import assert_truthful, by_overlay, exported, notes
from tests.planning.zones.units import assert_whole_units, box, named, squares

METHODS = ["compact", "connected"]


def grown(people, factor=1.15):
    south = people.lat < people.lat.quantile(0.3)
    return people.assign(population=np.where(south, people.population * factor, people.population))


def fewest_movers(zones, load, tolerance):
    """A linear program: the fewest crossings of a border that bring all loads within bounds."""
    giver, taker = zones.sindex.query(zones.geometry, "intersects")
    gain = np.eye(len(zones))[:, taker] - np.eye(len(zones))[:, giver]
    surplus, allowed = load - load.mean(), tolerance * load.mean()
    limits = np.append(allowed - surplus, allowed + surplus)
    return linprog(np.ones(len(giver)), np.vstack([gain, -gain]), limits).fun


@pytest.fixture(scope="module")
def town(city):
    return pd.DataFrame(city[["lon", "lat", "population"]])[::3]


@pytest.mark.parametrize("method", METHODS)
def test_ids_and_colours_stay_and_few_people_move(town, method):
    before = exported(gg.make_zones(town, n_zones=8, method=method))
    people = grown(town)
    after = gg.make_zones(people, previous=before, method=method)
    assert_truthful(after, people, people.population)
    assert after.deviation_pct.abs().max() <= 1
    old, new = gg.assign(people, before), gg.assign(people, after)
    moved = people.population * (old != new)
    assert after.moved_in.to_numpy() == pytest.approx(moved.groupby(new).sum())
    assert after.moved_out.to_numpy() == pytest.approx(moved.groupby(old).sum())
    fewest = fewest_movers(before, people.population.groupby(old).sum().to_numpy(), 0.01)
    assert 0.99 * fewest <= moved.sum() <= 1.1 * fewest
    assert ZONES.colouring(after).classes.tolist() == ZONES.colouring(before).classes.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_a_plan_that_is_in_balance_stays(town, method):
    before = gg.make_zones(town, n_zones=6, method=method)
    after = gg.make_zones(town, previous=before, method=method)
    assert after.population.tolist() == before.population.tolist()
    assert after.moved_in.sum() == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [3, 9, 11, 25])
def test_zones_are_added_and_removed(town, method, k):
    before = gg.make_zones(town, n_zones=10, method=method)
    after = gg.make_zones(town, previous=before, n_zones=k, method=method, tolerance="2%")
    assert len(set(after.zone_id)) == k and len(set(after.zone_id) & set(range(10))) == min(k, 10)
    assert after.deviation_pct.abs().max() <= 2
    fresh = gg.assign(town, gg.make_zones(town, n_zones=k, method=method))
    shared = pd.crosstab(gg.assign(town, before), fresh, town.population, aggfunc="sum")
    assert after.moved_in.sum() <= town.population.sum() - min(
        shared.max(axis=axis).sum() for axis in (0, 1)
    )


@pytest.mark.parametrize("method", METHODS)
def test_the_plan_in_force_may_be_anyones(method):
    units = squares(20, 12)
    wards = named(West=box(0, 0, 9, 12), East=box(9, 0, 20, 12))
    zones = gg.make_zones(units, previous=wards, method=method)
    assert zones.name.tolist() == ["West", "East"] and zones.moved_out[0] == 0
    assert zones.population.to_numpy() == pytest.approx(
        by_overlay(zones, units, "population"), rel=1e-3
    )
    assert zones.deviation_pct.abs().max() <= 1 + 1e-4
    if method == "connected":
        assert_whole_units(zones, units)


def test_newcomers_beyond_the_old_edge_and_a_plan_from_elsewhere(town):
    before = gg.make_zones(town[town.lon < town.lon.quantile(0.97)], n_zones=5)
    after = gg.make_zones(town, previous=before)
    assert "were in no previous zone" in notes(after)
    assert_truthful(after, town, town.population)
    with pytest.raises(gg.InputError, match="holds none of these people"):
        gg.make_zones(town, previous=named(a=box(0, 0, 1, 1)))


def test_growth_in_the_south_of_california(real):
    people = pd.read_csv(real / "population" / "california_block_groups.csv")
    before = gg.make_zones(people, n_zones=52)
    people["population"] *= np.where(people.lat < 33.2, 1.1, 1)
    after = gg.make_zones(people, previous=before, tolerance="1%")
    moved = people.population[gg.assign(people, before) != gg.assign(people, after)]
    assert moved.sum() <= 0.033 * people.population.sum()
    assert after.deviation_pct.abs().max() <= 1
