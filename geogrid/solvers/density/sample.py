"""A sample of the distinct locations, and the cells in which to bin the input first."""

from bisect import bisect_left
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, floats, kernel
from geogrid.base.threads import in_threads, row_ranges
from geogrid.grid import Lattice, bin_points, kd_tree
from geogrid.solvers.density.rule import RULE

_SAMPLE_SIZE = 100_000
_QUERIES = 4_000
_BLOCK = 512
# Larger inputs than the sample are first binned, in cells where half of it has so much company.
_COMPANY = 8


class Sample(NamedTuple):
    """The distinct locations with the lowest hashes, in their order, and the weight at each.

    Neither row order, chunks nor stacks of identical points can change which they are.
    """

    hashes: Floats
    X: Floats
    weight: Floats

    @classmethod
    def of(cls, X: Floats, weight: Floats | None = None) -> "Sample":
        """Sample some points."""
        X, threshold = floats(X), 1.1 * _SAMPLE_SIZE / max(len(X), 1)

        def below(rows: slice) -> Sample:
            return cls.below(X[rows], threshold, None if weight is None else weight[rows])

        # The first threshold assumes distinct points. It rises if many are repeated.
        while True:
            sample = cls.merge(in_threads(below, row_ranges(len(X))))
            if len(sample.X) >= _SAMPLE_SIZE or threshold >= 1:
                return sample
            threshold *= min(1.3 * _SAMPLE_SIZE / max(len(sample.X), 1), 100)

    @classmethod
    def below(cls, X: Floats, threshold: float, weight: Floats | None = None) -> "Sample":
        """About a share of the distinct locations, in no order: those with hashes below it."""
        weight = np.empty(0) if weight is None else floats(weight)
        rows, hashes, totals = _hashes_below(floats(X).view(np.uint64), weight, threshold)
        return cls(hashes, np.take(X, rows, axis=0), totals)

    @classmethod
    def merge(cls, parts: list["Sample"], size: int = _SAMPLE_SIZE) -> "Sample":
        """The sample of several chunks together."""
        hashes, X, totals = map(np.concatenate, zip(*parts))
        order = hashes.argsort()
        starts = np.flatnonzero(np.diff(hashes[order], prepend=-1))
        first, weight = order[starts[:size]], np.add.reduceat(totals[order], starts)[:size]
        return cls(hashes[first], X.take(first, 0), weight)

    @property
    def is_whole(self) -> bool:
        """Whether it has all of the input's locations."""
        return len(self.X) < _SAMPLE_SIZE

    @property
    def unit(self) -> float:
        """The weight that is as sure as one point."""
        # Kish's design effect, with the heaviest few capped so that they hide nothing.
        most = np.quantile(self.weight, 1 - 2 / RULE.heavy, method="lower")
        capped = np.minimum(self.weight, most)
        unit = float(f"{capped @ capped / capped.sum():.9g}")
        return min(unit, 1.0) if len(capped) < RULE.too_few else unit


def size_for_areas(sample: Sample) -> float:
    """The finest cell size for polygons or pixels, from the spacing of their middles."""
    if len(sample.X) < 3:
        return 0.0
    spacing = np.median(kd_tree(sample.X).query(sample.X[:_QUERIES], [3])[0])
    return float(f"{spacing * len(sample.X) ** RULE.growth:.2g}")


def finest_sizes(sample: Sample, least: float) -> tuple[float, float]:
    """The cell sizes of the first binning, and of the finest scale, which is ``least`` or more."""
    X = sample.X
    if sample.is_whole:
        return least / 1024, least

    def is_coarse_enough(weight: Floats, size: float) -> bool:
        held = np.bincount(bin_points(X, *Lattice.square(size, X.shape[1]))[1], weight)
        return bool(held[held > _COMPANY * weight.mean()].sum() >= weight.sum() / 2)

    def coarse_enough(weight: Floats) -> float:
        sizes = least / 2 * 2.0 ** (np.arange(63) / 2)
        return float(sizes[bisect_left(sizes, True, key=partial(is_coarse_enough, weight))])

    size = coarse_enough(np.ones(len(X)))
    # Where weights show the towns, as in a raster, cells are finer; but not for a few heavy rows.
    if np.ptp(weight := np.minimum(sample.weight, np.quantile(sample.weight, 0.999))):
        size = float(np.clip(coarse_enough(weight), size / 4, size))
    return size, 2 * size


@kernel
def _hashes_below(
    bits: NDArray[np.uint64], weight: Floats, threshold: float
) -> tuple[Ints, Floats, Floats]:
    """One row for each distinct location whose hash, from 0 to 1, lies below a threshold."""
    last = (1 << 19) - 1
    table, rows, hashes = np.full(last + 1, -1, np.int32), np.empty(last, np.int64), np.empty(last)
    totals, kept = np.empty(last), 0
    codes = np.empty(_BLOCK, np.uint64)
    for start in range(0, len(bits), _BLOCK):
        block = bits[start : start + _BLOCK]
        codes[:] = 0x2545F4914F6CDD1D
        for axis in range(bits.shape[1]):  # With rows innermost, many are hashed at once.
            for i in range(len(block)):
                code = (codes[i] ^ block[i, axis]) * np.uint64(0x9E3779B97F4A7C15)
                code = (code ^ (code >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
                codes[i] = code ^ (code >> np.uint64(32))
        for i in range(len(block)):
            whole = np.int64(codes[i] >> np.uint64(11))
            if whole < threshold * 2.0**53 and kept < last:
                slot, value = whole & last, whole / 2.0**53
                while table[slot] >= 0 and hashes[table[slot]] != value:
                    slot = (slot + 1) & last
                if table[slot] < 0:
                    table[slot], rows[kept], hashes[kept], totals[kept] = kept, start + i, value, 0
                    kept += 1
                totals[table[slot]] += weight[start + i] if len(weight) else 1.0
    return rows[:kept], hashes[:kept], totals[:kept]
