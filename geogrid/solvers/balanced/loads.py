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
    centres = np.vstack([sites, centroids(label, people.X, people.weight, k)[len(sites) :]])
    off = people.X - np.take(centres, label, axis=0)
    return sums(label, people.weight * np.einsum("ij,ij->i", off, off), k)


class Aim(NamedTuple):
    """The limits on loads, and whether the loads should be even: near their ``shares``.

    Balancing may raise the inertia over ``most_inertia`` only to meet a ``tolerance``. An error of
    ``negligible`` people is not worth correcting.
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
    over_tolerance: float
    over_inertia: float
    deviation: float

    @classmethod
    def of(cls, label: Ints, people: Locations, aim: Aim) -> "Faults":
        """Score labels. The deviation is the largest relative error that could be corrected."""
        target = aim.shares
        load = sums(label, people.weight, len(target))
        over = float(excess(load, aim.limits).sum())
        if not aim.even:
            return cls(0, over, 0.0, 0.0, 0.0)
        worst = float(np.abs(load - target).max() / target.mean())
        over_tolerance = max(worst - (aim.tolerance or np.inf), 0)
        worst -= _NEGLIGIBLE + aim.negligible / target.mean()
        over_inertia = 0.0
        if aim.most_inertia < np.inf:
            total = inertia(label, people, len(target), aim.sites).sum()
            over_inertia = max(total - aim.most_inertia, 0)
        empty = int(((load == 0) & (target >= target.mean() / 2)).sum())
        return cls(empty, over, over_tolerance, over_inertia, max(worst, 0))

    @property
    def acceptable(self) -> bool:
        """Whether the loads fit and are balanced."""
        return self < (0, 0, 0, 0, BALANCED)

    @property
    def is_perfect(self) -> bool:
        """Whether nothing is left to correct."""
        return not any(self)
