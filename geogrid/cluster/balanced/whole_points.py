"""Weighted points stay whole: round the transport plan, then nudge the zones towards balance."""

from collections import defaultdict
from itertools import product

import numpy as np
from numpy.typing import NDArray

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, kernel, sums
from geogrid.cluster.balanced.loads import Aim, Faults, excess, inertia
from geogrid.cluster.balanced.locations import Locations
from geogrid.cluster.balanced.power import Diagram, cheapest_in_threads, squared
from geogrid.cluster.balanced.transport import Flow

_TRIALS = 40
# As a share of a zone's RMS radius.
_FIRST_LEASH = 0.3
# How many border points of a zone each sweep considers. With many, a heavy one can change zones.
_SWEEPS, _REPAIR_SWEEPS = (200, 24, 72, 24), (48, 12)
# The most rounds, and the most visits to zones, that are spent on loads still over their limits.
_REPAIR_ROUNDS, _REPAIR_VISITS = 30, 2_000


def round_plan(plan: Flow, weight: Floats, target: Floats) -> Ints:
    """Give each split point to one of the zones that share it. It lies on their border."""
    label = np.empty(len(weight), np.int64)
    label[plan.point] = plan.zone
    split = np.bincount(plan.point, minlength=len(weight))[plan.point] > 1
    holders, shared = defaultdict(list), defaultdict(list)
    for point, zone in zip(plan.point[split].tolist(), plan.zone[split].tolist()):
        holders[point].append(zone)
        shared[zone].append(point)
    # Split points link zones into trees. Each goes towards the root, so no zone loses two.
    given: set[int] = set()
    for root in shared:
        queue = [root]
        for zone in queue:
            for point in sorted(set(shared[zone]) - given):
                label[point] = zone
                given.add(point)
                queue += holders[point]
    surplus = sums(label, weight, len(target)) - target
    for point in [*holders] * 4:
        surplus[label[point]] -= weight[point]
        label[point] = min(holders[point], key=lambda zone: (surplus[zone], zone != label[point]))
        surplus[label[point]] += weight[point]
    return label


def rebalance(
    people: Locations, label: Ints, diagram: Diagram, target: Floats, aim: Aim
) -> tuple[Ints, Diagram]:
    """Try small moves of centres and prices, and keep those that bring loads nearer their targets.

    Above all, loads are brought under their limits; unless they are to be even, that is all. If
    some are still over at the end, further rounds work around those zones alone. Each raises the
    penalty of an overfull zone, until passing its excess on to a neighbour is worth while.
    """
    X, weight = people
    k, unit = len(target), weight.mean()
    limit, best = aim.limits, (Faults.of(label, people, aim), label, diagram)
    # How far each centre may stray from where the transport had it. Far moves make slivers.
    leash = np.column_stack(
        [diagram.centres, _FIRST_LEASH * np.sqrt(inertia(label, people, k) / target.mean())]
    )
    centres, prices = diagram.centres.copy(), diagram.prices.copy()
    random = np.random.default_rng(0)
    rounds = int(np.clip(600 / k, 5, 10))
    zones, penalty, visits_left = np.arange(k), np.full(k, 1e3), _REPAIR_VISITS
    for done in range(rounds + _REPAIR_ROUNDS):
        repairing = done >= rounds
        if k == 1 or not (
            best[0].over_capacity and visits_left > 0 if repairing else not best[0].is_perfect
        ):
            break
        progress.report("Balancing whole points", min(done / rounds, 1))
        if done == rounds:
            centres, prices = best[2].centres.copy(), best[2].prices.copy()
            leash[:, 2] = np.inf
        # Repairs move borders farther, so each point lists more of the zones that could take it.
        options = cheapest_in_threads(X, centres, prices, min(12 if repairing else 4, k))
        rows = np.argsort(options.ravel(), kind="stable") // options.shape[1]
        starts = np.append(0, np.cumsum(np.bincount(options.ravel(), minlength=k)))
        owner = options[:, 0].astype(np.int64)
        load = sums(owner, weight, k)
        if repairing:
            over = excess(load, limit) > 0
            penalty[over] *= 4
            zones = np.unique(options[over[owner], :4]).astype(np.int64)
            visits_left -= len(zones)
        loads = np.column_stack([load / unit, target / unit, limit / unit, penalty])
        for n, zone in product(_REPAIR_SWEEPS if repairing else _SWEEPS, zones.tolist()):
            near = rows[starts[zone] : starts[zone + 1]]
            offsets = random.standard_normal((_TRIALS, 2)) * 0.5 * 30 ** random.random((_TRIALS, 1))
            _nudge(
                zone,
                near,
                n,
                X,
                weight,
                unit,
                options,
                owner,
                centres,
                prices,
                loads,
                offsets,
                leash,
            )
        # The lists of options may be out of date, so the moves are judged against all centres.
        moved = Diagram(centres.copy(), prices.copy())
        label = moved.label(X)
        faults = Faults.of(label, people, aim)
        if faults.too_far and faults >= best[0] and not repairing:
            centres, prices = best[2].centres.copy(), best[2].prices.copy()
        leash[:, 2] *= 0.7 if faults.too_far and not faults.off else 1.5
        best = min(best, (faults, label, moved), key=lambda state: state[0])
    return best[1:]


