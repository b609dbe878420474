import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from data.shapes import simulated_shapes
from geogrid import cluster
from geogrid.cluster.density.scale import Sample


def judged(path):
    table = pd.read_csv(path)
    found = cluster.ndgc(table.drop(columns="label"))
    return adjusted_rand_score(table.label, found), found.max() + 1


def test_the_benchmark_shapes(real):
    scores = {path.stem: judged(path) for path in (real / "shapes").glob("*.csv")}
    assert len(scores) == 20
    assert np.mean([score for score, _ in scores.values()]) >= 0.85
    assert scores["aggregation"][0] >= 0.95 and scores["aggregation"][1] == 7
    assert scores["flame"][0] >= 0.90 and scores["flame"][1] == 2
    assert (
        min(judged(real / "shapes" / "3d" / f"{name}.csv")[0] for name in ("hepta", "chainlink"))
        >= 0.95
    )


@pytest.mark.parametrize("seed", [100, 101, 102])
def test_simulated_shapes(seed):
    assert (
        np.mean(
            [
                adjusted_rand_score(label, cluster.ndgc(X))
                for X, label in simulated_shapes(seed).values()
            ]
        )
        >= 0.85
    )


def test_neither_units_nor_row_order_nor_the_unit_of_weight_matter():
    X, _ = simulated_shapes(0)["varied"]
    order, expected = np.random.default_rng(0).permutation(len(X)), cluster.ndgc(X)
    assert (cluster.ndgc(X[order]) == expected[order]).all()
    assert adjusted_rand_score(cluster.ndgc(X * 1e5), expected) > 0.99
    assert (cluster.ndgc(X, weights=np.full(len(X), 2.0**-12)) == expected).all()


def test_stacks_and_chunks_leave_the_sample_as_it_is():
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    stacked = np.vstack([X, np.repeat(X[:3], 300_000, axis=0)])
    merged = Sample.merge([Sample.of(part) for part in np.array_split(stacked[::-1], 5)])
    assert (Sample.of(X).X == merged.X).all()
    assert merged.n_distinct == pytest.approx(200_000, rel=0.03)


def test_light_clusters_can_be_left_out():
    X = np.repeat([[0], [10], [20]], [1000, 500, 300], axis=0) + np.random.default_rng(0).normal(
        size=(1800, 2)
    )
    assert [cluster.ndgc(X, min_weight=least).max() + 1 for least in (0, 400, 700)] == [3, 2, 1]
