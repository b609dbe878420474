"""CSV and Parquet, written one part after another.

CSV has the same text as from pandas, but Arrow formats it a column at a time, which is far faster.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely

from geogrid.base.errors import InputError, first_line
from geogrid.base.threads import in_threads, n_threads

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_SIGNED_NUMBER = r"\s*[+-][\d.,]*(?:[eE][+-]?\d+)?\s*"
_BLOCK_ROWS = 100_000
_TEXT = pa.large_string()


def write_csv(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write parts with the same columns as one table."""
    with path.open("wb") as file:
        columns: list[str] = []
        for part in map(without_geometry, parts):
            if not columns:
                columns = list(part.columns)
                file.writelines(_csv_lines(pd.DataFrame([columns], dtype="str")))
            if set(part.columns) != set(columns):
                raise InputError("The partitions' columns differ, so they cannot form one table.")
            file.writelines(_csv_lines(part[columns]))


def write_parquet(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write parts as one file, with column types that are wide enough for all of them."""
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
        problem = "The partitions' columns differ, so they cannot form one file"
        raise InputError(f"{problem}: {first_line(error)}.") from None


def _without_bounds(schema: pa.Schema) -> pa.Schema:
    """Drop metadata that describes only the first part: its box, geometry types and dtypes."""
    geo = json.loads(schema.metadata.get(b"geo", "{}"))
    for column in geo.get("columns", {}).values():
        column.pop("bbox", None)
        column["geometry_types"] = []
    return schema.with_metadata({"geo": json.dumps(geo)} if geo else {})


def without_geometry(frame: pd.DataFrame) -> pd.DataFrame:
    """Points become two columns, and other geometries one of WKT."""
    if not isinstance(frame, gpd.GeoDataFrame):
        return frame.rename(columns=str)
    shapes = frame.geometry
    table = pd.DataFrame(frame.drop(columns=shapes.name)).rename(columns=str)
    if (shapes.geom_type == "Point").all():
        x, y = ("lon", "lat") if frame.crs.is_geographic else ("x", "y")
        added = {x: shapes.x, y: shapes.y}
    else:
        added = {"WKT": shapely.to_wkt(shapes.array, rounding_precision=-1)}
    for name, values in added.items():
        # The input's own coordinates may be in another CRS, so they are never written over.
        is_taken = name in table and not table[name].equals(values)
        table[f"point_{name}" if is_taken else name] = values
    return table


def _csv_lines(table: pd.DataFrame) -> Iterator[pa.Buffer]:
    """The lines of a table, in blocks, so that all its text is never in memory at once."""
    columns = [(_formatter(column), column) for _, column in table.items()]

    def block(start: int) -> pa.Buffer:
        fields = [to_text(column.iloc[start : start + _BLOCK_ROWS]) for to_text, column in columns]
        fields[-1] = _joined("", fields[-1], pa.scalar(os.linesep, _TEXT))
        lines = pa.chunked_array(_joined(",", *fields)).combine_chunks()
        return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]

    starts = range(0, len(table), _BLOCK_ROWS)
    for i in range(0, len(starts), n_threads()):
        yield from in_threads(block, starts[i : i + n_threads()])


def _joined(between: str, *fields: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*fields, pa.scalar(between, _TEXT), null_handling="replace")


def _formatter(column: pd.Series) -> Callable[[pd.Series], pa.Array]:
    """How to write a column. Times all get the digits that the finest of them needs."""
    if column.dtype.kind in "iu":
        return lambda part: pa.array(part).cast(_TEXT)
    if column.dtype == np.float64:
        return _floats
    if re.fullmatch(r"datetime64\[\w+(, UTC)?\]", str(column.dtype)):
        times = column.dt.tz_localize(None).dropna().to_numpy()
        units = ["D"] * (column.dt.tz is None) + ["s", "ms", "us", "ns"]
        return partial(_times, next(u for u in units if (times.astype(f"M8[{u}]") == times).all()))
    return _text


def _floats(column: pd.Series) -> pa.Array:
    """Whole numbers end in .0, so that they are read back as floats."""
    values, text = column.to_numpy(), pa.array(column).cast(_TEXT)
    if (whole := (values == np.rint(values)) & np.isfinite(values)).any():
        text = pc.if_else(whole, _joined("", text, pa.scalar(".0", _TEXT)), text)
    # Arrow and Python switch to exponents at different sizes.
    if (odd := (np.abs(values) >= 1e10) | (np.abs(values) < 1e-4) & (values != 0)).any():
        text = pc.replace_with_mask(text, odd, pa.array(map(repr, values[odd].tolist()), _TEXT))
    return text


def _times(unit: str, column: pd.Series) -> pa.Array:
    times = column.dt.tz_localize(None).to_numpy().astype(f"M8[{unit}]")
    text = pa.array(times, mask=np.isnat(times)).cast(_TEXT)
    zone = pa.scalar("" if column.dt.tz is None else "+00:00", _TEXT)
    return pc.binary_join_element_wise(text, zone, pa.scalar("", _TEXT))


def _text(column: pd.Series) -> pa.Array:
    """Each distinct value is escaped once. A lone carriage return needs quotes too."""
    which, values = pd.factorize(column.astype("str"))
    text = pd.Series(values) if column.dtype.kind in "fbMm" else _escape_formulas(pd.Series(values))
    text = text.mask(text.str.contains('[,"\\r\\n]'), '"' + text.str.replace('"', '""') + '"')
    return pa.array(text, _TEXT).take(pa.array(which, mask=which < 0))


def _escape_formulas(text: pd.Series) -> pd.Series:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    text = text.str.replace(r"([\r\n])=", r"\1'=", regex=True)
    risky = text.str.match(_FORMULA) & ~text.str.fullmatch(_SIGNED_NUMBER)
    return text.mask(risky, "'" + text[risky]) if risky.any() else text
