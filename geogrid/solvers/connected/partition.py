"""Connected zones: start on merged units, and anneal on ever finer ones."""

from typing import NamedTuple

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, floats, sums
from geogrid.base.threads import in_threads
from geogrid.solvers.balanced.centres import rough_diagrams
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.connected.anneal import Goal, anneal, score
from geogrid.solvers.connected.graph import Graph, flood, pair_up

# Relative to a zone's inertia, which is scaled to about 1: the weight of its Polsby-Popper score,
# and in a replan the cost of moving all its people to another zone.
_SHAPE, _MOVING = 0.45, 10.0
# In a replan, moving all of a zone's area costs as much as moving this share of its people.
_GROUND = 0.1
_FEWEST_PER_ZONE = 40
# The visits to border units that a level may take over all its starts; and limits on those.
_VISITS, _MOST_STARTS, _SWEEPS, _MOST_SWEEPS = 8e6, 48, 300, 20000
# How often the surroundings of a zone that misses its bounds are planned again.
_REPAIRS = 4
# With this few units, convex starts are all alike, and each move changes the loads too much.
_FEW_UNITS = 30
# The temperature on finer levels, which only refine, as a share of that on the first.
_WARM = 0.3


class Level(NamedTuple):
    """A graph and its goal; and for each unit of the next finer graph, the unit that holds it."""

    graph: Graph
    goal: Goal
    group: Ints


def connected_partition(
    graph: Graph,
    low: Floats,
    high: Floats,
    sites: Floats,
    home: Ints | None = None,
    start: Ints | None = None,
    centres: Floats | None = None,
) -> Ints:
    """Label a connected graph's units with zones whose loads lie between bounds, or come nearest.

    The first zones have their stations at ``sites``. A replan begins at the labels ``start``, with
    their ``centres``, and keeps as many people as it can in their ``home`` zone (-1 for none).
    """
    k = len(low)
    if k == 1:
        return np.zeros(len(graph.X), np.int64)
    if low.any():
        # A unit that overfills a zone alone counts as exactly one, and the rest share evenly.
        heavy = Locations(graph.X, graph.weight).heavy(k)
        rest = (graph.weight.sum() - graph.weight[heavy].sum()) / (k - len(heavy))
        if graph.weight.max() > high.max():
            low, high = (bound * (rest * k / graph.weight.sum()) for bound in (low, high))
            graph = graph._replace(weight=np.minimum(graph.weight, rest))
    share = graph.weight.sum() / k
    middle = np.average(graph.X, axis=0, weights=graph.weight)
    graph = graph._replace(X=graph.X - middle, weight=graph.weight / share)
    fixed = np.vstack([sites - middle, np.full((k - len(sites), 2), np.nan)])
    no_home, no_cost = np.full(len(graph.X), -1), np.zeros(len(graph.X))
    goal = Goal(low / share, np.minimum(high / share, k), fixed, _SHAPE, no_home, no_cost)
    if home is not None and start is not None and centres is not None:
        start = _make_connected(graph, start, centres - middle)
        ground = graph.area / sums(start, graph.area, k)[start]
        goal = goal._replace(home=home, move_cost=_MOVING * (graph.weight + _GROUND * ground))
        if np.array_equal(start, home) and score(graph, goal, start).miss == 0:
            return start
    label = _solve(graph, goal, start, 1)
    if start is None:
        _repair(graph, goal, label)
    _smooth_balanced_zones(graph, goal, label, is_replan=start is not None)
    return label


def _solve(graph: Graph, goal: Goal, start: Ints | None, seed: int) -> Ints:
    levels = _coarsen(graph, goal, start)
    coarsest = levels[-1]
    visits = 3 * _SWEEPS * _n_on_borders(coarsest.graph, len(goal.low))
    n_starts = int(np.clip(_VISITS / visits, 2, _MOST_STARTS))
    if start is None:
        return _refine(levels, _first_plans(coarsest.graph, coarsest.goal, n_starts, seed), seed)
    for level in levels[1:]:
        start = _group_values(start, level.group)
    return _refine(levels, [start] * n_starts, seed)


