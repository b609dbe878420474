"""What it means for loads to fit their capacities, and to be balanced."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, centroids, sums
from geogrid.solvers.balanced.locations import Locations

# Loads are balanced if they differ from their targets by less than this share of the mean.
BALANCED = 8e-4
_NEGLIGIBLE = 2e-5
NO_SITES = np.empty((0, 2))


def excess(load: Floats, capacity: Floats) -> Floats:
    """How far each load is over its capacity. An excess as small as rounding counts as 0."""
    over = load - capacity
    return np.where(over > 1e-8 * capacity, over, 0)


def inertia(label: Ints, people: Locations, k: int, sites: Floats = NO_SITES) -> Floats:
    """Each zone's sum of squared distances to its site, or else to its centre of population."""
    centres = np.vstack([sites, centroids(label, *people, k)[len(sites) :]])
    off = people.X - np.take(centres, label, axis=0)
    return sums(label, people.weight * np.einsum("ij,ij->i", off, off), k)


class Aim(NamedTuple):
    """What loads must keep under, and whether they are to be even.

    Even loads come near their ``shares``. Evenness beyond a ``tolerance``, if there is one, may
    not take the inertia over the most. An error of ``negligible`` people is not worth mending.
    """

    limits: Floats
    even: bool
    shares: Floats
    sites: Floats
    tolerance: float | None = None
    negligible: float = 0.0
    most_inertia: float = np.inf


class Faults(NamedTuple):
    """The faults of some loads, the most serious first. A smaller tuple is a better result."""

    empty: int
    over_capacity: float
    off: float
    too_far: float
    deviation: float

    @classmethod
    def of(cls, label: Ints, people: Locations, aim: Aim) -> "Faults":
        """Score labels. The deviation is the largest relative error that could be mended."""
        target = aim.shares
        load = sums(label, people.weight, len(target))
        over = float(excess(load, aim.limits).sum())
        if not aim.even:
            return cls(0, over, 0.0, 0.0, 0.0)
        worst = float(np.abs(load - target).max() / target.mean())
        off = max(worst - (aim.tolerance or np.inf), 0)
        worst -= _NEGLIGIBLE + aim.negligible / target.mean()
        too_far = 0.0
        if aim.most_inertia < np.inf:
            spent = inertia(label, people, len(target), aim.sites).sum()
            too_far = max(spent - aim.most_inertia, 0)
        empty = int(((load == 0) & (target >= target.mean() / 2)).sum())
        return cls(empty, over, off, too_far, max(worst, 0))

    @property
    def acceptable(self) -> bool:
        """Whether the loads fit and are balanced."""
        return self < (0, 0, 0, 0, BALANCED)

    @property
    def is_perfect(self) -> bool:
        """Whether nothing is left to mend."""
        return not any(self)
