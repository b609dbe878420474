"""A plan that restores the balance of an earlier one, and moves as few people as it can."""

from collections.abc import Callable
from functools import cache

import numpy as np

from geogrid.base.arrays import Floats, Ints, Shapes, floats, rows_by_label, sums
from geogrid.base.memory import require_memory
from geogrid.model.units import Units
from geogrid.planning.draw.tiles import assemble, clearance, tile
from geogrid.planning.solution import Part, Solution
from geogrid.planning.zones.area_balance import balance_by_area
from geogrid.planning.zones.previous import match_zones
from geogrid.planning.zones.problem import ZoneProblem
from geogrid.polygons.locate import holder_or_nearest
from geogrid.solvers.balanced.compact import power_partition
from geogrid.solvers.balanced.loads import inertia
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.connected.graph import Graph
from geogrid.solvers.connected.partition import connected_partition
from geogrid.solvers.connected.transfers import Redraw

_ROUNDS = 30
# Where the number of zones changes by this share or more, a new plan may move fewer.
_LARGE_CHANGE = 0.15


def replan(
    problem: ZoneProblem, capacity: Floats, afresh: Callable[[], Solution], *, even: bool
) -> Solution:
    """Shift the borders of the previous zones; or if that is worse, make a new plan."""
    previous = problem.previous
    assert previous is not None
    k, n, people = len(capacity), len(previous), problem.demand
    low, high = problem.bounds(capacity, even=even)
    plans = []
    if n / 2 <= k <= 2 * n - 1:
        doing = f"Changing the number of {n:,} zones"
        require_memory(100 * n * n * (k != n), doing, "Keep {n_zones}.")
        shift = _shift_units if people.units else _shift_borders
        plans = shift(problem, previous, low, high, capacity)
    if not plans or _miss(plans[0].load, low, high).any() or abs(k - n) >= _LARGE_CHANGE * n:
        plans.append(afresh())
    if len(plans) == 1:
        return plans[0]

    def faults(plan: Solution) -> tuple[float, float]:
        X, weight = plan.locations
        label = plan.label if people.units else holder_or_nearest(tile(plan, problem.area), X)
        home = holder_or_nearest(previous, X)
        moved = weight[match_zones(home, label, weight, n, k)[label] != home].sum() / weight.sum()
        # A miss of 1% of a zone's people is as bad as 10% of everyone moving.
        worst = float(np.abs(_miss(plan.load, low, high)).max() / plan.load.mean())
        return bool(worst), 10 * worst + moved

    return min(plans, key=faults)


def _miss(load: Floats, low: Floats, high: Floats) -> Floats:
    """How far each load is over its bounds, or under them."""
    miss = load - np.clip(load, low, high)
    return np.where(np.abs(miss) > 1e-8 * load.mean(), miss, 0)


