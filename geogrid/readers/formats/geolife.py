"""GeoLife's ``<person>/Trajectory/<start>.plt`` files, from Microsoft Research Asia."""

from pathlib import Path

import pandas as pd

from geogrid.base.arrays import Ints
from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.points import TIME
from geogrid.readers import text
from geogrid.readers.formats import Format, Joiner
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.numbers import degrees
from geogrid.readers.text.layout import Layout

_LAYOUT = Layout(",", 6, ["lat", "lon", "zero", "altitude_ft", "days", "date", "time"], "GeoLife")


def _read(path: Path, reading: Reading, summary: Summary) -> Table:
    return _table(text.parse(_load(path, reading, summary)[1], _LAYOUT, reading).rows)


def _load(path: Path, reading: Reading, summary: Summary) -> tuple[None, bytes]:
    data = text.as_utf8(path.read_bytes(), reading.encoding, summary)
    if data[:7].lower() != b"geolife":
        raise InputError("This .plt file does not start as a GeoLife trajectory does.")
    return None, data


def _join(texts: list[bytes], path: Path, reading: Reading, summary: Summary) -> tuple[Table, Ints]:
    table, file = text.parse_joined(texts, _LAYOUT, reading)
    return _table(table.rows), file


def _table(rows: pd.DataFrame) -> Table:
    """Times are UTC, and the person is named by the folder."""
    columns = {name: degrees(rows[name], "") for name in ("lat", "lon", "altitude_ft")}
    when = {TIME: rows["date"] + " " + rows["time"]}
    rows = pd.DataFrame(columns | when, rows.index, copy=False)
    return Table(rows, "GeoLife", utc=True, person=_person, takes=("encoding",))


def _person(path: Path) -> str:
    return (path.parent.parent if path.parent.name.lower() == "trajectory" else path.parent).name


FORMAT = Format((".plt",), _read, joiner=Joiner(_load, _join))
