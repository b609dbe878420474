"""Which stations a plan has: searched on coarse cells, and refined on the people themselves."""

from typing import NamedTuple

import numpy as np

from geogrid.base import progress
from geogrid.base.arrays import Ints
from geogrid.base.limits import MAX_ZONES
from geogrid.planning.coverage.setting import Setting, problem_of
from geogrid.solvers.covering import search
from geogrid.solvers.covering.anneal import Problem
from geogrid.solvers.covering.pairs import UNLIMITED, Places
from geogrid.solvers.covering.search import Plan

# How many coarse cells lie along a range, and the fewest that fill a station.
_PER_RANGE, _PER_CAPACITY = 8, 25
# Where samples stand for the people, stations are planned this much short of their capacity.
SPARE_ROOM = 0.002


class Search(NamedTuple):
    """The problems, from coarse to fine. Their places are the ``candidates``, and then the sites.

    Where sites are to be closed, they are the candidates.
    """

    setting: Setting
    problems: list[Problem]
    candidates: Ints
    fixed: Ints
    cell: float

    @classmethod
    def of(cls, setting: Setting, *, closes: bool = False) -> "Search":
        """Index the people and the places."""
        people, sites = setting.people, setting.places(setting.sites)
        free, none = setting.places(setting.candidates), sites.take(np.empty(0, np.int64))
        free, fixed = (sites, none) if closes else (free, sites)
        typical = free if len(free.reach) else fixed
        reach = max(float(np.median(typical.reach)), 1.0) if len(typical.reach) else 1.0
        strips, order = setting.strips(free.xy, free.xyz, reach / 10)
        places = Places._make(map(np.concatenate, zip(free.take(order), fixed)))
        if people.size:
            spare = (places.room * SPARE_ROOM).astype(np.int64) * (places.room < UNLIMITED)
            places = places._replace(room=places.room - spare)
        levels = [(people.xy, people.weight)]
        if len(order):
            room = float(np.median(free.room))
            heaviest = room / setting.scale / _PER_CAPACITY if room < UNLIMITED else np.inf
            coarse = people.coarsened(reach / _PER_RANGE, heaviest)
            levels = [coarse, *levels] if 2 * len(coarse[0]) < len(people.xy) else levels
        problems = [problem_of(setting.demand(*one, reach), places, strips) for one in levels]
        sites_at = len(order) + np.arange(len(fixed.reach))
        return cls(setting, problems, order, sites_at, reach / _PER_RANGE)

    def start(self, level: int = 0) -> Plan:
        """The fixed sites alone."""
        return Plan.of(self.problems[level], self.fixed, len(self.fixed))

    def with_number(self, n: int) -> Plan:
        """The plan with n candidates that serves the most."""
        progress.report("Placing stations")
        plan = search.grown(self.start(), n + len(self.fixed), UNLIMITED)
        for problem in self.problems:
            plan = search.grown(plan.on(problem), n + len(self.fixed), UNLIMITED)
            plan = search.improved(
                plan, 2 * self._effort(problem), is_rough=problem is self.problems[0]
            )
        return search.with_shorter_distances(search.filled_up(plan, n + len(self.fixed)))

    def without(self, n: int) -> Plan:
        """The plan that closes n sites and serves the most."""
        progress.report("Closing stations")
        problem = self.problems[-1]
        plan = search.shrunk(Plan.of(problem, np.arange(k := len(self.candidates)), 0), k - n)
        return search.improved(plan, self._effort(problem) / 4)

    def for_goal(self, people: float, caution: float = 0.0, start: Plan | None = None) -> Plan:
        """The plan with the fewest stations that serves some people.

        With ``caution``, a sample is in reach only if all within that share of its cell is too.
        """
        progress.report("Placing stations")
        goal, plan = int(np.ceil(people * self.setting.scale)), start or self.start()
        for problem in self.problems[-1:] if start else self.problems:
            is_last, effort = problem is self.problems[-1], self._effort(problem)
            margin = caution * self.setting.people.size
            if not is_last and people >= self.setting.total:
                margin += self.cell / 2
            reach = np.maximum(problem.places.reach - margin, problem.places.reach / 2)
            if margin:
                places = problem.places._replace(reach=reach)
                problem = problem_of(problem.demand, places, problem.candidates)
            is_rough = len(plan.place) == len(self.fixed)
            effort = effort / 16 if start else effort
            if not is_last and problem.places.room.max() < UNLIMITED:
                # Coarse cells misjudge loads, so a station that is saved there is often lost again.
                effort /= 3
            plan = search.fewest_for(plan.on(problem), goal, effort, is_rough=is_rough)
            if len(plan.place) == MAX_ZONES and plan.served < goal:
                return plan
        plan = search.with_shorter_distances(plan)
        return plan if self.setting.people.size else search.packed_for(plan, goal)

    def curve(self, people: float, n_new: int) -> Ints:
        """The weight served by the fixed sites, and with each station more."""
        most = min(len(self.fixed) + n_new, MAX_ZONES)
        return search.served_by_number(
            self.start(), int(np.ceil(people * self.setting.scale)), most
        )

    def _effort(self, problem: Problem) -> float:
        """Moves cost more on finer people, and have less to find."""
        coarse, fine = (len(one.nearest) for one in (self.problems[0], problem))
        return 1.0 if coarse == fine else coarse / fine / 3
