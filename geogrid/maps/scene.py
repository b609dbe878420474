"""What a map shows, whatever draws it. It holds coordinates and result fields, and nothing else."""

from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geogrid.base.arrays import Floats, Ints, Mask, Shapes, floats
from geogrid.dataset.inputs import Input, Source
from geogrid.earth.crs import WGS84
from geogrid.grid import Grid, Lattice
from geogrid.maps.caption import caption
from geogrid.maps.routes import as_routes
from geogrid.maps.tiled import Tiled
from geogrid.points import Points, person_key
from geogrid.polygons.reproject import to_crs
from geogrid.results.attached import attached
from geogrid.results.kind import Column, Kind, Mark
from geogrid.results.kinds import CELLS, TRIPS
from geogrid.results.labels import Given, result_or_areas
from geogrid.results.levels import Zooms
from geogrid.results.palette import Colouring, counts_points, unit_of_weight
from geogrid.results.privacy import min_people_of

_MOST_FEATURES, _MOST_LINES, _MOST_CELL_SHAPES = 20_000, 2_000, 3_000
_MOST_VERTICES = 250_000
# The first view leaves out this share of the weight on each side, unless that lies near the rest.
_TAIL = 0.05
_MOST_DOTS = 40_000
_FINEST = 2.0**-17  # Dots merge on grids of this many degrees, or a power of two times that.


class Dots(NamedTuple):
    """The input as faint dots. Where points are many, those near each other become one dot."""

    lonlat: Floats
    n_points: Floats

    @classmethod
    def of(cls, source: Source, crs: CRS) -> "Dots | None":
        """Read points. Those with no CRS that are not degrees share the result's."""
        data = Input.of(source, {}).open(fallback_crs=crs)
        if data.schema.areas is not None and data.schema.areas.ndim == 3:
            return None  # A dot for each pixel would show the raster's grid, and not its people.
        _, grid = data.reduce(_bin_dots, _merge_dots, "Drawing the points")
        return cls(grid.sums[:, 1:] / grid.sums[:, :1], grid.weight)


class Marks(NamedTuple):
    """The rows that have a symbol, and where it stands on each."""

    mark: Mark
    rows: Ints
    lonlat: Floats


class Scene(NamedTuple):
    """A result in degrees. Longitudes run on past 180 where that keeps the picture in one piece.

    The heaviest rows come first. Many cells are ``tiled`` and have no shapes.
    """

    kind: Kind
    caption: str
    shapes: Shapes
    table: pd.DataFrame
    colours: Colouring
    marks: list[Marks]
    dots: Dots | None
    bounds: Floats
    caveat: str
    zooms: Zooms | None
    tiled: Tiled | None = None
    beside: "Scene | None" = None
    weeks: list[list[float]] | None = None

    @classmethod
    def of(cls, given: Given, points: Source | None, id_column: str | None = None) -> "Scene":
        """Arrange a result, and the points under it if there are any."""
        result, kind, _ = result_or_areas(given, id_column)
        dots = None if points is None or min_people_of(result) else Dots.of(points, result.crs)
        other = attached(result, kind.beside.name) if kind.beside else None
        lon = [_longitudes(one) for one in (result, other) if one is not None]
        west = _western_edge(np.concatenate([*lon, dots.lonlat[:, 0] if dots else []]))
        dots = dots._replace(lonlat=_wrap_east(dots.lonlat, west)) if dots else None
        beside = None
        if kind.beside and other is not None and len(other):
            beside = _arrange(other, kind.beside, west, None, None)
        return _arrange(result, kind, west, dots, beside)

    def fields(self) -> list[dict[str, Any]]:
        """The tooltip's lines, each with its values."""
        lines = []
        for name, column in self.table.items():
            field = self.kind.columns[name]
            field = field._replace(label=self.table.attrs["unit"]) if name == "weight" else field
            if field.unit == " m" and column.median() >= 10_000:
                field = Column(field.label, " km", 1e-3)
            values = _tooltip_values(column, field)
            lines.append({"name": name, "label": field.label, "unit": field.unit, "values": values})
        return lines


