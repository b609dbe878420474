"""Excel workbooks. A sheet is read as the text table that it would save as."""

import csv
import io
import re
import zipfile
from pathlib import Path
from typing import Any

from geogrid.base.errors import InputError, require
from geogrid.base.summary import Summary
from geogrid.readers import text
from geogrid.readers.formats import Format, choose_layer
from geogrid.readers.guards import check_archive, damage_raises
from geogrid.readers.options import Reading
from geogrid.readers.table import Table

_HEAD_ROWS = 300


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read the sheet that has coordinates."""
    openpyxl = require("openpyxl", "excel", "Reading Excel")
    # openpyxl has no error class of its own for a damaged workbook.
    with damage_raises(Exception), path.open("rb") as file:
        check_archive(zipfile.ZipFile(file))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        heads = {sheet.title: _as_text(sheet, _HEAD_ROWS) for sheet in book.worksheets}
        usable = [name for name, head in heads.items() if _has_coordinates(head, path, reading)]
        name = choose_layer(list(heads), usable or list(heads)[:1], reading, summary)
        data = _as_text(book[name], None)
    table = text.parse(data, text.layout_of(data, path, reading, Summary()), reading)
    return table._replace(format="Excel", takes=("layer",))


def _has_coordinates(head: bytes, path: Path, reading: Reading) -> bool:
    try:
        text.layout_of(head, path, reading, Summary())
    except InputError:
        return False
    return True


def _as_text(sheet: Any, max_row: int | None) -> bytes:
    # The size that a sheet states for itself is often wrong.
    sheet.reset_dimensions()
    out = io.StringIO()
    writer = csv.writer(out, delimiter="\t", lineterminator="\n")
    for row in sheet.iter_rows(max_row=max_row, values_only=True):
        writer.writerow(map(_cell_text, row))
    return out.getvalue().encode()


def _cell_text(cell: object) -> object:
    """A number such as 1.234 gets a fourth decimal, so that only text can be taken for 1,234."""
    if isinstance(cell, float):
        return re.sub(r"^(-?\d{1,3}\.\d{3})$", r"\g<1>0", str(cell))
    return cell.replace("\n", " ") if isinstance(cell, str) else cell


FORMAT = Format((".xlsx", ".xlsm"), read)
