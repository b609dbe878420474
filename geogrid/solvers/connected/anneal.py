"""Simulated annealing of connected zones, for short distances and short borders.

Loads are held between their bounds by a penalty, with the method of multipliers.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, Mask, Records, inner_kernel, kernel, record_type
from geogrid.solvers.connected.graph import Graph
from geogrid.solvers.connected.moves import TOTALS, Traversal, add_up, list_movers, move
from geogrid.solvers.random_numbers import random_bits, random_state

# Beside its totals, a zone has bounds on its load, and narrower ones at which the penalty starts.
# The multiplier is added to the load. The last three fields are set by `_rescore`.
_ZONE = record_type(
    f"{TOTALS} site_x site_y low high aim_low aim_high strength multiplier cost penalty miss"
)
# Over a run, the temperature falls and the penalty rises by these factors.
_COOLING, _STIFFENING = 12.0, 6.0
# In this last share of a run, the penalty of a zone out of bounds grows by a factor in each sweep.
_REPAIR_SHARE, _REPAIR_FACTOR = 0.25, 1.1
# The first temperature, as a share of what a ragged step in a border costs; and the first penalty
# for being one typical unit out of bounds, as a share of that temperature.
_HEAT, _FIRST_PENALTY = 0.4, 0.5
_MULTIPLIER_RATE, _COST_OF_LENGTH = 0.04, 0.04
# A unit with less than this share of the typical weight counts as empty.
_EMPTY = 0.02


class Goal(NamedTuple):
    """The bounds on the loads, in shares of a zone, and the terms of a plan's cost.

    The cost is the inertia, plus ``shape`` times each zone's raggedness, plus the ``move_cost``
    of each unit that is not in its ``home`` zone. A zone with no site has NaN in ``sites``.
    """

    low: Floats
    high: Floats
    sites: Floats
    shape: float
    home: Ints
    move_cost: Floats


class Score(NamedTuple):
    """The sum of squares by which loads miss their bounds, and the cost. Smaller is better."""

    miss: float
    cost: float


class _Run(NamedTuple):
    """The current labels, the best so far, and two lists of units, each with a mask of its members.

    ``border`` lists those that may lie on a border, and ``changed`` those moved since the best.
    """

    label: Ints
    best: Ints
    zones: Records
    border: Ints
    is_listed: Mask
    changed: Ints
    has_changed: Mask
    search: Traversal
    random: NDArray[np.uint64]


def anneal(graph: Graph, goal: Goal, label: Ints, sweeps: int, heat: float, seed: int) -> Ints:
    """Improve a connected plan, in a number of sweeps along its borders."""
    n, k = len(label), len(goal.low)
    typical = graph.typical_weight()
    temperature = heat * _HEAT * goal.shape * np.sqrt(k / n)
    margin = np.minimum(0.35 * (goal.high - goal.low), typical)
    add_up(graph, label, zones := np.zeros(k, _ZONE))
    zones["site_x"], zones["site_y"] = goal.sites.T
    zones["low"], zones["aim_low"] = goal.low, np.where(goal.low > 0, goal.low + margin, 0)
    zones["high"], zones["aim_high"] = goal.high, goal.high - margin
    zones["strength"] = _FIRST_PENALTY * max(temperature, goal.move_cost.mean()) / typical**2
    border, is_listed = np.arange(n), np.ones(n, bool)
    changed, has_changed = np.empty(n, np.int64), np.zeros(n, bool)
    best, search, random = label.copy(), Traversal.of(graph), random_state(seed)
    run = _Run(label.copy(), best, zones, border, is_listed, changed, has_changed, search, random)
    _anneal(graph, goal, run, sweeps, temperature, typical)
    return best


def score(graph: Graph, goal: Goal, label: Ints) -> Score:
    """Score a plan from scratch."""
    add_up(graph, label, zones := np.zeros(len(goal.low), _ZONE))
    load = zones["weight"]
    centres = np.column_stack([zones["x"], zones["y"]]) / np.maximum(load, 1e-300)[:, None]
    centres = np.where(np.isnan(goal.sites), centres, goal.sites)
    cost = graph.weight @ ((graph.X - centres[label]) ** 2).sum(axis=1)
    cost += goal.shape * sum(map(_raggedness, zones["area"], zones["perimeter"]))
    miss = np.maximum(np.maximum(load - goal.high, goal.low - load) - 1e-10, 0)
    return Score(float(miss @ miss), float(cost + goal.move_cost @ (label != goal.home)))


@kernel
def _anneal(graph: Graph, goal: Goal, run: _Run, sweeps: int, hot: float, typical: float) -> None:
    """While loads are out of bounds, go on for up to twice the sweeps."""
    label, best, zones, border, is_listed, changed, has_changed, search, random = run
    n_border, n_changed, cost, least_cost, least_miss = len(label), 0, 0.0, 0.0, -1.0
    for sweep in range(2 * sweeps):
        if sweep >= sweeps and least_miss == 0:
            break
        done, miss = min(sweep / sweeps, 1.0), 0.0
        temperature, stiffening = hot / _COOLING**done, _STIFFENING ** (1 / sweeps)
        for zone in range(len(zones)):
            _adjust_penalty(zones[zone], done, stiffening)
            _rescore(zones[zone], goal.shape)
            miss += zones[zone].miss
        least_miss = miss if least_miss < 0 else least_miss
        place = 0
        while place < n_border:
            unit = border[place]
            source, target = label[unit], _other_zone(graph, label, unit, random_bits(random, 24))
            if target < 0:
                n_border -= 1
                border[place], is_listed[unit] = border[n_border], False
                continue
            place += 1
            giver, taker = zones[source], zones[target]
            cost_before, miss_before = giver.cost + taker.cost, giver.miss + taker.miss
            allowed = -temperature * np.log((random_bits(random, 24) + 0.5) / 2**24)
            allowed += cost_before + giver.penalty + taker.penalty
            after, n_beside = _cost_after_move(graph, goal, label, zones, unit, target)
            if graph.weight[unit] < _EMPTY * typical:
                # Moving an empty unit changes no load, but may lead to people who must move.
                gap = giver.weight - giver.high + taker.low - taker.weight
                allowed += max(gap - 2 * typical, 0) * typical * min(giver.strength, taker.strength)
            if after > allowed or giver.n_units < 2:
                continue
            n_moving = list_movers(graph, label, search, unit, n_beside) if n_beside > 1 else 1
            search.moving[0], move_cost = unit, 0.0
            for mover in search.moving[:n_moving]:
                move(graph, label, zones, mover, target)
                move_cost += _change_in_move_cost(goal, mover, source, target)
            if _rescore(giver, goal.shape) + move_cost + _rescore(taker, goal.shape) > allowed:
                for mover in search.moving[:n_moving]:
                    move(graph, label, zones, mover, source)
                _rescore(giver, goal.shape)
                _rescore(taker, goal.shape)
                continue
            for mover in search.moving[:n_moving]:
                n_changed = _add_to_list(changed, has_changed, n_changed, mover)
                n_border = _add_to_list(border, is_listed, n_border, mover)
                for other in graph.other[graph.starts[mover] : graph.starts[mover + 1]]:
                    n_border = _add_to_list(border, is_listed, n_border, other)
            cost += giver.cost + taker.cost + move_cost - cost_before
            miss += giver.miss + taker.miss - miss_before
            miss = miss if miss > 1e-15 else 0.0
            if miss < least_miss * (1 - 1e-6) or (miss <= least_miss and cost < least_cost):
                for mover in changed[:n_changed]:
                    best[mover], has_changed[mover] = label[mover], False
                n_changed, least_miss, least_cost = 0, miss, cost


@inner_kernel
def _adjust_penalty(zone: Any, done: float, stiffening: float) -> None:
    """Update the multiplier and the strength, when a share of the run is ``done``."""
    load = zone.weight + zone.multiplier
    off = load - min(max(load, zone.aim_low), zone.aim_high)
    factor = stiffening if done < 1 else 1.0
    if done > 1 - _REPAIR_SHARE and not zone.low <= zone.weight <= zone.high:
        factor *= _REPAIR_FACTOR if zone.strength < 1e12 else 1.0
    elif done == 1:
        factor /= _REPAIR_FACTOR**0.1
    zone.strength *= factor
    multiplier = zone.multiplier + _MULTIPLIER_RATE * (off - zone.multiplier)
    zone.multiplier = min(max(multiplier, -1.0), 1.0) / factor


@inner_kernel
def _rescore(zone: Any, shape: float) -> float:
    """Set a zone's cost, penalty and squared miss. Return the sum of the first two."""
    zone.cost = _inertia(zone, zone.weight, zone.x, zone.y)
    zone.cost += shape * _raggedness(zone.area, zone.perimeter)
    zone.penalty = _penalty(zone, zone.weight)
    miss = max(zone.weight - zone.high, zone.low - zone.weight)
    zone.miss = miss * miss + 1e-13 if miss > 1e-10 else 0.0
    return float(zone.cost + zone.penalty)


