"""Pack heavy points, which stay whole, into stations: simulated annealing of the assignment.

A point moves to another station, and pushes out as many as it must. Those go to the nearest
station with room, or are left unserved.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geogrid.base.arrays import Ints, inner_kernel, kernel
from geogrid.solvers.covering.pairs import Pairs, nearest_with_room, slots, squared_distance
from geogrid.solvers.random_numbers import random_state, uniform

_MOST_PUSHED = 6
# The steps of a run for each point, and the fewest and most of all runs together.
_STEPS, _FEWEST_STEPS, _MOST_STEPS = 1000, 200_000, 3_000_000
# The first temperature of each run, as a share of a typical weight; and how far a run cools.
_HEAT, _COOLING = (0.03, 0.3, 1.5), 30.0


class _Packing(NamedTuple):
    """An assignment, the best so far, and each station's spare room.

    Each station's people form a ring, by ``after`` and ``before``, with the station itself as the
    item that follows all people. The unserved are those of a last station. ``moved`` and ``left``
    list the people and former stations of the step that is being tried.
    """

    station: Ints
    best: Ints
    room: Ints
    after: Ints
    before: Ints
    moved: Ints
    left: Ints
    random: NDArray[np.uint64]


def pack(pairs: Pairs, people: Ints, station: Ints, missing: float, pull: float) -> None:
    """Move some people to serve up to a ``missing`` weight more; then shorten their distances.

    Until then, a square metre of distance counts as the share ``pull`` of going unserved.
    """
    weight = pairs.weight[people]
    if len(people) == 0 or (np.ptp(weight) == 0 and missing < weight[0]):
        return
    steps = int(np.clip(_STEPS * len(people), _FEWEST_STEPS, _MOST_STEPS))
    n_runs = max(steps // (_STEPS * max(len(people), 10)), 1)

    def run(temperature: float, pull: float, n_steps: int, seed: int) -> None:
        after, before = np.tile(np.arange(len(station) + len(pairs.may_fill) + 1), (2, 1))
        moved, left = np.empty((2, _MOST_PUSHED + 1), np.int64)
        room = np.append(pairs.spare_room(station), 0)
        random = random_state(seed)
        state = _Packing(station.copy(), station, room, after, before, moved, left, random)
        _anneal(pairs, people, state, n_steps, temperature, pull)

    bound = weight @ (station[people] >= 0) + missing
    for seed in range(n_runs):
        if weight @ (station[people] >= 0) < bound:
            run(_HEAT[seed % len(_HEAT)] * weight.mean(), pull, steps // n_runs, seed)
    run(0.0, 1e-9 * pull, steps // 4, n_runs)


@kernel
def _anneal(
    pairs: Pairs, people: Ints, state: _Packing, steps: int, hottest: float, pull: float
) -> None:
    station, best, room, after, _, moved, left, random = state
    n, weight = len(station), pairs.weight
    for i in people:
        _move(pairs, state, i, station[i])
    gained, most_gained, travel, least_travel, temperature = 0, 0, 0.0, 0.0, hottest
    for step in range(steps):
        i = people[int(uniform(random) * len(people))]
        if step % 4 == 0 and after[len(after) - 1] < n:
            i = _next_of(state, len(room) - 1)
        j = _some_station(pairs, i, station[i], random)
        if j >= 0:
            n_moved, gain, farther = 0, 0, 0.0
            while n_moved == 0 or (room[j] < 0 and n_moved <= _MOST_PUSHED):
                mover = _next_of(state, j) if n_moved else i
                if n_moved and mover == i:
                    break
                taker = nearest_with_room(pairs, mover, room, j) if n_moved else j
                moved[n_moved], left[n_moved] = mover, station[mover]
                n_moved += 1
                gain += weight[mover] * (int(taker >= 0) - int(station[mover] >= 0))
                farther -= _travel(pairs, mover, station[mover]) - _travel(pairs, mover, taker)
                _move(pairs, state, mover, taker)
            if room[j] >= 0 and gain - pull * farther > temperature * np.log(uniform(random)):
                gained, travel = gained + gain, travel + farther
            else:
                for last in range(n_moved - 1, -1, -1):
                    _move(pairs, state, moved[last], left[last])
        if (steps - 1 - step) % len(people) == 0:
            temperature = hottest / _COOLING ** (step / steps)
            if gained > most_gained or (gained == most_gained and travel < least_travel):
                most_gained, least_travel = gained, travel
                for i in people:
                    best[i] = station[i]


@inner_kernel
def _some_station(pairs: Pairs, person: int, own: int, random: NDArray[np.uint64]) -> int:
    """Another station that could hold a person, or -1. Nearer ones are likelier."""
    (first, end), found, least = slots(pairs, person), -1, np.inf
    for _ in range(int(uniform(random) * min(end - first, 24)) + (end > first)):
        j = pairs.listed[first + int(uniform(random) * (end - first))]
        squared = squared_distance(pairs, person, j)
        if j != own and squared < least and pairs.weight[person] <= pairs.stations.room[j]:
            found, least = j, squared
    return found


@inner_kernel
def _travel(pairs: Pairs, person: int, station: int) -> float:
    return pairs.weight[person] * squared_distance(pairs, person, station) if station >= 0 else 0.0


@inner_kernel
def _next_of(state: _Packing, station: int) -> int:
    """One of the first few in a station's ring. People join at its end, so all get their turn."""
    person = state.after[len(state.station) + station]
    while uniform(state.random) < 0.6 and state.after[person] < len(state.station):
        person = state.after[person]
    return int(person)


@inner_kernel
def _move(pairs: Pairs, state: _Packing, person: int, taker: int) -> None:
    station, _, room, after, before, _, _, _ = state
    room[station[person]] += pairs.weight[person]
    room[taker] -= pairs.weight[person]
    after[before[person]], before[after[person]] = after[person], before[person]
    head = len(station) + taker % len(room)
    station[person], after[person], before[person] = taker, head, before[head]
    after[before[head]] = person
    before[head] = person
