import math
from itertools import product

import numpy as np
import pytest

from geogrid import InputError, cluster
from tests.solvers import literal


def clumps(seed, dimensions=2, n=300):
    random = np.random.default_rng(seed)
    centres = random.uniform(0, 20, (6, dimensions))
    return np.vstack(
        [
            centres[random.integers(6, size=n)] + random.normal(size=(n, dimensions)),
            random.uniform(0, 20, (n // 10, dimensions)),
        ]
    )


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("seeding", ["densest", "random", "uniform"])
def test_grid_growing_is_literal(seed, dimensions, seeding):
    X, divisions, m = clumps(seed, dimensions), [23, 17, 11][:dimensions], 2**dimensions

    def seeds(count):
        cells = list(count)
        if seeding == "densest":
            return sorted(cells, key=lambda cell: -count[cell])[:m]
        if seeding == "random":
            return [cells[i] for i in np.random.default_rng(0).choice(len(cells), m, replace=False)]
        nodes = product((0.25, 0.75), repeat=dimensions)
        return [
            min(cells, key=lambda cell: math.dist((np.array(cell) + 0.5) / divisions, node))
            for node in nodes
        ]

    found = cluster.grid_growing(X, divisions=divisions, n_seeds=m, seeding=seeding)
    assert found.tolist() == literal.grid_growing(X, divisions, seeds)


def test_grid_growing_floods_a_long_snake():
    X = np.column_stack([np.arange(30_000), np.arange(30_000)])
    assert set(cluster.grid_growing(X, divisions=10_000, n_seeds=1)) == {0}


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("divisions", "distance", "noise"), [(25, 0.0512, 1), (18, 0.13, 1), (30, 0.06, 0.7)]
)
def test_classic_ndgc_is_literal(seed, dimensions, divisions, distance, noise):
    X = clumps(seed, dimensions)
    found = cluster.ndgc_classic(X, divisions=divisions, distance=distance, noise_density=noise)
    assert found.tolist() == literal.ndgc(X, divisions, distance, noise)


def test_a_distance_that_leaves_no_neighbours_is_refused():
    with pytest.raises(InputError, match=r"up to 0\.01 leaves no cell.*distance=0\.0128"):
        cluster.ndgc_classic(clumps(0), divisions=100, distance=0.01)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["plain", "weighted", "columns"])
def test_even_grid_is_literal(seed, kind):
    X, random = clumps(seed), np.random.default_rng(seed)
    weights = random.integers(1, 9, len(X)) if kind == "weighted" else np.ones(len(X))
    if kind == "columns":
        X[:, 0] = random.uniform(0, 20, 9)[random.integers(9, size=len(X))]
    n_clusters, divisions = 3 + seed, (1, 4, 7, 12)[seed % 4]
    found = cluster.even_grid(X, n_clusters, weights=weights, divisions=divisions)
    assert found.tolist() == literal.even_grid(X, n_clusters, divisions, weights)


@pytest.mark.parametrize("method", [cluster.even_grid, cluster.even_compact])
@pytest.mark.parametrize(("n", "k"), [(120, 6), (1_500_000, 10)])
def test_the_even_cluster_papers_examples(method, n, k):
    assert (
        np.bincount(method(np.random.default_rng(0).normal(size=(n, 2)), k)).tolist()
        == [n // k] * k
    )


@pytest.mark.parametrize(
    "method",
    [
        cluster.ndgc,
        cluster.ndgc_classic,
        cluster.grid_growing,
        lambda X: cluster.even_grid(X, 1),
        lambda X: cluster.even_compact(X, 1),
    ],
)
def test_degenerate_input(method):
    assert method([[1, 2]]).shape == (1,)
    assert method([[1, 2]] * 50).tolist() == [0] * 50
    for bad in (np.empty((0, 2)), [[0, np.nan]], [1, 2, 3], [["a", "b"]]):
        with pytest.raises(InputError):
            method(bad)
