"""Parquet and GeoParquet."""

import json
from pathlib import Path

import geopandas as gpd
import pyarrow as pa
import pyarrow.parquet as pq

from geogrid.base.summary import Summary
from geogrid.readers.guards import require_memory
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

_BYTES_PER_VALUE = 16
_WORK_PER_ROW = 160


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read a whole file."""
    with pa.OSFile(str(path)) as handle:
        file = pq.ParquetFile(handle)
        require_memory(
            file.metadata.num_rows * (file.metadata.num_columns * _BYTES_PER_VALUE + _WORK_PER_ROW)
        )
        return from_arrow(file.read())


def from_arrow(table: pa.Table) -> Table:
    """Take the geometry and its CRS from GeoParquet's metadata, where there is any."""
    geo = json.loads((table.schema.metadata or {}).get(b"geo", "{}"))
    if "primary_column" not in geo:
        return Table(
            table.to_pandas(ignore_metadata=True, split_blocks=True).filter(
                regex="^(?!__index_level)"
            ),
            "Parquet",
        )
    name = geo["primary_column"]
    about = geo["columns"][name]
    rows = (
        table.drop_columns([name])
        .to_pandas(ignore_metadata=True)
        .filter(regex="^(?!__index_level)")
    )
    field = table.field(name).with_metadata(
        {"ARROW:extension:name": f"geoarrow.{about['encoding'].lower()}"}
    )
    shapes = gpd.GeoDataFrame.from_arrow(pa.table([table[name]], pa.schema([field]))).geometry
    crs = about.get("crs", 4326)
    return Table(gpd.GeoDataFrame(rows, geometry=shapes.to_numpy(), crs=crs), "GeoParquet")
