"""Parquet and GeoParquet."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from shapely.errors import ShapelyError

from geogrid.base.memory import require_memory
from geogrid.base.summary import Summary
from geogrid.earth.crs import parse_crs
from geogrid.readers.formats import Format, LoadPiece
from geogrid.readers.guards import USE_DASK, damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.numbers import rounded_integers

ROWS_PER_PIECE = 1_000_000
_BYTES_PER_VALUE = 16
_WORK_PER_ROW = 160
_GEOMETRY_TYPE = r"Geo(?:metry|graphy)\(crs=(.*?)(, algorithm=\w+)?\)$"
_DAMAGE = (pa.ArrowException, json.JSONDecodeError, UnicodeError, ShapelyError)


def _read(path: Path, reading: Reading, summary: Summary) -> Table:
    with damage_raises(*_DAMAGE), pa.OSFile(str(path)) as handle:
        file = pq.ParquetFile(handle)
        per_row = file.metadata.num_columns * _BYTES_PER_VALUE + _WORK_PER_ROW
        require_memory(file.metadata.num_rows * per_row, "The file", USE_DASK)
        return _from_arrow(file.read(), file)


def _pieces(path: Path, reading: Reading) -> Iterator[LoadPiece]:
    with damage_raises(*_DAMAGE), pa.OSFile(str(path)) as handle:
        about = pq.read_metadata(handle)
    groups, rows = [], 0
    for group in range(about.num_row_groups):
        groups.append(group)
        rows += about.row_group(group).num_rows
        if rows >= 0.9 * ROWS_PER_PIECE or group == about.num_row_groups - 1:
            yield partial(_read_row_groups, path, groups)
            groups, rows = [], 0


def _read_row_groups(path: Path, groups: list[int], summary: Summary) -> Table:
    with damage_raises(*_DAMAGE), pa.OSFile(str(path)) as handle:
        file = pq.ParquetFile(handle)
        return _from_arrow(file.read_row_groups(groups, use_threads=False), file)


def _geo_metadata(file: pq.ParquetFile) -> Any:
    """GeoParquet's metadata; or the same for Parquet's own GEOMETRY or GEOGRAPHY type."""
    metadata = file.metadata.metadata or {}
    if b"geo" in metadata:
        return json.loads(metadata[b"geo"])
    for column in file.schema:
        if found := re.match(_GEOMETRY_TYPE, str(column.logical_type), re.S):
            crs = (found[1] or "OGC:CRS84").replace("srid:", "EPSG:", 1)
            crs = metadata.get(crs.removeprefix("projjson:").encode(), b"").decode() or crs
            about = {"encoding": "WKB", "crs": None if crs == "EPSG:0" else crs}
            return {"primary_column": column.name, "columns": {column.name: about}}
    return {}


def _from_arrow(table: pa.Table, file: pq.ParquetFile) -> Table:
    geo = _geo_metadata(file)
    name = geo.get("primary_column")
    others = [n for n in table.column_names if n != name and not n.startswith("__index_level")]
    rows = table.select(others).to_pandas(ignore_metadata=True, split_blocks=True)
    for column in rounded_integers(rows, [n for n in others if table[n].null_count]):
        rows[column] = pd.array(table[column].to_pylist())
    if name not in table.column_names:
        return Table(rows, "Parquet")
    about = geo["columns"][name]
    extension = {"ARROW:extension:name": f"geoarrow.{about['encoding'].lower()}"}
    column = pa.table([table[name]], pa.schema([table.field(name).with_metadata(extension)]))
    shapes, crs = gpd.GeoDataFrame.from_arrow(column).geometry.to_numpy(), about.get("crs", 4326)
    return Table(gpd.GeoDataFrame(rows, geometry=shapes, crs=crs and parse_crs(crs)), "GeoParquet")


FORMAT = Format((".parquet", ".geoparquet", ".pq"), _read, b"PAR1", _pieces, memory=0)
