"""Who is served by which station: the nearest in range; or, where room is short, as many as fit."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, kernel, sums
from geogrid.solvers.balanced.network import Flow
from geogrid.solvers.covering.augment import admit, augment
from geogrid.solvers.covering.packing import pack
from geogrid.solvers.covering.pairs import DemandArrays, Pairs, SiteArrays, slots, squared_distance
from geogrid.solvers.covering.pricing import Prices, cheapest_flow

# The stages of packing. In each, a point may cost so much more than at its cheapest station; and
# adding to its squared distance counts for this share of leaving it unserved. Both are in units of
# the mean squared distance.
_STAGES = ((0.5, 0.15), (2.0, 0.15), (np.inf, 0.15), (np.inf, 0.002))
# The last stage scatters points among other stations' areas. It is for few points, and for meeting
# a goal. Any other stops at this share under the most that could be served if points were split.
_FEW_POINTS, _NEGLIGIBLE = 100, 1e-3


class Matching(NamedTuple):
    """Each person's station or -1, and how many stations reach them.

    ``squared`` is the squared distance to the nearest station, and ``second`` that to the next.
    More room at a station that ``is_short`` could serve more people. ``prices`` are those of
    `Matching.best`, where anyone's nearest station is full.
    """

    station: Ints
    squared: Floats
    second: Floats
    n_reaching: Ints
    is_short: Mask
    prices: Prices | None = None

    @classmethod
    def of(cls, demand: DemandArrays, stations: SiteArrays) -> "Matching":
        """Serve as many as can be found quickly, with little regard to distance."""
        pairs = Pairs.of(demand, stations)
        found, waiting = cls._nearest(pairs)
        if len(waiting) == 0:
            return found
        station = _admit_waiting(pairs, found.station, waiting, waiting, found.station[waiting])
        return found._replace(station=station, is_short=augment(pairs, waiting, station))

    @classmethod
    def best(cls, demand: DemandArrays, stations: SiteArrays, goal: int | None) -> "Matching":
        """Serve as many as can be, and then shorten distances.

        Packing tries hardest while less than ``goal`` is served. With None, people need not fit
        whole, as samples need not: one on a border goes to the station that has most of it.
        """
        pairs = Pairs.of(demand, stations)
        found, waiting = cls._nearest(pairs)
        if len(waiting) == 0:
            return found
        flow, prices = cheapest_flow(pairs, demand.strips, waiting)
        if goal is None:
            found.station[waiting] = -1
            found.station[flow.point[::-1]] = flow.zone[::-1]  # The last value assigned is kept.
            return found._replace(prices=prices)
        best = found._replace(station=found._make_whole(pairs, waiting, flow, prices, goal))
        # The search chose these stations by the quick matching, so that meets the goal.
        if best.served(demand) < goal <= (quick := cls.of(demand, stations)).served(demand):
            best = quick
        return best._replace(prices=prices)

    @classmethod
    def _nearest(cls, pairs: Pairs) -> tuple["Matching", Ints]:
        """Ignore the capacities. If any is exceeded, also give all who compete, nearest first."""
        found = cls(*_cheapest(pairs), np.zeros(len(pairs.may_fill), bool))
        if not pairs.may_fill.any() or pairs.spare_room(found.station).min() >= 0:
            return found, np.empty(0, np.int64)
        waiting = np.flatnonzero(np.append(pairs.may_fill, False)[found.station])
        return found, waiting[np.argsort(found.squared[waiting])]

    def _make_whole(
        self, pairs: Pairs, waiting: Ints, flow: Flow, prices: Prices, goal: int
    ) -> Ints:
        """Make a flow's points whole: first by moves near the borders, and then by longer ones."""
        weight, k = pairs.weight, len(pairs.may_fill)
        station = _admit_waiting(pairs, self.station, waiting, flow.point, flow.zone)
        everyone, is_few = self.served(pairs), len(waiting) <= _FEW_POINTS
        bound = everyone - max(weight[waiting].sum() - flow.amount.sum(), 0) - 1e-13 * everyone
        if is_few or bound > everyone * (1 - 1e-9):
            goal = int(bound)
        squared = _squared_costs(pairs, flow.point, flow.zone) + 1
        travel, load = (sums(flow.zone, flow.amount * own, k) for own in (squared, 1))
        usual = (travel.sum() + 1) / (load.sum() + 1)
        size = np.divide(travel, load, np.full(k, usual), where=load > 0)
        pairs = pairs._replace(price=prices.of_stations)
        # Going unserved is one more choice, at the penalty.
        least, second, _ = np.sort([*_cheapest(pairs)[1:3], 0 * weight + prices.penalty], axis=0)
        for leeway, pull in _STAGES[-1:] if is_few else _STAGES:
            near = pairs._replace(most=least + leeway * size[self.station])
            movable = waiting[((second <= near.most) | (station < 0))[waiting]]
            augment(near, movable, station)
            pack(near, movable, station, float(bound - weight @ (station >= 0)), pull / usual)
            served = weight @ (station >= 0)
            if served >= goal and (leeway == np.inf or served >= bound * (1 - _NEGLIGIBLE)):
                break
        return station

    @property
    def detour(self) -> Floats:
        """How much farther each person's second station is than the nearest; 0 if there is none."""
        has_two, (one, two) = self.n_reaching > 1, np.sqrt([self.squared, self.second])
        return np.asarray(np.subtract(two, one, np.zeros(len(one)), where=has_two))

    def served(self, demand: DemandArrays | Pairs) -> int:
        """The weight of those who have a station."""
        return int(demand.weight @ (self.station >= 0))


def _admit_waiting(pairs: Pairs, nearest: Ints, waiting: Ints, people: Ints, wanted: Ints) -> Ints:
    """Each person's station, if those who wait get the ones they want while there is room."""
    station = nearest.copy()
    station[waiting] = -1
    admit(pairs, people, wanted, station, pairs.spare_room(station))
    return station


def _cheapest(pairs: Pairs) -> tuple[Ints, Floats, Floats, Ints]:
    """Each person's cheapest station, its cost, the next cost, and the stations in range."""
    n = len(pairs.weight)
    found = np.full(n, -1), np.full(n, np.inf), np.full(n, np.inf), np.zeros(n, np.int64)
    _find_cheapest(pairs, *found)
    return found


@kernel
def _squared_costs(pairs: Pairs, person: Ints, station: Ints) -> Floats:
    squared = np.empty(len(person))
    for row in range(len(person)):
        squared[row] = squared_distance(pairs, person[row], station[row])
    return squared


@kernel
def _find_cheapest(pairs: Pairs, station: Ints, least: Floats, second: Floats, n: Ints) -> None:
    for i in range(len(station)):
        first, end = slots(pairs, i)
        for slot in range(first, end):
            j = pairs.listed[slot]
            cost = squared_distance(pairs, i, j) + pairs.price[j]
            if cost < np.inf:
                n[i] += 1
                second[i] = min(second[i], max(cost, least[i]))
                if cost < least[i]:
                    station[i], least[i] = j, cost
