"""Excel workbooks: a result's table without its polygons, or the labelled rows."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geogrid.base.errors import InputError, require
from geogrid.base.limits import MAX_EXCEL_ROWS
from geogrid.export.tables import without_geometry

_LONGEST_TEXT = 32_767
# Excel keeps 15 digits of a number.
_LARGEST_WHOLE = 10**15
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_excel(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write parts with the same columns as one sheet, whose header stays in view."""
    openpyxl, tables, n = require("openpyxl", "excel", "Writing Excel files"), [], 0
    for part in parts:
        if (n := n + len(part)) > MAX_EXCEL_ROWS:
            raise InputError(
                f"{path.name} would have over {MAX_EXCEL_ROWS:,} rows, which is all that Excel"
                " holds. Write a .csv, .parquet or .gpkg file."
            )
        if isinstance(part, gpd.GeoDataFrame) and (part.geom_type != "Point").any():
            part = part.drop(columns=part.geometry.name)
        tables.append(without_geometry(part))
    table, book = pd.concat(tables), openpyxl.Workbook(write_only=True)
    columns = [_values(str(name), column) for name, column in table.items()]
    sheet = book.create_sheet("geogrid")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = openpyxl.cell.WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", value))
        text.data_type = "s"  # Otherwise text that starts with = would be a formula.
        return text

    for row in (table.columns, *zip(*columns)):
        sheet.append([*map(cell, row)])
    book.save(path)


def _values(name: str, column: pd.Series) -> list[object]:
    """Numbers and times where Excel can hold them; otherwise text, as for times with a zone."""
    kind, missing = column.dtype.kind, column.isna()
    if kind == "f":
        missing |= np.isinf(column.fillna(0))
    is_long = kind in "iu" and (column.dropna().abs() >= _LARGEST_WHOLE).any()
    if is_long or kind not in "iufbM" or getattr(column.dtype, "tz", None):
        column = column.astype("str")
        if column.str.len().max() > _LONGEST_TEXT:
            raise InputError(f"The column {name!r} has text that is too long for a cell of Excel.")
    return [None if gap else value for value, gap in zip(column.tolist(), missing.tolist())]
