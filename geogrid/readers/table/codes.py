"""Polygons from the codes of grid cells: H3 indexes, and INSPIRE's codes for squares."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geogrid.base.errors import InputError
from geogrid.earth.crs import WGS84, parse_crs
from geogrid.earth.hexagons import h3, hexagons
from geogrid.polygons.reproject import from_degrees
from geogrid.readers.options import Reading
from geogrid.readers.table.numbers import is_text, sample

H3 = re.compile(r"(?i)8[\da-f]{14}|[56]\d{17}")
# CRS3035RES200mN2890000E3760000, or the short form 1kmN2890E3760. A country may come first.
SQUARE = re.compile(
    r"(?i)^(?:[a-z]{2}_)?(?:CRS(?P<epsg>\d+)RES)?(?P<size>[1-9]\d*)(?P<kilo>k?)m"
    r"(?P<axis>[NE])(?P<first>\d+)[NE](?P<second>\d+)$"
)


def from_h3(column: pd.Series) -> gpd.GeoSeries:
    """Hexagons from H3 indexes, as text or as whole numbers. Other values give no geometry."""
    text, is_cell = column.astype("str").str.strip().fillna(""), h3().is_valid_cell
    indexes = [int(one, 16 if len(one) == 15 else 10) if H3.fullmatch(one) else 0 for one in text]
    rows = [row for row, index in enumerate(indexes) if is_cell(index)]
    shapes = np.full(len(column), None, object)
    shapes[rows] = from_degrees(hexagons([indexes[row] for row in rows]), WGS84)
    return gpd.GeoSeries(shapes, crs=WGS84)


def finest_squares(rows: pd.DataFrame) -> str | None:
    """The column with the codes of the smallest squares. Others name the squares around those."""
    sizes = {
        name: int(code["size"]) * (1000 if code["kilo"] else 1)
        for name, column in rows.items()
        if is_text(column)
        for code in filter(None, map(SQUARE.match, sample(column, 20)))
    }
    return min(sizes, key=sizes.__getitem__, default=None)


def from_squares(column: pd.Series, reading: Reading) -> gpd.GeoSeries:
    """Squares from codes that give their size and lower left corner. Other values give none."""
    parts = column.astype("str").str.strip().str.upper().str.extract(SQUARE)
    if len(systems := parts.epsg.dropna().unique()) > 1:
        raise InputError(
            f"The grid codes in column {column.name!r} are in both EPSG:{systems[0]} and "
            f"EPSG:{systems[1]}. Save the rows of each coordinate system as a file of their own."
        )
    if not (crs := parse_crs(int(systems[0])) if len(systems) else reading.crs):
        raise InputError(
            f"The grid codes in column {column.name!r} name no coordinate system.",
            "Give it with {crs}. The European grid has EPSG:3035, but national grids differ.",
        )
    size = parts["size"].astype(float).to_numpy() * np.where(parts.kilo == "K", 1000, 1)
    corner = parts[["first", "second"]].astype(float).to_numpy().T
    # The short form leaves out as many zeros as the size has, but some publishers keep them.
    zeros = np.sum([size % 10**power == 0 for power in range(1, 7)], axis=0)
    scaled = corner * np.where(parts.epsg.isna(), 10**zeros, 1)
    in_metres = not (corner % size > 0).any() and (column.nunique() > 2 or (scaled > 1e7).any())
    corner = corner if in_metres else scaled
    x, y = np.where(parts.axis == "E", corner, corner[::-1])
    return gpd.GeoSeries(shapely.box(x, y, x + size, y + size), crs=crs)
