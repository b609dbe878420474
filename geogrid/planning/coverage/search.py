"""Which stations a plan has: searched on coarse cells, and refined on the people themselves."""

from typing import NamedTuple

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, centroids, floats, stable_order, sums
from geogrid.base.limits import MAX_ZONES
from geogrid.grid import Lattice, bin_points, kd_tree
from geogrid.model.travel import in_strips
from geogrid.planning.problem import Problem
from geogrid.solvers.covering import search
from geogrid.solvers.covering.anneal import Covering
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import UNLIMITED, DemandArrays, SiteArrays
from geogrid.solvers.covering.search import Placement
from geogrid.solvers.covering.strips import Strips

# How many coarse cells lie along a range, and the fewest that fill a station.
_PER_RANGE, _PER_CAPACITY = 8, 25
# Where samples stand for the people, stations are planned this much short of their capacity.
SPARE_ROOM = 0.002


class StationSearch(NamedTuple):
    """The problem at each level, from coarse to fine.

    The places of a level are the ``candidates``, and then the sites that are ``fixed``. Where sites
    are to be closed, they are the candidates.
    """

    problem: Problem
    levels: list[Covering]
    candidates: Ints
    fixed: Ints
    cell: float

    @classmethod
    def of(cls, problem: Problem, *, closes: bool = False) -> "StationSearch":
        """Index the people and the places."""
        demand, travel = problem.demand, problem.travel
        stations = problem.sites.followed_by(problem.candidates)
        every = travel.site_arrays(stations, demand.room(stations.capacities))
        sites, free = np.split(np.arange(len(stations.xy)), [len(problem.sites.xy)])
        free, fixed = (sites, sites[:0]) if closes else (free, sites)
        typical = every.reach[free if len(free) else fixed]
        reach = max(float(np.median(typical)), 1.0) if len(typical) else 1.0
        strips, order = in_strips(every.xy[free], every.xyz[free], reach / 10)
        places = every.take(np.append(free[order], fixed))
        if demand.cell:
            spare = (places.room * SPARE_ROOM).astype(np.int64) * (places.room < UNLIMITED)
            places = places._replace(room=places.room - spare)
        X, weight = demand.locations()
        indexed = [travel.demand_arrays(X, demand.scaled(weight), reach)]
        if len(free):
            room = float(np.median(every.room[free]))
            heaviest = room / demand.scale / _PER_CAPACITY if room < UNLIMITED else np.inf
            cell = _cells(X, weight, reach / _PER_RANGE, heaviest)
            if 2 * np.count_nonzero(np.bincount(cell, weight)) < len(X):
                indexed.insert(0, _coarse_level(problem, cell, reach))
        coverings = [_covering(people, places.for_people(people), strips) for people in indexed]
        return cls(problem, coverings, order, len(free) + np.arange(len(fixed)), reach / _PER_RANGE)

    def start(self) -> Placement:
        """The fixed sites alone."""
        return Placement.of(self.levels[0], self.fixed, len(self.fixed))

    def with_number(self, n: int) -> Placement:
        """The plan with n candidates that serves the most."""
        progress.report("Placing stations")
        plan = search.grow(self.start(), n + len(self.fixed), UNLIMITED)
        for level in self.levels:
            plan = search.grow(plan.on(level), n + len(self.fixed), UNLIMITED)
            plan = search.improve(plan, 2 * self._effort(level), is_rough=level is self.levels[0])
        return search.shorten_distances(search.fill_up(plan, n + len(self.fixed)))

    def without(self, n: int) -> Placement:
        """The plan that closes n sites and serves the most."""
        progress.report("Closing stations")
        level = self.levels[-1]
        plan = search.shrink(Placement.of(level, np.arange(k := len(self.candidates)), 0), k - n)
        return search.improve(plan, self._effort(level) / 4)

    def for_goal(self, people: float, caution: float, start: Placement | None) -> Placement:
        """The plan with the fewest stations that serves some people.

        With ``caution``, a sample is in reach only if all within that share of its cell is too.
        """
        progress.report("Placing stations")
        demand = self.problem.demand
        goal, plan = int(np.ceil(people * demand.scale)), start or self.start()
        for level in self.levels[-1:] if start else self.levels:
            is_last, effort = level is self.levels[-1], self._effort(level)
            margin = caution * demand.cell
            if not is_last and people >= demand.total and not self.problem.travel.table:
                margin += self.cell / 2
            reach = np.maximum(level.places.reach - margin, level.places.reach / 2)
            if margin:
                places = level.places._replace(reach=reach)
                level = _covering(level.demand, places, level.candidates)
            is_rough = len(plan.place) == len(self.fixed)
            effort = effort / 16 if start else effort
            if not is_last and level.places.room.max() < UNLIMITED:
                # Coarse cells misjudge loads, so a station that is saved there is often lost again.
                effort /= 3
            plan = search.fewest_for(plan.on(level), goal, effort, is_rough=is_rough)
            if len(plan.place) == MAX_ZONES and plan.served < goal:
                return plan
        plan = search.shorten_distances(plan)
        return plan if demand.cell else search.pack_tighter(plan, goal)

    def curve(self, people: float, n_new: int) -> Ints:
        """The weight served by the fixed sites, and with each station more."""
        most = min(len(self.fixed) + n_new, MAX_ZONES)
        goal = int(np.ceil(people * self.problem.demand.scale))
        return search.served_by_number(self.start(), goal, most)

    def _effort(self, level: Covering) -> float:
        """At a finer level, each move costs more and there is less to gain."""
        coarse, fine = (len(one.nearest) for one in (self.levels[0], level))
        return 1.0 if coarse == fine else coarse / fine / 3


def _covering(people: DemandArrays, places: SiteArrays, candidates: Strips) -> Covering:
    """Find each person's nearest candidate that reaches them and could hold them."""

    own = places.take(np.arange(n := len(candidates.key)))
    if n and own.matrix is None and np.ptp(own.reach) == 0:
        tree = kd_tree(own.xyz, balanced_tree=False, compact_nodes=False)
        nearest = tree.query(people.strips.xyz, distance_upper_bound=own.reach[0], workers=-1)[1]
    else:
        nearest = Matching.of(people, own.unlimited()).station
    fits = people.weight <= own.room.max(initial=0)
    return Covering(people, places, candidates, np.where(fits & (nearest < n), nearest, -1))


def _cells(X: Floats, weight: Floats, size: float, heaviest: float) -> Ints:
    """Each location's square cell. Cells that are too heavy are divided."""
    cell = bin_points(X, *Lattice.square(size))[1].astype(np.int64)
    if np.isfinite(heaviest):
        order = stable_order(cell)
        before = np.append(0, np.cumsum(sums(cell, weight, cell.max() + 1)))[cell[order]]
        part = np.column_stack([cell[order], (np.cumsum(weight[order]) - before) / heaviest])
        cell[order] = bin_points(floats(part), *Lattice.square(1))[1]
    return cell


def _coarse_level(problem: Problem, cell: Ints, reach: float) -> DemandArrays:
    """Each cell's people at its centroid; or with a table, at one of them, whose costs count."""
    demand, (X, weight), n = problem.demand, problem.demand.locations(), int(cell.max()) + 1
    one, total = np.empty(n, np.int64), sums(cell, weight, n)
    one[cell] = np.arange(len(cell))
    xy, kept = X[one] if problem.travel.table else centroids(cell, X, weight, n), total > 0
    people = problem.travel.demand_arrays(xy[kept], demand.scaled(total[kept]), reach)
    return people._replace(row=one[kept][people.row])
