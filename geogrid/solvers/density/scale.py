"""The spacing of distinct locations, and the cell sizes that it calls for."""

from bisect import bisect_left
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, floats, kernel
from geogrid.base.threads import in_threads, n_threads, row_ranges
from geogrid.grid import Lattice, bin_points, kd_tree

_SAMPLE_SIZE = 100_000
_QUERIES = 4_000
# At a part's own size, a neighbourhood holds about n ** _GROWTH of its n locations.
_GROWTH, _WIDTH = 0.45, 0.46
# Larger inputs than the sample are first binned, in cells where this share of it has company.
_CROWDED_SHARE, _COMPANY = 0.5, 5


class Sample(NamedTuple):
    """The distinct locations with the lowest hashes, in their order, and the rows at each.

    Neither row order, chunks nor stacks of identical points can change which they are.
    """

    hashes: Floats
    X: Floats
    repeats: Floats

    @classmethod
    def of(cls, X: Floats) -> "Sample":
        """Sample some points."""
        X, threshold = floats(X), 1.1 * _SAMPLE_SIZE / max(len(X), 1)
        parts = [X[rows] for rows in row_ranges(len(X))]
        # The first threshold assumes distinct points. It rises if many are repeated.
        while True:
            sample = cls.merge(in_threads(partial(cls.below, threshold=threshold), parts))
            if len(sample.X) >= _SAMPLE_SIZE or threshold >= 1:
                return sample
            threshold *= min(1.3 * _SAMPLE_SIZE / max(len(sample.X), 1), 100)

    @classmethod
    def below(cls, X: Floats, threshold: float) -> "Sample":
        """About a share of the distinct locations, in no order: those with hashes below it."""
        rows, hashes, repeats = _hashes_below(floats(X).view(np.uint64), threshold)
        return cls(hashes, np.take(X, rows, axis=0), repeats)

    @classmethod
    def merge(cls, parts: list["Sample"], size: int = _SAMPLE_SIZE) -> "Sample":
        """The sample of several chunks together."""
        hashes, X, repeats = map(np.concatenate, zip(*parts))
        hashes, first, same = np.unique(hashes, return_index=True, return_inverse=True)
        columns = hashes, X[first], floats(np.bincount(same, repeats))
        return cls._make(column[:size] for column in columns)


def effective_points(total: float, squares: float) -> float:
    """Kish's sample size: how many equal points would give as sure a density as these weights."""
    return float(f"{total**2 / squares:.9g}")


def own_size(spacing: float, n: Floats | float, dimensions: int) -> Floats:
    """The cell size for n locations whose second neighbours are typically so far away.

    The spacing is measured to a near neighbour and scaled up, not measured that far out. The two
    agree where points fill an area, but this keeps cells small along thin curves.
    """
    return floats(_WIDTH * spacing * (n**_GROWTH / 2) ** (1 / dimensions))


def size_for_areas(sample: Sample) -> float:
    """The finest cell size for polygons or pixels, from the spacing of their middles."""
    if len(sample.X) < 3:
        return 0.0
    spacing = np.median(neighbour_distances(sample.X, sample.X[:_QUERIES])[1])
    return float(f"{float(own_size(float(spacing), len(sample.X), 2)):.2g}")


def finest_sizes(sample: Sample, least: float) -> tuple[float, float]:
    """The cell sizes of the first binning, and of the finest scale, which is ``least`` or more."""
    X = sample.X
    if len(X) < _SAMPLE_SIZE:
        return least / 1024, least

    def is_coarse_enough(size: float) -> bool:
        held = np.bincount(bin_points(X, *Lattice.square(size, X.shape[1]))[1])
        return bool(held[held > _COMPANY].sum() >= _CROWDED_SHARE * len(X))

    sizes = least / 2 * 2.0 ** (np.arange(63) / 2)
    size = float(sizes[bisect_left(sizes, True, key=is_coarse_enough)])
    return size, 2 * size


def neighbour_distances(among: Floats, X: Floats) -> Floats:
    """From each of X to its first and second neighbours, besides the nearest, which is itself."""

    return floats(kd_tree(among, balanced_tree=False).query(X, [2, 3], workers=n_threads())[0].T)


@kernel
def _hashes_below(bits: NDArray[np.uint64], threshold: float) -> tuple[Ints, Floats, Floats]:
    """One row for each distinct location whose hash, from 0 to 1, lies below a threshold."""
    last = (1 << 19) - 1
    table, rows, hashes = np.full(last + 1, -1, np.int32), np.empty(last, np.int64), np.empty(last)
    repeats, kept = np.empty(last), 0
    for i in range(len(bits)):
        code = np.uint64(0x2545F4914F6CDD1D)
        for axis in range(bits.shape[1]):
            code = (code ^ bits[i, axis]) * np.uint64(0x9E3779B97F4A7C15)
            code = (code ^ (code >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
            code ^= code >> np.uint64(32)
        value = np.int64(code >> np.uint64(11)) / 2.0**53
        if value < threshold and kept < last:
            slot = np.int64(code >> np.uint64(11)) & last
            while table[slot] >= 0 and hashes[table[slot]] != value:
                slot = (slot + 1) & last
            if table[slot] < 0:
                table[slot], rows[kept], hashes[kept], repeats[kept] = kept, i, value, 0
                kept += 1
            repeats[table[slot]] += 1
    return rows[:kept], hashes[:kept], repeats[:kept]