def _n_on_borders(graph: Graph, k: int) -> float:
    """About how many units lie on the borders of k zones."""
    return float(min(len(graph.X), 4 * np.sqrt(k * len(graph.X))))


def _repair(graph: Graph, goal: Goal, label: Ints) -> None:
    """Redraw the worst zone and those around it: single moves cannot get past a narrow neck."""
    k, tried = len(goal.low), np.zeros(len(goal.low))
    for attempt in range(_REPAIRS + k // 30):
        load = sums(label, graph.weight, k)
        miss = np.maximum(load - goal.high, goal.low - load) / 4**tried
        if miss.max() < 1e-10:
            break
        tried[worst := miss.argmax()] += 1
        zones = np.array([worst])
        a, b = label[graph.borders()[0].T]
        while len(zones) < min(4 + 3 * tried[worst], k):
            zones = np.unique([*zones, *b[np.isin(a, zones)], *a[np.isin(b, zones)]])
        _redraw(graph, goal, label, zones, attempt + 2, afresh=True)


def _smooth_balanced_zones(graph: Graph, goal: Goal, label: Ints, *, is_replan: bool) -> None:
    """Unreachable bounds distort the other zones, so redraw those that fit, by themselves."""
    load = sums(label, graph.weight, len(goal.low))
    fits = np.maximum(load - goal.high, goal.low - load) < 1e-10
    if not fits.all():
        group = graph.merged(label).pieces(fits.astype(np.int64))
        for zones in (np.flatnonzero(group == one) for one in np.unique(group[fits])):
            for afresh in (False,) if is_replan else (False, True):
                _redraw(graph, goal, label, zones, 1, afresh=afresh)


def _redraw(graph: Graph, goal: Goal, label: Ints, zones: Ints, seed: int, *, afresh: bool) -> None:
    """Plan some neighbouring zones again, and change their labels if that is better."""
    units = np.flatnonzero(np.isin(label, zones))
    part, now = graph.take(units), np.searchsorted(zones, label[units])
    if not 1 < len(zones) <= np.count_nonzero(part.weight):
        return
    home = np.where(np.isin(goal.home[units], zones), np.searchsorted(zones, goal.home[units]), -1)
    low, high, sites = goal.low[zones], goal.high[zones], goal.sites[zones]
    goal = Goal(low, high, sites, goal.shape, home, goal.move_cost[units])
    found = _solve(part, goal, None if afresh else now, seed)
    part, goal = _rescale(_length_scale(part, goal, now), part, goal)
    if score(part, goal, found) < score(part, goal, now):
        label[units] = zones[found]


def _length_scale(graph: Graph, goal: Goal, label: Ints) -> float:
    """The factor for lengths at which the inertia of a zone is about 1."""
    inertia = score(graph, goal._replace(shape=0.0, move_cost=0 * goal.move_cost), label).cost
    return float(1 / np.sqrt(max(inertia / len(goal.low), 1e-3 * graph.area.mean())))


def _rescale(scale: float, graph: Graph, goal: Goal) -> tuple[Graph, Goal]:
    return graph._replace(X=graph.X * scale), goal._replace(sites=goal.sites * scale)


def _coarsen(graph: Graph, goal: Goal, start: Ints | None) -> list[Level]:
    """Merge units four at a time until each zone has few. No group crosses a replan's borders."""
    k = len(goal.low)
    levels = [Level(graph, goal, np.arange(len(graph.X)))]
    kind = np.zeros(len(graph.X), np.int64) if start is None else start * (k + 1) + goal.home
    while len(graph.X) > 3 * _FEWEST_PER_ZONE * k:
        n, group = len(graph.X), np.arange(len(graph.X))
        for _ in range(2):
            pair = pair_up(graph, kind, 3 / _FEWEST_PER_ZONE)
            graph, group, kind = graph.merged(pair), pair[group], _group_values(kind, pair)
        if len(graph.X) > 0.8 * n:
            break
        move_cost = sums(group, goal.move_cost, len(graph.X))
        goal = goal._replace(home=_group_values(goal.home, group), move_cost=move_cost)
        levels.append(Level(graph, goal, group))
    return levels


def _group_values(values: Ints, group: Ints) -> Ints:
    """For each group, the value that its members share."""
    shared = np.empty(group.max() + 1, np.int64)
    shared[group] = values
    return shared


def _first_plans(graph: Graph, goal: Goal, n: int, seed: int) -> list[Ints]:
    """Balanced convex zones, made connected. A repair among few units starts at random."""
    if seed > 1 and len(graph.X) <= _FEW_UNITS:
        random, k = np.random.default_rng(seed), len(goal.low)
        return [
            _make_connected(graph, label, random.permutation(graph.X)[:k])
            for label in random.integers(k, size=(n, len(graph.X)))
        ]
    people, _ = Locations.of(graph.X, graph.weight)
    k, sites = len(goal.low), floats(goal.sites[~np.isnan(goal.sites[:, 0])])
    total = people.weight.sum()
    low, high = goal.low, goal.high * max(total / goal.high.sum(), 1)
    if low.any():
        low = high = np.full(k, total / k)
    diagrams = rough_diagrams(people, sites, low, high, n, seed)
    plans = [_make_connected(graph, one.label(graph.X), one.centres) for one in diagrams]
    return [plans[i % len(plans)] for i in range(n)]


def _make_connected(graph: Graph, label: Ints, centres: Floats) -> Ints:
    """Keep each zone's heaviest piece, and give the rest to neighbours. No zone is left empty."""
    label, k = label.copy(), len(centres)
    for zone in np.flatnonzero(sums(label, None, k) == 0):
        can_go = np.append(sums(label, None, k) > 1, True)[label]
        distance = ((graph.X - centres[zone]) ** 2).sum(axis=1)
        label[np.where(can_go, distance, np.inf).argmin()] = zone
    piece = graph.pieces(label)
    order = np.argsort(sums(piece, graph.weight, piece.max() + 1), kind="stable")
    heaviest = np.empty(k + 1, np.int64)
    heaviest[_group_values(label, piece)[order]] = order  # The last value assigned is the largest.
    label[heaviest[label] != piece] = -1
    flood(graph, label)
    return label


def _refine(levels: list[Level], plans: list[Ints], seed: int) -> Ints:
    """Anneal the plans on each level, and take the best third of them on to the next."""
    scale = _length_scale(levels[-1].graph, levels[-1].goal, plans[0])
    for depth, (graph, goal, group) in reversed(list(enumerate(levels))):
        progress.report("Connecting zones", 1 - (depth + 1) / len(levels))
        graph, goal = _rescale(scale, graph, goal)
        if depth:  # Merged units need not meet the bounds: the finer ones will.
            slack = np.maximum(graph.typical_weight() - (goal.high - goal.low) / 2, 0)
            goal = goal._replace(low=np.maximum(goal.low - slack, 0), high=goal.high + slack)
        heat = 1.0 if depth == len(levels) - 1 else _WARM
        plans = _anneal_all(graph, goal, plans, heat, seed * _MOST_STARTS)
        plans = [label[group] for label in plans[: max(len(plans) // 3, 2)]]
    return plans[0]


def _anneal_all(graph: Graph, goal: Goal, plans: list[Ints], heat: float, seed: int) -> list[Ints]:
    """Share a fixed number of visits among the plans. Return them with the best first."""
    per_sweep = _n_on_borders(graph, len(goal.low)) * len(plans)
    sweeps, each = int(np.clip(_VISITS / per_sweep, _SWEEPS, _MOST_SWEEPS)), range(len(plans))
    found = in_threads(lambda i: anneal(graph, goal, plans[i], sweeps, heat, seed + i), each)
    return sorted(found, key=lambda label: score(graph, goal, label))
