"""The costs of transport to centres that reach only so far, where a point may go unserved."""

from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, inner_kernel
from geogrid.solvers.costs import CostMatrix, apart, squared_cost


class Reach(NamedTuple):
    """Positions in space, each point's own weight, and each centre's range and capacity.

    One more zone follows those of the centres. It takes the unserved, each at the ``penalty``.
    No distance in space is over ``stretch`` times that in the plane. A ``matrix`` replaces the
    distances.
    """

    points: Floats
    weight: Floats
    centres: Floats
    range: Floats
    capacity: Floats
    penalty: float
    stretch: float
    matrix: CostMatrix | None


@inner_kernel
def cost(reach: Reach, point: int, zone: int) -> float:
    """The squared cost from a point to a centre; infinite if that cannot take it."""
    if zone == len(reach.centres):
        return reach.penalty
    squared = squared_cost(reach.matrix, reach.points, point, reach.centres, zone)
    fits = reach.weight[point] <= reach.capacity[zone]
    return squared if fits and squared <= reach.range[zone] * reach.range[zone] else np.inf


@inner_kernel
def least_extra(reach: Reach, point: int, radius: float, giver: int, taker: int) -> float:
    """A lower bound on the cost of moving any point within a radius of one to another zone."""
    if reach.matrix is not None:  # Its costs need not follow the positions.
        return -np.inf
    before = after = reach.penalty
    if giver < len(reach.centres):
        before = (np.sqrt(apart(reach.points, point, reach.centres, giver)) + radius) ** 2
    if taker < len(reach.centres):
        distance = max(np.sqrt(apart(reach.points, point, reach.centres, taker)) - radius, 0.0)
        after = distance**2 if distance <= reach.range[taker] else np.inf
    return float(after - before)
