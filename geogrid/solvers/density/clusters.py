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
    """The limits of the cell size. Outlines have cells of the finest size, doubled some times.

    Locations that lie ``far`` apart may be whole settlements.
    """

    finest: float
    coarsest: float
    far: float = np.inf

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
    weight = locations.weight
    clusters, towns, is_heavy = _examine(locations, sizes, rule, bool(least))
    is_a_list = len(weight) < rule.too_few and len(clusters) < 2
    if is_a_list and (least or (weight.mean() >= rule.fewest and not is_heavy.any())):
        clusters, towns = [], []
        is_heavy = weight >= max(rule.fewest, weight.max() / rule.too_few)
    of_towns = Sizes(max(sizes.finest, sizes.far / REACH), max(sizes.finest, sizes.far))
    clusters += _heavy_clusters(locations, towns, of_towns)
    is_left = np.ones(len(weight), bool)
    for cluster in clusters:
        is_left[cluster.rows] = False
    blurred = (REACH + 1) * sizes.finest  # Even the finest cells cannot tell nearer ones apart.
    if least:
        spots = _spots(locations, np.flatnonzero(is_left), blurred)
        clusters += [Cluster(rows, sizes.finest, is_heavy=True) for rows in spots]
        return [one for one in clusters if weight[one.rows].sum() >= least]
    lightest = min((weight[one.rows].sum() for one in clusters), default=np.inf)
    # What would be noise is a cluster if it weighs as much as one, and as several ordinary
    # locations; or as several whole neighbourhoods.
    several = rule.fewest * locations.capped
    enough = np.clip(lightest, several, rule.neighbours * several)
    is_heavy |= is_left & (weight >= enough)
    spots = _spots(locations, np.flatnonzero(is_heavy), blurred)
    return clusters + _heavy_clusters(locations, spots, sizes)


def _examine(
    locations: SpacedPoints, sizes: Sizes, rule: Rule, are_visits: bool
) -> tuple[list[Cluster], list[Ints], Mask]:
    """Divide and trim the input. Give its clusters, its towns, and which locations are dominant."""
    background, is_heavy = _backgrounds(locations, sizes, rule), np.zeros(len(locations.X), bool)
    clusters, towns, waiting = [], [], locations.linked
    while waiting:
        parts, waiting = undivided_parts(locations, waiting, sizes.finest, sizes.coarsest, rule), []
        for rows in parts:
            if settlements := _settlements(locations, rows, sizes, rule):
                towns += settlements
                continue
            heavy = _dominant(locations, rows, sizes, rule, are_visits=are_visits)
            is_heavy[rows[heavy]], rows = True, rows[~heavy]
            for one in _trimmed(background, locations, rows, sizes, rule) if len(rows) else []:
                # Less its background, a cluster may suit finer cells, and show valleys in them.
                is_less = len(one.rows) < len(rows)
                if is_less and sizes.nearest(locations.own_size(one.rows, rule)) < one.size:
                    waiting.append(one.rows)
                else:
                    clusters.append(one)
    return clusters, towns, is_heavy


def _dominant(
    locations: SpacedPoints, rows: Ints, sizes: Sizes, rule: Rule, *, are_visits: bool
) -> Mask:
    """Which locations of a part are so heavy that they are clusters of their own."""
    weight, capped = locations.weight[rows], locations.capped[rows]
    if are_visits:  # They have a width of their own, which a wider outline would hide.
        is_wide = sizes.nearest(locations.own_size(rows, rule)) > sizes.finest
        return np.asarray((weight >= capped.sum() / rule.contrast) & is_wide)
    # The more the ordinary weights differ, the less a heavy one says.
    return np.asarray(weight >= rule.heavy * capped.max() ** 2 * len(rows) / capped.sum())


def _settlements(locations: SpacedPoints, rows: Ints, sizes: Sizes, rule: Rule) -> list[Ints]:
    """The larger towns of a part that is a list of towns; or else none.

    Such locations lie far apart, and their weights vary more than their positions could.
    """
    weight = locations.weight[rows]
    if sizes.far == np.inf or weight.std() < weight.mean():
        return []
    if locations.spacing[rows].mean() < sizes.far:
        return []
    return _spots(locations, rows[weight >= max(weight.mean(), rule.fewest)], sizes.far)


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
    background: Floats, locations: SpacedPoints, rows: Ints, sizes: Sizes, rule: Rule
) -> list[Cluster]:
    """A part less its background. Mostly it is one piece."""
    X, evidence = locations.X.take(rows, 0), locations.evidence(rows, rule)
    size = sizes.nearest(locations.own_size(rows, rule))
    piece, n, floor = pieces_above(X, evidence, size, median(background[rows]), rule)
    return [Cluster(rows[piece == i], size, floor) for i in range(n)]


def _spots(locations: SpacedPoints, rows: Ints, distance: float) -> list[Ints]:
    """Some locations, in groups that steps of some distance connect."""
    if not len(rows):
        return []
    spot = link_within(locations.X[rows], distance)
    return [rows[own] for own in rows_by_label(spot, spot.max() + 1)]
