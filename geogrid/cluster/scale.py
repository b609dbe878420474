"""The cell size of the default NDGC, from the spacing of a sample of distinct locations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.arrays import Floats, floats, kernel

_SAMPLE_SIZE = 30_000
_QUERIES = 4_000
_NEIGHBOUR = 2
_GROWTH = 0.45
_WIDTH = 0.44


class Sample(NamedTuple):
    """The distinct locations with the lowest hashes, in their order.

    Neither row order, chunks nor stacks of identical points can change it.
    """

    hashes: Floats
    X: Floats

    @classmethod
    def of(cls, X: Floats) -> "Sample":
        """Sample some points."""
        rows, hashes = _lowest_hashes(floats(X).view(np.uint64), _SAMPLE_SIZE)
        return cls.merge([cls(hashes, X[rows])])

    @classmethod
    def merge(cls, parts: list["Sample"]) -> "Sample":
        """The sample of several chunks together."""
        hashes, X = map(np.concatenate, zip(*parts))
        hashes, first = np.unique(hashes, return_index=True)
        return cls(hashes[:_SAMPLE_SIZE], X[first[:_SAMPLE_SIZE]])

    @property
    def n_distinct(self) -> float:
        """How many distinct locations the sample was drawn from, to about 1%."""
        n = len(self.hashes)
        return n if n < _SAMPLE_SIZE else n / float(self.hashes[-1])


def choose_cell_size(X: Floats, n_distinct: float, dimensions: int) -> float:
    """Size cells so that a typical neighbourhood holds about ``n_distinct ** 0.45`` locations.

    The spacing is measured to a near neighbour and scaled up, not measured that far out. The two
    agree where points fill an area, but this keeps cells small along thin curves.
    """
    from scipy.spatial import KDTree

    if len(X) < 2:
        return 0.0
    k = min(_NEIGHBOUR, len(X) - 1)
    spacing = np.median(KDTree(X, balanced_tree=False).query(X[:_QUERIES], [k + 1])[0])
    wanted = n_distinct**_GROWTH * len(X) / n_distinct
    return float(f"{_WIDTH * spacing * (wanted / k) ** (1 / dimensions):.2g}")


@kernel
def _lowest_hashes(bits: NDArray[np.uint64], n: int) -> tuple[NDArray[np.int64], Floats]:
    """Keep the rows whose hash lies under a bar, and halve the bar whenever they are too many."""
    slots = 1 << 18
    hashes, rows = np.full(slots, 2.0), np.empty(slots, np.int64)
    bar, kept = 1.0, 0
    for i in range(len(bits)):
        code = np.uint64(0x2545F4914F6CDD1D)
        for axis in range(bits.shape[1]):
            code = (code ^ bits[i, axis]) * np.uint64(0x9E3779B97F4A7C15)
            code = (code ^ (code >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
            code ^= code >> np.uint64(32)
        value = np.int64(code >> np.uint64(11)) / 2.0**53
        if value < bar:
            kept += _insert(hashes, rows, value, i)
        if kept > 3 * n:
            bar, kept = bar / 2, 0
            old_hashes, old_rows = hashes, rows
            hashes, rows = np.full(slots, 2.0), np.empty(slots, np.int64)
            for slot in range(slots):
                if old_hashes[slot] < bar:
                    kept += _insert(hashes, rows, old_hashes[slot], old_rows[slot])
    return rows[hashes < bar], hashes[hashes < bar]


@kernel
def _insert(hashes: Floats, rows: NDArray[np.int64], value: float, row: int) -> bool:
    slot = np.int64(value * 2.0**53) & (len(hashes) - 1)
    while hashes[slot] < 2 and hashes[slot] != value:
        slot = (slot + 1) & (len(hashes) - 1)
    is_new = hashes[slot] != value
    hashes[slot], rows[slot] = value, row
    return bool(is_new)
