"""Exact loads where people are spread over areas: Newton's method on the prices."""

import numpy as np
import scipy

from geogrid.base.arrays import Floats, sums
from geogrid.base.threads import in_threads
from geogrid.model.demand import Demand
from geogrid.planning.solution import Solution
from geogrid.polygons.clipping import share_out
from geogrid.polygons.patches import Patches
from geogrid.solvers.balanced.loads import BALANCED
from geogrid.solvers.balanced.power import Diagram

_MOST_STEPS = 80
# Fixed, so that sums are the same on any number of threads.
_PARTS = 8


def balance_by_area(solution: Solution, demand: Demand, even: bool) -> Solution:
    """Adjust the borders of a solution that was found on a sample to the areas themselves."""
    diagram, patches, k = solution.borders, demand.patches, len(solution.load)
    if not isinstance(diagram, Diagram) or not patches or len(solution.heavy) or k == 1:
        return solution
    negligible = 1e-9 * demand.total / k
    if demand.is_summed:
        # Only a count can tell whether a zone is over its capacity, so its load is the aim itself.
        aims = solution.targets(even, BALANCED / 2 * solution.load.mean())
        solution, negligible = solution._replace(load=aims), demand.total / len(demand.xy) / 2
    target = solution.targets(even)
    target *= patches.people.sum() / target.sum()
    diagram, load = _solve_prices(patches, diagram, target, negligible)
    return solution._replace(borders=diagram, load=solution.load if demand.is_summed else load)


def _solve_prices(
    patches: Patches, diagram: Diagram, target: Floats, within: float
) -> tuple[Diagram, Floats]:
    """Move the borders until each zone holds its target. Return the loads that were reached."""
    load, rates = _loads(patches, diagram)
    best, damping = (np.abs(load - target).max(), diagram, load), 1e-6
    # If no border crosses a populated area, the damping alone sets the step size.
    width = float(np.ptp(patches.xy[::97], axis=0).max() + 1)
    usual = max(rates.diagonal().mean(), 1e-3 * target.mean() / width**2)
    # The last digit of a price may move more people than that.
    within = max(within, 4 * (rates.diagonal() * np.spacing(np.abs(diagram.prices))).max())
    for _ in range(_MOST_STEPS):
        if best[0] <= within:
            break
        damped = rates + damping * usual * scipy.sparse.eye_array(len(target))
        step = scipy.sparse.linalg.spsolve(damped.tocsc(), load - target)
        trial = Diagram(diagram.centres, diagram.prices + step - step.mean())
        new_load, new_rates = _loads(patches, trial)
        # The dual is concave, so the slopes at both ends of a step tell whether it rose.
        if (load + new_load - 2 * target) @ step > 0.1 * (load - target) @ step:
            diagram, load, rates, damping = trial, new_load, new_rates, max(damping / 10, 1e-10)
            if (error := np.abs(load - target).max()) < best[0]:
                best = error, diagram, load
        else:
            damping *= 7
    return best[1:]


def _loads(patches: Patches, diagram: Diagram) -> tuple[Floats, "scipy.sparse.csr_array"]:
    """Each zone's people, and how fast they change with each price."""
    k, first = len(diagram.prices), patches.starts[:-1]
    label = diagram.label(patches.xy)
    # Zones are convex, so one that holds all of a ring's vertices holds the ring.
    crossed = np.minimum.reduceat(label, first) != np.maximum.reduceat(label, first)
    parts = [patches.take(rows) for rows in np.array_split(np.flatnonzero(crossed), _PARTS)]
    centres, prices = diagram
    shares = in_threads(lambda p: share_out(p.xy, p.starts, p.people, centres, prices), parts)
    loads, rates = zip(*shares)
    load, flows = np.sum(loads, axis=0), np.vstack(rates)
    load += sums(label[first[~crossed]], patches.people[~crossed], k)
    between = scipy.sparse.coo_array((flows[:, 2], flows[:, :2].T.astype(int)), (k, k)).tocsr()
    return load, scipy.sparse.diags_array(between.sum(axis=1)) - between
