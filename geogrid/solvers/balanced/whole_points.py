"""Weighted points stay whole: round the transport plan, then nudge the zones towards balance."""

from collections import defaultdict

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, stable_order, sums
from geogrid.solvers.balanced.loads import Aim, Faults, excess, inertia
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.network import Flow
from geogrid.solvers.balanced.nudge import State, new_loads, sweep
from geogrid.solvers.balanced.power import Diagram, cheapest

_TRIALS = 40
# As a share of a zone's RMS radius.
_FIRST_LEASH = 0.3
# How many border points of a zone each sweep considers. With many, a heavy one can change zones.
_SWEEPS, _REPAIR_SWEEPS = (200, 24, 72, 24), (48, 12)
# The most rounds, and the most visits to zones, that are spent on loads still over their limits.
_REPAIR_ROUNDS, _REPAIR_VISITS = 30, 2_000


def round_plan(plan: Flow, weight: Floats, target: Floats) -> Ints:
    """Give each split point to one of the zones that share it. It lies on their border."""
    n = len(weight)
    label = plan.zone[:n].astype(np.int64)
    if len(plan.point) == n:
        return label
    split = np.append(np.unique(plan.point[n:]), np.arange(n, len(plan.point)))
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
        options = cheapest(X, centres, prices, min(12 if repairing else 4, k))
        rows = stable_order(options.ravel()) // options.shape[1]
        starts = np.append(0, np.cumsum(np.bincount(options.ravel(), minlength=k)))
        owner = options[:, 0].copy()
        load = sums(owner, weight, k)
        if repairing:
            over = excess(load, limit) > 0
            penalty[over] *= 4
            zones = np.unique(options[over[owner], :4])
            visits_left -= len(zones)
        loads = new_loads(load / unit, target / unit, limit / unit, penalty)
        state = State(X, weight / unit, options, owner, centres, prices, leash, loads)
        for n_border in _REPAIR_SWEEPS if repairing else _SWEEPS:
            scale = 0.5 * 30 ** random.random((len(zones), _TRIALS, 1))
            offsets = random.standard_normal((len(zones), _TRIALS, 2)) * scale
            sweep(state, zones, rows, starts, n_border, offsets)
        # The lists of options may be out of date, so the moves are judged against all centres.
        moved = Diagram(centres.copy(), prices.copy())
        label = moved.label(X)
        faults = Faults.of(label, people, aim)
        if faults.too_far and faults >= best[0] and not repairing:
            centres, prices = best[2].centres.copy(), best[2].prices.copy()
        leash[:, 2] *= 0.7 if faults.too_far and not faults.off else 1.5
        best = min(best, (faults, label, moved), key=lambda state: state[0])
    return best[1:]
