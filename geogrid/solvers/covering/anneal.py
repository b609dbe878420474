"""Moves of one station at a time.

A station is lifted, its neighbours take those of its people that they can, and it comes down where
it finds the most unserved people: a few steps away, or at the best vacant place that is known.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Floats, Ints, Mask, inner_kernel, kernel, sums
from geogrid.solvers.costs import CostMatrix, apart, squared_cost
from geogrid.solvers.covering.pairs import DemandArrays, SiteArrays, in_reach
from geogrid.solvers.covering.strips import Strips, beside
from geogrid.solvers.random_numbers import random_state, uniform

# How many steps a lifted station tries, and the longest as a share of its reach.
_STEPS, _LONGEST_STEP = 12, 0.6
# How many places a new station tries.
_TRIES = 150
# A far move gains only after the neighbours have moved too, so it has a higher temperature.
_FAR_HEAT = 2.0


class Covering(NamedTuple):
    """People, and the places for stations: first the ``candidates``, then the fixed ones.

    ``nearest`` is each person's nearest candidate, or -1 if that is out of reach.
    """

    demand: DemandArrays
    places: SiteArrays
    candidates: Strips
    nearest: Ints


class State(NamedTuple):
    """Each station's place and spare room, each person's station, and the places in use.

    The rest is working space, and the state of the random numbers.
    """

    place: Ints
    room: Ints
    station: Ints
    is_taken: Mask
    found: Ints
    near: Ints
    free: Floats
    free_weight: Ints
    random: NDArray[np.uint64]

    @classmethod
    def of(cls, problem: Covering, place: Ints, station: Ints, seed: int) -> "State":
        """Start from a matching."""
        n, load = len(station), np.zeros(len(place) + 1, np.int64)
        np.add.at(load, station, problem.demand.weight)
        is_taken = sums(place, None, len(problem.places.reach)) > 0
        found, near, weights = (np.empty(m + 1, np.int64) for m in (n, len(place), n))
        room, free = problem.places.room[place] - load[:-1], np.empty((3, n + 1))
        random = random_state(seed)
        return cls(place.copy(), room, station.copy(), is_taken, found, near, free, weights, random)


@kernel
def anneal(
    problem: Covering, state: State, moving: Ints, visits: int, hot: float, cold: float, press: int
) -> None:
    """Move some of the stations, and end at the best plan seen.

    Unserved people gain the weight ``press`` in each round, until a station serves them.
    """
    weight, place, k = problem.demand.weight, state.place, len(state.place)
    best, vacancy, vacant_gain, gained, most_gained = place.copy(), -1, 0, 0, 0
    unserved, period = _unserved(problem, state), max(len(moving), len(weight) // 300)
    for visit in range(visits):
        if visit % period == 0:
            unserved, vacant_gain = _unserved(problem, state), vacant_gain // 2
            for i in unserved if press else unserved[:0]:
                weight[i] += press
        if len(unserved) == 0:
            return
        other = _vacant_place(problem, state, unserved, vacancy if visit % 2 else -1)
        gain = _gain_at(problem, state, other)
        if gain > vacant_gain:
            vacancy, vacant_gain = other, gain
        j = moving[int(uniform(state.random) * len(moving))]
        temperature = hot * (cold / hot) ** (visit / visits)
        gained -= _lift(problem, state, j)
        there, gain = _steps(problem, state, place[j], temperature)
        enough = gain + _FAR_HEAT * temperature * np.log(uniform(state.random))
        if vacant_gain > max(enough, 0):
            vacant_gain = _gain_at(problem, state, vacancy)
            if vacant_gain > max(enough, 0):
                there, vacant_gain = vacancy, 0
        gained += _put_down(problem, state, j, there)
        if gained > most_gained:
            most_gained = gained
            for j in range(k):
                best[j] = place[j]
    for j in range(0 if press else k):
        place[j] = best[j]


@kernel
def add_stations(problem: Covering, state: State, first: int, wanted: int) -> int:
    """Put down stations from the first on, each at the best of some places, to serve more weight.

    Return how many stations there are then.
    """
    unserved = _unserved(problem, state)
    for j in range(first, len(state.place)):
        best, most = -1, 0
        for attempt in range(20 * _TRIES if wanted > 0 else 0):
            if attempt % _TRIES == 0 and most:
                break
            if attempt == _TRIES or j % 16 == 0 == attempt:
                unserved = _unserved(problem, state)
            if len(unserved) == 0:
                break
            other = _vacant_place(problem, state, unserved, best if attempt % 3 == 2 else -1)
            gain = _gain_at(problem, state, other)
            if gain > most:
                best, most = other, gain
        if best < 0:
            return j
        wanted -= _put_down(problem, state, j, best)
    return len(state.place)


@kernel
def losses(problem: Covering, state: State, n_fixed: int) -> Ints:
    """For each station that is not fixed, the weight that would go unserved without it."""
    lost = np.empty(len(state.place) - n_fixed, np.int64)
    for j in range(n_fixed, len(state.place)):
        lost[j - n_fixed] = _lift(problem, state, j)
        _put_down(problem, state, j, state.place[j])
    return lost


@kernel
def recentre(problem: Covering, state: State, moving: Ints) -> None:
    """Move stations nearer to their own people, but never out of the reach of any."""
    places, weight = problem.places, problem.demand.weight
    for j in moving:
        here, n, least = state.place[j], 0, np.inf
        for i in state.found[: _in_reach(problem, here, 1.0, state.found)]:
            state.found[n] = i
            n += state.station[i] == j
        state.is_taken[here] = False
        for attempt in range(40 + 3000 // (n + 30)):
            other = _step_from(problem, state, here, 1.5) if attempt else here
            total = np.inf if state.is_taken[other] or (attempt and other == here) else 0.0
            for i in state.found[:n]:
                if total >= least:
                    break
                distance = np.sqrt(_squared_to(problem, i, other))
                total += weight[i] * distance if distance <= places.reach[other] else np.inf
            if total < least:
                here, least = other, total
        state.place[j], state.is_taken[here] = here, True


@inner_kernel
def _lift(problem: Covering, state: State, j: int) -> int:
    """Take a station away. Return the weight that its neighbours cannot take over."""
    xyz, reach = problem.places.xyz, problem.places.reach
    place, room, near, station = state.place, state.room, state.near, state.station
    here, n_near, lost, weight = place[j], 0, 0, problem.demand.weight
    for other in range(len(place)):
        near[n_near] = other
        n_near += apart(xyz, here, xyz, place[other]) <= (reach[here] + reach[place[other]]) ** 2
    state.is_taken[here], room[j] = False, -1
    for i in state.found[: _in_reach(problem, here, 1.0, state.found)]:
        if station[i] == j:
            station[i] = -1
            for slot in range(n_near):
                other = near[slot]
                there = place[other]
                if weight[i] <= room[other] and _squared_to(problem, i, there) <= reach[there] ** 2:
                    station[i] = other
                    room[other] -= weight[i]
                    break
            lost += weight[i] * (station[i] < 0)
    return lost


@inner_kernel
def _put_down(problem: Covering, state: State, j: int, there: int) -> int:
    """Put a station at a place, where it takes the nearest unserved. Return their weight."""
    weight, found, room = problem.demand.weight, state.found, problem.places.room[there]
    n, total, station = 0, 0, state.station
    for i in found[: _in_reach(problem, there, 1.0, found)]:
        found[n] = i
        total += weight[i] * (station[i] < 0)
        n += station[i] < 0
    # In rings of growing radius, which is nearly the order of distance and needs no sorting.
    rings = 12 if total > room else 1
    for ring in range(1, rings + 1):
        radius = problem.places.reach[there] * ring / rings
        for i in found[:n]:
            if station[i] < 0 and weight[i] <= room:
                squared = _squared_to(problem, i, there)
                if ring == rings or squared <= radius * radius:
                    station[i] = j
                    room -= weight[i]
    state.place[j], state.room[j], state.is_taken[there] = there, room, True
    return int(problem.places.room[there] - room)


@inner_kernel
def _steps(problem: Covering, state: State, home: int, temperature: float) -> tuple[int, int]:
    """A short Metropolis walk from a place. Return where it ends, and the gain there."""
    people, weight = problem.demand.strips.xyz, problem.demand.weight
    free, free_weight, n = state.free, state.free_weight, 0
    for i in state.found[: _in_reach(problem, home, 1 + _LONGEST_STEP, state.found)]:
        free[0, n], free[1, n], free[2, n] = people[i, 0], people[i, 1], people[i, 2]
        free_weight[n] = weight[i]
        n += state.station[i] < 0
    here, gain = home, -1
    for step in range(_STEPS + 1):
        other = _step_from(problem, state, here, _LONGEST_STEP) if step else home
        if state.is_taken[other] or (step and other == here):
            continue
        total = _gain_nearby(problem.places.matrix, problem, state, n, other)
        if not step or (total and total >= gain + temperature * np.log(uniform(state.random))):
            here, gain = other, total
    return here, gain


@inner_kernel
def _gain_nearby(
    matrix: CostMatrix | None, problem: Covering, state: State, n: int, place: int
) -> int:
    """The gain at a place. By straight line, only the n people in ``state.free`` are tried."""
    if matrix is not None:
        return _gain_at(problem, state, place)
    xyz, x, y, z = problem.places.xyz, state.free[0], state.free[1], state.free[2]
    a, b, c, weight = xyz[place, 0], xyz[place, 1], xyz[place, 2], state.free_weight
    total, limit = 0, problem.places.reach[place] ** 2
    for i in range(n):
        total += weight[i] * ((x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2 <= limit)
    return int(min(total, problem.places.room[place]))


@inner_kernel
def _gain_at(problem: Covering, state: State, place: int) -> int:
    if state.is_taken[place]:
        return 0
    weight, room, total = problem.demand.weight, problem.places.room[place], 0
    for i in state.found[: _in_reach(problem, place, 1.0, state.found)]:
        total += weight[i] * (state.station[i] < 0 and weight[i] <= room)
    return int(min(total, room))


@inner_kernel
def _vacant_place(problem: Covering, state: State, unserved: Ints, near: int) -> int:
    """A candidate near another, or else near an unserved person. Heavier ones are likelier."""
    if near < 0:
        one = unserved[int(uniform(state.random) * len(unserved))]
        other = unserved[int(uniform(state.random) * len(unserved))]
        weight = problem.demand.weight
        near = problem.nearest[one if weight[one] > weight[other] else other]
        if uniform(state.random) < 0.5 and not state.is_taken[near]:
            return int(near)
    return _step_from(problem, state, near, 1.5)


@inner_kernel
def _step_from(problem: Covering, state: State, place: int, longest: float) -> int:
    scale = problem.places.reach[place] * longest * (0.03 + uniform(state.random) ** 2)
    x = problem.places.xy[place, 0] + scale * (2 * uniform(state.random) - 1)
    y = problem.places.xy[place, 1] + scale * (2 * uniform(state.random) - 1)
    return beside(problem.candidates, x, y)


@inner_kernel
def _in_reach(problem: Covering, place: int, factor: float, found: Ints) -> int:
    places = problem.places
    return in_reach(places.matrix, problem.demand.strips, places, place, factor, found)


@inner_kernel
def _squared_to(problem: Covering, person: int, place: int) -> float:
    places = problem.places
    return squared_cost(places.matrix, problem.demand.strips.xyz, person, places.xyz, place)


@kernel
def _unserved(problem: Covering, state: State) -> Ints:
    """Those with no station, whom a candidate reaches."""
    rows, n = np.empty(len(state.station) + 1, np.int64), 0
    for i in range(len(state.station)):
        rows[n] = i
        n += (state.station[i] < 0) & (problem.nearest[i] >= 0)
    return rows[:n]
