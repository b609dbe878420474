"""Where the centres go: Lloyd's iteration with exact loads, on coarse cells."""

from functools import partial
from typing import NamedTuple

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, floats, kernel
from geogrid.base.threads import in_threads
from geogrid.cluster.balanced.loads import NO_SITES
from geogrid.cluster.balanced.locations import Locations
from geogrid.cluster.balanced.transport import transport

# For each stage: cells per zone, rounds, and the share of the starts that go on to the next.
_STAGES = ((4, 6, 1.0), (16, 10, 0.25), (64, 16, 0.0), (256, 12, 0.0))
_ROUGH_STAGES = ((4, 6, 0.5), (16, 10, 1.0))
# Many zones are placed in groups of about this size, and these stages then join the groups.
_GROUP = 150
_JOINING_STAGES = ((4, 1, 1.0), (16, 2, 1.0), (64, 1, 1.0))
_OVERSHOOT = 1.7
_SMALL = 20_000


class Placement(NamedTuple):
    """Centres with their prices (the sink's last), and the mean squared distance that they give."""

    cost: float
    centres: Floats
    prices: Floats


def place_centres(people: Locations, sites: Floats, low: Floats, high: Floats) -> Placement:
    """Add centres after the fixed sites until there is one for each load."""
    k = len(low)
    if len(sites) == k:
        return Placement(np.inf, sites.copy(), np.zeros(k + 1))
    if k > 10 * _GROUP and not len(sites) and np.array_equal(low, high):
        return _improved(people, [_in_groups(people, low)], 0, low, high, _JOINING_STAGES)[0]
    # With many zones, starts differ less in cost, so fewer are needed.
    starts = int(np.clip(1500 * (1 + 2 * (np.ptp(people.weight) > 0)) / k**1.3, 1, 48))
    return _best_placements(people, sites, low, high, starts, _STAGES)[0]


