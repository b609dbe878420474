"""From wide cells to fine: cut the input at deep valleys, and finish each part at its own size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, sums
from geogrid.grid import Lattice
from geogrid.solvers.density.locations import SpacedPoints
from geogrid.solvers.density.peaks import SHALLOW, Surface, find_peaks
from geogrid.solvers.density.scale import own_size
from geogrid.solvers.density.smoothing import KERNEL

_STEPS_PER_DOUBLING = 3
_STEPS_PER_LEVEL = 2 * _STEPS_PER_DOUBLING
# Before a part has reached its own size, only a saddle under this share of the lower peak cuts it.
_DEEP = 0.01
# A part whose cells are this many times too wide is only looked at once in each doubling.
_FAR = 2.5


class Scale(NamedTuple):
    """Clusters that were found at one cell size.

    Each of the ``cells`` has a ``label``, and each cluster its peak. The locations at ``rows``
    are the ``members`` of those clusters. Where ``is_final`` is not set, they only hold others.
    """

    lattice: Lattice
    cells: Ints
    label: Ints
    peaks: Ints
    rows: Ints
    members: Ints
    is_final: bool


def descend(
    locations: SpacedPoints, finest: float, coarsest: float = np.inf, levels: bool = False
) -> Iterator[Scale]:
    """Cluster each part of the input at its own cell size, the coarsest first.

    With ``levels``, the parts that go on are also clustered at sizes a factor of four apart.
    """
    corner, dimensions = locations.X.min(axis=0), locations.X.shape[1]
    widest = np.clip(np.ptp(locations.X, axis=0).max() / 4, finest, max(coarsest, finest))
    first = int(np.log2(widest / finest) * _STEPS_PER_DOUBLING + 1e-9)
    rows, part = np.arange(len(locations.X)), np.zeros(len(locations.X), np.int64)
    waiting = {first: [(rows, part)]}
    for step in range(first, -1, -1):
        if step not in waiting:
            continue
        rows, part = _together(waiting.pop(step))
        size = finest * 2 ** (step / _STEPS_PER_DOUBLING)
        lattice, some = Lattice(corner, np.full(dimensions, size)), locations.take(rows)
        surface = Surface.of((some.X - corner) / size, some.weight, part)
        done = _has_reached_own_size(some, part, surface, size) | (step == 0)
        is_level = levels and step % _STEPS_PER_LEVEL == 0
        floor, noise = surface.background(done | is_level), _noise(some, part)
        is_sharp = some.width < 2 * size
        peak = find_peaks(surface, floor * done, np.where(done, SHALLOW, _DEEP), noise, is_sharp)
        if is_level and not done.all():
            above = find_peaks(surface, floor, np.full(len(done), SHALLOW), noise, is_sharp)
            yield _scale(lattice, surface, np.where(done[surface.part], -1, above), rows, False)
        if done.any():
            yield _scale(lattice, surface, np.where(done[surface.part], peak, -1), rows, True)
        part = _pieces(surface, peak, part, done)
        is_far = np.append(_is_too_wide(some, part, size / _FAR), False)[part]
        doubling = (step - 1) // _STEPS_PER_DOUBLING * _STEPS_PER_DOUBLING
        for later, going in ((step - 1, ~is_far & (part >= 0)), (doubling, is_far)):
            if going.any():
                waiting.setdefault(later, []).append((rows[going], part[going]))


def at_one_size(cells: Ints, count: Floats, lattice: Lattice) -> Scale:
    """Cluster the occupied cells of a lattice as one part."""
    low = cells.min(axis=0)
    surface = Surface.of(cells - low + 0.5, count, np.zeros(len(cells), np.int64))
    floor = surface.background(np.ones(1, bool))
    peak = find_peaks(surface, floor, np.array([SHALLOW]), np.ones(1), True)
    scale = _scale(lattice, surface, peak, np.arange(len(cells)), True)
    return scale._replace(cells=scale.cells + low, peaks=scale.peaks + low)


def _together(groups: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """Join the rows of several groups of parts, and number the parts from 0."""
    numbered, n = [], 0
    for _, part in groups:
        number = np.cumsum(np.bincount(part) > 0)
        numbered.append(number[part] + n - 1)
        n += number[-1]
    return np.concatenate([rows for rows, _ in groups]), np.concatenate(numbered)


def _has_reached_own_size(
    locations: SpacedPoints, part: Ints, surface: Surface, size: float
) -> Mask:
    """Whether the cells suit a part's spacing and show more than a dot, or can get no finer."""
    dot = KERNEL.max() ** locations.X.shape[1] * surface.total / 2
    is_a_dot = _most_of(locations, part, surface.density[surface.row] > dot[part])
    is_resolved = ~(_is_too_wide(locations, part, size) | is_a_dot)
    return is_resolved | _most_of(locations, part, locations.width > size)


def _is_too_wide(locations: SpacedPoints, part: Ints, size: float) -> Mask:
    """For each part, whether its spacing calls for finer cells."""
    n, weight = part.max() + 1, locations.weight
    n_locations = np.minimum(sums(part, weight > 0, n), sums(part, weight, n))
    spacing = np.append(size / own_size(1.0, n_locations, locations.X.shape[1]), 0)
    return _most_of(locations, part, locations.spacing < spacing[part])


def _most_of(locations: SpacedPoints, part: Ints, holds: Mask) -> Mask:
    """For each part, whether something holds for half of its weight or more."""
    return sums(part, locations.weight * (holds - 0.5), part.max() + 1) >= 0


def _noise(locations: SpacedPoints, part: Ints) -> Floats:
    """How much each part's counts vary: less where it is evenly laid out, more along curves."""
    n, count = part.max() + 1, locations.weight
    return (sums(part, count * locations.irregularity, n) / sums(part, count, n)) ** 2


def _pieces(surface: Surface, peak: Ints, part: Ints, done: Mask) -> Ints:
    """Each location's next part, or -1. What is too slight to be one stays with the heaviest."""
    own = peak[surface.row]
    held = sums(own, surface.weight, len(peak))
    peaks = np.flatnonzero((held > 0) & ~done[surface.part])
    number, heaviest = np.full(len(peak) + 1, -1), np.full(len(done), -1)
    number[peaks] = np.arange(len(peaks))
    order = np.argsort(held[peaks], kind="stable")  # The last value assigned is the largest.
    heaviest[surface.part[peaks[order]]] = order
    return np.where(number[own] >= 0, number[own], heaviest[part])


def _scale(lattice: Lattice, surface: Surface, peak: Ints, rows: Ints, is_final: bool) -> Scale:
    """Number the clusters and move their cells back. Where two parts overlap, the denser stays."""
    kept = np.flatnonzero(peak >= 0)
    label = np.full(len(peak), -1)
    peaks, label[kept] = np.unique(peak[kept], return_inverse=True)
    cells = surface.in_place(kept)
    if len(surface.total) > 1 and len(kept):
        order = np.lexsort((-surface.density[kept], *cells.T[::-1]))
        order = order[np.append(True, np.diff(cells[order], axis=0).any(axis=1))]
        cells, kept = cells[order], kept[order]
    members = label[surface.row]
    inside = members >= 0
    peaks = surface.in_place(peaks)
    return Scale(lattice, cells, label[kept], peaks, rows[inside], members[inside], is_final)
