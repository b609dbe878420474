"""Plans for a number of stations, or for a weight to serve: greedy choice, and then annealing."""

from functools import partial
from itertools import cycle, product
from typing import NamedTuple

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Ints, Mask, sums
from geogrid.base.limits import MAX_ZONES
from geogrid.base.threads import in_threads
from geogrid.solvers.covering.anneal import Covering, State, add_stations, anneal, losses, recentre
from geogrid.solvers.covering.matching import Matching
from geogrid.solvers.covering.pairs import UNLIMITED

# The temperatures, as shares of what the least useful stations serve alone.
_HOT, _WARM, _COLD = 0.12, 0.03, 0.004
# Visits for each station, and the fewest and most in all, in a run at full effort.
_VISITS, _FEWEST_VISITS, _MOST_VISITS = 800, 8_000, 130_000
_CURVE_EFFORT = 1 / 16
_FULL = 0.9
_SEEDS = 2
# Under a capacity: into how many checked parts a run is divided, at most.
_REMATCHES = 24
# The most swaps, times people, that are each tried in full.
_SWAP_WORK = 1_000_000


class Placement(NamedTuple):
    """The place of each station, the fixed ones first, and whom they serve."""

    problem: Covering
    place: Ints
    n_fixed: int
    matching: Matching
    served: int

    @classmethod
    def of(cls, problem: Covering, place: Ints, n_fixed: int) -> "Placement":
        """Match people to some stations."""
        matching = Matching.of(problem.demand, problem.places.take(place))
        return cls(problem, place, n_fixed, matching, matching.served(problem.demand))

    def at(self, place: Ints) -> "Placement":
        """The plan of other stations."""
        return Placement.of(self.problem, place, self.n_fixed)

    def on(self, problem: Covering) -> "Placement":
        """The same stations in another problem."""
        return self if problem is self.problem else Placement.of(problem, self.place, self.n_fixed)

    def state(self, seed: int = 0) -> State:
        """A start for moves."""
        return State.of(self.problem, self.place, self.matching.station, seed)

    @property
    def is_limited(self) -> bool:
        """Whether any station has a capacity."""
        return bool((self.problem.places.room[self.place] < UNLIMITED).any())

    @property
    def free(self) -> Ints:
        """The stations that may move."""
        return np.arange(self.n_fixed, len(self.place))

    @property
    def is_full(self) -> Mask:
        """Which stations have little room left."""
        load = sums(self.matching.station, self.problem.demand.weight, len(self.place))
        return load > _FULL * self.problem.places.room[self.place]

    @property
    def within_reach(self) -> int:
        """The weight that is served, or that a candidate reaches."""
        counts = (self.matching.station >= 0) | (self.problem.nearest >= 0)
        return int(self.problem.demand.weight @ counts)


def grow(plan: Placement, most: int, goal: int) -> Placement:
    """Add stations until there are so many, the goal is met, or none would serve more."""
    while len(plan.place) < most and plan.served < goal:
        larger, _ = _with_more(plan, most, goal)
        if larger.served <= plan.served:
            break
        plan = larger
    return plan


def _with_more(plan: Placement, most: int, goal: int) -> tuple[Placement, Ints]:
    """Choose stations greedily. Also give what each would add if nobody changed stations."""
    k, is_short, options = len(plan.place), plan.matching.is_short, []
    # A station may also help the unserved by taking people from the full stations that reach them.
    for relieves in (False, True) if is_short.any() else (False,):
        state = plan.state(k)
        place, room = (np.pad(column, (0, most - k)) for column in (state.place, state.room))
        if relieves:
            state.station[np.append(is_short, False)[state.station]] = -1
        state = state._replace(place=place, room=room)
        n = add_stations(plan.problem, state, k, goal - plan.served)
        options.append((plan.at(place[:n]), plan.problem.places.room[place[k:n]] - room[k:n]))
    return max(options, key=lambda one: (min(one[0].served, goal), -len(one[0].place)))


