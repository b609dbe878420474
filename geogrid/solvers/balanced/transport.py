"""Exact transport of points to centres, by shortest paths in the graph of zones.

Each zone must take between a low and a high load. One more node, the sink, stands for that slack:
it has a price like a zone's, and zones with a higher price are full.

Paths run between neighbouring zones only. The plan is then checked against all centres, and
wherever a point has a cheaper zone, the missing arc is added and the plan is solved again.
"""

import numpy as np

from geogrid.base.arrays import Floats, Ints, Records, inner_kernel, kernel
from geogrid.solvers.balanced.network import STALE, Flow, Network, fill, find_mover, move
from geogrid.solvers.balanced.power import Diagram, delaunay_edges

# Up to this many zones, all pairs get an arc. With more, those that are likely to touch do.
_FEW = 24
# A point that passes through zones can end in a wrong one with no arc missing. Another round
# corrects that. Rounding errors can look the same and never go away, so such rounds are limited.
MOST_IDLE_ROUNDS = 12
_STRIDE = 1_000_003  # A prime.


def transport(
    X: Floats, weight: Floats, centres: Floats, prices: Floats, low: Floats, high: Floats
) -> Flow:
    """Find the plan with the least sum of squared distances.

    ``prices`` holds one for each zone and the sink's last. They are the starting point, so good
    ones save time, and they end as the prices under which every piece is in a cheapest zone.
    """
    net = solved_network(X, weight, Diagram(centres, prices), low, high)
    prices[:] = net.zones["price"]
    return net.plan()


def solved_network(X: Floats, weight: Floats, start: Diagram, low: Floats, high: Floats) -> Network:
    """The network of the best plan, with the arcs that it took to find it."""
    k, label, idle = len(low), start.label(X), 0
    ends = np.triu_indices(k, 1) if k <= _FEW else delaunay_edges(start.centres).T
    net, pairs = Network.of(X, weight, start, low, high), both_ways(np.asarray(ends), k)
    while idle < MOST_IDLE_ROUNDS:
        net = net.with_arcs(pairs)
        net.pieces["zone"][: len(X)] = label
        solve(net)
        if len(pairs) == k * (k - 1):
            break
        label = net.diagram().label(X)
        wanted = np.hstack([_wrong_pairs(net, label), _missing_exits(net)])
        if not wanted.size:
            break
        known, pairs = pairs, both_ways(wanted, k, pairs)
        idle += len(pairs) == len(known)
    return net


def both_ways(ends: Ints, k: int, *known: Ints) -> Ints:
    """The known arcs among k zones, plus both directions between the (2, m) ends, sorted."""
    tail, head = ends.reshape(2, -1)
    pairs = np.sort(np.concatenate([*known, tail * k + head, head * k + tail]))
    return pairs[np.diff(pairs, prepend=-1) > 0]


def _wrong_pairs(net: Network, label: Ints) -> Ints:
    """For each piece that is not in its cheapest zone, beyond rounding: its own, and that one."""
    point, zone, amount = (net.pieces[name][: net.spare[0]] for name in Flow._fields)
    best, (centres, prices) = label[point], net.diagram()
    rows = np.flatnonzero(best != zone)
    pairs = np.stack([zone[rows], best[rows]])
    squares = ((net.X[point[rows]] - centres[pairs]) ** 2).sum(axis=2)
    own, least = squares + prices[pairs]
    is_wrong = own - least > 1e-13 * (squares + np.abs(prices[pairs])).sum(axis=0)
    return pairs[:, is_wrong & (amount[rows] > 0)]


def _missing_exits(net: Network) -> Ints:
    """Pair each zone that is out of bounds with the nearest that has room, or people to spare.

    This is needed where empty zones, which cannot pass people on, disconnect the graph.
    """
    zones, centres = net.zones[:-1], net.diagram().centres
    load = zones["quota"] + zones["excess"]
    over, under, noise = load - zones["high"], zones["low"] - load, 1e-7 * load.mean()
    pairs = [np.empty((2, 0), np.int64)]
    for miss in (over, under):
        stuck, able = np.flatnonzero(miss > noise), np.flatnonzero(miss < -noise)
        if len(stuck) and len(able):
            nearest = Diagram(centres[able], np.zeros(len(able))).label(centres[stuck])
            pairs.append(np.stack([stuck, able[nearest]]))
    return np.hstack(pairs)


