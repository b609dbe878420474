"""Simulated annealing of connected zones, for short distances and short borders.

Loads are held between their bounds by a penalty, with the method of multipliers.
"""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel
from geogrid.solvers.connected.graph import Graph
from geogrid.solvers.connected.moves import (
    AREA,
    MOMENT_X,
    MOMENT_Y,
    PERIMETER,
    UNITS,
    WEIGHT,
    Search,
    move,
    must_follow,
    zone_totals,
)

# The columns of what is asked of a zone: its bounds, the narrower ones that the penalty aims at,
# that penalty's strength and multiplier, and its site if it has one.
_LOW, _HIGH, _AIM_LOW, _AIM_HIGH, _STRENGTH, _SHIFT, _SITE_X, _SITE_Y = range(8)
# Over a run, the temperature falls and the penalty rises by these factors. The last share repairs.
_COOLING, _STIFFENING, _REPAIR_SHARE = 12.0, 6.0, 0.25
# The first temperature, as a share of what a ragged step in a border costs; and the first penalty
# for being one typical unit out of bounds, as a share of that temperature.
_HEAT, _FIRST_PENALTY = 0.4, 0.5
# In each sweep: how far a multiplier follows its load, and how a zone that misses is pressed.
_FOLLOW, _PRESS = 0.04, 1.1
_LENGTH = 0.04
# A unit with this share of the typical weight is as good as empty.
_EMPTY = 0.02


class Goal(NamedTuple):
    """The bounds on the loads, and what a plan costs.

    That is the inertia, ``shape`` times each zone's raggedness, and the
    ``stake`` of each unit that is not in its ``home`` zone.
    Weights are in shares of a zone. A zone with no site has NaN in ``sites``.
    """

    low: Floats
    high: Floats
    sites: Floats
    shape: float
    home: Ints
    stake: Floats


class Outcome(NamedTuple):
    """The sum of squares by which loads miss their bounds, the cost, and the plan."""

    miss: float
    cost: float
    label: Ints


class _Run(NamedTuple):
    """The plan and the best so far, and each zone's totals and scores.

    Then two lists of units, each with a mask: those that may lie on a border, and those that have
    moved since the best plan.
    """

    label: Ints
    best: Ints
    totals: Floats
    scores: Floats
    border: Ints
    is_listed: Mask
    changed: Ints
    has_changed: Mask


def anneal(graph: Graph, goal: Goal, label: Ints, sweeps: int, heat: float, seed: int) -> Outcome:
    """Improve a connected plan, in a number of sweeps along its borders."""
    k = len(goal.low)
    step = float(graph.weight @ graph.weight / graph.weight.sum())
    temperature = heat * _HEAT * goal.shape * np.sqrt(k / len(label))
    margin = np.minimum(0.35 * (goal.high - goal.low), step)
    strength = np.full(k, _FIRST_PENALTY * max(temperature, float(goal.stake.mean())) / step**2)
    aims = np.where(goal.low > 0, goal.low + margin, 0), goal.high - margin
    asked = np.column_stack([goal.low, goal.high, *aims, strength, np.zeros(k), goal.sites])
    n, best = len(label), label.copy()
    run = _Run(
        label.copy(),
        best,
        zone_totals(graph, label, k),
        np.zeros((k, 3)),
        np.arange(n),
        np.ones(n, bool),
        np.empty(n, np.int64),
        np.zeros(n, bool),
    )
    _anneal(graph, goal, asked, run, Search.of(graph), sweeps, temperature, step, seed)
    return judged(graph, goal, best)


def judged(graph: Graph, goal: Goal, label: Ints) -> Outcome:
    """Score a plan."""
    totals = zone_totals(graph, label, len(goal.low))
    load = totals[:, WEIGHT]
    centres = totals[:, [MOMENT_X, MOMENT_Y]] / np.maximum(load, 1e-300)[:, None]
    centres = np.where(np.isnan(goal.sites), centres, goal.sites)
    cost = graph.weight @ ((graph.X - centres[label]) ** 2).sum(axis=1)
    cost += goal.shape * sum(map(_raggedness, totals[:, AREA], totals[:, PERIMETER]))
    miss = np.maximum(np.maximum(load - goal.high, goal.low - load) - 1e-10, 0)
    return Outcome(float(miss @ miss), float(cost + goal.stake @ (label != goal.home)), label)


