"""Make room for the unserved by moving others on, along augmenting paths (Dinic's method).

With equal weights, no assignment then serves more.
"""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Ints, Mask, inner_kernel, kernel
from geogrid.solvers.covering.pairs import Pairs, nearest_with_room, slots, squared_distance

# Where many stay unserved, the last phases are many and gain under this share of them each.
_LEAST_GAIN = 0.005


class _Paths(NamedTuple):
    """Working arrays, an item for each station but for ``following``.

    ``level`` counts the moves from the unserved to a station, and ``queue`` finds those in order.
    Each station's people are a list from its ``first``. The path that is being tried has a
    ``person`` for each move, and the ``slot`` of the station that this person is trying.
    """

    level: Ints
    queue: Ints
    first: Ints
    person: Ints
    slot: Ints
    following: Ints


def augment(pairs: Pairs, people: Ints, station: Ints) -> Mask:
    """Serve more of some people, in their order, and change ``station`` to match.

    The last people move first. Return the stations at which more room could serve more.
    """
    room = pairs.spare_room(station)
    sizes = [len(room) + 1] * 5 + [len(station)]
    paths = _Paths._make(np.empty(size, np.int64) for size in sizes)
    heaviest = int(pairs.weight[people].max(initial=0))
    left = int(pairs.weight[people] @ (station[people] < 0))
    while gained := _phase(pairs, people, heaviest, station, room, paths):
        if gained < _LEAST_GAIN * (left := left - gained):
            break
    return paths.level[:-1] >= 0


@kernel
def admit(pairs: Pairs, people: Ints, wanted: Ints, station: Ints, room: Ints) -> None:
    """Give the unserved among some people, in their order, the station they want if they fit."""
    for row in range(len(people)):
        i, j = people[row], wanted[row]
        if station[i] < 0 and pairs.weight[i] <= room[j]:
            station[i] = j
            room[j] -= pairs.weight[i]


@kernel
def _phase(
    pairs: Pairs, people: Ints, heaviest: int, station: Ints, room: Ints, paths: _Paths
) -> int:
    """Find the levels, and serve whoever a path down them can. Return their weight."""
    level, queue, first, _, _, following = paths
    for j in range(len(level)):
        level[j] = first[j] = -1
    for i in people:
        following[i], first[station[i]] = first[station[i]], i
    # The unserved are the people of the spare last station, whose level stays -1.
    queue[0], head, size = len(room), 0, 1
    while head < size:
        j = queue[head]
        i = first[j] if j == len(room) or room[j] < heaviest else -1
        while i >= 0:
            start, end = slots(pairs, i)
            for slot in range(start, end):
                other = pairs.listed[slot]
                if level[other] < 0 and _could_hold(pairs, i, other):
                    level[other], queue[size] = level[j] + 1, other
                    size += 1
            i = following[i]
        head += 1
    gained = 0
    for i in people:
        if station[i] < 0:
            _make_room_for(pairs, i, station, room, paths)
            gained += pairs.weight[i] * (station[i] >= 0)
    return gained


@inner_kernel
def _make_room_for(pairs: Pairs, unserved: int, station: Ints, room: Ints, paths: _Paths) -> None:
    """Search depth first. Each person is asked to move once in a phase, which keeps it linear."""
    level, _, first, person, slot, following = paths
    depth, person[0], slot[0] = 0, unserved, -1
    while depth >= 0:
        i = person[depth]
        start, end = slots(pairs, i)
        if slot[depth] < 0:
            j, slot[depth] = nearest_with_room(pairs, i, room, station[i]), start
        elif slot[depth] == end:
            j, depth = -1, depth - 1
        else:
            j = pairs.listed[slot[depth]]
            is_open = level[j] == depth and _could_hold(pairs, i, j)
            if not is_open or pairs.weight[i] > room[j]:
                if is_open and first[j] >= 0:
                    depth += 1
                    person[depth], slot[depth], first[j] = first[j], -1, following[first[j]]
                else:
                    slot[depth] += 1
                j = -1
        if j >= 0:
            if depth:
                room[station[i]] += pairs.weight[i]
            station[i], depth = j, depth - 1
            room[j] -= pairs.weight[i]


@inner_kernel
def _could_hold(pairs: Pairs, person: int, station: int) -> bool:
    fits = pairs.weight[person] <= pairs.stations.room[station]
    return bool(fits and squared_distance(pairs, person, station) < np.inf)
