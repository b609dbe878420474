import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score

from data.shapes import at_four_sizes, simulated_shapes
from geogrid import cluster
from geogrid.solvers.density.sample import Sample


def judged(path):
    table = pd.read_csv(path)
    found = cluster.ndgc(table.drop(columns="label"))
    return adjusted_rand_score(table.label, found), found.max() + 1


def test_the_benchmark_shapes(real):
    scores = {path.stem: judged(path) for path in (real / "shapes").glob("*.csv")}
    assert len(scores) == 20
    assert np.mean([score for score, _ in scores.values()]) >= 0.87
    assert np.mean([judged(path)[0] for path in (real / "shapes" / "more").glob("*.csv")]) >= 0.89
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


def test_sets_of_very_different_sizes_are_clustered_as_if_alone():
    sets = [simulated_shapes(0)[name] for name in ("circles", "blobs", "moons", "varied")]
    found = cluster.ndgc(np.vstack(at_four_sizes([X for X, _ in sets])))
    for (_, label), own in zip(sets, np.split(found, np.cumsum([len(X) for X, _ in sets]))):
        assert adjusted_rand_score(label, own) > 0.9


@pytest.mark.parametrize("times", [1, 100])
def test_a_diffuse_cluster_is_found_beside_a_dense_one(times):
    random, n = np.random.default_rng(0), 6000 * times
    X = np.vstack([random.normal(0, 50, (n, 2)), random.normal([2e4, 0], 2000, (4000 * times, 2))])
    found = cluster.ndgc(X)
    assert found.max() == 1 and (found[:n] == 0).mean() > 0.95 and (found[n:] == 1).mean() > 0.9


def test_evenly_sampled_curves_are_clusters():
    angle = np.linspace(0, 2 * np.pi, 250, endpoint=False)
    X = np.vstack([r * np.column_stack([np.cos(angle), np.sin(angle)]) for r in (1, 2, 3, 4)])
    assert adjusted_rand_score(np.arange(1000) // 250, cluster.ndgc(X)) == 1


def test_uniform_points_are_seldom_split():
    random = np.random.default_rng(0)
    assert sum(cluster.ndgc(random.random((n, 2))).max() > 0 for n in [50, 300, 2000] * 100) < 3


def test_points_with_no_weight_get_the_label_of_their_place():
    X, _ = simulated_shapes(0)["blobs"]
    weights = np.arange(len(X)) % 10 > 0
    found = cluster.ndgc(X, weights=weights)
    nearest = KDTree(X[weights]).query(X[~weights])[1]
    assert (found[~weights] == found[weights][nearest]).mean() > 0.9


def test_threads_change_nothing(monkeypatch):
    X = np.random.default_rng(0).normal(size=(700_000, 2)) ** 3
    found = []
    for threads in (1, 3):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        found.append(cluster.ndgc(X))
    assert (found[0] == found[1]).all()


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
    assert len(merged.X) / merged.hashes[-1] == pytest.approx(200_000, rel=0.03)


def test_light_clusters_can_be_left_out():
    X = np.repeat([[0], [10], [20]], [1000, 500, 300], axis=0) + np.random.default_rng(0).normal(
        size=(1800, 2)
    )
    assert [cluster.ndgc(X, min_weight=least).max() + 1 for least in (0, 400, 700)] == [3, 2, 1]
