"""Cell sizes from the spacing of a sample of distinct locations."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, floats, kernel
from geogrid.grid import Lattice, bin_points

_SAMPLE_SIZE = 100_000
_QUERIES = 4_000
_NEIGHBOUR = 2
_GROWTH = 0.45
_WIDTH = 0.44
_FEW_STACKS = 60
_MOST_VOTES = 20
# Beyond this many locations, more of them make the density more precise, not the cells smaller.
_MOST_LOCATIONS = 60_000
# Larger inputs than the sample are first binned, into cells of which it fills no more than this.
_MOST_CELLS = 80_000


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
        bits, threshold = floats(X).view(np.uint64), 1.2 * _SAMPLE_SIZE / max(len(X), 1)
        # The first threshold assumes distinct points. It rises if many are repeated.
        while True:
            rows, hashes, repeats = _hashes_below(bits, threshold)
            if len(rows) >= _SAMPLE_SIZE or threshold >= 1:
                return cls.merge([cls(hashes, X[rows], repeats)])
            threshold *= min(1.3 * _SAMPLE_SIZE / max(len(rows), 1), 100)

    @classmethod
    def merge(cls, parts: list["Sample"]) -> "Sample":
        """The sample of several chunks together."""
        hashes, X, repeats = map(np.concatenate, zip(*parts))
        hashes, first, same = np.unique(hashes, return_index=True, return_inverse=True)
        columns = hashes, X[first], floats(np.bincount(same, repeats))
        return cls._make(column[:_SAMPLE_SIZE] for column in columns)

    @property
    def n_distinct(self) -> float:
        """How many distinct locations the sample was drawn from, to about 1%."""
        n = len(self.hashes)
        return n if n < _SAMPLE_SIZE else n / float(self.hashes[-1])


def finest_sizes(sample: Sample, least: float) -> tuple[float, float]:
    """The cell sizes of the first binning, and of the finest scale, which is ``least`` or more.

    At the finest scale, the densest tenth of the locations have their fourth neighbour about three
    cells away. Finer cells would show single points, or the lattice of rounded coordinates.
    """
    from scipy.spatial import KDTree

    X = sample.X
    if len(X) < _SAMPLE_SIZE:
        # With few distinct locations, each is its own place, so their spacing gives no scale.
        if len(X) >= _FEW_STACKS:
            distance = KDTree(X, balanced_tree=False).query(X[:_QUERIES], [5])[0]
            least = max(0.3 * float(np.quantile(distance, 0.1)), least)
        return least / 1024, least

    def is_coarse_enough(size: float) -> bool:
        return len(bin_points(X, *Lattice.square(size, X.shape[1]))[0]) <= _MOST_CELLS

    sizes = least / 2 * 2.0 ** (np.arange(63) / 2)
    size = float(sizes[bisect_left(sizes, True, key=is_coarse_enough)])
    return size, 2 * size


def choose_cell_size(sample: Sample, dimensions: int) -> float:
    """Size cells so that a typical neighbourhood holds about ``n_distinct ** 0.45`` locations.

    The spacing is measured to a near neighbour and scaled up, not measured that far out. The two
    agree where points fill an area, but this keeps cells small along thin curves.
    """
    from scipy.spatial import KDTree

    X, n_distinct = sample.X, sample.n_distinct
    if len(X) < 2:
        return 0.0
    k = min(_NEIGHBOUR, len(X) - 1)
    distance = KDTree(X, balanced_tree=False).query(X[:_QUERIES], [k + 1])[0][:, 0]
    # Rounded coordinates pile up where activity is, so repeats count, up to a limit.
    votes = np.minimum(sample.repeats[:_QUERIES], _MOST_VOTES).astype(int)
    spacing = np.median(np.repeat(distance, votes))
    if sample.repeats.mean() >= 5:
        # With few distinct locations, each is its own place, so their spacing gives no scale.
        spacing *= min(n_distinct / _FEW_STACKS, 1)
    n = min(n_distinct, _MOST_LOCATIONS)
    wanted = n**_GROWTH * len(X) / n
    return float(f"{_WIDTH * spacing * (wanted / k) ** (1 / dimensions):.2g}")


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
