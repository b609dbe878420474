"""Equal loads for fixed sites, as far as the pairs in a cost matrix allow them."""

import numpy as np

from geogrid.base.arrays import Floats, Ints, kernel, sums
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import DemandArrays, SiteArrays

# How much more than at their cheapest site people may cost, in units of the mean squared cost.
# Each is tried in turn, so that people near a border move first.
_LEEWAYS = (*2.0 ** np.arange(-8, 4), np.inf)


def even_loads(demand: DemandArrays, sites: SiteArrays, tolerance: float) -> Ints:
    """Each person's site: loads as equal as can be found, with the least sum of squared costs.

    Everyone must have a site in the matrix.
    """
    k, step = len(sites.room), int(np.gcd.reduce(demand.weight))
    parts, extra = divmod(int(demand.weight.sum()) // step, k)
    room = step * (parts + (np.arange(k) < extra))
    station, is_feasible = _near_loads(demand, sites._replace(room=room), tolerance)
    if not is_feasible:
        # The loads that were reached are possible, but the moves took little heed of cost.
        room = np.zeros(k, np.int64)
        np.add.at(room, station, demand.weight)
        station, _ = _near_loads(demand, sites._replace(room=room), tolerance)
    return station


def _near_loads(demand: DemandArrays, sites: SiteArrays, tolerance: float) -> tuple[Ints, bool]:
    """Round the cheapest flow, and even out its loads. Also tell whether the flow held everyone."""
    matrix, k, weight = sites.matrix, len(sites.room), demand.weight
    assert matrix is not None
    found, nearest = Matching.best(demand, sites, None), Matching.of(demand, sites.unlimited())
    station = np.where(found.station < 0, nearest.station, found.station)
    is_feasible = bool((found.station >= 0).all())
    price = found.prices.of_stations if found.prices and is_feasible else np.zeros(k)
    person, site = matrix.people, matrix.sites
    cost, least = matrix.squared + price[site], np.full(len(weight), np.inf)
    np.minimum.at(least, person, cost)
    regret = (cost - least[person]) / np.average(nearest.squared, weights=weight)
    load, mean = sums(station, weight, k), weight.sum() / k
    for leeway in _LEEWAYS:
        if np.abs(load - mean).max() <= tolerance * mean:
            break
        moves = np.flatnonzero(regret <= leeway)
        moves = moves[np.argsort(regret[moves], kind="stable")]
        _level(person[moves], site[moves], weight, station, load, tolerance * mean)
    return station, is_feasible


@kernel
def _level(
    person: Ints, taker: Ints, weight: Ints, station: Ints, load: Floats, allowed: float
) -> None:
    """Make each listed move that goes from a heavier load to a lighter one, until none does.

    A move may leave an island in another zone, so none is made between loads that are nearly right.
    """
    mean, has_moved = load.sum() / len(load), True
    while has_moved:
        has_moved = False
        for move in range(len(person)):
            i, j, own = person[move], taker[move], station[person[move]]
            is_needed = max(load[own] - mean, mean - load[j]) > allowed * 3 / 4
            if is_needed and load[own] - load[j] > weight[i] + allowed / 8:
                load[own] -= weight[i]
                load[j] += weight[i]
                station[i], has_moved = j, True
