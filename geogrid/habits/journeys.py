"""The one definition of a trip, from stays of any origin."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints
from geogrid.earth.clock import HOUR, MINUTE
from geogrid.earth.crs import ground_distance
from geogrid.habits.stay_arrays import StayArrays
from geogrid.traces.modes import MODES
from geogrid.traces.runs import idle_seconds
from geogrid.traces.stops import SILENCE
from geogrid.traces.timeline import is_travel
from geogrid.traces.window import Window

_LONGEST_UNRECORDED = 6 * HOUR


class Journeys(NamedTuple):
    """For each trip: the stay that it leaves, which is followed by the one that it reaches.

    ``metres`` are in a straight line, and so is the ``length`` of a trip that was not recorded.
    ``minutes`` and the metres ``by_mode`` are NaN where they are not known.
    """

    stay: Ints
    minutes: Floats
    metres: Floats
    length: Floats
    by_mode: Floats

    @classmethod
    def of(cls, stays: StayArrays, window: Window | None = None) -> "Journeys":
        """Find the trips of all people, and keep those that start in a window."""
        gap = np.maximum(stays.arrived[1:] - stays.left[:-1], 0)
        metres, onward = ground_distance(stays.xyz[1:], stays.xyz[:-1]), stays.onward[:-1]
        # Stays that were cut earlier show a trip only where they have its start and its next stay.
        follows = (np.diff(stays.number) == 1) & (stays.ended == stays.left)[:-1]
        follows &= np.diff(stays.person) == 0
        # Where a user has removed the next stay, the recorded trip does not lead to the next row.
        is_recorded = (onward[:, 1] >= 0) & ~(np.abs(gap / MINUTE - onward[:, 0]) > 1 / 30)
        # The end of a recording shows nothing of the silence beside it.
        is_inferred = ~(stays.is_end[:-1] | stays.is_end[1:]) & (gap <= _LONGEST_UNRECORDED)
        stay = np.flatnonzero(follows & (is_recorded | (is_inferred & is_travel(metres, gap))))
        if window and window.text:
            stay = stay[window.holds(stays.clock(window).take(stay).local(stays.left[stay]))]
        gap, metres = gap[stay], metres[stay]
        inferred = np.full((len(stay), onward.shape[1]), np.nan)
        inferred[:, 0] = np.where(idle_seconds(metres, gap) < SILENCE, gap / MINUTE, np.nan)
        inferred[:, 1] = metres
        known = np.where(is_recorded[stay, None], onward[stay], inferred)
        return cls(stay, known[:, 0], metres, known[:, 1], known[:, 2:])

    @property
    def mode(self) -> Ints:
        """The mode with the most metres, as an index into MODES; or -1."""
        return np.where(np.isnan(self.by_mode[:, 0]), -1, self.by_mode.argmax(axis=1))


def mode_names(mode: Ints) -> pd.api.extensions.ExtensionArray:
    """Modes as text, which is missing for -1."""
    return pd.array(MODES, "str").take(mode, allow_fill=True)
