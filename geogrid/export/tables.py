"""CSV and Parquet, written one part after another."""

import json
from collections.abc import Iterable
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from geogrid.base.errors import InputError, first_line
from geogrid.export.csv_text import csv_lines


def write_csv(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write parts with the same columns as one table."""
    with path.open("wb") as file:
        columns = None
        for part in map(without_geometry, parts):
            if columns is None:
                file.writelines(csv_lines(pd.DataFrame([[*part.columns]], dtype="str")))
            columns = _same_columns(columns, part)
            file.writelines(csv_lines(part[columns]))


def write_parquet(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write parts as one file, whose types hold those of all."""
    files: list[Path] = []
    for part in parts:
        files.append(path.with_name(f".{len(files)}.part"))
        part = part.copy(deep=False)
        part.attrs = {}
        part.to_parquet(files[-1], index=False)
    if len(files) == 1:
        files[0].rename(path)
        return
    try:
        schema = pa.unify_schemas([*map(pq.read_schema, files)], promote_options="permissive")
        with pq.ParquetWriter(path, _without_bounds(schema)) as writer:
            for file in files:
                writer.write_table(pq.ParquetFile(file).read().select(schema.names).cast(schema))
                file.unlink()
    except (pa.ArrowException, KeyError) as error:
        problem = f"The partitions' columns differ, so they make no one file: {first_line(error)}."
        raise InputError(problem) from None


def _without_bounds(schema: pa.Schema) -> pa.Schema:
    """GeoParquet's box is that of the first part alone, and pandas' types may be too."""
    geo = json.loads(schema.metadata.get(b"geo", "{}"))
    for column in geo.get("columns", {}).values():
        column.pop("bbox", None)
        column["geometry_types"] = []
    return schema.with_metadata({"geo": json.dumps(geo)} if geo else {})


def _same_columns(columns: list[str] | None, part: pd.DataFrame) -> list[str]:
    if columns is not None and set(columns) != set(part.columns):
        raise InputError("The partitions' columns differ, so they make no one table.")
    return columns or list(part.columns)


def without_geometry(frame: pd.DataFrame) -> pd.DataFrame:
    """Points become two columns, and other geometries one of WKT."""
    if not isinstance(frame, gpd.GeoDataFrame):
        return frame.rename(columns=str)
    shapes = frame.geometry
    table = pd.DataFrame(frame.drop(columns=shapes.name)).rename(columns=str)
    if (shapes.geom_type == "Point").all():
        added = dict(
            zip(("lon", "lat") if frame.crs.is_geographic else ("x", "y"), (shapes.x, shapes.y))
        )
    else:
        added = {"WKT": shapely.to_wkt(shapes.array, rounding_precision=-1)}
    # The input's own coordinates may be in another CRS, so they are never written over.
    return table.assign(
        **{
            f"point_{name}" if name in table and not table[name].equals(values) else name: values
            for name, values in added.items()
        }
    )
