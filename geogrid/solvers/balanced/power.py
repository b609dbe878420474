"""Power diagrams: a point belongs to the centre with the least squared distance plus price."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, box_of, floats, inner_kernel, kernel
from geogrid.base.threads import batches, in_threads

# Runs of points are divided in eight until they are this short.
_BLOCK, _LEVELS = 16, 5
_CHUNK = _BLOCK * 8 ** (_LEVELS - 1)
_MOST_BORDERS = 256


class Diagram(NamedTuple):
    """Centres, and the price of each. A higher price shrinks a zone; every zone is convex."""

    centres: Floats
    prices: Floats

    def label(self, X: Floats) -> Ints:
        """The zone of each point."""
        return cheapest(floats(X), self.centres, self.prices, 1)[:, 0]


def delaunay_edges(X: Floats) -> Ints:
    """The (m, 2) pairs of points whose Voronoi cells touch. Some pairs come twice."""
    from scipy.spatial import Delaunay

    if len(X) < 4:
        return np.column_stack(np.triu_indices(len(X), 1))
    triangles = Delaunay(X - X.mean(axis=0), qhull_options="QJ").simplices.astype(np.int64)
    return np.column_stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])


def widen_margins(
    X: Floats, label: Ints, diagram: Diagram, *, centred: bool
) -> tuple[Diagram, float]:
    """Move borders off the points that they touch. Return the least distance left between them.

    That margin is 0 if no diagram with these centres gives the labels without ties. With
    ``centred``, borders also move to the middle of any empty ground that they run through.
    """
    centres, prices = diagram
    if len(centres) == 1:
        return diagram, np.inf
    borders = _borders(X, label, centres, prices)
    extent = float(np.ptp(X) + np.ptp(centres))
    # Each proposal is checked on all points, and the borders that it creates are added.
    for attempt in range(12):
        proposal = _prices_for_margins(borders, prices, extent)
        if centred and attempt < 3:
            proposal = _prices_for_midlines(borders, proposal)
        found = _borders(X, label, centres, proposal)
        margin = _margins(found, proposal).min(initial=np.inf)
        if margin > 0:
            return Diagram(centres, proposal), float(margin)
        borders = _Borders._make(map(np.concatenate, zip(borders, found)))
        if proposal is prices:
            break
    return diagram, 0.0


class _Borders(NamedTuple):
    """By pair of zones: the least extra squared distance to ``other``, of a point in ``zone``."""

    zone: Ints
    other: Ints
    extra: Floats
    per_metre: Floats


def _borders(X: Floats, label: Ints, centres: Floats, prices: Floats) -> _Borders:
    options = cheapest(X, centres, prices, min(3, len(centres)))
    other, extra = (np.full((len(centres), _MOST_BORDERS), none) for none in (-1, np.inf))
    _least_extras(X, label, centres, options, other, extra)
    zone, slot = np.nonzero(other >= 0)
    apart = np.hypot(*(centres[zone] - centres[other[zone, slot]]).T)
    return _Borders(zone.copy(), other[zone, slot], extra[zone, slot], 2 * apart + 1e-300)


def _margins(borders: _Borders, prices: Floats) -> Floats:
    zone, other, extra, per_metre = borders
    return (extra + prices[other] - prices[zone]) / per_metre


def _prices_for_margins(borders: _Borders, prices: Floats, extent: float) -> Floats:
    """Widen the margin in steps, until no prices can give it."""
    for margin in extent * 4.0 ** np.arange(-23, -3):
        trial, cause = prices.copy(), np.full(len(prices), -1)
        extra = borders.extra - margin * borders.per_metre
        if not _relax(borders.zone, borders.other, extra, trial, cause):
            break
        prices = trial
    return prices


def _prices_for_midlines(borders: _Borders, prices: Floats) -> Floats:
    """Move each price towards the middle of the range in which no label changes."""
    zone, other, extra, per_metre = borders
    spare = extra - 0.5 * max(_margins(borders, prices).min(), 0) * per_metre
    for _ in range(12):
        slack = spare + prices[other] - prices[zone]
        up, down = np.full((2, len(prices)), np.inf)
        np.minimum.at(up, zone, slack)
        np.minimum.at(down, other, slack)
        bounded = np.isfinite(up + down)
        prices = prices + (np.where(bounded, up, 0) - np.where(bounded, down, 0)) / 4
    return prices


def cheapest(X: Floats, centres: Floats, prices: Floats, m: int) -> Ints:
    """The m cheapest zones of each point, among all. It is fastest on points in spatial order."""
    found = np.empty((len(X), m), np.int64)

    def search(rows: slice) -> None:
        lists = np.empty((_LEVELS + 1, len(centres) + 1), np.int64)
        _cheapest(X[rows], Diagram(centres, prices), lists, np.empty(m), found[rows])

    in_threads(search, batches(len(X), _CHUNK))
    return found


@inner_kernel
def _squared(x: float, y: float, centres: Floats, zone: int) -> float:
    return float((x - centres[zone, 0]) ** 2 + (y - centres[zone, 1]) ** 2)


@kernel
def _cheapest(X: Floats, diagram: Diagram, lists: Ints, costs: Floats, found: Ints) -> None:
    """Each level lists the zones that could be among the cheapest in its run, then their count."""
    k = len(diagram.centres)
    for zone in range(k + 1):
        lists[_LEVELS, zone] = zone
    for start in range(0, len(X), _BLOCK):
        for level in range(_LEVELS - 1, -1, -1):
            size = _BLOCK << 3 * level
            if start & (size - 1) == 0:
                run = X[start : start + size]
                _shortlist(run, diagram, lists[level + 1], lists[level], costs, found[start])
        for i in range(start, min(start + _BLOCK, len(X))):
            if lists[0, k] == 1:
                found[i, 0] = lists[0, 0]
            else:
                _rank(X[i, 0], X[i, 1], diagram, lists[0], costs, found[i])


@inner_kernel
def _shortlist(
    run: Floats, diagram: Diagram, among: Ints, kept: Ints, costs: Floats, best: Ints
) -> None:
    """Drop a zone if those that are cheapest in the middle of a run are cheaper in all of it."""
    (centres, prices), n_kept = diagram, 0
    if among[-1] == 1:
        kept[0], kept[-1] = among[0], 1
        return
    left, bottom, right, top = box_of(run, 0, len(run))
    x, y = (left + right) / 2, (bottom + top) / 2
    _rank(x, y, diagram, among, costs, best)
    for slot in range(among[-1]):
        zone, is_possible = among[slot], False
        cost = _squared(x, y, centres, zone) + prices[zone]
        for rank in range(len(costs)):
            swing = (right - left) * abs(centres[zone, 0] - centres[best[rank], 0])
            swing += (top - bottom) * abs(centres[zone, 1] - centres[best[rank], 1])
            is_possible |= cost - swing <= costs[rank]
        kept[n_kept] = zone
        n_kept += is_possible
    kept[-1] = n_kept


@inner_kernel
def _rank(x: float, y: float, diagram: Diagram, among: Ints, costs: Floats, best: Ints) -> None:
    """Fill ``best`` and ``costs`` with the cheapest of the listed zones, in order."""
    for rank in range(len(costs)):
        costs[rank], best[rank] = np.inf, 0
    for slot in range(among[-1]):
        zone = among[slot]
        cost = _squared(x, y, diagram.centres, zone) + diagram.prices[zone]
        for rank in range(len(costs) if cost < costs[-1] else 0):
            if cost < costs[rank]:
                costs[rank], cost = cost, costs[rank]
                best[rank], zone = zone, best[rank]


@kernel
def _least_extras(
    X: Floats, label: Ints, centres: Floats, options: Ints, other: Ints, extra: Floats
) -> None:
    for i in range(len(X)):
        zone, x, y = label[i], X[i, 0], X[i, 1]
        own = _squared(x, y, centres, zone)
        for rank in range(options.shape[1]):
            rival = int(options[i, rank])
            if rival == zone:
                continue
            slot = 0
            while slot < _MOST_BORDERS and other[zone, slot] >= 0 and other[zone, slot] != rival:
                slot += 1
            if slot < _MOST_BORDERS:
                other[zone, slot] = rival
                extra[zone, slot] = min(extra[zone, slot], _squared(x, y, centres, rival) - own)


@kernel
def _relax(zone: Ints, other: Ints, extra: Floats, prices: Floats, cause: Ints) -> bool:
    """Bellman-Ford: raise prices until every point is in its cheapest zone, if that is possible."""
    for _ in range(len(prices) + 1):
        raised = -1
        for border in range(len(zone)):
            needed = prices[zone[border]] - extra[border]
            if prices[other[border]] < needed:
                raised = other[border]
                prices[raised], cause[raised] = needed, zone[border]
        if raised < 0:
            return True
        for _ in range(len(prices)):
            raised = cause[raised]
            if raised < 0:
                break
        else:  # The causes of the last rise form a cycle, so it would never end.
            return False
    return False
