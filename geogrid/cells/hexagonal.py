"""The occupied hexagons of the H3 grid."""

from functools import partial

import numpy as np
import pandas as pd

from geogrid.base.arrays import Floats, Ints, Shapes, floats, sums
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_CELL_POLYGONS
from geogrid.dataset.binning import patches_of
from geogrid.dataset.inputs import PreparedInput
from geogrid.earth.crs import METRES_PER_DEGREE, WGS84, gaussian_radius
from geogrid.earth.hexagons import BOW, edge_metres, h3, hexagons
from geogrid.model import tally
from geogrid.model.study_area import TOLERANCE
from geogrid.model.thinning import Thinned
from geogrid.points import Points
from geogrid.polygons.edges import add_vertices_near
from geogrid.polygons.locate import Locator
from geogrid.polygons.reproject import from_degrees, metres_per_unit, project


def hexagon_table(prepared: PreparedInput, resolution: int) -> tuple[pd.DataFrame, Shapes, Floats]:
    """Each hexagon's index and what it holds, its polygon in the input's CRS, and its area."""
    count = _by_area if prepared.data.has_areas else _by_point
    indexes, polygons, table = count(prepared, resolution)
    kept = np.flatnonzero(table.get("n_points", table["weight"]) > 0)
    table = table.iloc[kept].reset_index(drop=True)
    table.insert(0, "cell_id", [f"{index:x}" for index in indexes[kept].tolist()])
    return table, polygons[kept], _ground_area(indexes[kept])


def _by_point(prepared: PreparedInput, resolution: int) -> tuple[Ints, Shapes, pd.DataFrame]:
    """Look up a sample of the points in H3, count all in its hexagons, and look up the rest."""
    data, edge = prepared.data, edge_metres(resolution)
    step = partial(_of_some, resolution, edge / 3 / METRES_PER_DEGREE)
    require_few(len(indexes := data.reduce(step, _merge, "Binning")))
    tolerance = 4 * BOW * edge / metres_per_unit(data.crs)
    polygons = from_degrees(hexagons(indexes.tolist()), data.crs)
    for attempt in range(3):
        counts = tally.count(data, polygons, tolerance=tolerance)
        if not counts.n_points[-1]:
            break
        step = partial(_of_those_left, resolution, Locator.of(polygons))
        more = data.reduce(step, _merge, "Binning")
        # A point on an edge may lie in the polygon of H3's neighbouring cell.
        more = np.setdiff1d(_around(more) if attempt else more, indexes)
        order = np.argsort(indexes := np.append(indexes, more))
        polygons = np.append(polygons, from_degrees(hexagons(more.tolist()), data.crs))[order]
        indexes = indexes[order]
    table = pd.DataFrame({"n_points": counts.n_points[:-1], "weight": counts.weight[:-1]})
    return indexes, add_vertices_near(polygons, counts.near, tolerance), table


def _by_area(prepared: PreparedInput, resolution: int) -> tuple[Ints, Shapes, pd.DataFrame]:
    projection, edge = prepared.extent.projection(), edge_metres(resolution)
    patches = patches_of(prepared.data.points, projection)
    require_few(int(patches.measures()[:, 0].sum() / (3 * edge**2)))
    xy = np.vstack([patches.dice(edge)[0], patches.xy])
    xy = Thinned(xy, np.ones(len(xy))).on(edge / 3).xy
    indexes = _around(_at(resolution, *projection.rough_inverse(xy)))
    polygons = from_degrees(hexagons(indexes.tolist()), WGS84)
    pieces, label = patches.cut(project(polygons, WGS84, projection, TOLERANCE))
    weight = sums(label, pieces.people, len(indexes))
    return indexes, from_degrees(polygons, prepared.data.crs), pd.DataFrame({"weight": weight})


def _at(resolution: int, lon: Floats, lat: Floats) -> Ints:
    cell = partial(h3().latlng_to_cell, res=resolution)
    return np.unique(np.fromiter(map(cell, lat.tolist(), lon.tolist()), np.int64, len(lon)))


def _of_some(resolution: int, degrees: float, points: Points) -> Ints:
    some = Thinned(np.column_stack(points.lonlat), points.weights).on(degrees).xy
    return _at(resolution, *some.T)


def _of_those_left(resolution: int, locator: Locator, points: Points) -> Ints:
    left = locator.find(points.x, points.y)[0] < 0
    return _at(resolution, *(axis[left] for axis in points.lonlat))


def _around(indexes: Ints) -> Ints:
    disk = h3().grid_disk
    return np.unique([other for index in indexes.tolist() for other in disk(index, 1)])


def _merge(parts: list[Ints]) -> Ints:
    return np.unique(np.concatenate(parts))


def require_few(n_cells: int) -> None:
    """Refuse more cells than the limit on polygons."""
    if n_cells > MAX_CELL_POLYGONS:
        problem = f"That makes {n_cells:,} cells; the limit is {MAX_CELL_POLYGONS:,}."
        raise InputError(problem, "Use a larger {cell_size}, or a lower {h3}.")


def _ground_area(indexes: Ints) -> Floats:
    """H3's own areas are on a sphere, which is up to 0.9% off."""
    library = h3()
    lat = np.radians([library.cell_to_latlng(index)[0] for index in indexes.tolist()])
    on_sphere = floats([library.cell_area(index, "rads^2") for index in indexes.tolist()])
    return np.asarray(on_sphere * gaussian_radius(lat) ** 2)
