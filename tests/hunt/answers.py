"""Independent answers to small planning problems, by integer programs and brute force."""

from itertools import product

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components

from tests.checks import metres_between


def distances(people, stations):
    """Metres on the ground: a row for each person, and a column for each station."""
    one, other = (frame.geometry.to_crs(4326) for frame in (people, stations))
    pairs = np.indices((len(one), len(other))).reshape(2, -1)
    ends = [
        axis.to_numpy()[rows] for own, rows in zip((one, other), pairs) for axis in (own.x, own.y)
    ]
    return metres_between(*ends).reshape(len(one), len(other))


def solve(weight, reaches, capacity, *, fixed, n_new=None, least=0.0, cost=None):
    """Open the fixed stations and at most ``n_new`` others, and give each point at most one.

    Return the most weight served. With ``least`` served, return the least ``cost`` of the pairs
    that are used, or without a cost the fewest new stations.
    """
    n, k = reaches.shape
    weight, unit = weight / weight[weight > 0].min(), weight[weight > 0].min()
    room = np.minimum(capacity / unit, weight.sum()) * (1 + 1e-9)
    reaches = reaches & (weight[:, None] <= room)
    served = np.append(weight.repeat(k), np.zeros(k))
    opened = np.append(np.zeros(n * k), ~fixed)
    rules = [
        LinearConstraint(np.hstack([np.kron(np.eye(n), np.ones(k)), np.zeros((n, k))]), 0, 1),
        LinearConstraint(np.hstack([np.kron(weight, np.eye(k)), -np.diag(room)]), -np.inf, 0),
        LinearConstraint(np.hstack([np.eye(n * k), -np.tile(np.eye(k), (n, 1))]), -np.inf, 0),
        LinearConstraint(opened, 0, k if n_new is None else n_new),
        LinearConstraint(served, least / unit * (1 - 1e-9)),
    ]
    aim = -served if not least else opened if cost is None else np.append(cost, np.zeros(k))
    bounds = Bounds(np.append(np.zeros(n * k), fixed), np.append(reaches, np.ones(k)))
    options = {"mip_rel_gap": 0, "node_limit": 2000}
    found = milp(aim, integrality=1, bounds=bounds, constraints=rules, options=options)
    chosen = np.rint(found.x)
    return unit * (served @ chosen) if not least else aim @ chosen


def is_connected(neighbours, units):
    """Whether some units of an adjacency matrix are in one piece."""
    return connected_components(neighbours[np.ix_(units, units)])[0] == 1


def connected_loads(neighbours, weight, k):
    """The loads of every way to cut a few units into k connected zones."""
    for rest in product(range(k), repeat=len(weight) - 1):
        label = np.array([0, *rest])
        if len(set(label)) == k and all(is_connected(neighbours, label == j) for j in range(k)):
            yield np.bincount(label, weight)
