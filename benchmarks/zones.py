"""Even clusters beside k-means-constrained and METIS, and how their cost grows."""

import numpy as np
import pandas as pd

import geogrid as gg
from benchmarks.harness import in_fresh_process, in_metres, peak_memory, real, table, timed
from data import simulate
from geogrid import cluster

WEIGHTED = [
    ("denver_block_centroids.csv", 10),
    ("denver_block_centroids.csv", 50),
    ("california_block_groups.csv", 52),
    ("us_block_groups.parquet", 435),
]


def people(n):
    if path := real("population/california_block_groups.csv"):
        return in_metres(simulate.resample(pd.read_csv(path), n, noise=300))
    return simulate.city(n)


def quality(X, weight, label):
    """The worst deviation from the mean load in percent, and the RMS metres to the centroids."""
    weight = np.ones(len(X)) if weight is None else weight
    load = np.bincount(label, weight)
    centres = np.column_stack([np.bincount(label, weight * axis) / load for axis in X.T])
    squares = ((X - centres[label]) ** 2).sum(axis=1)
    return [
        100 * np.abs(load / load.mean() - 1).max(),
        np.sqrt(np.average(squares, weights=weight)),
    ]


def metis(X, k, weights):
    import pymetis
    from scipy.spatial import Delaunay

    graph = pymetis.CSRAdjacency(*Delaunay(X).vertex_neighbor_vertices)
    found = pymetis.part_graph(
        k, graph, vweights=weights.astype(int), options=pymetis.Options(ufactor=1)
    )
    return np.array(found[1])


def growth(n, k):
    X = people(n)
    cluster.even_compact(X[:5000], 5)
    memory, (seconds, label) = peak_memory(lambda: timed(lambda: cluster.even_compact(X, k), 2))
    return seconds, memory, *quality(X, None, label)


def main():
    from k_means_constrained import KMeansConstrained

    X = people(100_000)
    peer = KMeansConstrained(20, size_min=5000, size_max=5000, n_init=1, random_state=0)
    runs = {
        "even_compact": timed(lambda: cluster.even_compact(X, 20), 5),
        "even_grid": timed(lambda: cluster.even_grid(X, 20)),
        "k-means-constrained": timed(lambda: peer.fit_predict(X), 1),
    }
    base = runs["even_compact"][0]
    measures = ["Worst deviation %", "RMS m"]
    rows = [
        [name, seconds, seconds / base, *quality(X, None, label)]
        for name, (seconds, label) in runs.items()
    ]
    table("100,000 people, 20 zones", ["Method", "Seconds", "Times even_compact", *measures], rows)

    rows = [[k, *in_fresh_process(growth, 1_000_000, k)] for k in (100, 1000)]
    header = ["Zones", "Seconds", "Times the run above", "GB", *measures]
    table(
        "even_compact on 1,000,000 people",
        header,
        [[k, s, s / base, *rest] for k, s, *rest in rows],
    )

    rows = []
    for name, k in WEIGHTED if real("") else [("city.csv", 10), ("city.csv", 50)]:
        points = gg.read_points(real(f"population/{name}") or f"data/{name}")
        X, weight = in_metres(points), points.population.to_numpy(float)
        for method in (cluster.even_compact, cluster.even_grid, metis):
            seconds, label = timed(lambda: method(X, k, weights=weight), 1)  # noqa: B023
            rows.append([name, k, method.__name__, seconds, *quality(X, weight, label)])
    table("Weighted points", ["Data", "Zones", "Method", "Seconds", *measures], rows)


if __name__ == "__main__":
    main()