@kernel
def _penalty(loads: Floats, zone: int) -> float:
    """Rows are load, target, limit and a factor. The fourth power stresses the worst deviation."""
    load, target, limit = loads[zone, 0], loads[zone, 1], loads[zone, 2]
    over = load - limit
    return float(
        (load - target) ** 4 + (loads[zone, 3] * (0.1 + over) ** 2 if over > 1e-9 else 0.0)
    )


@kernel
def _transfer(loads: Floats, giver: int, taker: int, amount: float) -> float:
    before = _penalty(loads, giver) + _penalty(loads, taker)
    loads[giver, 0] -= amount
    loads[taker, 0] += amount
    return _penalty(loads, giver) + _penalty(loads, taker) - before


@kernel
def _nudge(
    zone: int,
    near: Ints,
    n_border: int,
    X: Floats,
    weight: Floats,
    unit: float,
    options: NDArray[np.int32],
    owner: Ints,
    centres: Floats,
    prices: Floats,
    loads: Floats,
    offsets: Floats,
    leash: Floats,
) -> None:
    """Try a few positions of one centre, each at its best price, and keep the best if it helps."""
    if len(near) < 2:
        return
    rival, rival_cost, tie_price = _rivals(zone, near, X, options, centres, prices)
    border = _argsort_first(np.abs(tie_price - prices[zone]), n_border)
    span = abs(tie_price[border[-1]] - prices[zone])
    radius = 1e-300
    for j in border:
        radius = max(radius, np.sqrt(squared(X, near[j], centres, zone)))

    home_x, home_y, price = centres[zone, 0], centres[zone, 1], prices[zone]
    best_gain, best = 1e-12, (home_x, home_y, price)
    tie_prices = np.empty(len(border))
    for trial in range(len(offsets)):
        stride = min(span / (4 * radius), 0.05 * radius) if trial else 0.0
        centres[zone, 0] = home_x + offsets[trial, 0] * stride
        centres[zone, 1] = home_y + offsets[trial, 1] * stride
        strays = np.hypot(centres[zone, 0] - leash[zone, 0], centres[zone, 1] - leash[zone, 1])
        if trial and strays > leash[zone, 2]:
            continue
        change = 0.0
        for slot, j in enumerate(border):
            tie_prices[slot] = rival_cost[j] - squared(X, near[j], centres, zone)
            if owner[near[j]] != zone:
                change += _transfer(loads, owner[near[j]], zone, weight[near[j]] / unit)
        # From a price at which the zone takes them all, raise it past one point after another.
        order = _argsort_first(tie_prices, len(tie_prices))
        for rank, slot in enumerate(order):
            j = border[slot]
            change += _transfer(loads, zone, rival[j], weight[near[j]] / unit)
            if rank + 1 < len(order) and -change > best_gain:
                between = (tie_prices[slot] + tie_prices[order[rank + 1]]) / 2
                if abs(between - price) < span and between - tie_prices[slot] > 1e-6 * span:
                    best_gain, best = -change, (centres[zone, 0], centres[zone, 1], between)
        for j in border:
            loads[rival[j], 0] -= weight[near[j]] / unit
            loads[owner[near[j]], 0] += weight[near[j]] / unit

    # Other points may have crossed too: apply the move to all, or take it back.
    for state in (best, (home_x, home_y, price)):
        centres[zone, 0], centres[zone, 1], prices[zone] = state
        change = 0.0
        for j, i in enumerate(near):
            taker = (
                zone if squared(X, i, centres, zone) + prices[zone] < rival_cost[j] else rival[j]
            )
            if taker != owner[i]:
                change += _transfer(loads, owner[i], taker, weight[i] / unit)
                owner[i] = taker
        if change <= 0:
            return


@kernel
def _rivals(
    zone: int, near: Ints, X: Floats, options: NDArray[np.int32], centres: Floats, prices: Floats
) -> tuple[Ints, Floats, Floats]:
    """Each point's cheapest other zone, its cost, and this zone's price at which the two tie."""
    rival = np.empty(len(near), np.int64)
    rival_cost, tie_price = np.full(len(near), np.inf), np.empty(len(near))
    for j, i in enumerate(near):
        for option in options[i]:
            cost = squared(X, i, centres, int(option)) + prices[option]
            if option != zone and cost < rival_cost[j]:
                rival[j], rival_cost[j] = option, cost
        tie_price[j] = rival_cost[j] - squared(X, i, centres, zone)
    return rival, rival_cost, tie_price


@kernel
def _argsort_first(values: Floats, n: int) -> Ints:
    """The indices of the n least values, in rising order."""
    found = np.empty(min(n, len(values)), np.int64)
    for i in range(len(values)):
        slot = min(i, len(found))
        while slot and values[found[slot - 1]] > values[i]:
            if slot < len(found):
                found[slot] = found[slot - 1]
            slot -= 1
        if slot < len(found):
            found[slot] = i
    return found
