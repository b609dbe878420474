"""Small moves of one centre and its price at a time, which pass whole points across borders."""

from typing import Any, NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Records, inner_kernel, kernel, record_type

# ``factor`` scales the penalty for a load over its limit. ``kept`` is the load before each trial.
LOAD = record_type("load target limit factor penalty kept")
# A point that the zone could hold: its cheapest other zone, the cost there, and this zone's price
# at which the two tie.
_CANDIDATE = record_type("x y weight rival_cost tie", "point rival")


class MovableDiagram(NamedTuple):
    """A power diagram, with each point's ``owner`` zone, and the ``options`` that could take it.

    A row of ``leash`` is a position, and the farthest that the zone's centre may move from it.
    """

    X: Floats
    weight: Floats
    options: Ints
    owner: Ints
    centres: Floats
    prices: Floats
    leash: Floats
    loads: Records


class _Work(NamedTuple):
    """Working arrays: all candidates, those nearest the border, and two for sorting those."""

    near: Records
    border: Records
    order: Ints
    buckets: Ints


def sweep(
    state: MovableDiagram, zones: Ints, rows: Ints, starts: Ints, n_border: int, offsets: Floats
) -> None:
    """Nudge some zones in turn. Zone z could hold ``rows[starts[z] : starts[z + 1]]``."""
    near, border = np.empty(np.diff(starts).max(), _CANDIDATE), np.empty(n_border, _CANDIDATE)
    work = _Work(near, border, np.empty(n_border, np.int64), np.empty(n_border + 3, np.int64))
    _sweep(state, work, zones, rows, starts, offsets)


@kernel
def _sweep(
    state: MovableDiagram, work: _Work, zones: Ints, rows: Ints, starts: Ints, offsets: Floats
) -> None:
    """Try a few positions of each centre, each at its best price, and keep the best if it helps."""
    for zone in range(len(state.loads)):
        _add(state.loads[zone], 0.0)
    for turn in range(len(zones)):
        zone = zones[turn]
        n_near = starts[zone + 1] - starts[zone]
        if n_near < 2:
            continue
        for slot in range(n_near):
            _find_rival(state, zone, rows[starts[zone] + slot], work.near[slot])
        home = state.centres[zone, 0], state.centres[zone, 1], state.prices[zone]
        n, span = _choose_border(work, n_near, state.prices[zone])
        best = _best_move(state, work, zone, n, span, offsets, turn)
        # Other points may have crossed too: apply the move to all, or take it back.
        if _apply(state, work.near, n_near, zone, best) > 0:
            _apply(state, work.near, n_near, zone, home)


@inner_kernel
def _find_rival(state: MovableDiagram, zone: int, point: int, one: Any) -> None:
    centres, x, y = state.centres, state.X[point, 0], state.X[point, 1]
    rival, least = -1, np.inf
    for rank in range(state.options.shape[1]):
        option = state.options[point, rank]
        cost = (x - centres[option, 0]) ** 2 + (y - centres[option, 1]) ** 2 + state.prices[option]
        if option != zone and cost < least:
            rival, least = option, cost
    one.x, one.y, one.weight, one.point = x, y, state.weight[point], point
    one.rival, one.rival_cost = rival, least
    one.tie = _tie(one, centres[zone, 0], centres[zone, 1])


@inner_kernel
def _choose_border(work: _Work, n_near: int, price: float) -> tuple[int, float]:
    """Take the candidates whose ties are nearest the price. Return how many, and the widest gap."""
    near, n = work.near, min(len(work.border), n_near)
    low = span = 0.0
    for slot in range(n_near):
        span = max(span, abs(near[slot].tie - price))
    count = n_near
    for _ in range(30):
        if count <= n:
            break
        middle, within = low + (span - low) * (0.5 if low else max(n / count, 0.1)), 0
        for slot in range(n_near):
            within += abs(near[slot].tie - price) <= middle
        if within >= n - n // 8:
            span, count = middle, within
        else:
            low = middle
    taken = 0
    for slot in range(n_near):
        if taken < n and abs(near[slot].tie - price) <= span:
            work.border[taken] = near[slot]
            taken += 1
    return taken, span


