"""Weighted points stay whole: round the transport plan, then nudge the zones towards balance."""

from collections import defaultdict

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, stable_order, sums
from geogrid.solvers.balanced.loads import Aim, Faults, excess, inertia
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.network import Flow
from geogrid.solvers.balanced.nudge import LOAD, MovableDiagram, sweep
from geogrid.solvers.balanced.power import Diagram, cheapest

_TRIALS = 40
# How far a centre may move at first, as a share of its zone's RMS radius.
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

    Limits come first, and are the only aim unless loads are to be even. If some loads are still
    over them at the end, repair rounds work around those zones alone. Each raises the penalty of
    an overfull zone, until it pays to pass the excess on to a neighbour.
    """
    X, weight = people
    k, unit = len(target), weight.mean()
    least_faults, best_label, best = Faults.of(label, people, aim), label, diagram
    # Each centre stays near where the transport plan had it, because long moves make slivers.
    radius = np.sqrt(inertia(label, people, k) / target.mean())
    leash = np.column_stack([diagram.centres, _FIRST_LEASH * radius])
    loads = np.zeros(k, LOAD)
    loads["target"], loads["limit"] = target / unit, aim.limits / unit
    centres, prices = diagram.centres.copy(), diagram.prices.copy()
    random = np.random.default_rng(0)
    rounds = int(np.clip(600 / k, 5, 10))
    zones, penalty, visits_left = np.arange(k), np.full(k, 1e3), _REPAIR_VISITS
    for done in range(rounds + _REPAIR_ROUNDS):
        repairing = done >= rounds
        can_repair = least_faults.over_capacity and visits_left > 0
        if k == 1 or least_faults.is_perfect or (repairing and not can_repair):
            break
        progress.report("Balancing whole points", min(done / rounds, 1))
        if done == rounds:
            centres, prices = best.centres.copy(), best.prices.copy()
            leash[:, 2] = np.inf
        # Repairs move borders farther, so each point lists more of the zones that could take it.
        options = cheapest(X, centres, prices, min(12 if repairing else 4, k))
        rows = stable_order(options.ravel()) // options.shape[1]
        starts = np.append(0, np.cumsum(np.bincount(options.ravel(), minlength=k)))
        owner = options[:, 0].copy()
        load = sums(owner, weight, k)
        if repairing:
            over = excess(load, aim.limits) > 0
            penalty[over] *= 4
            zones = np.unique(options[over[owner], :4])
            visits_left -= len(zones)
        loads["load"], loads["factor"] = load / unit, penalty
        state = MovableDiagram(X, weight / unit, options, owner, centres, prices, leash, loads)
        for n_border in _REPAIR_SWEEPS if repairing else _SWEEPS:
            scale = 0.5 * 30 ** random.random((len(zones), _TRIALS, 1))
            offsets = random.standard_normal((len(zones), _TRIALS, 2)) * scale
            sweep(state, zones, rows, starts, n_border, offsets)
        # The lists of options may be out of date, so points are labelled against all centres.
        moved = Diagram(centres.copy(), prices.copy())
        label = moved.label(X)
        faults = Faults.of(label, people, aim)
        if faults.over_inertia and faults >= least_faults and not repairing:
            centres, prices = best.centres.copy(), best.prices.copy()
        leash[:, 2] *= 0.7 if faults.over_inertia and not faults.over_tolerance else 1.5
        if faults < least_faults:
            least_faults, best_label, best = faults, label, moved
    return best_label, best