@kernel
def solve(net: Network) -> None:
    """Find the best plan that the arcs allow: send each excess to the nearest room."""
    fill(net, net.reach)
    zones, sink, total = net.zones, net.zones[-1], 0.0
    for zone in range(len(zones) - 1):
        here = zones[zone]
        total += here.excess
        least = here.high if here.price > sink.price else here.low
        most = here.low if here.price < sink.price else here.high
        here.quota = min(max(here.excess, least), most)
        here.excess -= here.quota
        sink.excess -= here.excess
    tolerance = 1e-10 * total / (len(zones) - 1)
    # In their own order, zones would fill their neighbours, and the last would need long paths.
    for step in range(len(zones)):
        source = step * _STRIDE % len(zones)
        while zones[source].excess > tolerance:
            end = _shortest_path(net, source, tolerance)
            if end < 0:
                break
            _augment(net, source, end, tolerance)


@inner_kernel
def _shortest_path(net: Network, source: int, tolerance: float) -> int:
    """Find the nearest node with room, and raise prices so that the path to it costs nothing."""
    nodes, heap, touched, sink = net.zones, net.heap, net.touched, len(net.zones) - 1
    nodes[source].distance, touched[0], heap[0].key, heap[0].zone = 0.0, source, 0.0, source
    n_touched = size = 1
    end, length = -1, np.inf
    while size and heap[0].key < length:
        now, node = heap[0].key, heap[0].zone
        size = _heap_pop(heap, size)
        here = nodes[node]
        if here.settled:
            continue
        here.settled = 1
        base = now - here.price
        # The sink has an arc to every zone; a zone has its own, and then one to the sink.
        first = 0 if node == sink else nodes[node].first_arc
        last = sink - 1 if node == sink else nodes[node + 1].first_arc
        for slot in range(first, last + 1):
            other = slot if node == sink else sink if slot == last else net.arcs[slot].head
            there, piece = nodes[other], -1
            if there.settled:
                continue
            reached, to_beat = base + there.price, min(there.distance, length)
            if node == sink or other == sink:
                room = there.quota - there.low if node == sink else here.high - here.quota
                reached += 0.0 if room > tolerance else np.inf
            else:
                arc = net.arcs[slot]
                if arc.mover == STALE and reached + arc.extra < to_beat:
                    find_mover(net, net.reach, node, arc)
                reached, piece = reached + arc.extra, arc.mover
            if reached < to_beat and now < to_beat:
                if there.distance == np.inf:
                    touched[n_touched] = other
                    n_touched += 1
                there.distance, there.previous, there.piece = max(reached, now), node, piece
                if there.excess < -tolerance / len(nodes):
                    end, length = other, there.distance
                else:
                    size = _heap_push(heap, size, there.distance, other)
    for slot in range(n_touched):
        here = nodes[touched[slot]]
        if here.settled and end >= 0:
            here.price += length - here.distance
        here.distance, here.settled = np.inf, 0
    return end


@inner_kernel
def _augment(net: Network, source: int, end: int, tolerance: float) -> None:
    """Send as much along the path as its bottleneck allows."""
    nodes, sink = net.zones, len(net.zones) - 1
    amount, node = min(nodes[source].excess, -nodes[end].excess), end
    nodes[source].piece = -1
    while node != source:
        here = nodes[node]
        before = nodes[here.previous]
        if node == sink:
            amount = min(amount, before.high - before.quota)
        elif here.previous == sink:
            amount = min(amount, here.quota - here.low)
        elif before.piece >= 0 and net.pieces[before.piece].point == net.pieces[here.piece].point:
            # A point that only passes through a zone goes straight to the next.
            here.previous, here.piece = before.previous, before.piece
            continue
        else:
            amount = min(amount, net.pieces[here.piece].amount)
        node = here.previous
    nodes[source].excess -= amount
    nodes[end].excess += amount
    node = end
    while node != source:
        here = nodes[node]
        if node == sink:
            nodes[here.previous].quota += amount
        elif here.previous == sink:
            here.quota -= amount
        else:
            move(net, net.reach, here.piece, node, amount, tolerance)
        node = here.previous


@inner_kernel
def _heap_push(heap: Records, size: int, key: float, node: int) -> int:
    slot = size
    while slot and heap[(slot - 1) >> 1].key > key:
        heap[slot] = heap[(slot - 1) >> 1]
        slot = (slot - 1) >> 1
    heap[slot].key, heap[slot].zone = key, node
    return size + 1


@inner_kernel
def _heap_pop(heap: Records, size: int) -> int:
    size -= 1
    key, slot = heap[size].key, 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        child += heap[child + 1].key < heap[child].key
        if heap[child].key >= key:
            break
        heap[slot] = heap[child]
        slot = child
    heap[slot] = heap[size]
    return size
