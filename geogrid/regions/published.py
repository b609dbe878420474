"""Regions by the two published methods, whose grids divide the extent of the points."""

from collections.abc import Callable
from functools import partial

import numpy as np

from geogrid.base.arrays import Floats, Ints
from geogrid.base.errors import whole_number
from geogrid.base.limits import MAX_DIVISIONS
from geogrid.base.units import length_text
from geogrid.dataset.binning import Binned, in_plane, patches_of
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.projection import Projection
from geogrid.grid import Grid, Lattice, round_for_exact_sums
from geogrid.points import Points
from geogrid.polygons.squares import near_lines, outlines
from geogrid.regions.projected import ProjectedRegions
from geogrid.solvers.checks import checked_divisions
from geogrid.solvers.density import classic, growing

_AREA_SAMPLES = 500_000


def by_ndgc_classic(
    prepared: PreparedInput,
    divisions: int = classic.DIVISIONS,
    distance: float | None = None,
    noise_density: float = 1.0,
) -> list[ProjectedRegions]:
    """Regions by NDGC as published."""
    divisions = whole_number(divisions, "divisions", MAX_DIVISIONS)
    radius = classic.radius_in_cells(divisions, distance)
    prepared.data.summary.say(
        f"Classic NDGC with a distance of {radius / divisions:g} and a noise density of"
        f" {noise_density}.",
        method="ndgc-classic",
        distance=radius / divisions,
        noise_density=noise_density,
    )
    density = partial(classic.gaussian_density, total=prepared.total)
    label = partial(classic.spread_from_centres, radius=radius, noise_density=noise_density)
    return _on_divided_extent(prepared, checked_divisions(divisions, 2), density, label)


def by_grid_growing(
    prepared: PreparedInput,
    divisions: int | tuple[int, int] = growing.DIVISIONS,
    n_seeds: int = growing.N_SEEDS,
    seeding: growing.Seeding = "densest",
    random_state: int = 0,
) -> list[ProjectedRegions]:
    """Regions by Grid Growing."""
    note = f"Grid Growing from {n_seeds} seeds ({seeding})."
    prepared.data.summary.say(note, method="grid-growing", n_seeds=n_seeds, seeding=seeding)
    label = partial(growing.grow, n_seeds=n_seeds, seeding=seeding, random_state=random_state)
    return _on_divided_extent(prepared, checked_divisions(divisions, 2), Grid.of, label)


Density = Callable[[Floats, Lattice, Floats | None], tuple[Grid, np.ndarray]]


def _on_divided_extent(
    prepared: PreparedInput, divisions: Ints, density: Density, label_cells: Callable[[Grid], Ints]
) -> list[ProjectedRegions]:
    data, projection = prepared.data, prepared.extent.projection()
    corners = data.add_up(partial(_corners, projection), np.vstack, "Measuring the extent")
    low, high = corners.min(axis=0), corners.max(axis=0)
    # The outermost points must lie inside their cells, and evenly spaced ones off the lines.
    margin = np.maximum(1e-7 * (high - low), 1e-3) + np.maximum(1 - (high - low), 0) * divisions / 2
    lattice = Lattice.dividing(low - margin, high + margin * np.sqrt(2), divisions)
    step = partial(_bin, projection, lattice, density)
    grid, near = data.reduce(step, Binned.merge, "Binning")
    width, height = map(length_text, lattice.size)
    data.summary.say(
        f"The grid has {divisions[0]} × {divisions[1]} cells of {width} × {height}.",
        divisions=divisions.tolist(),
        projections=[projection.crs.srs],
    )
    label = label_cells(grid)
    densest_first = np.argsort(-grid.weight, kind="stable")
    labels, first = np.unique(label[densest_first], return_index=True)
    peaks = lattice.centres(grid.cells[densest_first[first[labels >= 0]]])
    polygons = outlines(grid.cells, label, len(peaks))
    return [ProjectedRegions.of(polygons, peaks, lattice, projection, near)]


def _as_points(projection: Projection, points: Points) -> tuple[Floats, Floats | None]:
    if points.areas is not None:
        total = points.weights.sum()
        xy, people, _ = patches_of(points, projection).samples(total / _AREA_SAMPLES)
        return xy, round_for_exact_sums(people, total)
    points = points if points.weight is None else points.take(points.weight > 0)
    return in_plane(points, projection), points.weight


def _corners(projection: Projection, points: Points) -> Floats:
    xy, _ = _as_points(projection, points)
    return np.array([xy.min(axis=0), xy.max(axis=0)]) if len(xy) else xy


def _bin(projection: Projection, lattice: Lattice, density: Density, points: Points) -> Binned:
    xy, weight = _as_points(projection, points)
    return Binned(density(xy, lattice, weight)[0], near_lines(xy, lattice))
