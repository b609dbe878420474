"""Connected zones: start on merged units, and anneal on ever finer ones."""

from functools import partial
from typing import NamedTuple

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, floats, sums
from geogrid.base.threads import in_threads
from geogrid.solvers.balanced.centres import rough_placements
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.power import Diagram
from geogrid.solvers.connected.anneal import Goal, Outcome, anneal, judged
from geogrid.solvers.connected.graph import Graph, flood

# A zone's share of the inertia counts 1. Against it stand its Polsby-Popper score; and in a
# replan, all its people moving to another.
_SHAPE, _MOVING = 0.45, 10.0
# In a replan, empty ground stays too: all of a zone's counts as this share of its people.
_GROUND = 0.1
_FEWEST_PER_ZONE = 40
# The visits to border units that the first level may take, over all its starts; and the sweeps.
_VISITS, _MOST_STARTS, _SWEEPS, _MOST_SWEEPS = 8e6, 48, 300, 20000
# Around how many zones that miss their bounds the plan is made anew.
_REPAIRS = 4
# Among so few units, convex starts are all alike, and each move changes the loads too much.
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

    The first zones have their stations at ``sites``. A replan has a ``start`` with
    its ``centres``, and keeps as many people as it can in their ``home`` zone,
    which is -1 where they have none.
    """
    k = len(low)
    if k == 1:
        return np.zeros(len(graph.X), np.int64)
    if low.any():
        # A unit that overfills a zone alone counts as just filling one, and the rest share evenly.
        heavy = Locations(graph.X, graph.weight).heavy(k)
        rest = (graph.weight.sum() - graph.weight[heavy].sum()) / (k - len(heavy))
        if graph.weight.max() > high.max():
            low, high = (bound * (rest * k / graph.weight.sum()) for bound in (low, high))
            graph = graph._replace(weight=np.minimum(graph.weight, rest))
    share = graph.weight.sum() / k
    middle = np.average(graph.X, axis=0, weights=graph.weight)
    graph = graph._replace(X=graph.X - middle, weight=graph.weight / share)
    fixed = np.vstack([sites - middle, np.full((k - len(sites), 2), np.nan)])
    nobody = np.full(len(graph.X), -1), np.zeros(len(graph.X))
    goal = Goal(low / share, np.minimum(high / share, k), fixed, _SHAPE, *nobody)
    if home is not None and start is not None and centres is not None:
        start = _in_one_piece(graph, start, centres - middle)
        ground = graph.area / sums(start, graph.area, k)[start]
        goal = goal._replace(home=home, stake=_MOVING * (graph.weight + _GROUND * ground))
    outcome = None if start is None else judged(graph, goal, start)
    if outcome and outcome.miss == 0 and np.array_equal(outcome.label, goal.home):
        return outcome.label
    label = _solved(graph, goal, start, 1)
    if start is None:
        label = _repaired(graph, goal, label)
    return _settled(graph, goal, label, is_replan=start is not None)


def _solved(graph: Graph, goal: Goal, start: Ints | None, seed: int) -> Ints:
    levels = _coarsened(graph, goal, start)
    coarsest = levels[-1]
    visits = 3 * _SWEEPS * _on_borders(coarsest.graph, len(goal.low))
    n_starts = int(np.clip(_VISITS / visits, 2, _MOST_STARTS))
    if start is None:
        return _refined(levels, _starts(coarsest.graph, coarsest.goal, n_starts, seed), seed)
    for level in levels[1:]:
        start = _passed_up(start, level.group)
    return _refined(levels, [start] * n_starts, seed)


def _on_borders(graph: Graph, k: int) -> float:
    """About how many units lie on the borders of k zones."""
    return float(min(len(graph.X), 4 * np.sqrt(k * len(graph.X))))


def _repaired(graph: Graph, goal: Goal, label: Ints) -> Ints:
    """Plan the worst zone and those around it anew: single moves cannot get past a narrow neck."""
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
    return label


def _settled(graph: Graph, goal: Goal, label: Ints, *, is_replan: bool) -> Ints:
    """Straining for what cannot be had bends all borders, so zones that fit are redrawn."""
    load = sums(label, graph.weight, len(goal.low))
    fits = np.maximum(load - goal.high, goal.low - load) < 1e-10
    if not fits.all():
        group = graph.merged(label).pieces(fits.astype(np.int64))
        for zones in (np.flatnonzero(group == one) for one in np.unique(group[fits])):
            for afresh in (False,) if is_replan else (False, True):
                _redraw(graph, goal, label, zones, 1, afresh=afresh)
    return label


def _redraw(graph: Graph, goal: Goal, label: Ints, zones: Ints, seed: int, *, afresh: bool) -> None:
    """Plan some neighbouring zones again, and change their labels if that is better."""
    units = np.flatnonzero(np.isin(label, zones))
    part, now = graph.take(units), np.searchsorted(zones, label[units])
    if not 1 < len(zones) <= np.count_nonzero(part.weight):
        return
    home = np.where(np.isin(goal.home[units], zones), np.searchsorted(zones, goal.home[units]), -1)
    aim = Goal(
        goal.low[zones], goal.high[zones], goal.sites[zones], goal.shape, home, goal.stake[units]
    )
    found = _solved(part, aim, None if afresh else now, seed)
    part, aim = _in_units_of(_metre(part, aim, now), part, aim)
    if judged(part, aim, found)[:2] < judged(part, aim, now)[:2]:
        label[units] = zones[found]


def _metre(graph: Graph, goal: Goal, label: Ints) -> float:
    """The factor for lengths at which the inertia of a zone is about 1."""
    inertia = judged(graph, goal._replace(shape=0.0, stake=0 * goal.stake), label).cost
    return float(1 / np.sqrt(max(inertia / len(goal.low), 1e-3 * graph.area.mean())))


def _in_units_of(metre: float, graph: Graph, goal: Goal) -> tuple[Graph, Goal]:
    return graph._replace(X=graph.X * metre), goal._replace(sites=goal.sites * metre)


def _coarsened(graph: Graph, goal: Goal, start: Ints | None) -> list[Level]:
    """Merge units four at a time, within the borders of a replan, until each zone has few."""
    k = len(goal.low)
    levels = [Level(graph, goal, np.arange(len(graph.X)))]
    kind = np.zeros(len(graph.X), np.int64) if start is None else start * (k + 1) + goal.home
    while len(graph.X) > 3 * _FEWEST_PER_ZONE * k:
        n, group = len(graph.X), np.arange(len(graph.X))
        for _ in range(2):
            pair = graph.pair_up(kind, 3 / _FEWEST_PER_ZONE)
            graph, group, kind = graph.merged(pair), pair[group], _passed_up(kind, pair)
        if len(graph.X) > 0.8 * n:
            break
        stake = sums(group, goal.stake, len(graph.X))
        goal = goal._replace(home=_passed_up(goal.home, group), stake=stake)
        levels.append(Level(graph, goal, group))
    return levels


def _passed_up(values: Ints, group: Ints) -> Ints:
    """For each group, the value that its members share."""
    shared = np.empty(group.max() + 1, np.int64)
    shared[group] = values
    return shared


def _starts(graph: Graph, goal: Goal, n: int, seed: int) -> list[Ints]:
    """Balanced convex zones, made connected. A second try on few units starts at random."""
    if seed > 1 and len(graph.X) <= _FEW_UNITS:
        random, k = np.random.default_rng(seed), len(goal.low)
        return [
            _in_one_piece(graph, label, random.permutation(graph.X)[:k])
            for label in random.integers(k, size=(n, len(graph.X)))
        ]
    people, _ = Locations.of(graph.X, graph.weight)
    k, sites = len(goal.low), floats(goal.sites[~np.isnan(goal.sites[:, 0])])
    total = people.weight.sum()
    even = np.full(k, total / k)
    low, high = (
        (even, even) if goal.low.any() else (goal.low, goal.high * max(total / goal.high.sum(), 1))
    )
    placements = rough_placements(people, sites, low, high, n, seed)
    diagrams = [Diagram(one.centres, one.prices[:k]) for one in placements]
    plans = [_in_one_piece(graph, one.label(graph.X), one.centres) for one in diagrams]
    return [plans[i % len(plans)] for i in range(n)]


def _in_one_piece(graph: Graph, label: Ints, centres: Floats) -> Ints:
    """Keep each zone's heaviest piece, and give the rest to neighbours. No zone is left empty."""
    label, k = label.copy(), len(centres)
    for zone in np.flatnonzero(sums(label, None, k) == 0):
        can_go = np.append(sums(label, None, k) > 1, True)[label]
        distance = ((graph.X - centres[zone]) ** 2).sum(axis=1)
        label[np.where(can_go, distance, np.inf).argmin()] = zone
    piece = graph.pieces(label)
    order = np.argsort(sums(piece, graph.weight, piece.max() + 1), kind="stable")
    heaviest = np.empty(k + 1, np.int64)
    heaviest[_passed_up(label, piece)[order]] = order  # The last value assigned is the largest.
    label[heaviest[label] != piece] = -1
    flood(graph, label)
    return label


