"""Where the centres go: Lloyd's iteration with exact loads, on coarse cells.

A placement is a `Diagram` with one more price, that of the sink of `transport`.
"""

import math
from functools import partial

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, floats, inner_kernel, kernel, stable_order
from geogrid.base.threads import in_threads
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.network import Network
from geogrid.solvers.balanced.power import Diagram
from geogrid.solvers.balanced.transport import solve, solved_network

# For each stage: cells per zone, rounds, and the share of the starts that go on to the next.
_STAGES = ((4, 6, 1.0), (16, 10, 0.25), (64, 16, 0.0), (256, 12, 0.0))
_ROUGH_STAGES = ((4, 6, 0.5), (16, 10, 1.0))
_OVERSHOOT = 1.7
_SMALL = 20_000
# With more zones than this, transport is slow unless cells and loads are multiples of one weight.
MANY_ZONES = 500


def place_centres(people: Locations, sites: Floats, low: Floats, high: Floats) -> Diagram:
    """Add centres after the fixed sites until there is one for each load."""
    k = len(low)
    if len(sites) == k:
        return Diagram(sites.copy(), np.zeros(k + 1))
    # With many zones, starts differ less in cost, so fewer are needed.
    starts = int(np.clip(1500 * (1 + 2 * (np.ptp(people.weight) > 0)) / k**1.3, 1, 48))
    return _best_placements(people, sites, low, high, starts, _STAGES)[0]


def rough_diagrams(
    people: Locations, sites: Floats, low: Floats, high: Floats, n: int, seed: int
) -> list[Diagram]:
    """The n best of twice as many quick placements, or the only one where all centres are sites."""
    starts = 1 if len(sites) == len(low) else 2 * n
    best = _best_placements(people, sites, low, high, starts, _ROUGH_STAGES, seed)[:n]
    return [Diagram(one.centres, one.prices[:-1]) for one in best]


def _best_placements(
    people: Locations,
    sites: Floats,
    low: Floats,
    high: Floats,
    starts: int,
    stages: tuple[tuple[int, int, float], ...],
    seed: int = 0,
) -> list[Diagram]:
    k, random = len(low), np.random.default_rng(seed)
    if 2 * stages[-1][0] * k < len(people.X):  # Coarser cells are unions of the finest.
        people = people.coarsen(stages[-1][0] * k)
    cells = people.coarsen(16 * k)
    guesses = _bisect(cells.X, cells.weight, random.random((starts, k, 2)))
    placements = [_insert_sites(centres, sites, random) for centres in guesses]
    for stage, (per_zone, rounds, survivors) in enumerate(stages):
        progress.report("Placing stations", stage / len(stages))
        cells = _stage_cells(people, k, per_zone)
        improve = partial(_lloyd, cells, len(sites), low, high, rounds, _OVERSHOOT)
        outcomes = in_threads(improve, placements)
        # Starts that reach the same zones keep their order, whatever their last digits.
        outcomes.sort(key=lambda outcome: float(f"{outcome[0]:.6g}"))
        placements = [one for _, one in outcomes[: max(1, round(survivors * len(outcomes)))]]
    return placements


