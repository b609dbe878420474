"""Simulated point sets with known clusters, to judge the methods by. Label -1 is noise."""

import numpy as np
from sklearn import datasets


def simulated_shapes(seed: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Twelve sets: blobs of several sizes and spreads, background, curves, bars and 3-D rings."""
    random = np.random.default_rng(seed)
    nine = np.indices((3, 3)).reshape(2, -1).T * 7 + random.uniform(-1, 1, (9, 2))

    def blobs(n, centres, spread=1.0):
        return datasets.make_blobs(n, centers=centres, cluster_std=spread, random_state=seed)

    def with_background(X, label, ratio):
        noise = random.uniform(X.min(axis=0) - 1, X.max(axis=0) + 1, (int(len(X) * ratio), 2))
        return np.vstack([X, noise]), np.append(label, np.full(len(noise), -1))

    bar, angle, ring = (
        random.integers(4, size=2000),
        random.uniform(0, 2 * np.pi, 1200),
        np.arange(1200) % 2,
    )
    rings = np.column_stack(
        [np.cos(angle) + ring, np.sin(angle) * (1 - ring), np.sin(angle) * ring]
    )
    slanted, slanted_label = blobs(1500, [[0, 0], [0, 7], [6, 3]])
    return {
        "few": blobs(150, [[0, 0], [7, 0], [3, 7]]),
        "blobs": blobs(900, nine),
        "many": blobs(20_000, nine),
        "varied": blobs([1000, 500, 300], [[0, 0], [9, 0], [2, 14]], [0.5, 1.5, 2.5]),
        "slanted": (slanted @ [[0.6, -0.6], [-0.4, 0.8]], slanted_label),
        "background": with_background(*blobs(2000, 2 * nine), 0.4),
        "mostly background": with_background(*blobs(2000, 3 * nine), 2),
        "moons": datasets.make_moons(600, noise=0.07, random_state=seed),
        "circles": datasets.make_circles(1200, noise=0.05, factor=0.5, random_state=seed),
        "bars": (
            np.column_stack([random.uniform(0, 20, 2000), 3 * bar + random.uniform(0, 1.5, 2000)]),
            bar,
        ),
        "rings in 3-D": (rings + random.normal(0, 0.05, rings.shape), ring),
        "blobs in 3-D": blobs(1000, 8 * np.eye(3)),
    }
