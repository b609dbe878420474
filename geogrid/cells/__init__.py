"""The occupied cells of a metric grid or of H3, as polygons."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, significant
from geogrid.base.errors import InputError
from geogrid.base.memory import collection_paused
from geogrid.base.threads import in_parts
from geogrid.base.units import count_text, length_text
from geogrid.cells.hexagonal import hexagon_table, require_few
from geogrid.dataset.binning import Binned
from geogrid.dataset.inputs import PreparedInput, Source, prepare_input
from geogrid.earth.crs import CRSLike, crs_name, parse_crs, quadrilateral_areas
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice
from geogrid.options.density import CellOptions
from geogrid.options.public import takes
from geogrid.polygons.reproject import unproject
from geogrid.polygons.squares import tolerance_for
from geogrid.results.kinds import as_int_if_whole
from geogrid.results.privacy import say_left_out, shares_in
from geogrid.results.verify import require_sound, require_total

# A point on a grid line belongs to the cell east or north of it, even after reprojection.
_SHIFT = 6.18e-6
_ID_OFFSET = 40_000_000


@takes(CellOptions)
def grid_cells(source: Source, options: CellOptions) -> gpd.GeoDataFrame:
    """Count points in square cells, or in H3 hexagons.

    Cells and their ids are the same from run to run. A hexagon's id is its H3 index.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame

    Returns
    -------
    geopandas.GeoDataFrame
        The occupied cells, with ``cell_id``, ``n_points``, ``weight`` and ``density_km2``; and
        ``n_people`` where the points name people, and ``min_people`` if it was given.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"x": [641010, 641240, 641260], "y": [6944010] * 3})
    >>> grid_cells(rows, crs=3067, cell_size=250, grid_crs=3067).n_points.tolist()
    [2, 1]
    """
    size, resolution, least = options.cell_size or 0.0, options.h3, options.min_people or 0
    national = None if options.grid_crs is None else _national(options.grid_crs)
    prepared = prepare_input(source, options)
    summary, areal = prepared.data.summary, prepared.data.has_areas
    if resolution is None:
        with _advising_hexagons():
            projection = national or prepared.extent.projection().anchored()
        table, polygons, area = _squares(prepared, size, projection)
        where = crs_name(projection.crs) if national else "an equal-area projection"
        what = f"{length_text(size)} in {where}"
        facts = {"cell_size": size, "projection": projection.crs.srs}
    else:
        table, polygons, area = hexagon_table(prepared, resolution)
        what, facts = f"H3's resolution {resolution}", {"h3": resolution}
    table["density_km2"] = significant(table["weight"].to_numpy() / area * 1e6, 11)
    for name in table.columns.intersection(["n_points", "weight"]):
        table[name] = as_int_if_whole(table[name].to_numpy())
    cells = gpd.GeoDataFrame(table, geometry=polygons, crs=prepared.data.crs)
    require_sound(cells, "weight")
    require_total(cells["weight"].sum(), prepared.total, "cells' weights", 1e-3 if areal else 1e-9)
    if prepared.timing and prepared.timing.window.text:
        cells = cells[cells["weight"] > 0].reset_index(drop=True)
    summary.say(f"{count_text(len(cells), 'cell')} of {what} are occupied.", **facts)
    if shares := shares_in(prepared, cells.geometry.to_numpy(), np.zeros(len(cells), int), least):
        cells.insert(len(table.columns), "n_people", shares.n_people(len(cells)))
    if shares and least:
        kept = shares.hide(least, totals := cells["weight"].to_numpy(float))
        say_left_out(totals[~kept], "cell", prepared.unit, least, summary)
        cells = cells[kept].assign(min_people=least).reset_index(drop=True)
    return summary.attach(cells)


def _squares(
    prepared: PreparedInput, size: float, projection: Projection
) -> tuple[pd.DataFrame, Shapes, Floats]:
    """Each square's id and what it holds, its polygon in the input's CRS, and its area."""
    data, lattice = prepared.data, Lattice(np.full(2, -_SHIFT), np.full(2, size))
    grid, near, *_ = data.add_up(partial(Binned.of, projection, lattice), Binned.merge, "Binning")
    require_few(len(grid.cells))
    on_lines = (np.abs(near - np.rint(near / size) * size) < 2 * _SHIFT).any()
    low, high = (np.add(grid.cells, side) * size - _SHIFT * on_lines for side in (0, 1))
    columns = {"cell_id": _ids(grid.cells), "n_points": grid.sums[:, 1], "weight": grid.weight}
    table, tolerance = pd.DataFrame(columns), tolerance_for(lattice)
    with collection_paused(), _advising_hexagons():
        squares = shapely.box(*low.T, *high.T)
        polygons = in_parts(lambda s: unproject(s, projection, data.crs, tolerance, near), squares)
    area = np.full(len(table), size**2) if projection.centre else _ground_area(squares, projection)
    return table.drop(columns=["n_points"] * data.has_areas), polygons, area


@contextmanager
def _advising_hexagons() -> Iterator[None]:
    """Squares need one projection for all the points, and hexagons need none."""
    try:
        yield
    except InputError as error:
        problem = "The points are spread too widely for one grid of squares."
        advice = "Use hexagons, as in {h3}, or take a part with {bbox}."
        raise InputError(problem, advice, h3=3) from error


def _national(grid_crs: CRSLike) -> Projection:
    crs = parse_crs(grid_crs, "grid_crs")
    if not crs.is_projected:
        raise InputError(f"must be projected, and {crs_name(crs)} is in degrees.", about="grid_crs")
    return Projection(crs)


def _ids(cells: Ints) -> Ints:
    """The row and the column, eight digits each. JSON keeps numbers of this size exact."""
    if np.abs(cells).max() >= _ID_OFFSET:
        raise InputError("Cells this small cannot be numbered.", "Use a larger {cell_size}.")
    return (cells[:, 1] + _ID_OFFSET) * 10**8 + cells[:, 0] + _ID_OFFSET


def _ground_area(squares: Shapes, projection: Projection) -> Floats:
    """A national grid's metres differ from those on the ground, most of all in Mercator."""
    corners = shapely.get_coordinates(squares).reshape(-1, 5, 2)[:, :4].reshape(-1, 2)
    return quadrilateral_areas(*projection.inverse(corners))