def _stage_cells(people: Locations, k: int, per_zone: int) -> Locations:
    """Simplify the people for one stage, so that transport is quick."""
    n = len(people.X)
    if per_zone * k < n or k <= MANY_ZONES:
        return people.coarsen(per_zone * k)
    # At least 16 parts to a zone, in a multiple of its locations, so equal weights stay equal.
    in_zone = max(n // k, 1)
    return people.round_weights(k * in_zone * math.ceil(16 / in_zone))


def converge_on_points(
    people: Locations, placement: Diagram, n_fixed: int, low: Floats, high: Floats
) -> Diagram:
    """Where points are few, go on until each free centre is the centroid of its own points."""
    if len(people.X) > _SMALL or n_fixed == len(low):
        return placement
    return _lloyd(people, n_fixed, low, high, 200 if len(low) < 100 else 10, 1.0, placement)[1]


def _lloyd(
    cells: Locations,
    n_fixed: int,
    low: Floats,
    high: Floats,
    rounds: int,
    step_factor: float,
    start: Diagram,
) -> tuple[float, Diagram]:
    """Improve a placement. Return its mean squared distance too."""
    net = solved_network(cells.X, cells.weight, start, low, high)
    cost = _iterate(net, n_fixed, rounds, step_factor, np.empty((len(low), 3)))
    return cost, net.diagram()


def _insert_sites(centres: Floats, sites: Floats, random: np.random.Generator) -> Diagram:
    """Put each site in place of the centre that is nearest to it."""
    k = len(centres)
    taken = np.zeros(k, bool)
    for site in random.permutation(sites):
        taken[np.where(taken, np.inf, ((centres - site) ** 2).sum(axis=1)).argmin()] = True
    return Diagram(floats(np.vstack([sites, centres[~taken]])), np.zeros(k + 1))


def _bisect(X: Floats, weight: Floats, draws: Floats) -> Floats:
    """The centroids of even parts, for each start. Parts are halved near their widest direction."""
    starts, per_start = draws.shape[:2]
    k, draws = starts * per_start, draws.reshape(-1, 2)
    z, weight = np.tile(X[:, 0] + 1j * X[:, 1], starts), np.tile(weight, starts)
    # Each cell's part, named by the first zone in it, and the number of zones in each part.
    part, zones = np.repeat(per_start * np.arange(starts), len(X)), np.zeros(k, np.int64)
    zones[::per_start] = per_start
    while True:
        mass = np.bincount(part, weight, k) + 1e-300
        centroid = _complex_sums(part, weight * z, k) / mass
        if zones.max() == 1:
            # A part that got no point starts on a random one.
            centroid = np.where(mass > 1e-300, centroid, z[(draws[:, 0] * len(z)).astype(int)])
            return np.column_stack([centroid.real, centroid.imag]).reshape(starts, -1, 2)
        first = np.clip(np.rint(zones * (0.3 + 0.4 * draws[:, 0])), 1, zones - 1).astype(np.int64)
        first[zones < 2] = zones[zones < 2]
        off_centre = z - centroid[part]
        angle = np.angle(_complex_sums(part, weight * off_centre**2, k)) / 2 + 2 * draws[:, 1] - 1
        order = np.argsort((off_centre * np.exp(-1j * angle)[part]).real)
        order = order[stable_order(part[order])]
        z, weight, part = z[order], weight[order], part[order]
        share = (np.cumsum(weight) - weight / 2 - (np.cumsum(mass) - mass)[part]) / mass[part]
        part = part + first[part] * ((share * zones[part] > first[part]) & (zones[part] > 1))
        cut = np.flatnonzero(zones > 1)
        zones[cut + first[cut]], zones[cut] = zones[cut] - first[cut], first[cut]
        draws = np.roll(draws, 1, axis=0)


def _complex_sums(part: Ints, values: np.ndarray, k: int) -> np.ndarray:
    return np.bincount(part, values.real, k) + 1j * np.bincount(part, values.imag, k)


@kernel
def _iterate(net: Network, n_fixed: int, rounds: int, step_factor: float, moments: Floats) -> float:
    """Move the centres and solve again, by turns. The last move is to the centroids themselves."""
    cost = np.inf
    for left in range(rounds - 1, -1, -1):
        before, cost = cost, _recentre(net, n_fixed, step_factor if left else 1.0, moments)
        if not left or (step_factor == 1 and cost >= before * (1 - 1e-14)):
            break
        solve(net)
    return cost


@inner_kernel
def _recentre(net: Network, n_fixed: int, step_factor: float, moments: Floats) -> float:
    """Move free centres towards their centroids. Return the cost as if they were there."""
    for zone in range(len(moments)):
        moments[zone, 0] = moments[zone, 1] = moments[zone, 2] = 0.0
    cost = total = 0.0
    for i in range(net.spare[0]):
        piece = net.pieces[i]
        centre = net.zones[piece.zone]
        dx, dy = net.X[piece.point, 0] - centre.x, net.X[piece.point, 1] - centre.y
        moments[piece.zone, 0] += piece.amount * dx
        moments[piece.zone, 1] += piece.amount * dy
        moments[piece.zone, 2] += piece.amount
        cost += piece.amount * (dx * dx + dy * dy)
        total += piece.amount
    for free in range(n_fixed, len(moments)):
        if moments[free, 2] > 0:
            cost -= (moments[free, 0] ** 2 + moments[free, 1] ** 2) / moments[free, 2]
            net.zones[free].x += step_factor * moments[free, 0] / moments[free, 2]
            net.zones[free].y += step_factor * moments[free, 1] / moments[free, 2]
    return cost / total
