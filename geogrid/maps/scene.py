"""What a map shows, whatever draws it. It holds coordinates and result fields, and nothing else."""

from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes
from geogrid.dataset.inputs import Source
from geogrid.earth.crs import WGS84
from geogrid.maps.dots import Dots
from geogrid.polygons.reproject import to_crs
from geogrid.results.given import Given, result_or_areas
from geogrid.results.kind import Column, Kind, Mark
from geogrid.results.levels import Zooms
from geogrid.results.palette import Colouring, counts_points

_MOST_FEATURES = 40_000
_MOST_VERTICES = 250_000


class Marks(NamedTuple):
    """The rows that have a symbol, and where it stands on each."""

    mark: Mark
    rows: Ints
    lonlat: Floats


class Scene(NamedTuple):
    """A result in degrees. Longitudes run on past 180 where that keeps the picture in one piece."""

    kind: Kind
    shapes: Shapes
    table: pd.DataFrame
    colours: Colouring
    marks: list[Marks]
    dots: Dots | None
    bounds: Floats
    caveat: str
    zooms: Zooms | None

    @classmethod
    def of(cls, given: Given, points: Source | None, id_column: str | None = None) -> "Scene":
        """Arrange a result, and the points under it if there are any."""
        (result, kind, _), caveat = result_or_areas(given, id_column), ""
        if len(result) > _MOST_FEATURES:
            caveat = f"The heaviest {_MOST_FEATURES:,} of {len(result):,} are shown."
            size = np.asarray(result.get(kind.weight, result.index))
            result = result.iloc[np.sort(np.argsort(-size, kind="stable")[:_MOST_FEATURES])]
        shapes = to_crs(np.asarray(result.geometry.array), result.crs, WGS84)
        is_private = result.attrs.get("geogrid", {}).get("min_people")
        dots = None if points is None or is_private else Dots.of(points, result.crs)
        vertices = shapely.get_coordinates(shapes)
        west = _western_edge(np.append(vertices[:, 0], dots.lonlat[:, 0] if dots else []))
        shapes = _join_at_antimeridian(shapes, west)
        marks = [_marks(mark, result, shapes, west) for mark in kind.marks]
        marks = [found for found in marks if len(found.rows)]
        dots = dots._replace(lonlat=_wrap_east(dots.lonlat, west)) if dots else None
        view = _view(shapes, result, kind, marks, dots)
        unseen = shapely.disjoint(shapes, shapely.box(*view)) & ~shapely.is_empty(shapes)
        if unseen.any():
            caveat = f"{caveat} Up to {unseen.sum():,} out of view.".strip()
        table, colours = _table(result, kind), kind.colouring(result)
        return cls(
            kind, _simplify(shapes), table, colours, marks, dots, view, caveat, Zooms.of(result)
        )

    def fields(self) -> list[dict[str, Any]]:
        """The tooltip's lines, each with its values."""
        lines = []
        for name, column in self.table.items():
            field = self.kind.columns[name]
            if field.unit == " m" and column.median() >= 10_000:
                field = Column(field.label, " km", 1e-3)
            values = _tooltip_values(column, field)
            lines.append({"name": name, "label": field.label, "unit": field.unit, "values": values})
        return lines


def _table(result: gpd.GeoDataFrame, kind: Kind) -> pd.DataFrame:
    found = {str(name).lower(): name for name in result.columns}
    shown = [name for name, column in kind.columns.items() if column.label and name in found]
    table = pd.DataFrame({name: result[found[name]].array for name in shown})
    return table.drop(columns="weight") if counts_points(table) else table


def _tooltip_values(column: pd.Series, field: Column) -> list[object]:
    """Text as it is; amounts to three figures, or to the unit where they are larger."""
    if column.dtype.kind == "M":
        column = column.dt.strftime("%Y-%m-%d %H:%M %Z")
    if column.dtype.kind not in "iuf" or str(column.name).endswith(("_id", "name")):
        return [None if pd.isna(value) else str(value) for value in column]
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
    shapes[was_cut] = shapely.buffer(shapes[was_cut], 0)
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


def _view(
    shapes: Shapes, result: pd.DataFrame, kind: Kind, marks: list[Marks], dots: Dots | None
) -> Floats:
    """West, south, east, north. Far-off rows with little weight and no symbol are left out."""
    boxes, trim = shapely.bounds(shapes), kind.scattered and kind.weight in result
    weight = result[kind.weight].to_numpy(float) if trim else None
    drawn = np.isfinite(boxes).all(axis=1)
    if not drawn.any():
        if dots is None:
            return np.array([-180.0, -60, 180, 75])
        boxes, weight, drawn = np.tile(dots.lonlat, 2), None, np.ones(len(dots.lonlat), bool)
    boxes = boxes[drawn]
    if weight is not None and weight[drawn].sum() > 0:
        low, high = np.quantile(
            boxes, [0.05, 0.95], axis=0, weights=weight[drawn], method="inverted_cdf"
        )
        margin = 1.5 * max((high[2:] - low[:2]).max(), 0.02)
        main = (boxes[:, 2:] >= low[:2] - margin).all(axis=1) & (
            boxes[:, :2] <= high[2:] + margin
        ).all(axis=1)
        marked = np.isin(np.flatnonzero(drawn), [row for found in marks for row in found.rows])
        boxes = boxes[main | marked]
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    pad = np.maximum(0.002 - (high - low), 0) / 2
    view = np.append(low - pad, high + pad)
    view[1::2] = view[1::2].clip([-85, -84.9], [84.9, 85])  # Where web maps end.
    return view
