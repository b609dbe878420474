"""A wide family of simulated point sets, on which the default NDGC is developed. -1 is noise."""

import numpy as np
from scipy.spatial import KDTree

Labelled = tuple[np.ndarray, np.ndarray]


def _together(clusters: list[np.ndarray]) -> Labelled:
    return np.vstack(clusters), np.repeat(range(len(clusters)), [*map(len, clusters)])


def _between(random: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _turned(random: np.random.Generator, X: np.ndarray) -> np.ndarray:
    return X @ np.linalg.qr(random.normal(size=(2, 2)))[0]


def _packed(random: np.random.Generator, radii: np.ndarray, slack: float) -> np.ndarray:
    """Centres of discs that each lie beside an earlier one, and overlap none."""
    centres = np.zeros((1, 2))
    while (k := len(centres)) < len(radii):
        other, angle = random.integers(k), random.uniform(0, 2 * np.pi)
        away = (radii[other] + radii[k]) * random.uniform(1, 1 + slack)
        new = centres[other] + away * np.array([np.cos(angle), np.sin(angle)])
        if (np.hypot(*(centres - new).T) >= 0.999 * (radii[:k] + radii[k])).all():
            centres = np.vstack([centres, new])
    return centres


def _square_of_points(random: np.random.Generator, side: float, is_even: bool) -> np.ndarray:
    """Points of density 1 around the origin: at random, or on a lattice with some jitter."""
    n = int(side) + 1
    if not is_even:
        return random.uniform(-n / 2, n / 2, (n * n, 2))
    lattice = np.indices((n, n)).reshape(2, -1).T - n / 2 + random.random(2)
    return lattice + random.normal(0, random.uniform(0.03, 0.25), lattice.shape)


def blobs(random: np.random.Generator) -> Labelled:
    """Gaussians of about one size, from touching to far apart."""
    k, n = int(_between(random, 2, 40)), int(_between(random, 30, 500))
    spread, stretch = np.exp(random.normal(0, 0.15, k)), _between(random, 1, 1.6)
    centres = _packed(random, spread * _between(random, 1.6, 3.6) * stretch**0.5, 0.4)
    clouds = (random.normal(0, [s * stretch, s / stretch], (n, 2)) for s in spread)
    return _together([_turned(random, own) + at for own, at in zip(clouds, centres)])


def unequal(random: np.random.Generator) -> Labelled:
    """Gaussians whose sizes differ by up to 50 times, and whose widths by up to 6."""
    k, ratio = random.integers(2, 9), _between(random, 2, 50)
    sizes = (_between(random, 25, 120) * ratio ** np.append([0, 1], random.random(k - 2))).astype(
        int
    )
    spread = 6 ** (random.random(k) * random.random())
    centres = _packed(random, spread * _between(random, 2.3, 4.0), 0.4)
    return _together([random.normal(at, s, (n, 2)) for at, s, n in zip(centres, spread, sizes)])


def towns(random: np.random.Generator) -> Labelled:
    """Dense centres with wide, thin outskirts."""
    k, n = int(_between(random, 2, 20)), int(_between(random, 60, 600))
    spread, shape = np.exp(random.normal(0, 0.3, k)), random.uniform(0.9, 2)
    centres = _packed(random, spread * _between(random, 2.5, 5), 0.4)
    away = random.gamma(shape, 1 / shape, (k, n)) * spread[:, None]
    z = away * np.exp(2j * np.pi * random.random((k, n)))
    return _together([*np.stack([z.real, z.imag], axis=2) + centres[:, None]])


def bands(random: np.random.Generator) -> Labelled:
    """Long parallel bands, straight or wavy, with hard or soft edges."""
    k, n, length = random.integers(2, 6), int(_between(random, 150, 1500)), _between(random, 5, 50)
    spacing, is_soft = (length / n) ** 0.5, random.random() < 0.5
    pitch, wave = 1 + max(random.uniform(0.4, 1.5), 3.5 * spacing), random.choice([0, 1.5])
    t = random.uniform(0, length, (k, n))
    across = random.normal(0, 0.26, (k, n)) if is_soft else random.uniform(-0.5, 0.5, (k, n))
    y = across + pitch * np.arange(k)[:, None] + wave * np.sin(t / 4)
    return _together([*np.stack([t, y], axis=2)])


def curves(random: np.random.Generator) -> Labelled:
    """Rings, spirals or interlocked arcs, sampled evenly or at random, around a blob or not."""
    kind, k = random.choice(["rings", "spirals", "arcs"]), random.integers(2, 4)
    is_even, width = random.random() < 0.4, _between(random, 0.01, 0.13)
    per_unit, parts = _between(random, 5 if is_even else 14, 70), []
    taper = _between(random, 0.1, 2 if is_even else 1)
    for i in range(k):
        length = {"rings": 2 * np.pi * (i + 1), "spirals": 9.0 * k, "arcs": 6.0}[kind]
        n = max(int(length * per_unit), 100)
        t = np.arange(n) / n if is_even else random.random(n)
        t = t if kind == "rings" else np.expm1(taper * t) / np.expm1(taper)
        if kind == "rings":
            z = (i + 1) * np.exp(2j * np.pi * t)
        elif kind == "spirals":
            turn = 1.5 + 7 * t**0.7
            z = turn * k / (2 * np.pi) * 1.2 * np.exp(1j * (turn + 2 * np.pi * i / k))
        else:
            z = 2 * np.exp(1j * np.pi * t * (-1) ** i) + 2.6 * i + 1j * (i % 2) * 0.7
        parts.append(np.column_stack([z.real, z.imag]) + random.normal(0, width, (n, 2)))
    if kind == "rings" and random.random() < 0.6:
        parts.append(random.normal(0, 0.14, (int(_between(random, 60, 500)), 2)))
    return _together(parts)


def filled(random: np.random.Generator) -> Labelled:
    """Evenly filled shapes that are parted by narrow empty lanes."""
    k, is_even = random.integers(2, 10), random.random() < 0.35
    side = (k * _between(random, 120, 1200)) ** 0.5
    X = _square_of_points(random, side, is_even)
    bent = X + side / 14 * np.sin(X[:, ::-1] / side * 9 + random.uniform(0, 6, 2))
    seeds = _packed(random, np.ones(k), 1.0)
    seeds = (seeds - seeds.mean(axis=0)) / np.ptp(seeds, axis=0).max() * side * 0.7
    distance, nearest = KDTree(seeds).query(bent, 2)
    apart = np.hypot(*(seeds[nearest[:, 0]] - seeds[nearest[:, 1]]).T)
    to_lane = np.diff(distance**2).ravel() / (2 * apart)
    kept = to_lane > random.uniform(0.6 if is_even else 1.0, 2.2)
    return X[kept], nearest[kept, 0]


def necks(random: np.random.Generator) -> Labelled:
    """Filled discs of several sizes, some of which touch or have a thin bridge between them."""
    k, is_even = random.integers(2, 8), random.random() < 0.6
    radii = (
        _between(random, 40, 150) * (1 if is_even else 3) * 6 ** random.random(k) / np.pi
    ) ** 0.5
    centres = _packed(random, radii * random.uniform(0.97, 1.12), 0.25)
    centres -= (centres.min(axis=0) + centres.max(axis=0)) / 2
    X = _square_of_points(random, np.ptp(centres, axis=0).max() + 2.2 * radii.max(), is_even)
    beyond = np.linalg.norm(X[:, None] - centres, axis=2) - radii
    step = centres[1] - centres[0]
    along = np.clip((X - centres[0]) @ step / (step @ step), 0, 1)
    on_bridge = np.hypot(*(X - centres[0] - along[:, None] * step).T) < random.uniform(0, 1.2)
    kept = (beyond.min(axis=1) < 0) | on_bridge
    return X[kept], beyond[kept].argmin(axis=1)


def densities(random: np.random.Generator) -> Labelled:
    """Filled boxes of very different densities."""
    k = random.integers(2, 7)
    sides = 4 ** random.random((k, 1)) * 2 ** random.uniform(-0.7, 0.7, (k, 2))
    centres = _packed(random, np.hypot(*sides.T) / 2 * random.uniform(1, 1.3), 0.3)
    sizes = (_between(random, 60, 400) * 4 ** random.random(k)).astype(int)
    boxes = (random.uniform(-own / 2, own / 2, (n, 2)) for own, n in zip(sides, sizes))
    return _together([_turned(random, box) + at for box, at in zip(boxes, centres)])


def sparse(random: np.random.Generator) -> Labelled:
    """Boxes and strips of few points, with a clear gap between each and the next."""
    parts, y = [], 0.0
    for _ in range(random.integers(2, 6)):
        n, stretch = int(_between(random, 25, 200)), _between(random, 0.3, 10)
        sides = np.sqrt([n * stretch, n / stretch]) * _between(random, 0.6, 1.2)
        parts.append(random.uniform([-sides[0] / 2, y], [sides[0] / 2, y + sides[1]], (n, 2)))
        y += sides[1] + random.uniform(2.5, 6)
    return _together(parts)


def single(random: np.random.Generator) -> Labelled:
    """One cluster: a box, a Gaussian or a long band."""
    n, stretch = int(_between(random, 60, 6000)), _between(random, 1, 20)
    X = random.random((n, 2)) if random.random() < 0.6 else random.normal(size=(n, 2))
    return X * [stretch, 1], np.zeros(n, int)


def noisy(random: np.random.Generator) -> Labelled:
    """Any of the others on a uniform background, which is at most an eighth as dense."""
    X, label = random.choice([blobs, unequal, bands, curves, filled, densities])(random)
    low, high = X.min(axis=0), X.max(axis=0)
    low, high = low - 0.1 * (high - low), high + 0.1 * (high - low)
    reach = (tree := KDTree(X)).query(X, [9])[0][:, 0]
    sparsest = min(8 / np.pi / np.median(reach[label == one]) ** 2 for one in set(label))
    n = int(min(sparsest * np.prod(high - low) / _between(random, 8, 100), 1.5 * len(X)))
    noise = random.uniform(low, high, (n, 2))
    distance, nearest = tree.query(noise)
    own = np.where(distance < np.minimum(reach[nearest], np.median(reach)) / 2, label[nearest], -1)
    return np.vstack([X, noise]), np.append(label, own)


def mixed(random: np.random.Generator) -> Labelled:
    """Three sets side by side, each five times as wide as the last."""
    parts, labels, x = [], [], 0.0
    for width in (1, 5, 25):
        X, label = random.choice([blobs, unequal, curves, necks, noisy])(random)
        parts.append((X - X.min(axis=0)) / np.ptp(X, axis=0).max() * width + [x + width / 4, 0])
        labels.append(np.where(label < 0, -1, label + 100 * len(parts)))
        x += 1.25 * width
    return np.vstack(parts), np.concatenate(labels)


def with_uneven_weights(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Towns whose points have Pareto weights, so that one can outweigh all the others."""
    X, label = random.choice([unequal, towns])(random)
    return X, label, np.floor(random.pareto(random.uniform(0.8, 2), len(X)) + 1)


KINDS = (
    blobs,
    unequal,
    towns,
    bands,
    curves,
    filled,
    necks,
    densities,
    sparse,
    single,
    noisy,
    mixed,
)


def family(seed: int) -> dict[str, Labelled]:
    """One set of each kind."""
    return {kind.__name__: kind(np.random.default_rng([seed, i])) for i, kind in enumerate(KINDS)}
