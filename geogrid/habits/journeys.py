"""Trips: the ways from one stay to the next."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints
from geogrid.earth.clock import HOUR, MINUTE
from geogrid.earth.crs import ground_distance
from geogrid.habits.stay_arrays import StayArrays

_LONGEST = 6 * HOUR
# In metres. Stays nearer than this are fixes that wander, or a walk across a yard. One stay can
# also end where a drifting fix starts the next, so a step that takes no time must be longer.
_SHORTEST = 200.0


class Journeys(NamedTuple):
    """For each trip: the stay that it leaves, which is followed by the one that it reaches."""

    stay: Ints
    minutes: Floats
    metres: Floats

    @classmethod
    def of(cls, stays: StayArrays) -> "Journeys":
        """Find the trips of all people."""
        gap = np.maximum(stays.began[1:] - stays.ended[:-1], 0)
        metres = ground_distance(stays.xyz[1:], stays.xyz[:-1])
        is_travel = metres >= _SHORTEST * np.where(gap < MINUTE, 2.5, 1)
        stay = np.flatnonzero((np.diff(stays.person) == 0) & (gap <= _LONGEST) & is_travel)
        return cls(stay, gap[stay] / MINUTE, metres[stay])
