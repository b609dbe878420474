"""What a map shows, whatever draws it. It holds coordinates and result fields, and nothing else."""

from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.arrays import Floats, Ints, Shapes
from geogrid.base.errors import InputError
from geogrid.earth.crs import WGS84
from geogrid.maps.dots import Dots
from geogrid.polygons.reproject import to_crs
from geogrid.readers import Source
from geogrid.results.kinds import Kind, checked_result
from geogrid.results.palette import Colouring, colouring

_MOST_FEATURES = 40_000
_MOST_VERTICES = 250_000


class Field(NamedTuple):
    """How a column shows in a tooltip: its label, its unit, and a factor for its numbers."""

    label: str
    unit: str = ""
    scale: float = 1.0


_DISTANCE = {
    "mean_distance_m": Field("Mean distance", " m"),
    "max_distance_m": Field("Farthest", " m"),
}
_ZONE = {
    "zone_id": Field("Zone"),
    "name": Field("Site"),
    "site_name": Field("Site"),
    "population": Field("Population"),
    "deviation_pct": Field("From the mean", "%"),
    "capacity": Field("Capacity"),
    "utilisation_pct": Field("In use", "%"),
    "area_km2": Field("Area", " km²"),
    **_DISTANCE,
    "beyond_range": Field("Beyond range"),
}
_COUNTS = {"n_points": Field("Points"), "weight": Field("Weight")}
FIELDS: dict[Kind, dict[str, Field]] = {
    "zones": _ZONE,
    "stations": _ZONE,
    "regions": {
        "region_id": Field("Region"),
        **_COUNTS,
        "share": Field("Share", "%", 100),
        "area_km2": Field("Area", " km²"),
    },
    "cells": {"cell_id": Field("Cell"), **_COUNTS, "density_km2": Field("Density", " per km²")},
    "places": {
        "place_id": Field("Place"),
        "user_id": Field("Person"),
        "role": Field("Role"),
        "hours": Field("Time spent", " h"),
        "visits": Field("StayArrays"),
        "days": Field("Days"),
        "usual_arrival": Field("Usual arrival"),
        "usual_departure": Field("Usual departure"),
        "evidence": Field("Evidence"),
    },
    "stays": {
        "user_id": Field("Person"),
        "started_at": Field("From"),
        "finished_at": Field("To"),
        "hours": Field("Length", " h"),
    },
}


class Marks(NamedTuple):
    """Symbols that stand on some of the rows: ``symbol`` is site, station, home or work."""

    symbol: str
    name: str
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

    @classmethod
    def of(cls, result: gpd.GeoDataFrame, points: Source) -> "Scene":
        """Arrange a result, and the points under it if there are any."""
        result, kind = checked_result(result)
        if kind is None and len(result):
            raise InputError(
                "Only geogrid's results can be drawn: regions, zones, cells, places or stays."
            )
        kind, caveat = kind or "regions", ""
        if len(result) > _MOST_FEATURES:
            caveat = f"The heaviest {_MOST_FEATURES:,} of {len(result):,} are shown."
            size = next(
                (result[name] for name in ("weight", "hours", "population") if name in result),
                result.index,
            )
            result = result.iloc[
                np.sort(np.argsort(-np.asarray(size), kind="stable")[:_MOST_FEATURES])
            ]
        shapes = to_crs(np.asarray(result.geometry.array), result.crs, WGS84)
        dots = None if points is None else Dots.of(points, result.crs)
        vertices = shapely.get_coordinates(shapes)
        west = _western_edge(np.append(vertices[:, 0], dots.lonlat[:, 0] if dots else []))
        shapes = _join_at_antimeridian(shapes, west)
        marks = [
            mark._replace(lonlat=_wrap_east(mark.lonlat, west))
            for mark in _marks(result, kind, shapes)
            if len(mark.rows)
        ]
        dots = dots._replace(lonlat=_wrap_east(dots.lonlat, west)) if dots else None
        table = _table(result, kind)
        view = _view(shapes, table, dots)
        if unseen := np.count_nonzero(
            shapely.disjoint(shapes, shapely.box(*view)) & ~shapely.is_empty(shapes)
        ):
            caveat = f"{caveat} Up to {unseen:,} out of view.".strip()
        return cls(
            kind,
            _simplify(shapes),
            table,
            colouring(result, kind),
            marks,
            dots,
            view,
            caveat,
        )

    def fields(self) -> list[dict[str, Any]]:
        """The tooltip's lines, each with its values."""
        lines = []
        for name, column in self.table.items():
            field = FIELDS[self.kind][name]
            if field.unit == " m" and column.median() >= 10_000:
                field = Field(field.label, " km", 1e-3)
            lines.append(
                {"name": name, **field._asdict(), "values": _tooltip_values(column, field)}
            )
        return lines


