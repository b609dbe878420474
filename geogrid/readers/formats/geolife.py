"""GeoLife's ``<person>/Trajectory/<start>.plt`` files, from Microsoft Research Asia."""

from pathlib import Path

import pandas as pd

from geogrid.base.errors import InputError
from geogrid.base.summary import Summary
from geogrid.points import TIME, USER
from geogrid.readers import text
from geogrid.readers.formats import Format
from geogrid.readers.options import Reading
from geogrid.readers.table import Table
from geogrid.readers.table.numbers import degrees
from geogrid.readers.text.layout import Layout

_LAYOUT = Layout(",", 6, ["lat", "lon", "zero", "altitude_ft", "days", "date", "time"], "GeoLife")


def read(path: Path, reading: Reading, summary: Summary) -> Table:
    """Read one trajectory. Its times are UTC, and its person is named by the folder."""
    data = text.as_utf8(path.read_bytes(), reading.encoding, summary)
    if not data.lower().startswith(b"geolife"):
        raise InputError("This .plt file does not start as a GeoLife trajectory does.")
    rows = text.parse(data, _LAYOUT, path, reading).rows
    folder = path.absolute().parent
    person = folder.parent if folder.name.lower() == "trajectory" else folder
    columns = {name: degrees(rows[name], "") for name in ("lat", "lon", "altitude_ft")}
    when = {TIME: rows["date"] + " " + rows["time"], USER: person.name}
    return Table(pd.DataFrame(columns | when, rows.index), "GeoLife", utc=True)


FORMAT = Format((".plt",), read)