def _refined(levels: list[Level], plans: list[Ints], seed: int) -> Ints:
    """Anneal the plans on each level, and take the best third of them on to the next."""
    k, metre = len(levels[0].goal.low), _metre(*levels[-1][:2], plans[0])
    for depth, (graph, goal, group) in reversed(list(enumerate(levels))):
        progress.report("Connecting zones", 1 - (depth + 1) / len(levels))
        graph, goal = _in_units_of(metre, graph, goal)
        if depth:  # Merged units need not meet the bounds: the finer ones will.
            slack = np.maximum(
                graph.weight @ graph.weight / graph.weight.sum() - (goal.high - goal.low) / 2, 0
            )
            goal = goal._replace(low=np.maximum(goal.low - slack, 0), high=goal.high + slack)
        sweeps = int(np.clip(_VISITS / (_on_borders(graph, k) * len(plans)), _SWEEPS, _MOST_SWEEPS))
        run = partial(_run, graph, goal, sweeps, 1.0 if depth == len(levels) - 1 else _WARM)
        outcomes = sorted(
            in_threads(run, list(enumerate(plans, seed * _MOST_STARTS))),
            key=lambda one: one[:2],
        )
        plans = [one.label[group] for one in outcomes[: max(len(plans) // 3, 2)]]
    return plans[0]


def _run(graph: Graph, goal: Goal, sweeps: int, heat: float, start: tuple[int, Ints]) -> Outcome:
    return anneal(graph, goal, start[1], sweeps, heat, seed=start[0])