@inner_kernel
def _raggedness(area: float, perimeter: float) -> float:
    """Less the Polsby-Popper score. That hardly changes along a coast, so the length counts too."""
    length = max(perimeter / np.sqrt(max(area, 1e-300)), 1.0)
    return float(_LENGTH * length - 4 * np.pi / length**2)


@inner_kernel
def _cost(
    asked: Floats,
    zone: int,
    shape: float,
    weight: float,
    x: float,
    y: float,
    area: float,
    perimeter: float,
) -> tuple[float, float]:
    """The cost of a zone with some totals, less a constant; and the penalty on its load."""
    site_x, site_y = asked[zone, _SITE_X], asked[zone, _SITE_Y]
    if np.isnan(site_x):
        inertia = -(x * x + y * y) / max(weight, 1e-9)
    else:
        inertia = weight * (site_x**2 + site_y**2) - 2 * (x * site_x + y * site_y)
    load = weight + asked[zone, _SHIFT]
    off = max(load - asked[zone, _AIM_HIGH], asked[zone, _AIM_LOW] - load, 0.0)
    return inertia + shape * _raggedness(area, perimeter), asked[zone, _STRENGTH] * off**2


@kernel
def _anneal(
    graph: Graph,
    goal: Goal,
    asked: Floats,
    run: _Run,
    search: Search,
    sweeps: int,
    hottest: float,
    step: float,
    seed: int,
) -> None:
    label, best, totals, scores, border, is_listed, changed, has_changed = run
    n, k = len(label), len(asked)
    n_border, n_changed, cost, least_cost, least_miss = n, 0, 0.0, 0.0, -1.0
    random = np.uint64(seed + 1) * np.uint64(0x9E3779B97F4A7C15)
    for sweep in range(2 * sweeps):
        if sweep >= sweeps and least_miss == 0:
            break
        done = min(sweep / sweeps, 1.0)
        temperature = hottest / _COOLING**done
        _adjust_penalties(asked, totals, done, _STIFFENING ** (1 / sweeps))
        miss = 0.0
        for zone in range(k):
            _score(asked, totals, scores, zone, goal.shape)
            miss += scores[zone, 2]
        least_miss = miss if least_miss < 0 else least_miss
        place = 0
        while place < n_border:
            unit = border[place]
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            giver, taker = (
                label[unit],
                _other_zone(graph, label, unit, int(random >> np.uint64(40))),
            )
            if taker < 0:
                n_border -= 1
                border[place], is_listed[unit] = border[n_border], False
                continue
            place += 1
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            allowed = -temperature * np.log((int(random >> np.uint64(40)) + 0.5) / 2**24)
            before, missed = (
                scores[giver, 0] + scores[taker, 0],
                scores[giver, 2] + scores[taker, 2],
            )
            allowed += before + scores[giver, 1] + scores[taker, 1]
            after, n_beside = _if_moved(graph, goal, asked, label, totals, unit, taker)
            if graph.weight[unit] < _EMPTY * step:
                allowed += _pressure(asked, totals, giver, taker, step)
            if after > allowed or totals[giver, UNITS] < 2:
                continue
            n_moving = must_follow(graph, label, search, unit, n_beside) if n_beside > 1 else 1
            search.moving[0], staked = unit, 0.0
            for mover in search.moving[:n_moving]:
                move(graph, label, totals, mover, taker)
                staked += _staked(goal, mover, giver, taker)
            after = _score(asked, totals, scores, giver, goal.shape) + staked
            if after + _score(asked, totals, scores, taker, goal.shape) > allowed:
                for mover in search.moving[:n_moving]:
                    move(graph, label, totals, mover, giver)
                _score(asked, totals, scores, giver, goal.shape)
                _score(asked, totals, scores, taker, goal.shape)
                continue
            for mover in search.moving[:n_moving]:
                n_changed = _add(changed, has_changed, n_changed, mover)
                n_border = _add(border, is_listed, n_border, mover)
                for other in graph.other[graph.starts[mover] : graph.starts[mover + 1]]:
                    n_border = _add(border, is_listed, n_border, other)
            cost += scores[giver, 0] + scores[taker, 0] + staked - before
            miss += scores[giver, 2] + scores[taker, 2] - missed
            miss = miss if miss > 1e-15 else 0.0
            if miss < least_miss * (1 - 1e-6) or (miss <= least_miss and cost < least_cost):
                for mover in changed[:n_changed]:
                    best[mover], has_changed[mover] = label[mover], False
                n_changed, least_miss, least_cost = 0, miss, cost


