"""What it means for loads to fit their capacities, and to be balanced."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, sums

# No search tries again for loads that are this near their targets, as a share of the mean.
BALANCED = 8e-4
_NEGLIGIBLE = 2e-5


def excess(load: Floats, capacity: Floats) -> Floats:
    """How far each load is over its capacity. An overlay's rounding is not, but a person is."""
    over = load - capacity
    return np.where(over > np.minimum(1e-6 * capacity, 0.5), over, 0)


class Faults(NamedTuple):
    """What is wrong with some loads, the most serious first, so that the lesser is the better."""

    empty: int
    over_capacity: float
    deviation: float

    @classmethod
    def of(
        cls, label: Ints, weight: Floats, target: Floats, capacity: Floats, *, even: bool
    ) -> "Faults":
        """Judge labels. The deviation is the worst, as a share, less a negligible part."""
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