@inner_kernel
def _cost_after_move(
    graph: Graph, goal: Goal, label: Ints, zones: Records, unit: int, target: int
) -> tuple[float, int]:
    """Both zones' costs and penalties if a unit moved; and its neighbours in its own zone."""
    source, n_beside, with_source, with_target = label[unit], 0, 0.0, 0.0
    for border in range(graph.starts[unit], graph.starts[unit + 1]):
        other = label[graph.other[border]]
        n_beside += other == source
        with_source += graph.length[border] * (other == source)
        with_target += graph.length[border] * (other == target)
    total = _change_in_move_cost(goal, unit, source, target)
    for number, sign, shared in ((source, -1.0, with_source), (target, 1.0, with_target)):
        zone, added = zones[number], sign * graph.weight[unit]
        x, y = zone.x + added * graph.X[unit, 0], zone.y + added * graph.X[unit, 1]
        area = zone.area + sign * graph.area[unit]
        perimeter = zone.perimeter + sign * (graph.perimeter[unit] - 2 * shared)
        cost = _inertia(zone, zone.weight + added, x, y) + goal.shape * _raggedness(area, perimeter)
        total += cost + _penalty(zone, zone.weight + added)
    return total, n_beside


@inner_kernel
def _inertia(zone: Any, weight: float, x: float, y: float) -> float:
    """The inertia of a weight with the moments x and y, less a term that no move changes."""
    if np.isnan(zone.site_x):
        return -(x * x + y * y) / max(weight, 1e-9)
    site_x, site_y = zone.site_x, zone.site_y
    return float(weight * (site_x**2 + site_y**2) - 2 * (x * site_x + y * site_y))


