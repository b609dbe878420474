"""The fewest people who must change zones: a minimum-cost flow between neighbours."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy

from geogrid.base.arrays import Floats, Ints, sums
from geogrid.solvers.connected.graph import Graph

_PASSES = 3
# Zones whose people live side by side have centres up to this many times their RMS radii apart.
_BESIDE = 1.6


class Redraw(NamedTuple):
    """The zones of a replan, and the arcs along which people can move between them.

    New zones come after the old in ``centres``. Each arc has its two zones and its cost.
    """

    kept: Ints
    centres: Floats
    arcs: Ints
    cost: Floats

    @classmethod
    def of(cls, zones: Graph, radius: Floats, k: int) -> "Redraw":
        """Add or remove zones until there are k, moving fewest people. ``radius`` is each RMS."""
        n, (pairs, length) = len(zones.X), zones.borders()
        # A longer border is cheaper: the strip that changes zones is thinner there.
        cost = 1 + 0.2 / (1 + 4 * length / np.sqrt(zones.area[pairs].min(axis=1)))
        # Zones may touch across sea or desert, and nobody should be sent that far without need.
        apart = np.hypot(*(zones.X[pairs[:, 0]] - zones.X[pairs[:, 1]]).T)
        beside = _BESIDE * np.maximum(radius[pairs].sum(axis=1), apart / 100) + 1e-9
        cost = np.tile(cost * np.maximum(apart / beside, 1) ** 2, 2)
        arcs, share = np.vstack([pairs, pairs[:, ::-1]]), zones.weight.sum() / k
        if k == n:
            return cls(np.arange(n), zones.X, arcs, cost)
        touching = scipy.sparse.csr_array((np.ones(len(zones.other)), zones.other, zones.starts))
        hops, surplus = scipy.sparse.csgraph.shortest_path(touching), zones.weight - share
        if k < n:
            gone = _choose_places(hops, -surplus, np.arange(n)[:, None], zones.weight, n - k, share)
            return cls(np.setdiff1d(np.arange(n), gone), zones.X, arcs, cost)
        corners = _corners(pairs, n)
        amount = np.full(len(corners), share)
        donors = corners[_choose_places(hops, surplus, corners, amount, k - n, 0)]
        feeds = np.unique([(old, new) for new, own in enumerate(donors, n) for old in own], axis=0)
        centres = [zones.X[np.unique(own)].mean(axis=0) for own in donors]
        arcs, cost = np.vstack([arcs, feeds]), np.append(cost, np.ones(len(feeds)))
        return cls(np.arange(k), np.vstack([zones.X, *centres]), arcs, cost)

    def flows(
        self, load: Floats, low: Floats, high: Floats, settled: Mapping[int, Floats] = {}
    ) -> Floats | None:
        """The people along each arc that bring the kept zones within bounds, if any do.

        ``settled`` fixes, for some old zones, how many of their people go to each zone.
        """
        n, m, unit = len(self.centres), len(self.arcs), load.mean()
        if m == 0:
            return np.empty(0)
        load = np.append(load, np.zeros(n - len(load))) / unit
        least, most = np.zeros((2, n))
        least[self.kept], most[self.kept] = low / unit, high / unit
        each = scipy.sparse.eye_array(n, format="csc")
        out, into = each[:, self.arcs[:, 0]], each[:, self.arcs[:, 1]]
        # A zone can give only its own people, not those who come to it.
        rules = [(into - out, least - load, most - load), (out, 0, load)]
        lower, upper = np.zeros(m), np.full(m, np.inf)
        for zone, given in settled.items():
            own = self.arcs[:, 0] == zone
            lower[own] = upper[own] = given[self.arcs[own, 1]] / unit
        found = scipy.optimize.milp(self.cost, constraints=rules, bounds=(lower, upper))
        return None if found.x is None else np.where(found.x > 1e-9, found.x * unit, 0)

    def quotas(self, load: Floats, flows: Floats) -> list[tuple[Ints, Floats]]:
        """For each old zone, the zones that its people go to, itself included, and how many."""
        staying = load - sums(self.arcs[:, 0], flows, len(load))
        found = []
        for zone in range(len(load)):
            leaves = self.arcs[:, 0] == zone
            own = leaves & (flows > 0)
            takers, amounts = self.arcs[own, 1], flows[own]
            if zone in self.kept and (staying[zone] > 1e-7 * load.mean() or not own.any()):
                takers, amounts = np.append(zone, takers), np.append(staying[zone], amounts)
            elif not own.any():  # An empty zone that is removed joins a neighbour.
                beside = self.arcs[leaves & np.isin(self.arcs[:, 1], self.kept), 1]
                takers, amounts = np.append(beside, self.kept)[:1], np.zeros(1)
            found.append((takers, amounts))
        return found


def _corners(pairs: Ints, n: int) -> Ints:
    """Where a new zone could go: between three zones that touch, or two, given as (a, b, b)."""
    later: list[set[int]] = [set() for _ in range(n)]
    for a, b in pairs.tolist():
        later[a].add(b)
    return np.array(
        [(a, b, c) for a, b in pairs.tolist() for c in [*sorted(later[a] & later[b]), b]]
    )


def _choose_places(
    hops: Floats, supply: Floats, places: Ints, amount: Floats, n: int, own: float
) -> list[int]:
    """Choose n places, each a row of zones, that collect an amount from supplies in fewest hops.

    When zones are removed, each chosen one also gives up its ``own`` share of the supply.
    """
    steps = hops[places].min(axis=1).astype(np.float32) + (0 if own else 1)
    order = np.argsort(steps, axis=1, kind="stable")
    steps = np.take_along_axis(steps, order, axis=1)
    taken, chosen = np.zeros((n, len(supply))), [-1] * n
    for turn in range(n * (_PASSES if 1 < n < 30 else 1)):
        taken[turn % n], chosen[turn % n] = 0, -1
        left = np.maximum(supply - taken.sum(axis=0), 0)[order] * (steps > 0)
        gathered = np.diff(np.minimum(np.cumsum(left, axis=1), amount[:, None]), axis=1, prepend=0)
        cost = (gathered * steps).sum(axis=1) + (amount - gathered.sum(axis=1)) * steps[:, -1]
        cost[[place for place in chosen if place >= 0]] = np.inf
        chosen[turn % n] = best = int(cost.argmin())
        taken[turn % n, order[best]] = gathered[best]
        taken[turn % n, places[best]] += own
    return chosen
