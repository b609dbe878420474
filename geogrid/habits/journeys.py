"""Trips: the ways from one stay to the next."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints
from geogrid.earth.clock import HOUR, MINUTE
from geogrid.earth.crs import ground_distance
from geogrid.habits.stay_arrays import StayArrays
from geogrid.traces.window import Window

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
    def of(cls, stays: StayArrays, window: Window) -> "Journeys":
        """Find the trips of all people, and keep those that start in a window."""
        gap = np.maximum(stays.arrived[1:] - stays.left[:-1], 0)
        metres = ground_distance(stays.xyz[1:], stays.xyz[:-1])
        is_travel = metres >= _SHORTEST * np.where(gap < MINUTE, 2.5, 1)
        # Stays that were cut earlier show a trip only where they have its start and its next stay.
        follows = (np.diff(stays.number) == 1) & (stays.ended == stays.left)[:-1]
        follows &= np.diff(stays.person) == 0
        stay = np.flatnonzero(follows & (gap <= _LONGEST) & is_travel)
        if window.text:
            stay = stay[window.holds(stays.clock(window).take(stay).local(stays.left[stay]))]
        return cls(stay, gap[stay] / MINUTE, metres[stay])
