"""Borders moved among the points themselves, where these are too many to hold.

One pass counts each zone and keeps a sample of it: every point near a border, and ever fewer
farther in, each of which stands for those passed over. Transport on that sample corrects the
loads, and is inexact only where a border moves far. The next pass keeps more points there.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from geogrid.base.arrays import Floats, Ints, floats, sums
from geogrid.model.gathering import Inside, points_inside
from geogrid.planning.draw.tiles import heavy_cells
from geogrid.planning.measure import draw_and_measure
from geogrid.planning.solution import Solution
from geogrid.planning.zones.problem import ZoneProblem, Zoning
from geogrid.points import Points
from geogrid.polygons.locate import Locator
from geogrid.solvers.balanced.loads import BALANCED, NO_SITES, Aim
from geogrid.solvers.balanced.locations import Locations
from geogrid.solvers.balanced.power import Diagram, cheapest, widen_margins
from geogrid.solvers.balanced.transport import transport
from geogrid.solvers.balanced.whole_points import rebalance, round_plan

# The sample has about ten times the points of the bands, in which all are kept.
_IN_BANDS = 600_000
# Each correction and each count is a pass over the input.
# The last two are only for a capacity or a tolerance.
_USUAL_CORRECTIONS, _CORRECTIONS = 2, 4
# With fewer cells than this to a zone, a solution that was found on them is not worth counting.
_FINE_ENOUGH = 2_000
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Sampled(NamedTuple):
    """The load of each part of a diagram and then of each heavy location; and the sample.

    A kept point stands for ``times`` its own weight.
    """

    load: Floats
    X: Floats
    weight: Floats
    times: Floats

    @classmethod
    def merge(cls, parts: list["_Sampled"]) -> "_Sampled":
        loads, *columns = zip(*parts)
        return cls(np.sum(loads, axis=0), *map(np.concatenate, columns))


def draw_and_count(problem: ZoneProblem, solution: Solution) -> Zoning:
    """Finish a solution. If it was found on sums in cells, move borders until the counts match."""
    own, load = solution.zone_of_part, solution.load
    if not (problem.demand.is_summed and isinstance(solution.borders, Diagram) and len(own) > 1):
        return Zoning(solution, draw_and_measure(problem, solution, problem.sites))
    allowed = (problem.options.tolerance or BALANCED) * load.mean()

    def miss(zoning: Zoning) -> tuple[float, float]:
        found = zoning.service.population[own]
        aim = found.mean() if problem.sites.capacity is None else zoning.solution.load[own]
        return zoning.service.excess.sum(), np.abs(found - aim).max()

    variance, counted = np.ones(len(own)), []
    may_fit = len(problem.demand.xy) >= _FINE_ENOUGH * len(load)
    for done in range(_CORRECTIONS + 1):
        if may_fit or done >= _USUAL_CORRECTIONS:
            counted.append(Zoning(solution, draw_and_measure(problem, solution, problem.sites)))
            over, off = miss(counted[-1])
            is_optional = done >= _USUAL_CORRECTIONS and not problem.options.tolerance
            if done == _CORRECTIONS or (not over and (off < allowed or is_optional)):
                break
        solution, variance = _correct(solution, problem, variance, allowed)
        may_fit = 2 * np.sqrt(variance.max()) < allowed
    return min(counted, key=miss)


def _correct(
    solution: Solution, problem: ZoneProblem, variance: Floats, allowed: float
) -> tuple[Solution, Floats]:
    """A plan that fits the points better, and the variance of each load that the sample leaves.

    Zones are sampled more densely where the ``variance`` of the given plan is high. An error of
    ``allowed`` people is not worth correcting.
    """
    diagram, zones, k = solution.borders, solution.zone_of_part, len(solution.zone_of_part)
    assert isinstance(diagram, Diagram)
    found, load = _sample_all(solution, diagram, problem, variance), np.empty(len(solution.load))
    load[np.append(zones, solution.label[solution.heavy])] = found.load
    own = solution._replace(load=solution.load[zones], capacity=solution.capacity[zones])
    target = own.targets(problem.sites.capacity is None, allowed / 2)
    target *= load[zones].sum() / target.sum()
    if (found.weight % 1 == 0).all():  # Whole people leave transport no point to split.
        target = np.diff(np.rint(np.cumsum(target)), prepend=0)

    sample, location = Locations.of(floats(found.X), found.weight * found.times)
    before = diagram.label(sample.X)
    sampling_error = load[zones] - sums(before, sample.weight, k)
    wanted = np.maximum(target - sampling_error, 0)
    after, diagram = _transport_sample(sample, diagram, wanted)
    is_off = np.abs(sums(after, sample.weight, k) - wanted).max() > allowed
    if is_off and sums(location, found.weight, len(sample.X)).max() > allowed:
        # A heavy location lies on a border.
        aim = Aim(own.capacity - sampling_error, True, wanted, NO_SITES, negligible=allowed / 2)
        after, diagram = rebalance(sample, after, diagram, wanted, aim)
    load[zones] = sampling_error + sums(after, sample.weight, k)

    of_moved = found.weight**2 * found.times * (found.times - 1) * (before != after)[location]
    variance = sums(before[location], of_moved, k) + sums(after[location], of_moved, k)
    return solution._replace(borders=diagram, load=load), variance


def _transport_sample(sample: Locations, diagram: Diagram, target: Floats) -> tuple[Ints, Diagram]:
    prices = np.append(diagram.prices, 0.0)
    flow = transport(*sample, diagram.centres, prices, target, target)
    label, moved = round_plan(flow, sample.weight, target), diagram._replace(prices=prices[:-1])
    return label, widen_margins(sample.X, label, moved, centred=False)[0]


def _sample_all(
    solution: Solution, diagram: Diagram, problem: ZoneProblem, variance: Floats
) -> _Sampled:
    """Make the pass. Most of the sample goes to the zones in proportion to their variance."""
    prepared, variance = problem.prepared, variance + 1e-9
    n_rows = prepared.extent.counts.sum()
    band = _IN_BANDS / n_rows * (0.1 + 0.9 * variance / variance.mean())
    heavy = Locator.of(heavy_cells(solution, problem.area)) if len(solution.heavy) else None
    inside = partial(points_inside, problem.projection, problem.boundary)
    usual_weight = prepared.total / n_rows
    step = partial(_sample, inside, diagram, heavy, len(solution.load), band, usual_weight)
    return prepared.data.reduce(step, _Sampled.merge, "Correcting the borders")


def _sample(
    inside: Inside,
    diagram: Diagram,
    heavy: Locator | None,
    n_zones: int,
    band: Floats,
    usual_weight: float,
    points: Points,
) -> _Sampled:
    X, weight = Locations.distinct(*inside(points))
    zone, rival = cheapest(X, *diagram, 2).T
    if heavy:
        cell = heavy.find(*X.T)[0]
        zone = np.where(cell < 0, zone, len(band) + cell)
    load = sums(zone, weight, n_zones)
    if heavy:
        X, weight, zone, rival = (column[cell < 0] for column in (X, weight, zone, rival))
    # From 0 on the border to about 1 at the centre.
    z, centres = X.view(complex).ravel(), floats(diagram.centres).view(complex).ravel()
    apart, gap = centres[rival] - centres[zone], diagram.prices[rival] - diagram.prices[zone]
    depth = 1 + (gap - 2 * ((z - centres[zone]) * apart.conj()).real) / (np.abs(apart) ** 2 + 1e-12)
    width = np.maximum(band[zone], band[rival]) * weight / usual_weight
    times = np.maximum(np.ceil(np.minimum(depth, 1) / width), 1)
    # A hash of the position stands for a random number, so that a rerun keeps the same points.
    x, y = X.view(np.uint64).T
    kept = ((x * _MIX >> np.uint64(32) ^ y) * _MIX) * times < 2.0**64
    return _Sampled(load, X[kept], weight[kept], times[kept])
