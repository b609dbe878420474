"""The assignment that serves the most, with the least sum of squared distances among those.

It is a transport in which points may be split, and the unserved cost more than any way of serving
them. Each person then has the station in range with the least squared distance plus its price.
"""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, floats, kernel
from geogrid.grid import kd_tree
from geogrid.solvers.balanced.locations import along_curve
from geogrid.solvers.balanced.network import Flow, Network
from geogrid.solvers.balanced.power import Diagram
from geogrid.solvers.balanced.transport import MOST_IDLE_ROUNDS, both_ways, solve
from geogrid.solvers.costs import Reach, cost
from geogrid.solvers.covering.pairs import Pairs, slots
from geogrid.solvers.covering.strips import Strips

# Prices are found first on a few points for each station, and then on this many times more.
_FEWEST, _FINER = 4, 4
_NEIGHBOURS = 12


class Prices(NamedTuple):
    """Each station's price in square metres, and what it costs to go unserved."""

    of_stations: Floats
    penalty: float


def cheapest_flow(pairs: Pairs, strips: Strips, people: Ints) -> tuple[Flow, Prices]:
    """Share out some people among the stations. Give the served pieces, whole points first."""

    stations, k = pairs.stations, len(pairs.may_fill)
    people = people[along_curve(strips.xy[people])]
    weight = floats(pairs.weight[people])
    # Of equal weights, a station holds a whole number, and no point need be split.
    room = floats(stations.room - stations.room % np.gcd.reduce(pairs.weight[people]))
    penalty = float((stations.reach**2).sum() + stations.reach.max() ** 2)
    near = kd_tree(stations.xyz).query(stations.xyz, np.arange(min(_NEIGHBOURS, k)) + 1)[1]
    near = np.column_stack([near, np.full(k, k)])
    arcs = both_ways(np.stack(np.broadcast_arrays(np.arange(k)[:, None], near)), k + 1)
    high = np.append(np.minimum(room, 2 * weight.sum()), 2 * weight.sum())
    start = Diagram(np.vstack([stations.xy, [0, 0]]), np.zeros(k + 2))
    coarsest = int(np.log(max(len(people) / (_FEWEST * pairs.may_fill.sum()), 1)) / np.log(_FINER))
    for size in _FINER ** np.arange(coarsest, -1, -1):
        first = np.arange(0, len(people), size)
        rows = people[np.minimum(first + size // 2, len(people) - 1)]
        xyz, own = floats(pairs.people[rows]), floats(pairs.weight[rows])
        matrix = stations.matrix and stations.matrix.of_people(rows)
        reach = Reach(xyz, own, stations.xyz, stations.reach, room, penalty, strips.stretch, matrix)
        net = Network.of(strips.xy[rows], np.add.reduceat(weight, first), start, 0 * high, high)
        net, arcs = _solve_with_arcs(net._replace(reach=reach), pairs, rows, arcs)
        prices = net.zones["price"]
        start = start._replace(prices=np.maximum(prices - prices[-1], 0))
    point, zone, amount = net.plan()
    kept = np.flatnonzero((zone < k) & (amount > 0))
    kept = kept[np.argsort(-amount[kept] / weight[point[kept]], kind="stable")]
    flow = Flow(people[point[kept]], zone[kept].astype(np.int64), amount[kept])
    return flow, Prices(start.prices[:k], penalty)


def _solve_with_arcs(net: Network, pairs: Pairs, rows: Ints, arcs: Ints) -> tuple[Network, Ints]:
    """Solve, and add the arcs that any piece needs to reach a cheaper zone, until none does."""
    cheapest, n_zones, idle = np.empty(len(rows), np.int64), len(net.zones) - 1, 0
    _find_cheapest(net, pairs, rows, cheapest, 0, np.empty((2, 0), np.int64))
    while idle < MOST_IDLE_ROUNDS:
        net = net.with_arcs(arcs)
        net.pieces["zone"][: len(rows)] = cheapest
        solve(net)
        wanted = np.empty((2, net.spare[0]), np.int64)
        if not (n := _find_cheapest(net, pairs, rows, cheapest, net.spare[0], wanted)):
            break
        known, arcs = arcs, both_ways(wanted[:, :n], n_zones, arcs)
        idle += len(arcs) == len(known)
    return net, arcs


@kernel
def _find_cheapest(
    net: Network, pairs: Pairs, rows: Ints, cheapest: Ints, n_pieces: int, wanted: Ints
) -> int:
    """Note each point's cheapest zone. List the pieces that are in another, and count them."""
    reach, zones, n = net.reach, net.zones, 0
    assert reach is not None
    for point in range(len(rows)):
        cheapest[point] = len(reach.centres)
        (first, end), least = slots(pairs, rows[point]), reach.penalty + zones[-2].price
        for slot in range(first, end):
            j = pairs.listed[slot]
            if cost(reach, point, j) + zones[j].price < least:
                cheapest[point], least = j, cost(reach, point, j) + zones[j].price
    for row in range(n_pieces):
        piece = net.pieces[row]
        own, best = piece.zone, cheapest[piece.point]
        extra = cost(reach, piece.point, own) - cost(reach, piece.point, best)
        if (
            piece.amount > 0
            and extra + zones[own].price - zones[best].price > 1e-12 * reach.penalty
        ):
            wanted[0, n], wanted[1, n] = own, best
            n += 1
    return n