@inner_kernel
def _best_move(
    state: MovableDiagram, work: _Work, zone: int, n: int, span: float, offsets: Floats, turn: int
) -> tuple[float, float, float]:
    """The position and the price that lower the penalties most, counting only border points."""
    loads, border, order, leash = state.loads, work.border, work.order, state.leash
    home_x, home_y, price = state.centres[zone, 0], state.centres[zone, 1], state.prices[zone]
    best_gain, best, radius = 1e-12, (home_x, home_y, price), 1e-300
    # Each trial begins at a price so low that the zone takes every border point.
    taking_all = 0.0
    for slot in range(n):
        one = border[slot]
        radius = max(radius, np.sqrt(one.rival_cost - one.tie))
        taking_all += _add(loads[state.owner[one.point]], -one.weight)
        taking_all += _add(loads[zone], one.weight)
    loads[zone].kept = loads[zone].load
    for slot in range(n):
        loads[border[slot].rival].kept = loads[border[slot].rival].load

    for trial in range(offsets.shape[1]):
        stride = min(span / (4 * radius), 0.05 * radius) if trial else 0.0
        x, y = home_x + offsets[turn, trial, 0] * stride, home_y + offsets[turn, trial, 1] * stride
        if trial and (x - leash[zone, 0]) ** 2 + (y - leash[zone, 1]) ** 2 > leash[zone, 2] ** 2:
            continue
        for slot in range(n):
            border[slot].tie = _tie(border[slot], x, y)
        _sort_by_tie(work, n, price - span, price + span)
        change, rank = taking_all, 0
        while rank < n - 1:  # Raise the price past one point after another.
            one = border[order[rank]]
            change += _add(loads[one.rival], one.weight) + _add(loads[zone], -one.weight)
            rank += 1
            if -change > best_gain:
                between = (one.tie + border[order[rank]].tie) / 2
                if abs(between - price) < span and between - one.tie > 1e-6 * span:
                    best_gain, best = -change, (x, y, between)
        for slot in range(rank + 1):
            changed = loads[border[order[slot]].rival if slot < rank else zone]
            if changed.load != changed.kept:
                changed.load = changed.kept
                _add(changed, 0.0)

    for slot in range(n):
        _add(loads[state.owner[border[slot].point]], border[slot].weight)
        _add(loads[zone], -border[slot].weight)
    return best


@inner_kernel
def _sort_by_tie(work: _Work, n: int, low: float, high: float) -> None:
    """Sort the border points: into buckets first, which leaves little for the insertion sort."""
    border, order, buckets, per_price = work.border, work.order, work.buckets, n / (high - low)
    for bucket in range(n + 3):
        buckets[bucket] = 0
    for slot in range(n):
        buckets[_bucket(border[slot].tie, low, per_price, n) + 1] += 1
    for bucket in range(n + 2):
        buckets[bucket + 1] += buckets[bucket]
    for slot in range(n):
        bucket = _bucket(border[slot].tie, low, per_price, n)
        order[buckets[bucket]] = slot
        buckets[bucket] += 1
    for rank in range(1, n):
        slot, at = order[rank], rank
        while at and border[order[at - 1]].tie > border[slot].tie:
            order[at] = order[at - 1]
            at -= 1
        order[at] = slot


@inner_kernel
def _bucket(tie: float, low: float, per_price: float, n: int) -> int:
    place = (tie - low) * per_price + 1
    return int(min(place, n + 1.0)) if place > 0 else 0


@inner_kernel
def _apply(
    state: MovableDiagram, near: Records, n: int, zone: int, move: tuple[float, float, float]
) -> float:
    """Move a centre and set its price. Return the change in the penalties."""
    state.centres[zone, 0], state.centres[zone, 1], state.prices[zone] = x, y, price = move
    change = 0.0
    for slot in range(n):
        one = near[slot]
        giver, taker = state.owner[one.point], zone if price < _tie(one, x, y) else one.rival
        if taker != giver:
            change += _add(state.loads[giver], -one.weight) + _add(state.loads[taker], one.weight)
            state.owner[one.point] = taker
    return change


@inner_kernel
def _tie(one: Any, x: float, y: float) -> float:
    return float(one.rival_cost - ((one.x - x) ** 2 + (one.y - y) ** 2))


@inner_kernel
def _add(zone: Any, amount: float) -> float:
    """Add to a load, and return the change in its penalty. A fourth power targets the worst."""
    zone.load += amount
    before, over = zone.penalty, zone.load - zone.limit
    zone.penalty = (zone.load - zone.target) ** 4
    if over > 1e-9:
        zone.penalty += zone.factor * (0.1 + over) ** 2
    return float(zone.penalty - before)
