"""Regions by the default NDGC: each at its own scale, all at one, or at a series of scales."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from geogrid.base import progress
from geogrid.base.arrays import Floats, Ints, Shapes
from geogrid.base.summary import Summary
from geogrid.base.units import amount_text, length_text, list_text
from geogrid.dataset.chunks import Dataset
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Groups, Projection
from geogrid.grid import Lattice
from geogrid.options.density import RegionOptions
from geogrid.polygons.squares import tolerance_for
from geogrid.regions.drawing import draw_cells, draw_clusters, inside
from geogrid.regions.groups import (
    GPS_RESOLUTION,
    WIDEST_CELL,
    bin_groups,
    groups_of,
    width_of_areas,
)
from geogrid.regions.projected import ProjectedRegions, on_earth
from geogrid.regions.stays import Visits, as_visits
from geogrid.solvers.density.clusters import Cluster, Sizes, find_clusters
from geogrid.solvers.density.levels import Tier, tiers
from geogrid.solvers.density.locations import SpacedPoints
from geogrid.solvers.density.one_size import at_one_size
from geogrid.solvers.density.rule import RULE
from geogrid.solvers.density.sample import Sample, finest_sizes
from geogrid.solvers.density.smoothing import REACH

# The cell sizes of levels, from buildings to provinces.
_LEVEL_SIZES = [GPS_RESOLUTION * 4**step for step in range(6)]
# In metres: an hour's walk. Weighted points that are further apart may each be a town.
_FAR = 5000.0
_WIDEST_LIMITS = WIDEST_CELL / 2, WIDEST_CELL
_TOLERANCE = tolerance_for(Lattice.square(GPS_RESOLUTION))
_GAP = 100 * _TOLERANCE


class Clustered(NamedTuple):
    """The locations of a group, their clusters, and the finest cell size."""

    locations: SpacedPoints
    clusters: list[Cluster]
    finest: float


class Outlines(NamedTuple):
    """Regions that do not overlap: their outlines, peaks and cell sizes."""

    polygons: Shapes
    peaks: Floats
    sizes: Floats

    @classmethod
    def of(cls, group: Clustered | None) -> "Outlines":
        """Outline the clusters of a group, which is None if it has no weight."""
        if not (group and group.clusters):
            return cls(np.empty(0, object), np.empty((0, 2)), np.empty(0))
        polygons, peaks = draw_clusters(group.clusters, group.locations, group.finest, _GAP)
        return cls(polygons, peaks, np.array([one.size for one in group.clusters]))


def by_ndgc(prepared: PreparedInput, options: RegionOptions) -> list[ProjectedRegions]:
    """Bin, cluster and outline each far-apart group."""
    data, visits = as_visits(prepared, options)
    groups, samples = groups_of(data, prepared.extent, options.cell_size)
    summary = data.summary
    if visits:
        hours = amount_text(visits.least_hours)
        note = f"Regions are those of the stays, and hold {hours} h or more."
        summary.say(note, least_hours=visits.least_hours)
    if options.cell_size:
        found, how = _at_given_size(data, groups, samples, options.cell_size, visits), "as given"
    elif options.levels:
        how = "one size on each level"
        found = _in_levels(_clustered(data, groups, samples, visits), groups)
    else:
        how = "each from the spacing of its points"
        layers = map(Outlines.of, _clustered(data, groups, samples, visits))
        found = [_regions([one], projection) for one, projection in zip(layers, groups.projections)]
    _say_sizes(summary, found, how, options)
    return found


def _clustered(
    data: Dataset, groups: Groups, samples: list[Sample], visits: Visits | None
) -> list[Clustered | None]:
    least_size = 0.0
    if data.has_areas:  # Each is one location, and no outline is narrower than a usual one.
        least_size = min(width_of_areas(data.points) / REACH, WIDEST_CELL)
        data = data.map(lambda points: points.changed(areas=None))
    limits = [np.minimum(finest_sizes(one, GPS_RESOLUTION), _WIDEST_LIMITS) for one in samples]
    firsts = [max(first, visits.spot if visits else 0) for first, _ in limits]
    found: list[Clustered | None] = []
    grids = bin_groups(data, groups, firsts)
    for sample, binned, first, (_, finest) in zip(samples, grids, firsts, limits):
        progress.report("Finding regions")
        if not len(binned.grid.cells):
            found.append(None)
            continue
        unit = None if sample.is_whole else sample.unit
        locations, _ = SpacedPoints.of(binned.grid, Lattice.square(first), unit, RULE)
        finest = float(max(finest, least_size))
        far = np.inf if unit else _FAR  # Sums of cells are no towns.
        sizes = visits.sizes(finest) if visits else Sizes(finest, WIDEST_CELL, far)
        if unit:
            data.summary.say(
                f"The many locations are first summed into {len(locations.X):,}, so no cell is"
                f" finer than {length_text(sizes.finest)}.",
                "For more detail, give {bbox} or {cell_size}.",
            )
        least = visits and visits.least_hours
        clusters = find_clusters(locations, sizes, RULE, least)
        found.append(Clustered(locations, clusters, sizes.finest))
    return found


def _at_given_size(
    data: Dataset, groups: Groups, samples: list[Sample], size: float, visits: Visits | None
) -> list[ProjectedRegions]:
    lattice, found = Lattice.square(size), []
    grids = bin_groups(data, groups, [size] * len(samples))
    progress.report("Finding regions")
    for sample, binned, projection in zip(samples, grids, groups.projections):
        if not len(binned.grid.cells):
            found.append(_regions([Outlines.of(None)], projection))
            continue
        unit = visits.least_hours / RULE.fewest if visits else sample.unit
        surface, peak = at_one_size(binned.grid, unit, RULE)
        kept = np.flatnonzero(peak >= 0)
        peaks, label = np.unique(peak[kept], return_inverse=True)
        polygons = draw_cells(surface.cells(kept), label, len(peaks), lattice)
        drawn = Outlines(polygons, lattice.centres(surface.cells(peaks)), np.full(len(peaks), size))
        found.append(_regions([drawn], projection))
    return found


def _in_levels(clustered: list[Clustered | None], groups: Groups) -> list[ProjectedRegions]:
    """Keep the same levels in all groups, so that a level has one cell size."""
    none = [Tier([], np.empty(0, np.int64))] * len(_LEVEL_SIZES)
    every = [
        tiers(one.clusters, one.locations, _LEVEL_SIZES, RULE) if one else none for one in clustered
    ]
    kept = [step for step, same in enumerate(zip(*every)) if any(one.is_news for one in same)]
    if len(kept) > 1:
        below, top = (sum(len(own[step].clusters) for own in every) for step in kept[-2:])
        n_held = sum(len(own[kept[-1]].holder) for own in every)
        kept = kept[:-1] if top == 1 < below == n_held else kept  # One region of all says nothing.
    found = []
    for one, own, projection in zip(clustered, every, groups.projections):
        layers = [
            Outlines.of(one and Clustered(one.locations, own[step].clusters, _LEVEL_SIZES[step]))
            for step in kept or [0]
        ]
        parents: list[Ints] = []
        for coarse, fine in pairwise(reversed(layers)):
            fine.polygons[:], parent = inside(fine.polygons, coarse.polygons, _GAP)
            parents.insert(0, parent)
        found.append(_regions(layers, projection, parents))
    return found


def _regions(
    layers: list[Outlines], projection: Projection, parents: list[Ints] | None = None
) -> ProjectedRegions:
    """Join layers, which go from fine to coarse. Parents are rows of the next layer."""
    polygons, peaks, sizes = map(np.concatenate, zip(*layers))
    starts, parent = np.cumsum([len(layer.sizes) for layer in layers]), np.full(len(sizes), -1)
    for start, own in zip(starts, parents or []):
        parent[start - len(own) : start] = start + own
    kept = ~shapely.is_empty(polygons)
    parent = np.append(np.cumsum(kept) - 1, -1)[parent[kept]]
    tolerance = tolerance_for(Lattice.square(sizes.min(initial=WIDEST_CELL)))
    polygons, near = on_earth(polygons[kept], projection), np.empty((0, 2))
    return ProjectedRegions(polygons, peaks[kept], projection, tolerance, near, sizes[kept], parent)


def _say_sizes(
    summary: Summary, found: list[ProjectedRegions], how: str, options: RegionOptions
) -> None:
    # Each group is known by the size of its finest region.
    default = options.cell_size or GPS_RESOLUTION
    least = [float(min(one.cell_sizes, default=default)) for one in found]
    sizes = np.unique(np.concatenate([one.cell_sizes for one in found])).tolist() or [default]
    text = " to ".join(dict.fromkeys(map(length_text, (sizes[0], sizes[-1]))))
    text = list_text(map(length_text, sizes[::-1]), len(sizes)) if options.levels else text
    note = f"NDGC with cells of {text}, {how}."
    if len(found) > 1:
        note += f" {len(found)} far-apart groups each have their own projection."
    projections = [one.projection.crs.srs for one in found]
    summary.say(note, method="ndgc", cell_size=least[0], cell_sizes=least, projections=projections)