def shrink(plan: Placement, fewest: int, goal: int = 0) -> Placement:
    """Remove the stations that are missed least, until there are so few or the goal would fail.

    Ties are broken by the smallest detour to another station.
    """
    weight = plan.problem.demand.weight
    while len(plan.place) > max(fewest, plan.n_fixed):
        lost, k = losses(plan.problem, plan.state(), plan.n_fixed), len(plan.place)
        detour = sums(plan.matching.station, weight * plan.matching.detour, k)[plan.n_fixed :]
        order = np.lexsort((detour, lost))[: (k - fewest) // 10 + 1]
        # Under capacities, moving others on may save people who seem lost, so one is always tried.
        n = max(np.count_nonzero(np.cumsum(lost[order]) <= plan.served - goal), plan.is_limited)
        if len(order := order[:n] + plan.n_fixed) == 0:
            break
        gone = _far_apart(plan, order)
        smaller = plan.at(np.delete(plan.place, gone))
        if plan.served - smaller.served > lost[gone - plan.n_fixed].sum():
            # Together they lose more than the sum of their losses, so only one is removed.
            single = {gone[0], plan.n_fixed + (lost + UNLIMITED * plan.is_full[plan.free]).argmin()}
            options = (plan.at(np.delete(plan.place, j)) for j in sorted(single))
            smaller = max(options, key=lambda option: option.served)
        if smaller.served < goal:
            break
        plan = smaller
    return plan


def _far_apart(plan: Placement, stations: Ints) -> Ints:
    """The first of some stations, and each next one that hardly shares people with those before."""
    found, extent = plan.matching, np.zeros(len(plan.place) + 1)
    squared = np.where(found.n_reaching > 1, found.second, found.squared)
    np.maximum.at(extent, found.station, np.sqrt(squared))
    xyz, kept = plan.problem.places.xyz[plan.place], stations[:1]
    for j in stations[1:]:
        if (np.linalg.norm(xyz[kept] - xyz[j], axis=1) > extent[kept] + extent[j]).all():
            kept = np.append(kept, j)
    return kept


def improve(plan: Placement, effort: float, *, is_rough: bool = True, seed: int = 0) -> Placement:
    """Move stations to serve more. A plan that ``is_rough`` starts hot."""
    n_free = len(plan.place) - plan.n_fixed
    if not n_free or plan.served == plan.within_reach:
        return plan
    lost = losses(plan.problem, plan.state(), plan.n_fixed)
    scale = max(float(np.quantile(lost, 0.2)), lost.mean() / 20, 1.0)
    visits = _visits(n_free, effort)
    run = partial(_anneal, plan, visits, scale * (_HOT if is_rough else _WARM), scale * _COLD)
    plan = max(in_threads(run, range(seed * _SEEDS, (seed + 1) * _SEEDS)), key=lambda p: p.served)
    return _try_swaps(plan) if plan.is_limited else plan


def _try_swaps(plan: Placement) -> Placement:
    """Where there are few candidates, try each in place of each station, until none serves more.

    Annealing misjudges moves that let others make room, so each swap gets a matching of its own.
    """
    n_candidates, n_free = len(plan.problem.candidates.key), len(plan.free)
    if n_free * (n_candidates - n_free) * max(len(plan.problem.nearest), 1000) > _SWAP_WORK:
        return plan
    vacant = np.setdiff1d(np.arange(n_candidates), plan.place)
    swaps = list(product(plan.free, range(len(vacant))))
    untried = len(swaps)
    for j, other in cycle(swaps):
        if not untried or plan.served == plan.within_reach:
            break
        place = plan.place.copy()
        place[j], untried = vacant[other], untried - 1
        if (trial := plan.at(place)).served > plan.served:
            vacant[other], plan, untried = plan.place[j], trial, len(swaps)
    return plan


def _visits(n_stations: int, effort: float) -> int:
    in_full = np.clip(_VISITS * n_stations, _FEWEST_VISITS, _MOST_VISITS)
    return min(int(effort * in_full), _MOST_VISITS)


def _anneal(plan: Placement, visits: int, hot: float, cold: float, seed: int) -> Placement:
    if not plan.is_limited:
        return _move(plan, plan.free, visits, hot, cold, seed)
    # Moves among full stations misjudge who is served, so each short run of them is checked.
    n = int(np.clip(20 * visits / len(plan.matching.station), 2, _REMATCHES))
    best, heat = plan, np.geomspace(hot, cold, n + 1)
    for part in range(n):
        is_full, own_seed = plan.is_full[plan.free], seed * n + part
        n_full = int(visits / n * is_full.mean())
        trial = _move(plan, plan.free[is_full], n_full // 4, cold, cold, own_seed)
        trial = _recentre(trial, plan.free[is_full])
        plan = trial if trial.served >= plan.served - heat[part] else plan
        others = plan.free[~plan.is_full[plan.free]]
        plan = _move(plan, others, visits // n - n_full, heat[part], heat[part + 1], own_seed)
        best = plan if plan.served > best.served else best
    return best


def _move(
    plan: Placement, moving: Ints, visits: int, hot: float, cold: float, seed: int
) -> Placement:
    if len(moving) == 0:
        return plan
    anneal(plan.problem, state := plan.state(seed), moving, visits, hot, cold, 0)
    return plan.at(state.place)


def _serve_everyone(plan: Placement, effort: float, seed: int) -> Placement:
    """Move stations to serve everyone. All start with one weight, and the unserved gain more."""
    demand = plan.problem.demand
    problem = plan.problem._replace(demand=demand._replace(weight=np.full(len(demand.weight), 4)))
    state = State.of(problem, plan.place, plan.matching.station, seed)
    anneal(problem, state, plan.free, _visits(len(plan.free), effort), 0.5, 0.5, 1)
    return plan.at(state.place)


def fewest_for(plan: Placement, goal: int, effort: float, *, is_rough: bool) -> Placement:
    """The fewest stations found that serve a goal, or as much of it as they can."""
    if not is_rough and plan.served < goal:
        plan = improve(plan, effort / 4, is_rough=False)
    best = grow(plan, MAX_ZONES, goal)
    if best.served < goal and len(best.place) == MAX_ZONES:
        return best
    goal = min(goal, best.served)
    is_everyone = goal == best.within_reach and not best.is_limited
    best, attempt = shrink(best, 0, goal), 0
    for share, repeats in ((1 / 16, 4 + int(400 * effort * is_everyone)), (1 / 4, 4), (1, 3)):
        for _ in range(repeats):
            if len(best.place) <= best.n_fixed + 1:
                return best
            attempt += 1
            progress.report("Saving stations", min(share, 0.9))
            fewer = shrink(best, len(best.place) - 1)
            if is_everyone:
                fewer = _serve_everyone(fewer, effort * share, attempt)
            else:
                fewer = improve(fewer, effort * share, is_rough=is_rough, seed=attempt)
            if fewer.served < goal:
                break
            best = shrink(fewer, 0, goal)
    return best


def pack_tighter(plan: Placement, goal: int) -> Placement:
    """Remove the stations that a goal needs only while whole points are packed loosely."""
    demand, places = plan.problem.demand, plan.problem.places
    while plan.is_limited and len(plan.place) > max(plan.n_fixed, 1):
        fewer = shrink(plan, len(plan.place) - 1)
        stations, found = places.take(fewer.place), fewer.matching
        spare = stations.room - sums(found.station, demand.weight, len(fewer.place))
        if fewer.served + spare[found.is_short].sum() < goal:
            break
        if (served := Matching.best(demand, stations, 0).served(demand)) < goal:
            break
        plan = fewer._replace(served=served)
    return plan


def shorten_distances(plan: Placement) -> Placement:
    """Move stations towards their people for as long as no fewer are served."""
    for _ in range(8):
        if (nearer := _recentre(plan)).served < plan.served:
            break
        if np.array_equal(nearer.place, plan.place):
            break
        plan = nearer
    return plan


def _recentre(plan: Placement, moving: Ints | None = None) -> Placement:
    recentre(plan.problem, state := plan.state(), plan.free if moving is None else moving)
    return plan.at(state.place)


def fill_up(plan: Placement, n: int) -> Placement:
    """Where no more people can be served, add stations that shorten distances, up to n in all."""
    nearest, weight = plan.problem.nearest, plan.problem.demand.weight
    while (k := len(plan.place)) < n:
        station, squared = plan.matching.station, plan.matching.squared
        rows = np.flatnonzero((station >= 0) & (nearest >= 0) & ~np.isin(nearest, plan.place))
        rows = rows[np.argsort(-weight[rows] * squared[rows], kind="stable")]
        rows = rows[np.sort(np.unique(station[rows], return_index=True)[1])]
        if len(new := np.unique(nearest[rows[: min(n - k, k // 8 + 1)]])) == 0:
            new = np.setdiff1d(np.arange(len(plan.problem.candidates.key)), plan.place)[: n - k]
        if len(new) == 0:
            break
        plan = _recentre(plan.at(np.append(plan.place, new)))
    return plan


def served_by_number(plan: Placement, goal: int, most: int) -> Ints:
    """What a plan serves, and then with one station more each time, up to a goal.

    The stations are moved a little whenever their number has grown by a twentieth.
    """
    served = [plan.served]
    while (k := len(plan.place)) < most and plan.served < goal:
        progress.report("Drawing the curve", plan.served / goal)
        larger, gains = _with_more(plan, min(k + 1 + (k - plan.n_fixed) // 20, most), goal)
        larger = improve(larger, _CURVE_EFFORT, is_rough=False, seed=k)
        if larger.served <= plan.served:
            break
        served += [*np.minimum(plan.served + np.cumsum(gains[:-1]), larger.served), larger.served]
        plan = larger
    return np.array(served)