def _shift_borders(
    problem: ZoneProblem, previous: Shapes, low: Floats, high: Floats, capacity: Floats
) -> list[Solution]:
    """Cut from each zone the strips that its neighbours need. Whole points may take some tries."""
    n, groups = len(previous), problem.demand.split(previous)
    locations = [own.locations() if own else None for own in groups]
    load = np.array([own.total if own else 0.0 for own in groups])
    units, _ = Units.of(previous, problem.projection.crs, problem.projection, load, np.arange(n))
    graph = units.connected(np.arange(n))
    X = [np.average(own.X, 0, own.weight) if own else at for own, at in zip(locations, units.inner)]
    radius = [_radii(0 * own.weight.astype(int), own, 1)[0] if own else 0 for own in locations]
    redraw = Redraw.of(graph._replace(X=np.array(X)), floats(radius), len(low))
    number = np.searchsorted(redraw.kept, np.arange(len(redraw.centres)))
    middle = np.full(len(low), load.sum() / len(low))

    @cache
    def divide(zone: int, takers: tuple[int, ...], amounts: tuple[float, ...]) -> Part:
        people, own = groups[zone], locations[zone]
        zones, quotas = number[[*takers]], floats(amounts)
        if people is None or own is None or len(zones) == 1 or len(own.X) < len(zones):
            return Part(previous[zone], zones[[quotas.argmax()]], people, None)
        k, rough, centres = len(zones), people.is_divisible, redraw.centres[[*takers]]
        gap, negligible = clearance(own.X), room.mean() / 16
        label, diagram = power_partition(
            own, k, gap, sites=centres, rough=rough, quotas=quotas, negligible=negligible
        )
        held = quotas if rough else sums(label, own.weight, k)
        solution = Solution(own, label, held, np.full(k, np.inf), diagram)
        return Part(previous[zone], zones, people, balance_by_area(solution, people, False))

    least, most, outcomes = low, high, []
    room = np.minimum(high - low, middle / 50)
    parts: dict[int, Part] = {}
    settled: dict[int, Floats] = {}
    for attempt in range(_ROUNDS):
        if (flows := redraw.flows(load, least, most, settled)) is None:
            break
        reached, worst = np.zeros(len(number)), (room.mean() / 4, -1, load)
        for zone, (takers, amounts) in enumerate(redraw.quotas(load, flows)):
            if (given := settled.get(zone)) is None:
                part = parts[zone] = divide(zone, tuple(takers), tuple(amounts.round(6)))
                held = part.solution.load if part.solution else load[[zone]]
                given = sums(redraw.kept[part.zones], held, len(number))
                worst = max(worst, (np.abs(given[takers] - amounts).max(), zone, given))
            reached += given
        miss = _miss(reached[redraw.kept], low, high)
        outcomes.append((np.abs(miss).max(), attempt, list(parts.values())))
        if not miss.any():
            break
        if worst[1] >= 0:  # A heavy point keeps this cut off its quotas, so other cuts must adapt.
            settled[worst[1]] = worst[2]
        else:  # Whole points overshoot a little, so aim farther inside the bounds.
            step = 1.2 * miss + np.sign(miss) * room / 30
            least = np.minimum(least - np.minimum(step, 0), middle)
            most = np.maximum(most - np.maximum(step, 0), middle)
    return [assemble(min(outcomes)[2], problem.demand, capacity)] if outcomes else []


def _radii(label: Ints, people: Locations, k: int) -> Floats:
    """The RMS distance of each zone's people from their centre."""
    return np.sqrt(inertia(label, people, k) / np.maximum(sums(label, people.weight, k), 1e-300))


def _shift_units(
    problem: ZoneProblem, previous: Shapes, low: Floats, high: Floats, capacity: Floats
) -> list[Solution]:
    """Start from the strips that the flows need, and anneal with a cost for each person moved."""
    people = problem.demand
    assert people.units
    graph = people.units.connected(people.members)
    inner = people.units.inner[people.members]
    used, home = np.unique(holder_or_nearest(previous, inner), return_inverse=True)
    zones, k = graph.merged(home), len(low)
    if not len(used) / 2 <= k <= 2 * len(used) - 1:
        return []
    redraw = Redraw.of(zones, _radii(home, Locations(graph.X, graph.weight), len(used)), k)
    if (flows := redraw.flows(zones.weight, low, high)) is None:
        return []
    number = np.full(len(redraw.centres), -1)
    number[redraw.kept] = np.arange(k)
    start = np.empty(len(home), np.int64)
    quotas = redraw.quotas(zones.weight, flows)
    for rows, (takers, amounts) in zip(rows_by_label(home, len(used)), quotas):
        start[rows] = number[takers[_strips(graph, rows, redraw.centres[takers], amounts)]]
    none, centres = np.empty((0, 2)), redraw.centres[redraw.kept]
    label = connected_partition(graph, low, high, none, number[home], start, centres)
    return [Solution.of_units(people, label, capacity)]


def _strips(graph: Graph, rows: Ints, centres: Floats, quotas: Floats) -> Ints:
    if len(quotas) == 1 or np.count_nonzero(graph.weight[rows]) < len(quotas):
        return np.full(len(rows), quotas.argmax())
    locations, location = Locations.of(graph.X[rows], graph.weight[rows])
    k = len(quotas)
    label, diagram = power_partition(locations, k, 0, sites=centres, rough=True, quotas=quotas)
    return np.where(location >= 0, label[location], diagram.label(graph.X[rows]))
