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


def held_out_shapes(seed: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Ten sets of other kinds. No constant of any method may be chosen by its score on these."""
    random = np.random.default_rng(seed)

    def together(*clusters, n_noise=0):
        X = np.vstack(clusters)
        noise = random.uniform(X.min(axis=0), X.max(axis=0), (n_noise, 2))
        label = np.repeat([*range(len(clusters)), -1], [*map(len, clusters), n_noise])
        return np.vstack([X, noise]), label

    def box(n, corner, sides):
        return corner + random.random((n, 2)) * sides

    def blob(n, centre, spread):
        return random.normal(centre, spread, (n, 2))

    def curve(n, path, spread):
        return np.column_stack(path(random.random(n))) + blob(n, 0, spread)

    def wave(y):
        return curve(700, lambda t: (12 * t, np.sin(12 * t) + y), 0.15)

    def arm(turn):
        return curve(800, lambda t: [(1 + 4 * t) * f(5 * t + turn) for f in (np.cos, np.sin)], 0.15)

    def corner(x, y):
        return np.vstack([box(200, 1, [6, 1.5]), box(150, [1, 2.5], [1.5, 4.5])]) * [x, y]

    lattice = np.indices((5, 5)).reshape(2, -1).T * 7.0
    horseshoe = curve(900, lambda t: (6 * np.cos(4.5 * t), 6 * np.sin(4.5 * t)), 0.4)
    return {
        "waves": together(wave(0), wave(2.5), wave(5)),
        "arms": together(arm(0), arm(2.1), arm(4.2)),
        "corners": together(*(corner(x, y) for x in (-1, 1) for y in (-1, 1))),
        "horseshoe": together(horseshoe, blob(300, 0, 0.9), n_noise=100),
        "lattice": together(*(blob(random.integers(40, 200), at, 1) for at in lattice)),
        "tiles": together(*(box(n, [3.6 * i, 0], 3) for i, n in enumerate((200, 400, 800)))),
        "heavy tails": together(*(at + random.standard_t(3, (400, 2)) for at in 2 * lattice[:7])),
        "spreads": together(*(blob(300, [8 * 3**i, 0], 3**i / 1.5) for i in range(5))),
        "moons of a planet": together(
            blob(3000, 0, 3), *(blob(80, at, 0.4) for at in ([14, 0], [0, 14], [-10, -10]))
        ),
        "boxes in noise": together(box(900, 0, [8, 2]), box(700, [2, 5], [2, 6]), n_noise=400),
    }


def at_four_sizes(sets: list[np.ndarray]) -> list[np.ndarray]:
    """Sets side by side at widths of 1, 5, 25 and 125, each after a gap of a quarter of its own."""
    placed, x = [], 0.0
    for X, width in zip(sets, (1, 5, 25, 125)):
        placed.append((X - X.min(axis=0)) / np.ptp(X[:, 0]) * width + [x + width / 4, 0])
        x += 1.25 * width
    return placed
