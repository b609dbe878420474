"""Distinct locations in an order that keeps neighbours together, and coarser views of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from geogrid.base.arrays import (
    Floats,
    Ints,
    Mask,
    bounds,
    floats,
    kernel,
    sorted_with_rows,
    sums,
    take_rows,
)
from geogrid.base.errors import InputError, whole_number
from geogrid.base.limits import MAX_ZONES
from geogrid.base.threads import in_threads, row_ranges
from geogrid.base.units import count_text
from geogrid.solvers.checks import checked_points, checked_weights

_BITS = 28
_LAST = 2**_BITS - 1


class Locations(NamedTuple):
    """Distinct positions with people, along a Hilbert curve: the same for any row order."""

    X: Floats
    weight: Floats

    @classmethod
    def of(cls, X: Floats, weight: Floats | None) -> tuple["Locations", Ints]:
        """Merge identical points. Also give each point's location, or -1 if it has no weight."""
        rows = None if weight is None or weight.all() else np.flatnonzero(weight)
        order = along_curve(X) if rows is None else rows[along_curve(X[rows])]
        found, first = cls._merge(X, weight, order)
        location = np.full(len(X), -1)
        location[order] = np.cumsum(first) - 1
        return found, location

    @classmethod
    def distinct(cls, X: Floats, weight: Floats) -> "Locations":
        """Merge identical points. Unlike `of`, this accepts an input with no weight at all."""
        if not weight.all():
            X, weight = X[weight > 0], weight[weight > 0]
        return cls._merge(X, weight, along_curve(X))[0] if len(X) else cls(X, weight)

    @classmethod
    def _merge(cls, X: Floats, weight: Floats | None, order: Ints) -> tuple["Locations", Mask]:
        X, first = take_rows(floats(X), order), np.ones(len(order), bool)
        weight = np.ones(len(X)) if weight is None else take_rows(floats(weight), order)
        both = X.view(complex).ravel()
        first[1:] = both[1:] != both[:-1]
        if first.all():
            return cls(X, weight), first
        return cls(X[first], sums(np.cumsum(first) - 1, weight, int(first.sum()))), first

    def take(self, which: ArrayLike) -> "Locations":
        """Some of the locations, in their order."""
        return Locations(self.X[np.asarray(which)], self.weight[np.asarray(which)])

    def coarsen(self, n: int) -> "Locations":
        """The centroids of n runs of equal weight, or the locations if they are fewer."""
        if n >= len(self.X):
            return self
        each = self.weight.sum() / n
        _run_centroids(self.X, self.weight, each, centroids := np.zeros((n, 2)))
        return Locations(centroids, np.full(n, each))

    def round_weights(self, n: int) -> "Locations":
        """The locations with weights rounded to multiples of 1/n of the total, except zeros."""
        each = self.weight.sum() / n
        parts = np.diff(np.rint(np.cumsum(self.weight) / each), prepend=0)
        return Locations(self.X, parts * each).take(parts > 0)

    def set_aside(self, n_zones: int) -> tuple[Ints, "Locations"]:
        """Label the heavy locations with the last zones, and the rest -1. Return the rest too."""
        heavy, label = self.heavy(n_zones), np.full(len(self.X), -1)
        label[heavy] = np.arange(n_zones - len(heavy), n_zones)
        return label, self.take(label < 0) if len(heavy) else self

    def heavy(self, n_zones: int) -> Ints:
        """The locations that each fill a zone alone, once heavier ones have zones of their own."""
        if n_zones >= len(self.X) or self.weight.max() * n_zones < self.weight.sum():
            return np.empty(0, np.int64)
        top = np.flatnonzero(self.weight >= np.partition(self.weight, -n_zones)[-n_zones])
        top = top[np.argsort(-self.weight[top], kind="stable")[: n_zones - 1]]
        weight = self.weight[top]
        rest = self.weight.sum() - np.cumsum(weight) + weight
        return top[np.logical_and.accumulate(weight * (n_zones - np.arange(len(top))) >= rest)]


