"""From wide cells to fine: cut the input at every valley, and go on with each part alone."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, kernel, rows_by_label
from geogrid.base.threads import in_threads
from geogrid.grid import kd_tree
from geogrid.solvers.density.locations import SpacedPoints, median
from geogrid.solvers.density.peaks import WEIGHT, find_peaks
from geogrid.solvers.density.rule import Rule
from geogrid.solvers.density.smoothing import REACH, smooth_points

# The rows of a part, and its next cell size as the number of steps of √2 above the finest.
Part = tuple[Ints, int]


def undivided_parts(
    locations: SpacedPoints, sets: list[Ints], finest: float, coarsest: float, rule: Rule
) -> list[Ints]:
    """Cut sets of rows into parts with no valley at any cell size. Stray locations are in none."""
    waiting, done = [(rows, int(2 * np.log2(coarsest / finest))) for rows in sets], []
    while waiting:
        divided = in_threads(lambda part: _divide(locations, *part, finest, rule), waiting)
        parts = [part for pieces in divided for part in pieces]
        done += [rows for rows, step in parts if step < 0]
        waiting = [(rows, step) for rows, step in parts if step >= 0]
    return done


def _divide(
    locations: SpacedPoints, rows: Ints, step: int, finest: float, rule: Rule
) -> list[Part]:
    """The pieces of a part at the widest cells that divide it; or itself, with a step of -1."""
    X, spacing = locations.X.take(rows, 0), median(locations.spacing[rows])
    # The cells move with the part, but not with a stray row, so that neither decides a close call.
    X -= X[locations.spacing[rows].argmin()]
    label, step = _first_cut(X, locations.evidence(rows, rule), step, finest, spacing, rule)
    if len(label) == 0:
        return [(rows, -1)]
    # In cells that suit a part, its edge can fall apart into islands that still belong to it.
    if (is_stray := label < 0).any() and finest * 2 ** (step / 2) < rule.widest * spacing:
        label[is_stray] = label[~is_stray][kd_tree(X[~is_stray]).query(X[is_stray])[1]]
    return [(rows[own], step - 1) for own in rows_by_label(label, label.max() + 1)]


@kernel
def _first_cut(
    X: Floats, evidence: Floats, step: int, finest: float, spacing: float, rule: Rule
) -> tuple[Ints, int]:
    """Shrink the cells until a part divides. Give each location's piece or -1, and the step."""
    weight, label, needs_finer = evidence[:, WEIGHT].copy(), np.empty(len(X), np.int64), False
    extent = 0.0
    for i in range(len(X)):
        for axis in range(X.shape[1]):
            extent = max(extent, abs(X[i, axis] - X[0, axis]))
    while step >= 0 and finest * 2.0 ** (step / 2) * REACH > extent:
        step -= 1  # Such wide cells would show one dot.
    while step >= 0:
        size = finest * 2.0 ** (step / 2)
        if size < rule.narrowest * spacing and not needs_finer:
            break
        surface = smooth_points(X, weight, size)
        if len(surface.keys) == 0:
            break
        peak, needs_finer = find_peaks(surface, evidence, size, finest, 0.0, rule)
        number, n_pieces, n_stray = np.full(len(peak) + 1, -1), 0, 0
        for i, cell in enumerate(surface.row):
            if peak[cell] >= 0 and number[peak[cell]] < 0:
                number[peak[cell]], n_pieces = n_pieces, n_pieces + 1
            label[i], n_stray = number[peak[cell]], n_stray + (peak[cell] < 0)
        if n_pieces > 1 or (n_pieces and n_stray and size >= rule.widest * spacing):
            return label, step
        step -= 1
    return label[:0], -1
