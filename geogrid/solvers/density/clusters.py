"""The parts of the input as clusters: less their background, and with the heavy locations."""

from math import log2
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, rows_by_label
from geogrid.grid import kd_tree, link_within
from geogrid.solvers.density.background import background_of, pieces_above
from geogrid.solvers.density.descent import undivided_parts
from geogrid.solvers.density.locations import SpacedPoints, median
from geogrid.solvers.density.rule import Rule
from geogrid.solvers.density.smoothing import REACH


class Cluster(NamedTuple):
    """Some locations, the cell size of their outline, and the density at which they end.

    A heavy location may stand among those of another cluster, and takes its ground from them.
    """

    rows: Ints
    size: float
    floor: float = 0.0
    is_heavy: bool = False


class Sizes(NamedTuple):
    """The limits of the cell size. Outlines have cells of the finest size, doubled some times."""

    finest: float
    coarsest: float

    def nearest(self, size: float) -> float:
        """The size of outline that is nearest to the one that is wanted."""
        doublings = round(log2(max(size / self.finest, 1)))
        return self.finest * 2.0 ** min(doublings, int(log2(self.coarsest / self.finest)))


def find_clusters(
    locations: SpacedPoints, sizes: Sizes, rule: Rule, least: float | None = None
) -> list[Cluster]:
    """Cluster locations, each cluster at its own cell size.

    With ``least``, the locations are visits as wide as the finest outline. Whatever weighs that
    much in one spot is a cluster, and nothing that weighs less.
    """
    weight, background = locations.weight, _backgrounds(locations, sizes, rule)
    clusters, is_heavy = [], np.zeros(len(weight), bool)
    for rows in undivided_parts(locations, sizes.finest, sizes.coarsest, rule):
        heavy = _dominant(locations, rows, sizes, rule, are_visits=bool(least))
        is_heavy[rows[heavy]], rows = True, rows[~heavy]
        if len(rows) >= rule.fewest:
            clusters += _trimmed(median(background[rows]), locations, rows, sizes, rule)
    is_a_list = len(weight) < rule.too_few and len(clusters) < 2
    if is_a_list and (least or (weight.mean() >= rule.fewest and not is_heavy.any())):
        clusters, is_heavy = [], weight >= max(rule.fewest, weight.max() / rule.too_few)
    is_left = np.ones(len(weight), bool)
    for cluster in clusters:
        is_left[cluster.rows] = False
    if least:
        spots = [
            Cluster(rows, sizes.finest, 0.0, True) for rows in _spots(locations, is_left, sizes)
        ]
        return [one for one in clusters + spots if weight[one.rows].sum() >= least]
    lightest = min((weight[one.rows].sum() for one in clusters), default=np.inf)
    # What would be noise is a cluster if it weighs as much as one, and as several ordinary
    # locations; or as several whole neighbourhoods.
    several = rule.fewest * locations.capped
    enough = np.clip(lightest, several, rule.neighbours * several)
    is_heavy |= is_left & (weight >= enough)
    return clusters + _heavy_clusters(locations, _spots(locations, is_heavy, sizes), sizes)


def _dominant(
    locations: SpacedPoints, rows: Ints, sizes: Sizes, rule: Rule, *, are_visits: bool
) -> Mask:
    """Which locations of a part are so heavy that they are clusters of their own."""
    weight, capped = locations.weight[rows], locations.capped[rows]
    is_major: Mask = weight >= capped.sum() / rule.contrast
    if are_visits:  # They have a width of their own, which a wider outline would hide.
        return is_major & (sizes.nearest(locations.own_size(rows, rule)) > sizes.finest)
    is_major &= weight >= rule.heavy * capped.max()
    return is_major & bool(is_major.sum() > 1)  # One alone is simply its cluster's peak.


def _heavy_clusters(locations: SpacedPoints, spots: list[Ints], sizes: Sizes) -> list[Cluster]:
    """Each reaches as far as the locations around it lie apart, or halfway to the next."""
    if not spots:
        return []
    X = locations.X[[rows[0] for rows in spots]]
    around = [median(locations.spacing[locations.neighbours[rows].ravel()]) for rows in spots]
    reach = np.minimum(around, kd_tree(X).query(X, 2)[0][:, 1] / 2)
    return [Cluster(rows, sizes.nearest(own / REACH), 0.0, True) for rows, own in zip(spots, reach)]


def _backgrounds(locations: SpacedPoints, sizes: Sizes, rule: Rule) -> Floats:
    """For each location, the weight per unit of volume on the emptier ground around it."""
    levels = np.empty(len(locations.X))
    for rows in locations.linked:
        size = sizes.nearest(locations.own_size(rows, rule))
        level = background_of(locations.X[rows], locations.capped[rows], size, rule)
        levels[rows] = level / size ** locations.X.shape[1]
    return levels


def _trimmed(
    background: float, locations: SpacedPoints, rows: Ints, sizes: Sizes, rule: Rule
) -> list[Cluster]:
    """A part less its background, in cells that suit what is left. Mostly it is one piece."""
    X, evidence = locations.X.take(rows, 0), locations.evidence(rows, rule)
    size = sizes.nearest(locations.own_size(rows, rule))
    piece, n, floor = pieces_above(X, evidence, size, background, rule)
    if n == 1 and (finer := sizes.nearest(locations.own_size(rows[piece == 0], rule))) < size:
        size, (piece, n, floor) = finer, pieces_above(X, evidence, finer, background, rule)
    return [Cluster(rows[piece == i], size, floor) for i in range(n)]


def _spots(locations: SpacedPoints, which: Mask, sizes: Sizes) -> list[Ints]:
    """Some locations, in groups that even the finest cells cannot tell apart."""
    if not which.any():
        return []
    rows = np.flatnonzero(which)
    spot = link_within(locations.X[rows], (REACH + 1) * sizes.finest)
    return [rows[own] for own in rows_by_label(spot, spot.max() + 1)]
