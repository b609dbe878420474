"""The occupied cells of a metric grid, as polygons."""

from functools import partial
from typing import Any, Unpack

import geopandas as gpd
import numpy as np
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes, significant
from geogrid.base.errors import InputError
from geogrid.base.limits import MAX_CELL_POLYGONS
from geogrid.base.units import Length, count_text, length_text, metres
from geogrid.dataset.binning import Binned
from geogrid.dataset.inputs import Source, prepare_input
from geogrid.dataset.privacy import checked_min_people, count_people, made_by_enough
from geogrid.dataset.window import Options
from geogrid.earth.crs import CRSLike, crs_name, parse_crs, quadrilateral_areas
from geogrid.earth.projection import Projection
from geogrid.grid import Lattice
from geogrid.polygons.reproject import unproject
from geogrid.polygons.squares import tolerance_for
from geogrid.results.kinds import as_int_if_whole

# A point on a grid line belongs to the cell east or north of it, even after reprojection.
_SHIFT = 6.18e-6
_ID_OFFSET = 40_000_000


def grid_cells(
    source: Source,
    *,
    cell_size: Length,
    grid_crs: CRSLike | None = None,
    weight: str | None = "auto",
    min_people: int | None = None,
    **options: Unpack[Options],
) -> gpd.GeoDataFrame:
    """Count points in square cells.

    Parameters
    ----------
    source : path, DataFrame, GeoDataFrame or Dask frame
    cell_size : float or str
        The side of a cell: metres, or text such as ``"2km"``.
    grid_crs : optional
        A projected CRS, such as a national one. Cells then start at its origin. By default they
        lie in a fixed equal-area projection for that part of the world. Either way, cells and ids
        are the same from run to run.
    weight : str or None
        A column; None to count rows; or "auto", as for `find_regions`.
    min_people : int, optional
        Leave out cells that fewer people made.
    **options
        Those of `read_points`; and ``hours``, ``weekdays``, ``dates`` and ``timezone``.

    Returns
    -------
    geopandas.GeoDataFrame
        The occupied cells, with ``cell_id``, ``n_points``, ``weight`` and ``density_km2``; and
        ``n_people`` where the points name people.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"x": [641010, 641240, 641260], "y": [6944010] * 3})
    >>> grid_cells(rows, crs=3067, cell_size=250, grid_crs=3067).n_points.tolist()
    [2, 1]
    """
    size = metres(cell_size, "cell_size")
    least = checked_min_people(min_people)
    national = None if grid_crs is None else _national(grid_crs)
    prepared = prepare_input(source, weight, options)
    data, projection = prepared.data, national or prepared.extent.projection().anchored()
    lattice = Lattice(np.full(2, -_SHIFT), np.full(2, size))
    grid, near, *_ = data.reduce(partial(Binned.of, projection, lattice), Binned.merge, "Binning")
    if len(grid.cells) > MAX_CELL_POLYGONS:
        problem = f"That makes {len(grid.cells):,} cells; the limit is {MAX_CELL_POLYGONS:,}."
        raise InputError(problem, "Use a larger {cell_size}.")
    on_lines = (np.abs(near - np.rint(near / size) * size) < 2 * _SHIFT).any()
    low, high = (np.add(grid.cells, side) * size - _SHIFT * on_lines for side in (0, 1))
    squares = shapely.box(*low.T, *high.T)
    table: dict[str, Any] = {"cell_id": _ids(grid.cells)}
    if not data.has_areas:
        table["n_points"] = as_int_if_whole(grid.sums[:, 1])
    table["weight"] = as_int_if_whole(grid.weight)
    area = _ground_area(squares, projection) if national else size**2
    table["density_km2"] = significant(grid.weight / area * 1e6, 11)
    polygons = unproject(squares, projection, data.crs, tolerance_for(lattice), near)
    cells = gpd.GeoDataFrame(table, geometry=polygons, crs=data.crs)
    if prepared.timing and prepared.timing.window.text:
        cells = cells[grid.weight > 0].reset_index(drop=True)
    where = crs_name(projection.crs) if national else "an equal-area projection"
    data.summary.say(
        f"{count_text(len(cells), 'cell')} of {length_text(size)} in {where} are occupied.",
        cell_size=size,
        projection=projection.crs.srs,
    )
    if (n_people := count_people(prepared, [cells.geometry.to_numpy()], least)) is not None:
        cells.insert(len(table), "n_people", n_people)
        own = cells["weight"].to_numpy(), "cell", prepared.unit, data.summary
        cells = cells[made_by_enough(n_people, least, *own)].reset_index(drop=True)
    return data.summary.attach(cells)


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
