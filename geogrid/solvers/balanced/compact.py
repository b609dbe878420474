"""Compact even clusters: a balanced centroidal power diagram."""

import numpy as np
from numpy.typing import ArrayLike

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, bounds, sums
from geogrid.solvers.balanced.centres import MANY_ZONES, converge_on_points, place_centres
from geogrid.solvers.balanced.loads import NO_SITES, Aim, Faults, excess, inertia
from geogrid.solvers.balanced.locations import Locations, checked_locations
from geogrid.solvers.balanced.power import Diagram, widen_margins
from geogrid.solvers.balanced.transport import transport
from geogrid.solvers.balanced.whole_points import rebalance, round_plan

_REFINEMENT = 6
# Evening out whole points may lengthen the RMS distance by this factor.
_MOST_DISTANCE = 1.03
_JITTER_SCALES = (0, 1e-4, 1e-2, 3e-2, 6e-2, 1e-1)


def even_compact(X: ArrayLike, n_clusters: int, *, weights: ArrayLike | None = None) -> Ints:
    """Cut points into compact, convex clusters of equal weight.

    Distinct points of equal weight give sizes that differ by one at most. Weighted or coincident
    points stay whole, and one that fills a cluster's share alone gets a cluster to itself.

    Parameters
    ----------
    X : array of shape (n, 2)
    n_clusters : int
    weights : array of shape (n,), optional
        What each point counts for.

    Returns
    -------
    numpy.ndarray
        A label from 0 to ``n_clusters - 1`` for each point.

    References
    ----------
    Cohen-Addad, Klein and Young, "Balanced centroidal power diagrams for redistricting", 2018.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(120, 2))
    >>> np.bincount(even_compact(X, 6))
    array([20, 20, 20, 20, 20, 20])
    """
    return compact_clusters(X, n_clusters, weights)[0]


def compact_clusters(
    X: ArrayLike, n_clusters: int, weights: ArrayLike | None
) -> tuple[Ints, Diagram]:
    """`even_compact`, and the diagram of its clusters, except those of a single heavy point."""
    X, people, location, k = checked_locations(X, n_clusters, weights)
    label, rest = people.set_aside(k)
    clearance = 1e-12 * float(np.ptp(people.X))
    label[label < 0], diagram = power_partition(rest, k - int((label >= 0).sum()), clearance)
    labels = label[location]
    labels[location < 0] = diagram.label(X[location < 0])
    return labels, diagram


def power_partition(
    people: Locations,
    k: int,
    clearance: float,
    *,
    sites: Floats = NO_SITES,
    limits: Floats | None = None,
    even: bool = True,
    rough: bool = False,
    tolerance: float | None = None,
    quotas: Floats | None = None,
    negligible: float = 0.0,
) -> tuple[Ints, Diagram]:
    """Label locations with k zones, and give the diagram whose borders separate them.

    The first zones have their centres at ``sites``. With ``even``, loads are equal; without, they
    are whatever gives the shortest distances. Either way they stay under ``limits`` if whole
    points allow. Borders stay ``clearance`` away from every location. A ``rough`` result only
    rounds the transport plan, which is enough where locations stand for areas.

    Balancing whole points may add little distance, unless a ``tolerance`` needs more. In place of
    even loads, ``quotas`` can give each zone's share, to be met within ``negligible`` people.
    """
    if k == len(people.X) and not len(sites):
        return np.arange(k), Diagram(people.X, np.zeros(k))
    limits = np.full(k, np.inf) if limits is None else limits
    if np.ptp(people.weight) == 0:
        limits = np.floor(limits / people.weight[0] * (1 + 1e-12))
        people = Locations(people.X, np.ones(len(people.X)))
    total = people.weight.sum()
    shares = np.full(k, total / k) if quotas is None else quotas * (total / quotas.sum())
    low, high = (shares, shares) if even else (np.zeros(k), _feasible_limits(limits, total))

    placement = place_centres(people, sites, low, high)
    # Where all centres are sites, the prices have not been worked out on any cells yet.
    _refine_prices(people, placement, low, high, 4 if len(sites) == k else 256 * _REFINEMENT)
    if even and (people.weight % 1 == 0).all():
        low, high, negligible = np.floor(low), np.ceil(high), max(negligible, 0.999)
        placement.prices[k] = np.sort(placement.prices[:k])[min(int(high.sum() - total), k - 1)]
    placement = converge_on_points(people, placement, len(sites), low, high)

    if rough:
        centres, prices = placement
        plan = transport(people.X, people.weight, centres, prices, low, high)
        return round_plan(plan, people.weight, high), Diagram(centres, prices[:k])
    aim = Aim(limits, even, shares, sites, tolerance, negligible)
    return _best_attempt(people, placement, low, high, aim, clearance)


