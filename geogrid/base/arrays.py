"""Array types, sums by label, and faster forms of some numpy functions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from geogrid.base.compiler import inner_kernel as inner_kernel
from geogrid.base.compiler import kernel as kernel
from geogrid.base.threads import batches, in_threads, row_ranges

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Shapes = NDArray[Any]
Records = NDArray[Any]


def record_type(floats: str, integers: str = "") -> np.dtype[Any]:
    """A structured type, from the names of its float64 and int32 fields.

    The fields are attributes of each row: in kernels, and also with NUMBA_DISABLE_JIT.
    """
    fields = [(name, "f8") for name in floats.split()] + [(name, "i4") for name in integers.split()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


def floats(values: Any) -> Floats:
    """Return float64 in C order and writable: any other layout would compile kernels anew."""
    array = np.asarray(values, np.float64, order="C").view()
    try:
        array.flags.writeable = True  # pandas returns read-only views; kernels only read.
    except ValueError:
        return array.copy()
    return array


def ranges(lengths: Ints) -> tuple[Ints, Ints]:
    """Concatenate ``range(n)`` for each n. Return each item's range number, and its value."""
    which = np.repeat(np.arange(len(lengths)), lengths)
    return which, np.arange(len(which)) - (np.cumsum(lengths) - lengths)[which]


def search_sorted(ordered: Floats, values: Floats) -> Ints:
    """As ``np.searchsorted``, but in blocks of values, so that their memory reads overlap."""
    _search_sorted(ordered, values, found := np.zeros(len(values), np.int64))
    return found


@kernel
def _search_sorted(ordered: Floats, values: Floats, found: Ints) -> None:
    for start in range(0, len(values) if len(ordered) else 0, 256):
        size, block, wanted = len(ordered), found[start : start + 256], values[start : start + 256]
        while size:
            half = max(size >> 1, 1)
            for i in range(len(block)):
                block[i] += half * (ordered[np.uint64(block[i] + half - 1)] < wanted[i])
            size -= half


def stable_order(keys: NDArray[np.integer]) -> Ints:
    """As a stable ``np.argsort``. Sorting keys and rows as one number is several times faster."""
    bits = len(keys).bit_length()
    if len(keys) == 0 or int(np.ptp(keys)).bit_length() + bits > 62:
        return np.argsort(keys, kind="stable")
    packed = sorted_with_rows(np.subtract(keys, keys.min(), dtype=np.int64))
    packed &= (1 << bits) - 1
    return packed


def sorted_with_rows(keys: Ints) -> Ints:
    """Shift keys left in place to make room for their rows, and sort them on all cores."""
    bits, parts = len(keys).bit_length(), row_ranges(len(keys), 1_000_000)

    def pack(rows: slice) -> None:
        keys[rows] = keys[rows] << bits | np.arange(*rows.indices(len(keys)))

    in_threads(pack, batches(len(keys)))
    for rows in parts[:-1]:
        keys[rows.start :].partition(rows.stop - rows.start)
    in_threads(lambda rows: keys[rows].sort(), parts)
    return keys


def side_by_side(x: Floats, y: Floats) -> Floats:
    """As ``np.column_stack``, on all cores."""
    xy = np.empty((len(x), 2))
    in_threads(lambda rows: np.stack([x[rows], y[rows]], 1, xy[rows]), batches(len(x)))
    return xy


def take_rows(X: NDArray[Any], rows: NDArray[np.integer]) -> NDArray[Any]:
    """As ``X[rows]``, on all cores."""
    found = np.empty((len(rows), *X.shape[1:]), X.dtype)
    in_threads(lambda some: X.take(rows[some], 0, found[some], "clip"), batches(len(rows)))
    return found


def rows_by_label(labels: NDArray[np.integer], n: int) -> list[Ints]:
    """The rows, in order, that have each label from 0 to n - 1."""
    return np.split(stable_order(labels), np.cumsum(np.bincount(labels + 1, minlength=n + 1)))[1:-1]


def sums(labels: NDArray[np.integer], values: Floats | Ints | Mask | None, n: int) -> Floats:
    """Add up values (1 each where None) for the labels 0 to n - 1. Label -1 counts for none."""
    weights = None if values is None else floats(values)
    total = np.bincount(np.add(labels, 1, dtype=np.int64), weights, minlength=n + 1)[1:]
    assert len(total) == n
    return floats(total)


def bounds(X: Floats) -> Floats:
    """The minimum and the maximum of each column. numpy is slow to reduce a narrow array."""
    wide = len(X) // 512 * 512
    rows, rest = X[:wide].reshape(-1, 512, X.shape[1]), X[wide:]
    few = np.vstack([rows.min(axis=0), rows.max(axis=0), rest]) if wide else rest
    return np.array([few.min(axis=0), few.max(axis=0)])


@inner_kernel
def box_of(xy: Floats, start: int, end: int) -> tuple[float, float, float, float]:
    """The left, bottom, right and top of some rows, for kernels."""
    left = bottom = np.inf
    right = top = -np.inf
    for i in range(start, end):
        left, right = min(left, xy[i, 0]), max(right, xy[i, 0])
        bottom, top = min(bottom, xy[i, 1]), max(top, xy[i, 1])
    return left, bottom, right, top


def centroids(labels: Ints, positions: Floats, weight: Floats, n: int) -> Floats:
    """The weighted mean position for each label; the origin where it has no weight."""
    moments = np.column_stack([sums(labels, weight * axis, n) for axis in positions.T])
    return moments / np.maximum(sums(labels, weight, n), 1e-300)[:, None]


def significant(values: Floats, digits: int) -> Floats:
    """Round finite values to some significant digits."""
    size = np.floor(np.log10(np.abs(values), out=np.zeros(values.shape), where=values != 0))
    scale = 10.0 ** np.clip(digits - 1 - size, 0, 22)
    return np.asarray(np.rint(values * scale) / scale)
