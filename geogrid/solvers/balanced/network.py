"""The graph of zones that transport runs on. An arc is the cheapest move from a zone to another.

An arc's cost is worked out when a search first needs it, from the pieces that its zone then holds.
"""

from typing import Any, NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Records, inner_kernel, record_type
from geogrid.solvers.balanced.power import Diagram
from geogrid.solvers.costs import Reach, cost, least_extra

_LONGEST_RUN = 64
STALE = -1

# A zone is to hold its quota, which lies between low and high, and now holds an excess over it.
# The distance, the previous zone, the piece that comes from it, and being settled are Dijkstra's.
_ZONE = record_type(
    "x y price distance excess quota low high",
    "previous piece settled first_arc first_run first_guest",
)
# The extra squared distance of the piece that would move. While it is stale, that is a lower bound.
_ARC = record_type("extra", "mover head")
# Consecutive points that began in one zone, and their bounding box.
_RUN = record_type("left bottom right top", "start end next")
# A piece that came to its zone later is a guest there. Guests and free pieces are in linked lists.
_PIECE = record_type("amount", "point zone next")
_ENTRY = record_type("key", "zone")


class Flow(NamedTuple):
    """How much of which point goes to which zone.

    The first pieces are the points, in order. Those that follow were split off them.
    """

    point: Ints
    zone: Ints
    amount: Floats


class Network(NamedTuple):
    """Pieces of points in zones, and the arcs between zones. The last zone is the sink.

    ``spare`` holds the number of pieces made, and the first that is free for reuse. ``heap`` and
    ``touched`` are room for a search. Costs are squared distances in the plane, unless there is a
    ``reach``. Kernels take that as an argument, so that numba compiles only the branch in use.
    """

    X: Floats
    weight: Floats
    zones: Records
    arcs: Records
    runs: Records
    pieces: Records
    spare: Ints
    heap: Records
    touched: Ints
    reach: Reach | None = None

    @classmethod
    def of(
        cls, X: Floats, weight: Floats, diagram: Diagram, low: Floats, high: Floats
    ) -> "Network":
        """A network with no arcs yet."""
        n, k = len(X), len(low)
        zones = np.zeros(k + 1, _ZONE)
        zones["x"][:k], zones["y"][:k] = diagram.centres.T
        zones["low"][:k], zones["high"][:k], zones["price"] = low, high, diagram.prices
        # Pages that are never written cost no memory.
        runs, pieces = np.empty(n, _RUN), np.empty(2 * n + 64 * k, _PIECE)
        arcs, heap, touched = np.empty(0, _ARC), np.empty(0, _ENTRY), np.empty(k + 1, np.int64)
        return cls(X, weight, zones, arcs, runs, pieces, np.array([n, -1]), heap, touched)

    def with_arcs(self, pairs: Ints) -> "Network":
        """Link zones. Pairs are sorted, and each is ``tail * number of zones + head``."""
        k, arcs = len(self.zones) - 1, np.empty(len(pairs), _ARC)
        self.zones["first_arc"] = np.searchsorted(pairs, k * np.arange(k + 1))
        arcs["head"] = pairs % k
        return self._replace(arcs=arcs, heap=np.empty(len(pairs) + 2 * k + 2, _ENTRY))

    def diagram(self) -> Diagram:
        """The centres and prices as they are now, with the sink's price last."""
        zones = self.zones
        return Diagram(np.column_stack([zones["x"], zones["y"]])[:-1], zones["price"].copy())

    def plan(self) -> Flow:
        """Where the pieces are at the end. This spoils the network."""
        n, pieces = len(self.X), self.pieces[: self.spare[0]]
        split_off = pieces[n:][pieces["amount"][n:] > 0]
        pieces = pieces[: n + len(split_off)]
        pieces[n:] = split_off
        return Flow(*(pieces[name] for name in Flow._fields))


@inner_kernel
def fill(net: Network, reach: Reach | None) -> None:
    """Make each point whole, and pass it on from its zone until no neighbour is cheaper."""
    for zone in range(len(net.zones)):
        holder = net.zones[zone]
        holder.excess, holder.distance, holder.first_run, holder.first_guest = 0.0, np.inf, -1, -1
    for slot in range(len(net.arcs)):
        net.arcs[slot].extra, net.arcs[slot].mover = -np.inf, STALE
    net.spare[0], net.spare[1] = len(net.X), -1
    n_runs = before = 0
    for i in range(len(net.X)):
        piece, x, y = net.pieces[i], net.X[i, 0], net.X[i, 1]
        zone = _descend(net, x, y, piece.zone) if reach is None else piece.zone
        piece.point, piece.zone, piece.amount = i, zone, net.weight[i]
        holder = net.zones[zone]
        holder.excess += piece.amount
        if i % _LONGEST_RUN == 0 or zone != before:
            run = net.runs[n_runs]
            run.left, run.bottom, run.right, run.top, run.start = x, y, x, y, i
            run.next, holder.first_run = holder.first_run, n_runs
            n_runs += 1
        run, before = net.runs[n_runs - 1], zone
        run.left, run.right, run.end = min(run.left, x), max(run.right, x), i + 1
        run.bottom, run.top = min(run.bottom, y), max(run.top, y)


