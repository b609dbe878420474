"""Excel workbooks. A sheet is read as the text table that it would save as."""

import csv
import io
from pathlib import Path
from typing import Any

from geogrid.base.errors import InputError, require
from geogrid.base.summary import Summary
from geogrid.readers import text
from geogrid.readers.formats.layers import choose_layer
from geogrid.readers.options import Reading
from geogrid.readers.packed import check_archive
from geogrid.readers.table import Table

_HEAD_ROWS = 300


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the sheet that has coordinates."""
    openpyxl = require("openpyxl", "excel", "Reading Excel")
    check_archive(path)
    with path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        usable = [name for name, sheet in sheets.items() if _has_coordinates(sheet, reading)]
        name = choose_layer(list(sheets), usable or list(sheets)[:1], reading, summary)
        data = _as_text(sheets[name], None)
    layout = text.layout_of(data, reading, Summary())
    table = text.parse(data[text.body_start(data, layout) :], layout, path, layout.skip + 1)
    return table._replace(format="Excel", decimal=".")


def _has_coordinates(sheet: Any, reading: Reading) -> bool:
    try:
        text.layout_of(_as_text(sheet, _HEAD_ROWS), reading, Summary())
    except InputError:
        return False
    return True


def _as_text(sheet: Any, max_row: int | None) -> bytes:
    # The size that a sheet states for itself is often wrong.
    sheet.reset_dimensions()
    out = io.StringIO()
    writer = csv.writer(out, delimiter="\t", lineterminator="\n")
    for row in sheet.iter_rows(max_row=max_row, values_only=True):
        writer.writerow(cell.replace("\n", " ") if isinstance(cell, str) else cell for cell in row)
    return out.getvalue().encode()