@inner_kernel
def _adjust_penalties(asked: Floats, totals: Floats, done: float, stiffening: float) -> None:
    """Move each multiplier towards what holds its load. Near the end, press the zones that miss."""
    for zone in range(len(asked)):
        weight, shift = totals[zone, WEIGHT], asked[zone, _SHIFT]
        load = weight + shift
        off = load - min(max(load, asked[zone, _AIM_LOW]), asked[zone, _AIM_HIGH])
        factor = stiffening if done < 1 else 1.0
        if done > 1 - _REPAIR_SHARE and not asked[zone, _LOW] <= weight <= asked[zone, _HIGH]:
            factor *= _PRESS if asked[zone, _STRENGTH] < 1e12 else 1.0
        elif done == 1:
            factor /= _PRESS**0.1
        asked[zone, _STRENGTH] *= factor
        asked[zone, _SHIFT] = min(max(shift + _FOLLOW * (off - shift), -1.0), 1.0) / factor


@inner_kernel
def _score(asked: Floats, totals: Floats, scores: Floats, zone: int, shape: float) -> float:
    """Note a zone's cost, penalty and squared miss. Return the sum of the first two."""
    weight, x, y = totals[zone, WEIGHT], totals[zone, MOMENT_X], totals[zone, MOMENT_Y]
    cost, penalty = _cost(
        asked, zone, shape, weight, x, y, totals[zone, AREA], totals[zone, PERIMETER]
    )
    miss = max(weight - asked[zone, _HIGH], asked[zone, _LOW] - weight)
    scores[zone, 0], scores[zone, 1] = cost, penalty
    scores[zone, 2] = miss * miss + 1e-13 if miss > 1e-10 else 0.0
    return cost + penalty


@inner_kernel
def _pressure(asked: Floats, totals: Floats, giver: int, taker: int, step: float) -> float:
    """What it is worth to cross an empty unit, to reach people who must change zones."""
    gap = totals[giver, WEIGHT] - asked[giver, _HIGH] + asked[taker, _LOW] - totals[taker, WEIGHT]
    return float(
        max(gap - 2 * step, 0) * step * min(asked[giver, _STRENGTH], asked[taker, _STRENGTH])
    )


@inner_kernel
def _other_zone(graph: Graph, label: Ints, unit: int, random: int) -> int:
    """One of the other zones that a unit touches, or -1."""
    first, degree = graph.starts[unit], graph.starts[unit + 1] - graph.starts[unit]
    step = random * degree >> 24
    for _ in range(degree):
        step = step + 1 if step + 1 < degree else 0
        if label[graph.other[first + step]] != label[unit]:
            return int(label[graph.other[first + step]])
    return -1


@inner_kernel
def _if_moved(
    graph: Graph, goal: Goal, asked: Floats, label: Ints, totals: Floats, unit: int, taker: int
) -> tuple[float, int]:
    """The two zones' costs and penalties after a move, and the unit's neighbours in its own."""
    giver, n_beside, with_giver, with_taker = label[unit], 0, 0.0, 0.0
    for border in range(graph.starts[unit], graph.starts[unit + 1]):
        zone = label[graph.other[border]]
        n_beside += zone == giver
        with_giver += graph.length[border] * (zone == giver)
        with_taker += graph.length[border] * (zone == taker)
    total = _staked(goal, unit, giver, taker)
    for zone, sign, shared in ((giver, -1.0, with_giver), (taker, 1.0, with_taker)):
        weight = sign * graph.weight[unit]
        cost, penalty = _cost(
            asked,
            zone,
            goal.shape,
            totals[zone, WEIGHT] + weight,
            totals[zone, MOMENT_X] + weight * graph.X[unit, 0],
            totals[zone, MOMENT_Y] + weight * graph.X[unit, 1],
            totals[zone, AREA] + sign * graph.area[unit],
            totals[zone, PERIMETER] + sign * (graph.perimeter[unit] - 2 * shared),
        )
        total += cost + penalty
    return total, n_beside


@inner_kernel
def _staked(goal: Goal, unit: int, giver: int, taker: int) -> float:
    return float(goal.stake[unit] * (int(goal.home[unit] == giver) - int(goal.home[unit] == taker)))


@inner_kernel
def _add(units: Ints, is_in: Mask, n: int, unit: int) -> int:
    if is_in[unit]:
        return n
    units[n], is_in[unit] = unit, True
    return n + 1