def _table(result: gpd.GeoDataFrame, kind: Kind) -> pd.DataFrame:
    found = {str(name).lower(): name for name in result.columns}
    table = pd.DataFrame(
        {name: result[found[name]].array for name in FIELDS[kind] if name in found}
    )
    same = {"weight", "n_points"} <= set(table) and (table["weight"] == table["n_points"]).all()
    return table.drop(columns="weight") if same else table


def _tooltip_values(column: pd.Series, field: Field) -> list[object]:
    """Text as it is; amounts to three figures, or to the unit where they are larger."""
    if column.dtype.kind == "M":
        column = column.dt.strftime("%Y-%m-%d %H:%M %Z")
    if column.dtype.kind not in "iuf" or str(column.name).endswith(("_id", "name")):
        return [None if pd.isna(value) else str(value) for value in column]
    values = column.to_numpy(float, na_value=np.nan) * field.scale
    values = values.round(2) if field.unit == "%" else values
    return [
        (
            None
            if not np.isfinite(v)
            else round(v)
            if abs(v) >= 100 or v % 1 == 0
            else float(f"{v:.3g}")
        )
        for v in values.tolist()
    ]


def _marks(result: gpd.GeoDataFrame, kind: Kind, shapes: Shapes) -> list[Marks]:
    if kind == "zones" and {"station_lon", "station_lat"} <= set(result.columns):
        lonlat = result[["station_lon", "station_lat"]].to_numpy(float)
        old = np.broadcast_to(np.asarray(result.get("existing", False), bool), len(result))
        kinds = (("site", "Existing sites", old), ("station", "Stations", ~old))
        return [
            Marks(symbol, name, np.flatnonzero(rows), lonlat[rows]) for symbol, name, rows in kinds
        ]
    if kind != "places" or "role" not in result:
        return []
    found = [
        (role, name, np.flatnonzero(result["role"] == role))
        for role, name in (("home", "Homes"), ("work", "Workplaces"))
    ]
    return [
        Marks(role, name, rows, shapely.get_coordinates(shapely.centroid(shapes[rows])))
        for role, name, rows in found
    ]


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
    """Thin out coastlines, as little as keeps a map small."""
    extent = np.nanmedian(shapely.length(shapes)) if len(shapes) else 0
    simpler = shapes
    for tolerance in extent * 1e-5 * 3.0 ** np.arange(8):
        if shapely.get_num_coordinates(simpler).sum() <= _MOST_VERTICES:
            break
        simpler = shapely.simplify(shapes, tolerance)
    return simpler


def _view(shapes: Shapes, table: pd.DataFrame, dots: Dots | None) -> Floats:
    """West, south, east, north. Light, far-off outliers are left for the user to zoom out to."""
    boxes = shapely.bounds(shapes)
    weight = next(
        (table[name].to_numpy(float) for name in ("share", "hours") if name in table), None
    )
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
        roles = table["role"].to_numpy()[drawn] != "other" if "role" in table else False
        boxes = boxes[main | roles]
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    pad = np.maximum(0.002 - (high - low), 0) / 2
    view = np.append(low - pad, high + pad)
    view[1::2] = view[1::2].clip([-85, -84.9], [84.9, 85])  # Where web maps end.
    return view