def checked_locations(
    X: ArrayLike, n_clusters: int, weights: ArrayLike | None
) -> tuple[Floats, Locations, Ints, int]:
    """Validate the input of the two balanced methods, and merge its identical points."""
    X = checked_points(X, 2)
    n_clusters = whole_number(n_clusters, "n_clusters", MAX_ZONES)
    locations, location = Locations.of(X, checked_weights(weights, len(X)))
    require_enough(locations, n_clusters)
    return X, locations, location, n_clusters


def require_enough(locations: Locations, n_zones: int) -> None:
    """Refuse more zones than there are locations to put in them."""
    if n_zones > len(locations.X):
        raise InputError(
            f"{n_zones:,} zones or clusters were asked for, but there are only "
            f"{count_text(len(locations.X), 'distinct location')}, which stay whole. Ask for fewer."
        )


def curve_positions(X: Floats, corner: Floats, side: float) -> Ints:
    """How far along the Hilbert curve through a square each point lies."""
    X, keys = floats(X), np.empty(len(X), np.int64)
    in_threads(
        lambda rows: _hilbert(X[rows], corner[0], corner[1], _LAST / side, _TURNS, keys[rows]),
        row_ranges(len(X)),
    )
    return keys


def along_curve(X: Floats, *then: Floats) -> Ints:
    """The order of some points along a Hilbert curve. Ties go by position, then by keys."""
    (x, y), (low, high), bits = X.T, bounds(X), len(X).bit_length()
    key = curve_positions(X, low, (high - low).max() or 1.0)
    # Sorting the first bits of each key with its row, as one number, is several times faster.
    order = sorted_with_rows(key >> max(2 * _BITS + bits - 62, 0))
    tied = _repeats(order >> bits)
    order &= (1 << bits) - 1
    rows = order[tied]
    order[tied] = rows[np.argsort(key[rows])]
    tied = tied[_repeats(key[order[tied]])]
    rows = order[tied]
    order[tied] = rows[np.lexsort([column[rows] for column in (*then, y, x, key)])]
    return order


def _repeats(ordered: Ints) -> Ints:
    """The indices of the sorted values that occur more than once."""
    same = ordered[1:] == ordered[:-1]
    return np.flatnonzero(np.append(same, False) | np.append(False, same))


def _hilbert_table() -> Ints:
    """By orientation and four bits of x and y: eight bits of key, and the next orientation."""
    state, x, y = np.indices((4, 16, 16))
    swapped, flipped, key = state & 1, state >> 1, np.zeros_like(state)
    for bit in (3, 2, 1, 0):
        u, v = (x >> bit & 1) ^ flipped, (y >> bit & 1) ^ flipped
        u, v = np.where(swapped, v, u), np.where(swapped, u, v)
        key = key * 4 + (3 * u ^ v)
        swapped, flipped = swapped ^ (v == 0), flipped ^ (u & (v == 0))
    return np.asarray(key * 4 + flipped * 2 + swapped)


_TURNS = _hilbert_table()


@kernel
def _hilbert(X: Floats, left: float, bottom: float, scale: float, turns: Ints, keys: Ints) -> None:
    for i in range(len(X)):
        x = int(min(max((X[i, 0] - left) * scale, 0), _LAST))
        y = int(min(max((X[i, 1] - bottom) * scale, 0), _LAST))
        key = state = 0
        for shift in range(_BITS - 4, -1, -4):
            entry = turns[state, x >> shift & 15, y >> shift & 15]
            key, state = key << 8 | entry >> 2, entry & 3
        keys[i] = key


@kernel
def _run_centroids(X: Floats, weight: Floats, each: float, centroids: Floats) -> None:
    run, room, n = 0, each, len(centroids)
    for i in range(len(X)):
        left = weight[i]
        while left > 0:
            taken = left if run == n - 1 else min(left, room)
            centroids[run, 0] += X[i, 0] * (taken / each)
            centroids[run, 1] += X[i, 1] * (taken / each)
            left, room = left - taken, room - taken
            if room <= 0 and run < n - 1:
                run, room = run + 1, each