def _best_attempt(
    people: Locations, placement: Diagram, low: Floats, high: Floats, aim: Aim, clearance: float
) -> tuple[Ints, Diagram]:
    """Retry with more jitter on the centres, to break ties on borders.

    A lattice has rows of tied points. Jitter also moves borders past a heavy point.
    """
    k = len(low)
    random = np.random.default_rng(0)
    radius = float(np.ptp(bounds(people.X), axis=0).max()) / k
    outcomes = []
    for attempt, jitter in enumerate(_JITTER_SCALES, 1):
        centres = placement.centres + random.normal(size=(k, 2)) * (jitter * radius)
        start = Diagram(centres, placement.prices)
        label, diagram, aim = _assign_whole_points(people, start, low, high, aim)
        diagram, margin = widen_margins(people.X, label, diagram, centred=aim.even)
        if margin <= 0:
            label = diagram.label(people.X)
        faults = Faults.of(label, people, aim)
        outcomes.append((max(clearance - margin, 0), faults, attempt, label, diagram))
        too_near, faults, _, label, diagram = min(outcomes)
        affordable = attempt * k < 80 and attempt * len(people.X) < 200_000
        if not too_near and not faults.empty and (faults.acceptable or not affordable):
            break
    return label, diagram


def _feasible_limits(limits: Floats, total: float) -> Floats:
    """Limits that can hold everyone, so that transport has an answer even if the job has none."""
    limits = np.minimum(limits, total)
    return limits + max(total - limits.sum(), 0) / len(limits)


def _refine_prices(
    people: Locations, placement: Diagram, low: Floats, high: Floats, per_zone: int
) -> None:
    """Update the prices on ever finer cells, so that each level has only its borders to adjust."""
    (centres, prices), n, k = placement, len(people.X), len(low)
    while 2 * per_zone * k < n:
        progress.report("Refining borders", np.log(per_zone) / np.log(n / k))
        X, weight = people.coarsen(per_zone * k)
        transport(X, weight, centres, prices, low, high)
        per_zone *= _REFINEMENT
    if k > MANY_ZONES and np.ptp(people.weight):
        for parts in (_REFINEMENT, _REFINEMENT**2):
            X, weight = people.round_weights(k * (parts * n // k))
            transport(X, weight, centres, prices, low, high)


def _assign_whole_points(
    people: Locations, start: Diagram, low: Floats, high: Floats, aim: Aim
) -> tuple[Ints, Diagram, Aim]:
    """Round the transport plan and balance its loads. The first call sets the cap on inertia."""
    (centres, prices), limits, even = start, aim.limits, aim.even
    k, total = len(centres), people.weight.sum()
    for _ in range(60):
        prices -= np.median(prices)  # Only differences matter, and small numbers keep them exact.
        plan = transport(people.X, people.weight, centres, prices, low, high)
        target = aim.shares if even else sums(plan.zone, plan.amount, k)
        label = round_plan(plan, people.weight, target if even else limits)
        over = excess(sums(label, people.weight, k), limits)
        if even or not over.any():
            break
        # Rounding overfills some sites. While others have room, lower those sites' bounds.
        tighter = np.maximum(high - np.where(over > 0, np.maximum(over, limits - high), 0), 0)
        if tighter.sum() < total:
            break
        high = tighter
    diagram = Diagram(centres, prices[:k].copy())
    if len(plan.point) == len(people.X) and not over.any():
        return label, diagram, aim
    if even and aim.most_inertia == np.inf:
        most = _MOST_DISTANCE**2 * inertia(label, people, k, aim.sites).sum()
        aim = aim._replace(most_inertia=most)
    # Split points lie on borders, where the last digit of a coordinate would decide their zone.
    diagram, _ = widen_margins(people.X, label, diagram, centred=False)
    label, diagram = rebalance(people, label, diagram, target, aim)
    return label, diagram, aim