def _arrange(
    result: gpd.GeoDataFrame, kind: Kind, west: float, dots: Dots | None, beside: Scene | None
) -> Scene:
    text, result = caption(result, kind), as_routes(result) if kind is TRIPS else result
    colours, caveat = kind.colouring(result), ""
    is_tiled = kind is CELLS and len(result) > _MOST_CELL_SHAPES
    most = _MOST_LINES if kind.geometry == "line" else _MOST_FEATURES
    weight = floats(result.get(kind.weight, np.ones(len(result))))
    rows = np.arange(len(result))
    if kind.scattered and not is_tiled:
        rows = np.argsort(-weight, kind="stable")[:most]
    if len(rows) < len(result):
        caveat = f"The heaviest {most:,} of {len(result):,} are shown."
    zooms = Zooms.of(result)
    zooms = zooms and zooms._replace(level=zooms.level[rows], is_parent=zooms.is_parent[rows])
    result, colours = result.iloc[rows], colours._replace(classes=colours.classes[rows])
    shapes = to_crs(np.asarray(result.geometry.array), result.crs, WGS84)
    shapes = _join_at_antimeridian(shapes, west)
    marks = [_marks(mark, result, shapes, west) for mark in kind.marks]
    marks = [found for found in marks if len(found.rows)]
    view = first_view(shapes, weight[rows], kind, [m.lonlat for m in marks], dots, beside)
    tiled = Tiled.of(shapes, result) if is_tiled else None
    shapes, table = shapes[:0] if tiled else _simplify(shapes), _table(result, kind)
    weeks = result["week"].tolist() if kind.name == "areas" and "week" in result else None
    return Scene(
        kind, text, shapes, table, colours, marks, dots, view, caveat, zooms, tiled, beside, weeks
    )


def _table(result: gpd.GeoDataFrame, kind: Kind) -> pd.DataFrame:
    found = {str(name).lower(): name for name in result.columns}
    shown = [name for name, column in kind.columns.items() if column.label and name in found]
    table = pd.DataFrame({name: result[found[name]].array for name in shown})
    table.attrs["unit"] = unit_of_weight(result)
    return table.drop(columns="weight") if counts_points(table) else table


