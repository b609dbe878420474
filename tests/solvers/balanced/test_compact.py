import numpy as np
import pytest
import shapely
from scipy import optimize, sparse

from geogrid import InputError, cluster
from geogrid.solvers.balanced.power import cheapest
from geogrid.solvers.balanced.transport import transport


def least_cost(X, weight, centres, low, high):
    n, k = len(X), len(centres)
    cost = ((X[:, None] - centres) ** 2).sum(axis=2)
    loads = sparse.kron(np.ones((1, n)), sparse.eye(k))
    each = sparse.kron(sparse.eye(n), np.ones((1, k)))
    return optimize.linprog(
        cost.ravel(), sparse.vstack([loads, -loads]), np.append(high, -low), each, weight
    ).fun


@pytest.mark.parametrize("seed", range(30))
def test_transport_costs_what_a_linear_program_does(seed):
    random = np.random.default_rng(seed)
    n, k = random.integers(5, 150), random.integers(2, 14)
    X = random.normal(size=(n, 2)) + 30 * random.integers(3, size=(n, 1))
    X = X.round() if seed % 5 == 0 else X
    weight, centres = random.lognormal(size=n) ** (seed % 2), random.normal(20, 25, (k, 2))
    share = weight.sum() * random.dirichlet(np.ones(k))
    low, high = [(share, share), (0 * share, 1.4 * share), (0.8 * share, 1.1 * share)][seed % 3]
    point, zone, amount = transport(X, weight, centres, random.normal(0, 100, k + 1), low, high)
    np.testing.assert_allclose(np.bincount(point, amount), weight)
    load = np.bincount(zone, amount, k)
    assert (low - 1e-6 <= load).all() and (load <= high + 1e-6).all()
    cost = (amount * ((X[point] - centres[zone]) ** 2).sum(axis=1)).sum()
    assert cost == pytest.approx(least_cost(X, weight, centres, low, high), rel=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_transport_is_exact_where_zones_are_too_many_for_all_pairs(seed):
    """Centres far from their people, on a line or on one spot are not their zones' neighbours."""
    random = np.random.default_rng(seed)
    n, k = 250, 40
    X = random.normal(size=(n, 2)) + 30 * random.integers(3, size=(n, 2))
    centres = random.normal(20, 60, (k, 2)) * [[1, 1], [1, 0], [0, 0], [1, 1]][seed % 4]
    weight = random.lognormal(size=n) ** (seed % 2)
    share = weight.sum() * random.dirichlet(np.ones(k))
    low, high = [(share, share), (0 * share, 1.1 * share), (0.8 * share, 1.1 * share)][seed % 3]
    point, zone, amount = transport(X, weight, centres, np.zeros(k + 1), low, high)
    load = np.bincount(zone, amount, k)
    assert (low - 1e-6 <= load).all() and (load <= high + 1e-6).all()
    cost = (amount * ((X[point] - centres[zone]) ** 2).sum(axis=1)).sum()
    assert cost == pytest.approx(least_cost(X, weight, centres, low, high), rel=1e-7)


def test_every_piece_ends_in_a_cheapest_zone():
    for seed in range(150):
        random = np.random.default_rng(seed)
        X, centres = random.normal(size=(200, 2)), random.normal(size=(40, 2))
        prices, share = np.zeros(41), np.full(40, 5.0)
        point, zone, _ = transport(X, np.ones(200), centres, prices, share, share)
        cost = ((X[:, None] - centres) ** 2).sum(axis=2) + prices[:-1]
        np.testing.assert_allclose(cost[point, zone], cost.min(axis=1)[point], atol=1e-9)


@pytest.mark.parametrize("is_fixed", [False, True])
def test_transport_gets_past_zones_that_hold_nobody(is_fixed):
    X, centres = (np.column_stack([x, 0 * x]) for x in (np.linspace(-1, 1, 250), np.arange(37.0)))
    high = np.repeat([10.0, 0, 10, 0, 20], [1, 12, 2, 11, 11])
    point, zone, amount = transport(X, np.ones(250), centres, np.zeros(38), high * is_fixed, high)
    np.testing.assert_allclose(np.bincount(zone, amount), high)
    cost = amount @ ((X[point] - centres[zone]) ** 2).sum(axis=1)
    assert cost == pytest.approx(least_cost(X, np.ones(250), centres, 0 * high, high))


@pytest.mark.parametrize(("n", "k"), [(60, 4), (200, 10), (203, 7), (500, 3), (31, 30)])
def test_the_assignment_is_optimal_for_its_own_centroids(n, k):
    X = np.random.default_rng(n).normal(size=(n, 2)) ** 3
    label = cluster.even_compact(X, k)
    centres = np.array([X[label == zone].mean(axis=0) for zone in range(k)])
    best = least_cost(X, np.ones(n), centres, np.full(k, n // k), np.full(k, -(-n // k)))
    assert ((X - centres[label]) ** 2).sum() == pytest.approx(best, rel=1e-7)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("method", [cluster.even_compact, cluster.even_grid])
def test_exactly_k_clusters_of_whole_points(method, seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(2, 12 if seed < 20 else 400))
    X, k = random.normal(size=(n, 2)) * [1, seed % 4 > 0], int(random.integers(1, min(n, 40) + 1))
    sizes = np.bincount(method(X, k))
    assert len(sizes) == k
    assert np.ptp(sizes) <= 1
    label = method(np.tile(X, (2, 1)), k, weights=random.lognormal(0, 1.5, 2 * n))
    assert set(label) == set(range(k))
    assert (label[:n] == label[n:]).all()


@pytest.mark.parametrize("weighted", [False, True])
def test_clusters_are_convex(weighted):
    random = np.random.default_rng(0)
    X = random.standard_t(3, (30_000, 2))
    label = cluster.even_compact(
        X, 40, weights=random.integers(1, 50, len(X)) if weighted else None
    )
    hulls = [shapely.multipoints(X[label == zone]).convex_hull for zone in range(40)]
    assert shapely.STRtree(hulls).query(hulls, "intersects").shape[1] == 40


def test_the_cheapest_zones_equal_brute_force():
    random = np.random.default_rng(0)
    X, centres, prices = (
        np.sort(random.random((3000, 2)), axis=0),
        random.random((50, 2)),
        random.random(50) / 20,
    )
    expected = np.argsort(((X[:, None] - centres) ** 2).sum(axis=2) + prices, axis=1)[:, :3]
    assert (cheapest(X, centres, prices, 3) == expected).all()
    assert (cheapest(X, centres, prices, 1) == expected[:, :1]).all()


@pytest.mark.parametrize("weighted", [False, True])
def test_hundreds_of_clusters(weighted):
    random = np.random.default_rng(0)
    X = random.standard_t(3, (40_123, 2))
    weight = random.lognormal(0, 0.5, len(X)) if weighted else np.ones(len(X))
    load = np.bincount(cluster.even_compact(X, 600, weights=weight), weight)
    assert len(load) == 600
    assert np.ptp(load) <= (2 * weight.mean() if weighted else 1)


@pytest.mark.parametrize("weights", [[1, -1, 1], [1, np.nan, 1], [0, 0, 0], [1, 1]])
def test_bad_weights(weights):
    with pytest.raises(InputError, match=r"(?i)weight"):
        cluster.even_compact([[0, 0], [1, 1], [2, 0]], 2, weights=weights)