@inner_kernel
def _raggedness(area: float, perimeter: float) -> float:
    """Minus the Polsby-Popper score. That hardly changes along a coast, so length counts too."""
    length = max(perimeter / np.sqrt(max(area, 1e-300)), 1.0)
    return float(_COST_OF_LENGTH * length - 4 * np.pi / length**2)


@inner_kernel
def _penalty(zone: Any, weight: float) -> float:
    load = weight + zone.multiplier
    return float(zone.strength * max(load - zone.aim_high, zone.aim_low - load, 0.0) ** 2)


@inner_kernel
def _change_in_move_cost(goal: Goal, unit: int, source: int, target: int) -> float:
    home = goal.home[unit]
    return float(goal.move_cost[unit] * (int(home == source) - int(home == target)))


@inner_kernel
def _other_zone(graph: Graph, label: Ints, unit: int, random: int) -> int:
    """One of the other zones that a unit touches, chosen by 24 random bits; or -1."""
    first, degree = graph.starts[unit], graph.starts[unit + 1] - graph.starts[unit]
    step = random * degree >> 24
    for _ in range(degree):
        step = step + 1 if step + 1 < degree else 0
        if label[graph.other[first + step]] != label[unit]:
            return int(label[graph.other[first + step]])
    return -1


@inner_kernel
def _add_to_list(units: Ints, is_in: Mask, n: int, unit: int) -> int:
    if is_in[unit]:
        return n
    units[n], is_in[unit] = unit, True
    return n + 1
