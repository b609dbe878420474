"""Simulated stand-ins for the checks on census data, which skip where that data is absent."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import geogrid as gg
from tests.checks import as_geodataframe, at
from tests.hunt.answers import distances
from tests.planning.zones.units import assert_whole_units, squares


@pytest.mark.parametrize(("n", "balance"), [(1500, 0.001), (300, 0.025)])
def test_whole_points_are_nearly_as_close_as_people_who_can_be_split(n, balance):
    random, k = np.random.default_rng(0), 10
    xy = random.normal(0, 1500, (n, 2)) + random.uniform(0, 9000, (4, 2))[np.arange(n) % 4]
    people = at(xy, population=np.ceil(random.lognormal(4, 0.8, n)))
    zones, weight = gg.make_zones(people, n_zones=k), people.population.to_numpy()
    label = gg.assign(people, zones).to_numpy()
    assert np.bincount(label, weight) == pytest.approx(weight.sum() / k, rel=balance)

    metres = distances(as_geodataframe(people), gg.stations(zones))
    km2 = (metres.ravel() / 1000) ** 2
    of_points = sparse.kron(sparse.eye(n), np.ones((1, k)))
    sums = sparse.vstack([of_points, sparse.kron(np.ones((1, n)), sparse.eye(k))])
    amounts = np.append(weight, np.full(k, weight.sum() / k))
    least = linprog(km2, A_eq=sums, b_eq=amounts, options={"presolve": False}).fun
    assert np.sqrt(weight @ km2[k * np.arange(n) + label] / least) <= 1.03


@pytest.mark.parametrize(("columns", "rows"), [(2, 2), (4, 3)])
def test_connected_zones_are_nearly_as_compact_as_planted_squares(columns, rows):
    side = 10
    units = squares(side * columns, side * rows)
    zones = gg.make_zones(units, n_zones=columns * rows, method="connected")
    zone = assert_whole_units(zones, units)
    xy = units.centroid.get_coordinates()
    squared = ((xy - xy.groupby(zone).transform("mean")) ** 2).sum(axis=1)
    # The squares themselves are a few percent out of balance, so some slack is needed.
    assert np.sqrt(squared.mean()) <= 1.02 * 1000 * np.sqrt((side**2 - 1) / 6)
    shapes = zones.to_crs(units.crs)
    assert (4 * np.pi * shapes.area / shapes.length**2).mean() >= 0.85 * np.pi / 4
