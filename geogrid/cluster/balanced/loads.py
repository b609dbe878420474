"""What it means for loads to fit their capacities, and to be balanced."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, sums

# Loads are balanced if they differ from their targets by less than this share of the mean.
BALANCED = 8e-4
_NEGLIGIBLE = 2e-5


def excess(load: Floats, capacity: Floats) -> Floats:
    """How far each load is over its capacity. An excess as small as rounding counts as 0."""
    over = load - capacity
    return np.where(over > 1e-8 * capacity, over, 0)


class Faults(NamedTuple):
    """The faults of some loads, the most serious first. A smaller tuple is a better result."""

    empty: int
    over_capacity: float
    deviation: float

    @classmethod
    def of(
        cls, label: Ints, weight: Floats, target: Floats, capacity: Floats, *, even: bool
    ) -> "Faults":
        """Score labels. The deviation is the largest relative error, minus a small tolerance."""
        load = sums(label, weight, len(target))
        over = float(excess(load, capacity).sum())
        if not even:
            return cls(0, over, 0.0)
        off = np.abs(load - target).max() - (0.999 if (weight % 1 == 0).all() else 0)
        return cls(int((load == 0).sum()), over, float(max(off / target.mean() - _NEGLIGIBLE, 0)))

    @property
    def acceptable(self) -> bool:
        """Whether the loads fit and are balanced."""
        return self < (0, 0, BALANCED)
