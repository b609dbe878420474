"""Exact transport of points to centres, by shortest paths in the graph of zones.

Each zone must take between a low and a high load. One more node, the sink, stands for that slack:
it has a price like a zone's, and zones with a higher price are full.
"""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, kernel
from geogrid.cluster.balanced.network import Network, list_arcs, move, new_network


class Flow(NamedTuple):
    """How much of which point goes to which zone. At most one point per border is split."""

    point: Ints
    zone: Ints
    amount: Floats


class _Search(NamedTuple):
    """Dijkstra's working arrays. In the heap, ``~zone`` stands for reaching that zone's horizon."""

    distance: Floats
    previous: Ints
    piece: Ints
    settled: Ints
    touched: Ints
    heap_key: Floats
    heap_node: Ints
    # The number of nodes touched, and of entries in the heap.
    used: Ints


@kernel
def transport(
    X: Floats, weight: Floats, centres: Floats, prices: Floats, low: Floats, high: Floats
) -> Flow:
    """Find the plan with the least sum of squared distances.

    ``prices`` holds one for each zone and the sink's last. They are the starting point, so good
    ones save time, and they end as the prices under which every piece is in a cheapest zone.
    """
    k = len(centres)
    net = new_network(X, weight, centres, prices)
    quota, excess = np.empty(k), np.zeros(k + 1)
    total = 0.0
    for zone in range(k):
        load, piece = 0.0, net.first_piece[zone]
        while piece >= 0:
            load, piece = load + net.amount[piece], net.next_piece[piece]
        least = high[zone] if prices[zone] > prices[k] else low[zone]
        most = low[zone] if prices[zone] < prices[k] else high[zone]
        quota[zone] = min(max(load, least), most)
        excess[zone] = load - quota[zone]
        excess[k] -= excess[zone]
        total += load
    tolerance = 1e-10 * total / k
    search = _new_search(k)
    for source in range(k + 1):
        while excess[source] > tolerance:
            end = _shortest_path(net, search, source, excess, quota, low, high, tolerance)
            if end < 0:
                break
            _push(net, search, source, end, excess, quota, low, high, tolerance)
    return _plan(net)


@kernel
def _new_search(k: int) -> _Search:
    entries = (k + 2) * (k + 4)
    return _Search(
        np.full(k + 1, np.inf),
        np.full(k + 1, -1),
        np.full(k + 1, -1),
        np.full(k + 1, 0),
        np.full(k + 1, -1),
        np.empty(2 * entries),
        np.empty(2 * entries, np.int64),
        np.zeros(2, np.int64),
    )


@kernel
def _shortest_path(
    net: Network,
    search: _Search,
    source: int,
    excess: Floats,
    quota: Floats,
    low: Floats,
    high: Floats,
    tolerance: float,
) -> int:
    """Find the nearest node with room, and raise prices so that the path to it costs nothing."""
    prices, sink = net.prices, len(quota)
    distance, previous, piece, settled, touched, keys, nodes, used = search
    head, extra, next_arc = net.head, net.extra, net.next_arc
    for slot in range(used[0]):
        distance[touched[slot]], settled[touched[slot]] = np.inf, 0
    distance[source], touched[0], keys[0], nodes[0] = 0.0, source, 0.0, source
    n_touched = size = 1
    end, now = -1, 0.0
    while size:
        now, node = keys[0], nodes[0]
        size = _pop(keys, nodes, size)
        if node < 0:
            node = ~node
            list_arcs(net, node, 2 * (now - distance[node]))
        elif settled[node]:
            continue
        elif excess[node] < -tolerance / (sink + 1):
            end = node
            break
        settled[node] = 1
        base = distance[node] - prices[node]
        # The sink has an arc to every zone; a zone has those that are listed, and then the sink.
        arc = sink - 1 if node == sink else net.first_arc[node]
        while arc >= (0 if node == sink else -1):
            via = arc
            if node == sink:
                other, cost = arc, 0.0 if quota[arc] - low[arc] > tolerance else np.inf
                arc -= 1
            elif arc < 0:
                other, cost = sink, 0.0 if high[node] - quota[node] > tolerance else np.inf
                arc = -2
            else:
                other, cost = head[arc], extra[arc]
                arc = next_arc[arc]
            reached = max(base + cost + prices[other], now)
            if reached < distance[other] and not settled[other]:
                if distance[other] == np.inf:
                    touched[n_touched] = other
                    n_touched += 1
                distance[other], previous[other] = reached, node
                piece[other] = -1 if sink in (node, other) else net.mover[via]
                size = _add(keys, nodes, size, reached, other)
        if node != sink and net.horizon[node] < np.inf:
            size = _add(keys, nodes, size, max(base + net.horizon[node], now), ~node)
    used[0] = n_touched
    for slot in range(n_touched if end >= 0 else 0):
        if settled[touched[slot]]:
            prices[touched[slot]] += now - distance[touched[slot]]
    return end


@kernel
def _push(
    net: Network,
    search: _Search,
    source: int,
    end: int,
    excess: Floats,
    quota: Floats,
    low: Floats,
    high: Floats,
    tolerance: float,
) -> None:
    """Send as much along the path as its narrowest step takes."""
    sink, previous, piece = len(quota), search.previous, search.piece
    amount, node = min(excess[source], -excess[end]), end
    while node != source:
        before = previous[node]
        if node == sink:
            amount = min(amount, high[before] - quota[before])
        elif before == sink:
            amount = min(amount, quota[node] - low[node])
        elif before == source or piece[before] < 0 or _differ(net, piece[before], piece[node]):
            amount = min(amount, net.amount[piece[node]])
        node = before
    excess[source] -= amount
    excess[end] += amount
    node = end
    while node != source:
        before, moved = previous[node], piece[node]
        if node == sink:
            quota[before] += amount
        elif before == sink:
            quota[node] -= amount
        else:
            # A point that only passes through a zone goes straight to the next.
            while (
                before != source and piece[before] >= 0 and not _differ(net, piece[before], moved)
            ):
                before, moved = previous[before], piece[before]
            move(net, before, moved, node, amount, tolerance)
        node = before


@kernel
def _differ(net: Network, piece: int, other: int) -> bool:
    return bool(net.point[piece] != net.point[other])


@kernel
def _plan(net: Network) -> Flow:
    point, zone = np.empty(net.used[0], np.int64), np.empty(net.used[0], np.int64)
    amount, count = np.empty(net.used[0]), 0
    for holder in range(len(net.centres)):
        piece = net.first_piece[holder]
        while piece >= 0:
            point[count], zone[count], amount[count] = net.point[piece], holder, net.amount[piece]
            piece, count = net.next_piece[piece], count + 1
    return Flow(point[:count], zone[:count], amount[:count])


@kernel
def _add(keys: Floats, nodes: Ints, size: int, key: float, node: int) -> int:
    slot = size
    while slot and keys[(slot - 1) >> 1] > key:
        parent = (slot - 1) >> 1
        keys[slot], nodes[slot], slot = keys[parent], nodes[parent], parent
    keys[slot], nodes[slot] = key, node
    return size + 1


@kernel
def _pop(keys: Floats, nodes: Ints, size: int) -> int:
    size -= 1
    key, node, slot = keys[size], nodes[size], 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= key:
            break
        keys[slot], nodes[slot], slot = keys[child], nodes[child], child
    keys[slot], nodes[slot] = key, node
    return size
