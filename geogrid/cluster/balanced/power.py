"""Power diagrams: a point belongs to the centre with the least squared distance plus price."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, floats, kernel
from geogrid.base.threads import in_threads, row_ranges

_BLOCK = 64
_MOST_BORDERS = 256


class Diagram(NamedTuple):
    """Centres, and the price of each. A higher price shrinks a zone; every zone is convex."""

    centres: Floats
    prices: Floats

    def label(self, X: Floats) -> Ints:
        """The zone of each point."""
        return cheapest_in_threads(floats(X), self.centres, self.prices, 1)[:, 0].astype(np.int64)


def widen_margins(
    X: Floats, label: Ints, diagram: Diagram, *, centred: bool
) -> tuple[Diagram, float]:
    """Move borders off the points that they touch. Return the least distance left between them.

    That margin is not above zero where ties keep convex zones from expressing the labels. With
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
    options = cheapest_in_threads(X, centres, prices, min(3, len(centres)))
    other, extra = _least_extras(X, label, centres, options)
    zone, slot = np.nonzero(other >= 0)
    apart = np.hypot(*(centres[zone] - centres[other[zone, slot]]).T)
    return _Borders(zone.copy(), other[zone, slot], extra[zone, slot], 2 * apart + 1e-300)


def _margins(borders: _Borders, prices: Floats) -> Floats:
    zone, other, extra, per_metre = borders
    return (extra + prices[other] - prices[zone]) / per_metre


def _prices_for_margins(borders: _Borders, prices: Floats, extent: float) -> Floats:
    """Ask for ever wider margins until no prices can give them."""
    for margin in extent * 4.0 ** np.arange(-23, -3):
        trial = prices.copy()
        if not _relax(
            borders.zone, borders.other, borders.extra - margin * borders.per_metre, trial
        ):
            break
        prices = trial
    return prices


def _prices_for_midlines(borders: _Borders, prices: Floats) -> Floats:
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


def cheapest_in_threads(X: Floats, centres: Floats, prices: Floats, m: int) -> NDArray[np.int32]:
    """`cheapest`, on all cores."""
    parts = row_ranges(len(X), 20_000)
    return np.concatenate(in_threads(lambda rows: cheapest(X[rows], centres, prices, m), parts))


@kernel
def squared(X: Floats, i: int, centres: Floats, zone: int) -> float:
    """The squared distance from a point to a centre."""
    dx, dy = X[i, 0] - centres[zone, 0], X[i, 1] - centres[zone, 1]
    return float(dx * dx + dy * dy)


@kernel
def cheapest(X: Floats, centres: Floats, prices: Floats, m: int) -> NDArray[np.int32]:
    """The m cheapest zones of each point, among all. It is fastest on points in spatial order."""
    k = len(centres)
    found = np.zeros((len(X), m), np.int32)
    costs, least, shortlist = np.empty(m), np.empty(k), np.empty(k, np.int64)
    for start in range(0, len(X), _BLOCK):
        end = min(start + _BLOCK, len(X))
        left = bottom = np.inf
        right = top = -np.inf
        for i in range(start, end):
            left, right = min(left, X[i, 0]), max(right, X[i, 0])
            bottom, top = min(bottom, X[i, 1]), max(top, X[i, 1])
        x, y = (left + right) / 2, (bottom + top) / 2
        for zone in range(k):
            least[zone] = (x - centres[zone, 0]) ** 2 + (y - centres[zone, 1]) ** 2 + prices[zone]
        costs[:] = np.inf
        for zone in range(k):
            _keep_if_cheap(costs, found, start, least[zone], zone)
        # Skip a zone if the m cheapest at the block's centre are cheaper in the whole block.
        listed = 0
        for zone in range(k):
            for rank in range(m):
                rival = found[start, rank]
                swing = (right - left) * abs(centres[zone, 0] - centres[rival, 0])
                swing += (top - bottom) * abs(centres[zone, 1] - centres[rival, 1])
                if least[zone] - swing <= costs[rank]:
                    shortlist[listed] = zone
                    listed += 1
                    break
        for i in range(start, end):
            for rank in range(m):
                costs[rank] = np.inf
            for slot in range(listed):
                zone = shortlist[slot]
                _keep_if_cheap(costs, found, i, squared(X, i, centres, zone) + prices[zone], zone)
    return found


@kernel
def _keep_if_cheap(costs: Floats, found: NDArray[np.int32], i: int, cost: float, zone: int) -> None:
    for rank in range(len(costs)):
        if cost < costs[rank]:
            costs[rank], cost = cost, costs[rank]
            found[i, rank], zone = zone, found[i, rank]


@kernel
def _least_extras(
    X: Floats, label: Ints, centres: Floats, options: NDArray[np.int32]
) -> tuple[Ints, Floats]:
    other = np.full((len(centres), _MOST_BORDERS), -1)
    extra = np.full((len(centres), _MOST_BORDERS), np.inf)
    for i in range(len(X)):
        zone = label[i]
        own = squared(X, i, centres, zone)
        for rank in range(options.shape[1]):
            rival = int(options[i, rank])
            if rival == zone:
                continue
            slot = 0
            while slot < _MOST_BORDERS and other[zone, slot] >= 0 and other[zone, slot] != rival:
                slot += 1
            if slot < _MOST_BORDERS:
                other[zone, slot] = rival
                extra[zone, slot] = min(extra[zone, slot], squared(X, i, centres, rival) - own)
    return other, extra


@kernel
def _relax(zone: Ints, other: Ints, extra: Floats, prices: Floats) -> bool:
    """Bellman-Ford: raise prices until every point is in its cheapest zone, if that is possible."""
    for _ in range(len(prices) + 1):
        settled = True
        for border in range(len(zone)):
            needed = prices[zone[border]] - extra[border]
            if prices[other[border]] < needed:
                prices[other[border]], settled = needed, False
        if settled:
            return True
    return False