def _longitudes(frame: gpd.GeoDataFrame) -> Floats:
    """The longitudes of the vertices in a sample of a frame's rows."""
    some = np.asarray(frame.geometry.array)[:: len(frame) // 5_000 + 1]
    return floats(shapely.get_coordinates(to_crs(some, frame.crs, WGS84))[:, 0])


def _tooltip_values(column: pd.Series, field: Column) -> list[object]:
    """Text as it is; amounts to three figures, or to the unit where they are larger."""
    if column.dtype.kind == "M":
        column = column.dt.strftime("%Y-%m-%d %H:%M %Z")
    if column.dtype.kind not in "iuf" or str(column.name).endswith(("_id", "name", "_place")):
        return [None if pd.isna(value) else person_key(value) for value in column]
    values = column.to_numpy(float, na_value=np.nan) * field.scale
    values = values.round(2) if field.unit == "%" else values
    return [_three_figures(value) if np.isfinite(value) else None for value in values.tolist()]


def _three_figures(value: float) -> float:
    return round(value) if abs(value) >= 100 or value % 1 == 0 else float(f"{value:.3g}")


def _marks(mark: Mark, result: gpd.GeoDataFrame, shapes: Shapes, west: float) -> Marks:
    rows = np.flatnonzero(np.logical_and(mark.rows(result), set(mark.at) <= set(result)))
    if mark.at and len(rows):
        return Marks(mark, rows, _wrap_east(result[list(mark.at)].to_numpy(float)[rows], west))
    return Marks(mark, rows, shapely.get_coordinates(shapely.centroid(shapes[rows])))


def _western_edge(lon: Floats) -> float:
    """Where the map's longitudes start: at -180, unless the data has a far wider gap elsewhere."""
    lon = np.unique(lon.round(1))
    if len(lon) < 2 or np.diff(lon).max() < max(360 - np.ptp(lon), 20):
        return -180.0
    gap = np.diff(lon).argmax()
    return float(lon[gap] + lon[gap + 1]) / 2


def _wrap_east(lonlat: Floats, west: float) -> Floats:
    return np.column_stack([lonlat[:, 0] + 360 * (lonlat[:, 0] < west), lonlat[:, 1]])


def _join_at_antimeridian(shapes: Shapes, west: float) -> Shapes:
    if west == -180:
        return shapes
    was_cut = np.ptp(shapely.bounds(shapes)[:, ::2], axis=1) == 360
    shapes = shapely.transform(shapes, lambda lonlat: _wrap_east(lonlat, west))
    is_line = shapely.get_dimensions(shapes) == 1
    shapes[was_cut & ~is_line] = shapely.buffer(shapes[was_cut & ~is_line], 0)
    return shapes


def _simplify(shapes: Shapes) -> Shapes:
    """Simplify long outlines, only as much as keeps a map small."""
    extent = np.nanmedian(shapely.length(shapes)) if len(shapes) else 0
    simpler = shapes
    for tolerance in extent * 1e-5 * 3.0 ** np.arange(8):
        if shapely.get_num_coordinates(simpler).sum() <= _MOST_VERTICES:
            break
        simpler = shapely.simplify(shapes, tolerance)
    return simpler


def first_view(
    shapes: Shapes,
    weight: Floats,
    kind: Kind,
    marks: list[Floats],
    dots: Dots | None,
    beside: Scene | None,
) -> Floats:
    """West, south, east, north. Far-off parts with little weight and no symbol are left out."""
    symbols = [np.tile(lonlat, 2) for lonlat in marks]
    if kind.paint.tile:  # Remote islands and vast ranges are no reason to shrink the rest.
        shapes = shapely.get_parts(shapes)
    boxes = shapely.bounds(shapes)
    drawn = np.isfinite(boxes).all(axis=1)
    boxes = boxes[drawn]
    if kind is TRIPS and len(boxes) > 3:  # One long journey must not shrink the usual routes.
        boxes = _core(boxes, weight[drawn] ** 2, 4 * _TAIL)[None]
    elif kind.scattered and weight[drawn].sum() > 0:
        boxes = boxes[_is_near(boxes, _core(boxes, weight[drawn], _TAIL))]
    elif symbols and len(stations := np.vstack(symbols)) > 3:
        core = _core(stations, np.ones(len(stations)), 0)
        sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
        is_usual = sizes < 2 * (core[2:] - core[:2]).max()
        boxes = boxes[_is_near(boxes, core) & (is_usual | (is_usual.mean() < 0.9))]
    also = [] if beside is None or (kind.geometry == "line" and len(boxes)) else [beside.bounds]
    boxes = np.vstack([boxes, *symbols, *also])
    boxes = np.tile(dots.lonlat, 2) if dots and len(boxes) == 0 else boxes
    if len(boxes) == 0:
        return np.array([-180.0, -60, 180, 75])
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    pad = np.maximum(0.002 - (high - low), 0) / 2 + 0.12 * (high - low) * (kind.geometry == "line")
    view = np.append(low - pad, high + pad)
    view[1::2] = view[1::2].clip([-85, -84.9], [84.9, 85])  # Where web maps end.
    return view


def _core(boxes: Floats, weight: Floats, tail: float) -> Floats:
    low, high = np.quantile(boxes, [tail, 1 - tail], axis=0, weights=weight, method="inverted_cdf")
    return floats(np.append(low[:2], high[2:]))


def _is_near(boxes: Floats, core: Floats) -> Mask:
    """Which boxes lie within the core's own width of it."""
    gaps = np.maximum(core[:2] - boxes[:, 2:], boxes[:, :2] - core[2:])
    return np.asarray(gaps.max(axis=1) <= max((core[2:] - core[:2]).max(), 0.02))


def _bin_dots(points: Points) -> tuple[float, Grid]:
    lonlat = np.column_stack(points.lonlat)
    # A sample shows which sizes are too fine, at a fraction of the cost.
    sample = lonlat[:: len(lonlat) // (3 * _MOST_DOTS) + 1]
    size, _ = _coarsen(_FINEST, Grid.of(sample, Lattice.square(_FINEST), None)[0])
    # Rounded, so that their sums are the same in any order.
    lon, lat = (np.rint(lonlat / _FINEST) * _FINEST).T
    return _coarsen(size, Grid.of(lonlat, Lattice.square(size), None, lon, lat)[0])


def _merge_dots(parts: list[tuple[float, Grid]]) -> tuple[float, Grid]:
    size = max(part[0] for part in parts)
    return _coarsen(size, Grid.merge([_rebin(grid, size / own) for own, grid in parts]))


def _coarsen(size: float, grid: Grid) -> tuple[float, Grid]:
    while len(grid.cells) > _MOST_DOTS:
        size, grid = 2 * size, _rebin(grid, 2)
    return size, grid


def _rebin(grid: Grid, factor: float) -> Grid:
    return Grid.of(floats(grid.cells), Lattice.square(factor), *grid.sums.T)[0]
