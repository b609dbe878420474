"""The graph of zones that transport runs on. An arc is the cheapest move from a zone to another.

Arcs are listed only when a search needs them. A zone's horizon bounds the cost of those not yet
listed, so the graph stays sparse and the result is still exact against all centres.
"""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, kernel
from geogrid.cluster.balanced.power import cheapest, squared


class Network(NamedTuple):
    """Pieces of points, in a linked list for each zone, and the arcs between zones.

    A point is one piece until a move splits it.
    """

    X: Floats
    weight: Floats
    centres: Floats
    prices: Floats
    # By piece.
    point: Ints
    amount: Floats
    next_piece: Ints
    # By zone. A box is left, bottom, right, top.
    first_piece: Ints
    first_arc: Ints
    box: Floats
    horizon: Floats
    listed: Ints
    # By arc: its far end, the extra squared distance, and the piece that would move.
    head: Ints
    extra: Floats
    mover: Ints
    next_arc: Ints
    # The number of pieces and of arcs made, and the first in a list of pieces free for reuse.
    used: Ints


@kernel
def new_network(X: Floats, weight: Floats, centres: Floats, prices: Floats) -> Network:
    """Put every point whole in its cheapest zone."""
    n, k = len(X), len(centres)
    # Pages that are never written cost no memory.
    pieces, arcs = 2 * n + 64 * k, k * k
    net = Network(
        X,
        weight,
        centres,
        prices,
        np.empty(pieces, np.int64),
        np.empty(pieces),
        np.empty(pieces, np.int64),
        np.full(k, -1),
        np.full(k, -1),
        np.empty((k, 4)),
        np.full(k, -np.inf),
        np.full(k, -1),
        np.empty(arcs, np.int64),
        np.empty(arcs),
        np.empty(arcs, np.int64),
        np.empty(arcs, np.int64),
        np.full(3, -1),
    )
    net.box[:, :2], net.box[:, 2:] = np.inf, -np.inf
    net.used[0], net.used[1] = n, 0
    zones = cheapest(X, centres, prices, 1)
    for i in range(n - 1, -1, -1):
        zone = int(zones[i, 0])
        net.point[i], net.amount[i] = i, weight[i]
        net.next_piece[i], net.first_piece[zone] = net.first_piece[zone], i
        _expand_box(net.box, zone, X[i, 0], X[i, 1])
    return net


@kernel
def list_arcs(net: Network, zone: int, max_cost: float) -> None:
    """List the arcs from a zone that may cost no more than ``max_cost``, and set its horizon."""
    centres, prices, listed = net.centres, net.prices, net.listed
    if net.first_piece[zone] < 0:
        net.horizon[zone] = np.inf
        return
    listed[zone] = zone
    arc = net.first_arc[zone]
    while arc >= 0:
        listed[net.head[arc]] = zone
        arc = net.next_arc[arc]
    x, y = centres[zone, 0], centres[zone, 1]
    left, right = net.box[zone, 0] - x, net.box[zone, 2] - x
    bottom, top = net.box[zone, 1] - y, net.box[zone, 3] - y
    limit, horizon = max(max_cost + prices[zone], net.horizon[zone]), np.inf
    for other in range(len(centres)):
        dx, dy = centres[other, 0] - x, centres[other, 1] - y
        toward = max(dx * left, dx * right) + max(dy * bottom, dy * top)
        bound = dx * dx + dy * dy - 2 * toward + prices[other]
        if listed[other] == zone:
            continue
        if bound > limit:
            horizon = min(horizon, bound)
            continue
        arc = net.used[1]
        net.used[1] += 1
        net.head[arc], net.next_arc[arc], net.first_arc[zone] = other, net.first_arc[zone], arc
        _find_mover(net, zone, arc)
    net.horizon[zone] = horizon


@kernel
def move(net: Network, zone: int, piece: int, to: int, amount: float, tolerance: float) -> None:
    """Move some of a piece to another zone; all of it, if under ``tolerance`` would be left."""
    point = net.point[piece]
    whole = net.amount[piece] - amount <= tolerance
    if whole:
        amount = net.amount[piece]
        _take_out(net, zone, piece)
    else:
        net.amount[piece] -= amount
    same_point = net.first_piece[to] if amount < net.weight[point] - tolerance else -1
    while same_point >= 0 and net.point[same_point] != point:
        same_point = net.next_piece[same_point]
    if same_point >= 0:
        net.amount[same_point] += amount
        if whole:
            net.next_piece[piece], net.used[2] = net.used[2], piece
        return
    if not whole and net.used[2] >= 0:
        piece, net.used[2] = net.used[2], net.next_piece[net.used[2]]
    elif not whole:
        piece = net.used[0]
        net.used[0] += 1
        assert piece < len(net.point)
    net.point[piece], net.amount[piece] = point, amount
    _put_in(net, to, piece)


@kernel
def _take_out(net: Network, zone: int, piece: int) -> None:
    next_piece = net.next_piece
    before = net.first_piece[zone]
    if before == piece:
        net.first_piece[zone] = next_piece[piece]
    else:
        while next_piece[before] != piece:
            before = next_piece[before]
        next_piece[before] = next_piece[piece]
    arc = net.first_arc[zone]
    while arc >= 0:
        if net.mover[arc] == piece:
            _find_mover(net, zone, arc)
        arc = net.next_arc[arc]


@kernel
def _put_in(net: Network, zone: int, piece: int) -> None:
    X, centres, point = net.X, net.centres, net.point[piece]
    if _expand_box(net.box, zone, X[point, 0], X[point, 1]) or net.first_piece[zone] < 0:
        net.horizon[zone] = -np.inf
    net.next_piece[piece], net.first_piece[zone] = net.first_piece[zone], piece
    own = squared(X, point, centres, zone)
    arc = net.first_arc[zone]
    while arc >= 0:
        extra = squared(X, point, centres, net.head[arc]) - own
        if extra < net.extra[arc]:
            net.extra[arc], net.mover[arc] = extra, piece
        arc = net.next_arc[arc]


@kernel
def _find_mover(net: Network, zone: int, arc: int) -> None:
    """The cheapest piece to move is the one that lies farthest in the other centre's direction."""
    X, centres, point, next_piece, other = (
        net.X,
        net.centres,
        net.point,
        net.next_piece,
        net.head[arc],
    )
    dx, dy = centres[other, 0] - centres[zone, 0], centres[other, 1] - centres[zone, 1]
    mover, farthest = -1, -np.inf
    piece = net.first_piece[zone]
    while piece >= 0:
        along = X[point[piece], 0] * dx + X[point[piece], 1] * dy
        if along > farthest:
            mover, farthest = piece, along
        piece = next_piece[piece]
    net.mover[arc], net.extra[arc] = mover, np.inf
    if mover >= 0:
        own = squared(X, point[mover], centres, zone)
        net.extra[arc] = squared(X, point[mover], centres, other) - own


@kernel
def _expand_box(box: Floats, zone: int, x: float, y: float) -> bool:
    if box[zone, 0] <= x <= box[zone, 2] and box[zone, 1] <= y <= box[zone, 3]:
        return False
    box[zone, 0], box[zone, 2] = min(box[zone, 0], x), max(box[zone, 2], x)
    box[zone, 1], box[zone, 3] = min(box[zone, 1], y), max(box[zone, 3], y)
    return True
