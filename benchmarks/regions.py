"""The default NDGC beside its peers: speed, growth, memory and quality."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import psutil

import geogrid as gg
from benchmarks.harness import in_fresh_process, in_metres, peak_memory, real, table, timed
from data import simulate
from geogrid import cluster
from geogrid.grid import Lattice, bin_points


def fixes(n):
    source = gg.read_points(real("mopsi/MopsiLocations2012-Joensuu.txt") or "data/joensuu_trace")
    return in_metres(simulate.resample(source, n, noise=30))


def memory_ratio(X):
    """The input and all that clustering adds to it, as a multiple of the input."""
    cluster.ndgc(X[:1000])
    before = psutil.Process().memory_info().rss
    peak, _ = peak_memory(lambda: cluster.ndgc(X))
    return 1 + (peak * 1e9 - before) / X.nbytes


def speed():
    import dbscan
    import fast_hdbscan
    from sklearn.cluster import DBSCAN, HDBSCAN

    X = fixes(10_000_000)
    contenders = [
        ("binning alone", lambda X: bin_points(X, *Lattice.square(50)), [10**6, 10**7]),
        ("ndgc, 50 m cells", partial(cluster.ndgc, cell_size=50), [10**5, 10**6, 10**7]),
        ("ndgc, own cell size", cluster.ndgc, [10**5, 10**6, 10**7]),
        ("dbscan package", partial(dbscan.DBSCAN, eps=50, min_samples=20), [10**5, 10**6, 10**7]),
        ("fast_hdbscan", fast_hdbscan.HDBSCAN(min_cluster_size=20).fit_predict, [10**5, 10**6]),
        ("scikit-learn DBSCAN", DBSCAN(eps=50, min_samples=20).fit_predict, [10**5]),
        ("scikit-learn HDBSCAN", HDBSCAN(min_cluster_size=20, copy=True).fit_predict, [10**5]),
    ]
    rows = []
    for place, (name, method, sizes) in enumerate(contenders):
        method(X[:2000])
        seconds = {n: timed(partial(method, X[:n]), 7 if place < 4 else 1)[0] for n in sizes}
        rows.append([name, *(seconds.get(n, "") for n in (10**5, 10**6, 10**7))])
    table("Seconds", ["Method", "100,000 points", "1,000,000", "10,000,000"], rows)
    print(
        f"\nAt 10,000,000 points, the dbscan package takes {rows[3][3] / rows[1][3]:.0f} and"
        f" {rows[3][3] / rows[2][3]:.0f} times as long."
    )
    print(
        f"Peak memory, the input included, is {in_fresh_process(memory_ratio, X):.1f} times the"
        " input."
    )


def quality():
    import fast_hdbscan
    from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
    from sklearn.metrics import adjusted_rand_score
    from sklearn.neighbors import NearestNeighbors

    from data.family import family
    from data.shapes import at_four_sizes, held_out_shapes, simulated_shapes

    def by_dbscan(X, _):
        reach = NearestNeighbors(n_neighbors=5).fit(X).kneighbors()[0][:, -1]
        return DBSCAN(eps=np.quantile(reach, 0.95), min_samples=5).fit_predict(X)

    methods = {
        "ndgc": lambda X, _: cluster.ndgc(X),
        "ndgc_classic": lambda X, _: cluster.ndgc_classic(X, divisions=50, distance=0.045),
        "grid_growing": lambda X, _: cluster.grid_growing(X),
        "k-means, told k": lambda X, k: KMeans(k, n_init=10, random_state=0).fit_predict(X),
        "DBSCAN": by_dbscan,
        "HDBSCAN": lambda X, _: HDBSCAN(min_cluster_size=15, copy=True).fit_predict(X),
        "PLSCAN": lambda X, _: fast_hdbscan.PLSCAN().fit_predict(X),
    }

    def scores(sets):
        return pd.DataFrame(
            {
                name: [
                    adjusted_rand_score(label, method(X, label.max() + 1 - label[label >= 0].min()))
                    for X, label in sets.values()
                ]
                for name, method in methods.items()
            },
            [*sets],
        )

    def published(folder):
        tables = {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}
        return {
            name: (np.ascontiguousarray(rows.drop(columns="label"), float), rows.label.to_numpy())
            for name, rows in tables.items()
        }

    def mixed(four):
        parts = at_four_sizes([X for X, _ in four])
        ends, k = np.cumsum([*map(len, parts)])[:-1], sum(len(set(label)) for _, label in four)
        for method in methods.values():
            found = np.split(method(np.vstack(parts), k), ends)
            yield np.mean([adjusted_rand_score(one[1], own) for one, own in zip(four, found)])

    found = {}
    if folder := real("shapes"):
        first = published(folder)
        found["20 published sets"] = scores(first).mean()
        found["20 more"] = scores(published(folder / "more")).mean()
        found["2 in 3-D"] = scores(published(folder / "3d")).mean()
        sets, random = list(first.values()), np.random.default_rng(1)
        fours = [[sets[i] for i in random.choice(20, 4, replace=False)] for _ in range(20)]
        found["Four at mixed sizes"] = np.mean([[*mixed(four)] for four in fours], axis=0)
    simulated = {
        "36 of the family": family,
        "36 simulated": simulated_shapes,
        "30 held out": held_out_shapes,
    }
    for name, make in simulated.items():
        found[name] = pd.concat([scores(make(seed)) for seed in (200, 201, 202)]).mean()
    rows = [[name, *(f"{score:.2f}" for score in row)] for name, row in found.items()]
    table("Mean adjusted Rand index, with noise as a class", ["Sets", *methods], rows)


def stability():
    """How much the regions change with a small change of the input, and how often none exist."""
    from sklearn.metrics import adjusted_rand_score

    random = np.random.default_rng(1)
    sizes = np.repeat([30, 100, 300, 1000, 3000, 10_000], 200)
    split = np.mean([cluster.ndgc(random.random((n, 2))).max() > 0 for n in sizes])
    print(f"\nUniform points are split in {split:.1%} of {len(sizes):,} inputs.")
    if not (path := real("population/denver_block_centroids.csv")):
        return
    blocks = pd.read_csv(path)
    original = gg.assign(blocks, gg.find_regions(blocks))

    def agreement(changed):
        found = gg.assign(changed, gg.find_regions(changed))
        return adjusted_rand_score(original[changed.index], found)

    moves = random.uniform(-90, 90, (20, 2)) / [85_700, 111_000]
    changes = {
        "Moved": [blocks.assign(lon=blocks.lon + x, lat=blocks.lat + y) for x, y in moves],
        "1% removed": [blocks.sample(frac=0.99, random_state=random) for _ in range(20)],
    }
    rows = [
        [name, *np.quantile([*map(agreement, tables)], [0, 0.5])]
        for name, tables in changes.items()
    ]
    table("Denver's regions against the original's", ["Change", "Worst of 20", "Median"], rows)


def weights():
    """How often five towns are found, where the weights of their points are heavy-tailed."""
    centres, rows = np.array([[0, 0], [15, 0], [0, 15], [15, 15], [7, 30]]), []
    for n in (60, 200, 400, 2000):
        n_found = n_alone = 0
        for seed in range(100, 120):
            random = np.random.default_rng(seed)
            X = centres.repeat(n, 0) + random.normal(size=(5 * n, 2))
            label = cluster.ndgc(X, weights=random.pareto(1, 5 * n) + 1)
            main = {np.bincount(own + 1).argmax() for own in label.reshape(5, -1)}
            n_found += len(main - {0}) == 5
            n_alone += len(main - {0}) == 5 == label.max() + 1
        rows.append([f"{n:,}", n_found, n_alone])
    table("Of 20 seeds", ["Points in a town", "All five found", "And nothing else"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    speed()
    quality()
    stability()
    weights()
