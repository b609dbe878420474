"""The parts of the connected solver, beside brute force, shapely and scipy."""

from itertools import product

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from geogrid.solvers.connected.anneal import Goal, anneal, score
from geogrid.solvers.connected.graph import Graph
from geogrid.solvers.connected.islands import island_links
from geogrid.solvers.connected.moves import Traversal, list_movers
from geogrid.solvers.connected.transfers import Redraw


def board(columns, rows, weight):
    """A graph of unit squares, and its adjacency matrix."""
    xy = np.indices((columns, rows)).reshape(2, -1).T.astype(float)
    touch, ones = cdist(xy, xy) == 1, np.ones(len(xy))
    pairs = np.argwhere(np.triu(touch))
    return Graph.of(xy, weight, ones, 4 * ones, pairs, np.ones(len(pairs))), touch


def pieces(touch, units):
    return connected_components(touch[np.ix_(units, units)])


def cost_by_shapely(graph, goal, label):
    cost = goal.move_cost[label != goal.home].sum()
    for zone, site in enumerate(goal.sites):
        xy, weight = graph.X[label == zone], graph.weight[label == zone]
        centre = np.average(xy, axis=0, weights=weight) if np.isnan(site[0]) else site
        shape = shapely.union_all(shapely.box(*xy.T, *(xy + 1).T))
        ragged = 0.04 * shape.length / shape.area**0.5 - 4 * np.pi * shape.area / shape.length**2
        cost += weight @ ((xy - centre) ** 2).sum(axis=1) + goal.shape * ragged
    return cost


@pytest.mark.parametrize(("seed", "site", "moving"), [(0, np.nan, 0), (1, 0.5, 0), (2, np.nan, 1)])
def test_annealing_finds_the_cheapest_of_all_connected_plans(seed, site, moving):
    weight = np.random.default_rng(seed).uniform(1, 3, 9)
    graph, touch = board(3, 3, weight := 2 * weight / weight.sum())
    start, sites = np.array([0, 0, 0, 0, 1, 1, 0, 0, 1]), np.array([[site] * 2, [np.nan] * 2])
    goal = Goal(np.full(2, 0.85), np.full(2, 1.15), sites, 0.45, start, moving * weight)
    plans = [
        label
        for label in map(np.array, product((0, 1), repeat=9))
        if abs(weight @ label - 1) <= 0.15
        and all(pieces(touch, label == j)[0] == 1 for j in (0, 1))
    ]
    costs = [cost_by_shapely(graph, goal, label) for label in plans]
    assert [score(graph, goal, label).cost for label in plans] == pytest.approx(costs)
    found = [anneal(graph, goal, start, 2000, 3.0, run) for run in range(8)]
    assert {*map(tuple, found)} <= {*map(tuple, plans)}
    assert min(cost_by_shapely(graph, goal, label) for label in found) == pytest.approx(min(costs))


def test_a_unit_takes_along_all_but_one_of_the_pieces_that_it_joins():
    graph, touch = board(7, 7, np.ones(49))
    search, n_cuts = Traversal.of(graph), 0
    for label in (graph.pieces(own) for own in np.random.default_rng(0).integers(2, size=(9, 49))):
        for unit in range(49):
            rest = np.flatnonzero((label == label[unit]) & (np.arange(49) != unit))
            if (n_beside := touch[unit, rest].sum()) > 1:
                moving = search.moving[: list_movers(graph, label, search, unit, n_beside)]
                n, piece = pieces(touch, rest)
                assert moving[0] == unit
                assert set(rest) - set(moving) in [set(rest[piece == j]) for j in range(n)]
                n_cuts += n > 1
    assert n_cuts > 50


def test_islands_are_linked_by_a_minimum_spanning_tree():
    xy, ones, each = np.random.default_rng(0).random((30, 2)), np.ones(30), np.arange(30)
    graph = Graph.of(xy, ones, ones, ones, np.empty((0, 2), np.int64), np.empty(0))
    tree = np.column_stack(minimum_spanning_tree(cdist(xy, xy)).nonzero())
    links = island_links(graph, each, xy, each)
    assert sorted(map(sorted, links.tolist())) == sorted(map(sorted, tree.tolist()))


def test_along_a_line_the_flow_over_each_border_is_the_surplus_behind_it():
    load, even = np.array([14.0, 9, 6, 13, 8]), np.full(5, 10.0)
    redraw = Redraw.of(board(5, 1, load)[0], np.ones(5), 5)
    flows = dict(zip(map(tuple, redraw.arcs.tolist()), redraw.flows(load, even, even)))
    surplus = np.cumsum(load - even)[:-1]
    assert [flows[i, i + 1] for i in range(4)] == pytest.approx(surplus.clip(0))
    assert [flows[i + 1, i] for i in range(4)] == pytest.approx((-surplus).clip(0))