@inner_kernel
def _descend(net: Network, x: float, y: float, zone: int) -> int:
    here, start = net.zones[zone], -1
    least = (x - here.x) ** 2 + (y - here.y) ** 2 + here.price
    while zone != start:
        start = zone
        for slot in range(net.zones[start].first_arc, net.zones[start + 1].first_arc):
            there = net.zones[net.arcs[slot].head]
            cost = (x - there.x) ** 2 + (y - there.y) ** 2 + there.price
            if cost < least:
                zone, least = net.arcs[slot].head, cost
    return zone


@inner_kernel
def find_mover(net: Network, reach: Reach | None, zone: int, arc: Any) -> None:
    """Find the piece that is cheapest to move along an arc, and its extra cost."""
    if reach is None:
        _find_farthest(net, zone, arc)
    else:
        _find_in_reach(net, reach, zone, arc)


@inner_kernel
def _find_in_reach(net: Network, reach: Reach, zone: int, arc: Any) -> None:
    pieces, i, link = net.pieces, net.zones[zone].first_guest, net.zones[zone].first_run
    arc.mover, arc.extra = STALE, np.inf
    while i >= 0:
        extra = cost(reach, pieces[i].point, arc.head) - cost(reach, pieces[i].point, zone)
        if extra < arc.extra:
            arc.mover, arc.extra = i, extra
        i = pieces[i].next
    while link >= 0:
        run = net.runs[link]
        link = run.next
        radius = reach.stretch * np.sqrt((run.right - run.left) ** 2 + (run.top - run.bottom) ** 2)
        if least_extra(reach, run.start, radius, zone, arc.head) < arc.extra:
            for i in range(run.start, run.end):
                extra = cost(reach, i, arc.head) - cost(reach, i, zone)
                if extra < arc.extra and pieces[i].zone == zone:
                    arc.mover, arc.extra = i, extra


@inner_kernel
def _find_farthest(net: Network, zone: int, arc: Any) -> None:
    """The cheapest piece to move is the one that lies farthest in the other centre's direction."""
    X, pieces, here, there = net.X, net.pieces, net.zones[zone], net.zones[arc.head]
    dx, dy = there.x - here.x, there.y - here.y
    mover, farthest = STALE, -np.inf
    i = here.first_guest
    while i >= 0:
        along = X[pieces[i].point, 0] * dx + X[pieces[i].point, 1] * dy
        if along > farthest:
            mover, farthest = i, along
        i = pieces[i].next
    link = here.first_run
    while link >= 0:
        run = net.runs[link]
        link = run.next
        if max(run.left * dx, run.right * dx) + max(run.bottom * dy, run.top * dy) > farthest:
            for i in range(run.start, run.end):
                along = X[i, 0] * dx + X[i, 1] * dy
                if along > farthest and pieces[i].zone == zone:
                    mover, farthest = i, along
    arc.mover = mover
    arc.extra = np.inf if mover == STALE else _extra(X, pieces[mover].point, here, there)


@inner_kernel
def move(
    net: Network, reach: Reach | None, i: int, to: int, amount: float, tolerance: float
) -> None:
    """Move some of a piece to another zone; all of it, if under ``tolerance`` would be left."""
    pieces, spare = net.pieces, net.spare
    point = pieces[i].point
    if pieces[i].amount - amount <= tolerance:
        amount = pieces[i].amount
        _take_out(net, i)
    pieces[i].amount -= amount
    # The point's piece in that zone, if it has one.
    same = point if pieces[point].zone == to else net.zones[to].first_guest
    while same >= 0 and pieces[same].point != point:
        same = pieces[same].next
    if same >= 0 and pieces[point].amount == 0:  # The point's own piece must stay in use.
        amount, pieces[same].amount = amount + pieces[same].amount, 0.0
        _take_out(net, same)
    elif same >= 0:
        pieces[same].amount += amount
        return
    if pieces[point].amount == 0:
        i = point
    elif spare[1] >= 0:
        i, spare[1] = spare[1], pieces[spare[1]].next
    else:
        i, spare[0] = spare[0], spare[0] + 1
        assert i < len(pieces)
    piece, taker = pieces[i], net.zones[to]
    piece.point, piece.zone, piece.amount = point, to, amount
    piece.next, taker.first_guest = taker.first_guest, i
    for slot in range(taker.first_arc, net.zones[to + 1].first_arc):
        arc = net.arcs[slot]
        if reach is None:
            extra = _extra(net.X, point, taker, net.zones[arc.head])
        else:
            extra = cost(reach, point, arc.head) - cost(reach, point, to)
        if extra < arc.extra:
            arc.extra, arc.mover = extra, i


@inner_kernel
def _take_out(net: Network, i: int) -> None:
    pieces, zone = net.pieces, net.pieces[i].zone
    giver = net.zones[zone]
    before = giver.first_guest
    while before >= 0 and before != i and pieces[before].next != i:
        before = pieces[before].next
    if before == i:
        giver.first_guest = pieces[i].next
    elif before >= 0:
        pieces[before].next = pieces[i].next
    if i >= len(net.X):
        pieces[i].next, net.spare[1] = net.spare[1], i
    for slot in range(giver.first_arc, net.zones[zone + 1].first_arc):
        if net.arcs[slot].mover == i:
            net.arcs[slot].mover = STALE


@inner_kernel
def _extra(X: Floats, point: int, here: Any, there: Any) -> float:
    x, y = X[point, 0] - here.x, X[point, 1] - here.y
    dx, dy = there.x - here.x, there.y - here.y
    return float(dx * (dx - 2 * x) + dy * (dy - 2 * y))
