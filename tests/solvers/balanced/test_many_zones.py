import numpy as np

from geogrid import cluster


def test_many_zones_are_even_and_nearly_as_compact_as_hexagons():
    X, k = np.random.default_rng(0).random((64_000, 2)), 1600
    label = cluster.even_compact(X, k)
    assert set(np.bincount(label)) == {40}
    centres = np.column_stack([np.bincount(label, axis) / 40 for axis in X.T])
    hexagons = 5 / (18 * np.sqrt(3)) / k
    assert ((X - centres[label]) ** 2).sum(axis=1).mean() < 1.03 * hexagons