def _in_groups(people: Locations, loads: Floats) -> Placement:
    """Divide the people among groups of zones, and place each group's centres by themselves.

    Transport costs about the square of the number of zones, so this is far cheaper than one plan.
    """
    groups = np.array_split(loads, len(loads) // _GROUP)
    totals = np.array([own.sum() for own in groups])
    top = place_centres(people, NO_SITES, totals, totals)
    cells = people.coarsen(100 * len(loads))
    plan = transport(*cells, top.centres, top.prices, totals, totals)

    def place(group: int) -> Placement:
        mine, own = plan.zone == group, groups[group]
        members = Locations.of(cells.X[plan.point[mine]], plan.amount[mine])[0]
        return _best_placements(members, NO_SITES, own, own, 1, _STAGES[:-1])[0]

    found = in_threads(place, range(len(groups)))
    prices = [one.prices[:-1] - one.prices[:-1].mean() for one in found]
    centres = np.vstack([one.centres for one in found])
    return Placement(np.inf, centres, np.append(np.concatenate(prices), 0.0))


def rough_placements(
    people: Locations, sites: Floats, low: Floats, high: Floats, n: int, seed: int
) -> list[Placement]:
    """The n best of twice as many quick placements, or the only one where all centres are sites."""
    starts = 1 if len(sites) == len(low) else 2 * n
    return _best_placements(people, sites, low, high, starts, _ROUGH_STAGES, seed)[:n]


def _best_placements(
    people: Locations,
    sites: Floats,
    low: Floats,
    high: Floats,
    starts: int,
    stages: tuple[tuple[int, int, float], ...],
    seed: int = 0,
) -> list[Placement]:
    k, random = len(low), np.random.default_rng(seed)
    cells = people.coarsen(16 * k)
    placements = [_start(cells, sites, k, random) for _ in range(starts)]
    return _improved(people, placements, len(sites), low, high, stages)


def _improved(
    people: Locations,
    placements: list[Placement],
    n_fixed: int,
    low: Floats,
    high: Floats,
    stages: tuple[tuple[int, int, float], ...],
) -> list[Placement]:
    for stage, (per_zone, rounds, survivors) in enumerate(stages):
        progress.report("Placing stations", stage / len(stages))
        cells = people.coarsen(per_zone * len(low))
        improve = partial(_lloyd, cells, n_fixed, low, high, rounds, _OVERSHOOT)
        placements = in_threads(improve, placements)
        # Starts that reach the same zones keep their order, whatever their last digits.
        placements.sort(key=lambda placement: float(f"{placement.cost:.6g}"))
        del placements[max(1, round(survivors * len(placements))) :]
    return placements


def converge_on_points(
    people: Locations, placement: Placement, n_fixed: int, low: Floats, high: Floats
) -> Placement:
    """Where points are few, go on until each free centre is the centroid of its own points."""
    if len(people.X) > _SMALL or n_fixed == len(low):
        return placement
    return _lloyd(people, n_fixed, low, high, 200 if len(low) < 100 else 10, 1.0, placement)


def _lloyd(
    cells: Locations,
    n_fixed: int,
    low: Floats,
    high: Floats,
    rounds: int,
    step_factor: float,
    placement: Placement,
) -> Placement:
    centres, prices, cost = placement.centres.copy(), placement.prices.copy(), np.inf
    for left in range(rounds, 0, -1):
        plan = transport(*cells, centres, prices, low, high)
        before = cost
        cost = _recentre(cells.X, *plan, centres, n_fixed, step_factor if left > 1 else 1.0)
        if step_factor == 1 and cost >= before * (1 - 1e-14):
            break
    return Placement(cost, centres, prices)


def _start(cells: Locations, sites: Floats, k: int, random: np.random.Generator) -> Placement:
    """Cut the people into k even parts, and replace the centre nearest each site by it."""
    centres = _bisect(*cells, random.random((k, 2)))
    taken = np.zeros(k, bool)
    for site in random.permutation(sites):
        taken[np.where(taken, np.inf, ((centres - site) ** 2).sum(axis=1)).argmin()] = True
    return Placement(np.inf, floats(np.vstack([sites, centres[~taken]])), np.zeros(k + 1))


def _bisect(X: Floats, weight: Floats, draws: Floats) -> Floats:
    """Halve all parts at once, each across a direction near that of its greatest spread."""
    k = len(draws)
    z = X[:, 0] + 1j * X[:, 1]
    # Each cell's part, named by the first zone in it, and the number of zones in each part.
    part, zones = np.zeros(len(X), np.int64), np.append(k, np.zeros(k - 1, np.int64))
    while True:
        mass = np.bincount(part, weight, k) + 1e-300
        centroid = _complex_sums(part, weight * z, k) / mass
        if zones.max() == 1:
            # A part that whole points left empty starts on a point of its own.
            centroid = np.where(mass > 1e-300, centroid, z[(draws[:, 0] * len(z)).astype(int)])
            return np.column_stack([centroid.real, centroid.imag])
        first = np.clip(np.rint(zones * (0.3 + 0.4 * draws[:, 0])), 1, zones - 1).astype(np.int64)
        first[zones < 2] = zones[zones < 2]
        off_centre = z - centroid[part]
        angle = np.angle(_complex_sums(part, weight * off_centre**2, k)) / 2 + 2 * draws[:, 1] - 1
        order = np.lexsort(((off_centre * np.exp(-1j * angle)[part]).real, part))
        z, weight, part = z[order], weight[order], part[order]
        share = (np.cumsum(weight) - weight / 2 - (np.cumsum(mass) - mass)[part]) / mass[part]
        part = part + first[part] * ((share * zones[part] > first[part]) & (zones[part] > 1))
        cut = np.flatnonzero(zones > 1)
        zones[cut + first[cut]], zones[cut] = zones[cut] - first[cut], first[cut]
        draws = np.roll(draws, 1, axis=0)


def _complex_sums(part: Ints, values: np.ndarray, k: int) -> np.ndarray:
    return np.bincount(part, values.real, k) + 1j * np.bincount(part, values.imag, k)


@kernel
def _recentre(
    X: Floats,
    point: Ints,
    zone: Ints,
    amount: Floats,
    centres: Floats,
    n_fixed: int,
    step_factor: float,
) -> float:
    """Move free centres towards their centroids. Return the cost if they stood on them."""
    moments = np.zeros((len(centres), 3))
    cost = total = 0.0
    for piece in range(len(point)):
        dx = X[point[piece], 0] - centres[zone[piece], 0]
        dy = X[point[piece], 1] - centres[zone[piece], 1]
        moments[zone[piece], 0] += amount[piece] * dx
        moments[zone[piece], 1] += amount[piece] * dy
        moments[zone[piece], 2] += amount[piece]
        cost += amount[piece] * (dx * dx + dy * dy)
        total += amount[piece]
    for free in range(n_fixed, len(centres)):
        if moments[free, 2] > 0:
            cost -= (moments[free, 0] ** 2 + moments[free, 1] ** 2) / moments[free, 2]
            centres[free, 0] += step_factor * moments[free, 0] / moments[free, 2]
            centres[free, 1] += step_factor * moments[free, 1] / moments[free, 2]
    return cost / total
